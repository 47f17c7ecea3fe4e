/* Rows that are kept to be read again: those of a shared plan, and of each step of a recursion. */
#pragma once

#include "exec/pipeline.h"

FS_MUST_CHECK FsStatus reread_open(Execution *execution, const Plan *plan, Stream **out, FsError *err);
FS_MUST_CHECK FsStatus recursion_open(Execution *execution, const Plan *plan, Stream **out, FsError *err);
