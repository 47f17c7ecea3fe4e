/* Window functions. */
#pragma once

#include "exec/pipeline.h"

/* Sorts the input of a PLAN_WINDOW. The stream computes the functions as it is read. */
FS_MUST_CHECK FsStatus window_run(Stream *input, const Plan *plan, Stream **out, FsError *err);
