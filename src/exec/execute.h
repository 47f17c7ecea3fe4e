/* Runs an optimised plan. */
#pragma once

#include "exec/deliver.h"

/* The caller holds a core of the pool. Batches have the plan's output columns. */
FS_MUST_CHECK FsStatus execute(const QueryContext *query, const Plan *plan, BatchConsumer *consume, void *context,
                               FsError *err);
