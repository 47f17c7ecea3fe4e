/* Hash aggregation. */
#pragma once

#include "exec/pipeline.h"

/* Runs `input`, and yields the groups of the PLAN_AGGREGATE. */
FS_MUST_CHECK FsStatus aggregate_run(Stream *input, const Plan *plan, Stream **out, FsError *err);
