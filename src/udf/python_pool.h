/* Warm Python processes that run users' functions, shared by all queries of an engine. */
#pragma once

#include "data/batch.h"
#include "plan/expr.h"
#include "udf/worker_channel.h"

typedef struct PythonPool PythonPool;
typedef struct PythonWorker PythonWorker;

/* Starts nothing until a function is first called. `python` is an interpreter that can import `firesteel`, or NULL. */
FS_MUST_CHECK FsStatus python_pool_create(const char *python, PythonPool **out, FsError *err);
void python_pool_destroy(PythonPool *pool);

/* A function as workers load it. */
typedef struct PythonCode {
    PythonPool *pool;
    const PythonFunction *function;
    Bytes description;
    const char *home; /* the folder of its session's artifacts, or "". A worker serves one home for life */
    uint64_t id;
} PythonCode;

/* Sets its `id`. Workers may keep the function until `arena` is freed. */
FS_MUST_CHECK FsStatus python_pool_open(Arena *arena, PythonCode *code, FsError *err);

/* Connects `channel` to a worker that has the function. If `*out` is set it must be given back, even on failure. */
FS_MUST_CHECK FsStatus python_pool_take(const PythonCode *code, Arena *scratch, Channel *channel, PythonWorker **out,
                                        FsError *err);
/* A worker that has not answered in full may be anywhere in the user's code, and is not reusable. */
void python_pool_give_back(PythonPool *pool, PythonWorker *worker, bool reusable);

/* Ends the workers of a home that is no longer in use. */
void python_pool_retire(PythonPool *pool, const char *home);
