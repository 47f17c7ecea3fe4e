/* Warm Python processes that run users' functions, shared by all queries of an engine. */
#pragma once

#include "data/batch.h"
#include "plan/expr.h"

typedef struct PythonPool PythonPool;
typedef struct PythonCaller PythonCaller;

/* Starts nothing until a function is first called. `python` is an interpreter that can import `firesteel`, or NULL. */
FS_MUST_CHECK FsStatus python_pool_create(const char *python, PythonPool **out, FsError *err);
void python_pool_destroy(PythonPool *pool);

/* Refuses the kinds of function that the workers cannot run. */
FS_MUST_CHECK FsStatus python_check_supported(const PythonFunction *function, FsError *err);

/* Lets one thread at a time run the analysed EXPR_PYTHON_UDF `call`, until `arena` is freed. */
FS_MUST_CHECK FsStatus python_caller_open(Arena *arena, PythonPool *pool, const QueryContext *query, const Expr *call,
                                          PythonCaller **out, FsError *err);

/* Calls the function for each row. `args` has a column for each argument; the result lives in its arena. Returns soon
 * after the query is cancelled. */
FS_MUST_CHECK FsStatus python_caller_run(PythonCaller *caller, Batch *args, uint32_t morsel, const Vector **out,
                                         FsError *err);

/* The compiler's answer as JSON, which lasts until the caller's next use. */
FS_MUST_CHECK FsStatus python_caller_compile(PythonCaller *caller, Bytes *out, FsError *err);
