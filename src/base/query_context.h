/* What every layer may know about the running query. */
#pragma once

#include "base/arena.h"
#include "base/thread_pool.h"

/* Pipelines run one after another, and how many there will be is not known. */
typedef struct QueryProgress {
    _Atomic uint32_t pipelines_started;
    _Atomic uint32_t morsels_done, morsel_count; /* of the latest */
} QueryProgress;

/* `progress` may be NULL. */
static inline void progress_start(QueryProgress *progress, uint32_t morsel_count) {
    if (!progress) return;
    progress->morsels_done = 0;
    progress->morsel_count = morsel_count;
    progress->pipelines_started++;
}

typedef struct QueryContext {
    MemoryBudget *budget;
    ThreadPool *pool;
    int64_t start_micros; /* the value of `current_timestamp()` */
    atomic_bool cancelled;
    QueryProgress *progress;    /* NULL unless someone watches */
    struct Watcher *watchers;   /* see plan/measures.h */
    const char *spill_folders;  /* the setting, or NULL */
    struct Remote *remote;      /* see io/remote.h */
    struct PythonScope *python; /* see udf/python_scope.h */
} QueryContext;

/* Fails once the query is cancelled. Anything that can run long calls it at least once a batch. */
FS_MUST_CHECK FsStatus query_check_cancelled(const QueryContext *query, FsError *err);

typedef FsStatus ParallelTask(void *context, size_t index, FsError *err);

/* Runs `task` for each index below `count` on all cores. After a failure no later index starts, and the error is that
 * of the lowest failed index, whatever the timing. */
FS_MUST_CHECK FsStatus query_parallel_for(const QueryContext *query, size_t count, ParallelTask *task, void *context,
                                          FsError *err);
