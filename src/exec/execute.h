/* Runs an optimised plan. */
#pragma once

#include "exec/deliver.h"

/* The caller holds a core of the pool. Batches have the plan's output columns. */
FS_MUST_CHECK FsStatus execute(const QueryContext *query, const Plan *plan, BatchConsumer *consume, void *context,
                               FsError *err);

/* Runs only the blocking steps. */
FS_MUST_CHECK FsStatus execute_count_morsels(const QueryContext *query, const Plan *plan, uint32_t *out, FsError *err);

/* For a node that runs its inputs itself: a stream whose batches are exactly these columns of the plan. */
FS_MUST_CHECK FsStatus execute_open(Execution *execution, const Plan *plan, ExprList columns, Stream **out,
                                    FsError *err);
