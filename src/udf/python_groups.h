/* Calls a function of whole groups on all cores. One batch of groups can be a query's whole work. */
#pragma once

#include "udf/python_caller.h"

/* As `python_caller_run`. The last argument is an array of each group's rows. */
FS_MUST_CHECK FsStatus python_groups_run(PythonCaller *caller, const QueryContext *query, Batch *args, uint32_t morsel,
                                         const Vector **out, FsError *err);
