/* Joins. */
#pragma once

#include "exec/pipeline.h"

/* Runs the smaller input into a table, and yields the other one joined to it. */
FS_MUST_CHECK FsStatus join_open(Execution *execution, const Plan *plan, Stream **out, FsError *err);
