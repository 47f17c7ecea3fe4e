/* Runs an optimised plan. */
#pragma once

#include "exec/deliver.h"

/* The caller holds a core of the pool. Batches have the plan's output columns. */
FS_MUST_CHECK FsStatus execute(const QueryContext *query, const Plan *plan, BatchConsumer *consume, void *context,
                               FsError *err);

/* Runs a PLAN_WRITE, which is the current node of the execution. */
FS_MUST_CHECK FsStatus execute_write(Execution *execution, const Plan *write, FsError *err);

/* Runs only the blocking steps. */
FS_MUST_CHECK FsStatus execute_count_morsels(const QueryContext *query, const Plan *plan, uint32_t *out, FsError *err);

/* Corrects the optimizer's estimate for a node by how far off it was for the node's input. */
static inline double scaled_estimate(const Plan *plan, uint32_t input, double input_rows) {
    return plan->estimated_rows * input_rows / FS_MAX(plan->inputs.items[input]->estimated_rows, 1);
}

/* For a node that runs its inputs itself. */
FS_MUST_CHECK FsStatus execute_stream(Execution *execution, const Plan *plan, Stream **out, FsError *err);
/* The same, with batches of exactly these columns of the plan. */
FS_MUST_CHECK FsStatus execute_open(Execution *execution, const Plan *plan, ExprList columns, Stream **out,
                                    FsError *err);
