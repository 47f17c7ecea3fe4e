#include "base/query_context.h"

FsStatus query_check_cancelled(const QueryContext *query, FsError *err) {
    if (FS_LIKELY(!atomic_load_explicit(&query->cancelled, memory_order_relaxed))) return FS_OK;
    return fs_fail(err, "OPERATION_CANCELED", "Operation has been canceled.");
}

typedef struct ParallelLoop {
    const QueryContext *query;
    ParallelTask *task;
    void *context;
    atomic_size_t next, end; /* a failure lowers `end` to its own index */
    pthread_mutex_t error_lock;
    FsError *err;
} ParallelLoop;

static void run_tasks(void *context) {
    ParallelLoop *loop = context;
    FsError err;
    for (size_t index; (index = atomic_fetch_add(&loop->next, 1)) < loop->end; pool_yield_core(loop->query->pool)) {
        if (query_check_cancelled(loop->query, &err) == FS_OK && loop->task(loop->context, index, &err) == FS_OK)
            continue;
        pthread_mutex_lock(&loop->error_lock);
        if (index < loop->end) {
            loop->end = index;
            *loop->err = err;
        }
        pthread_mutex_unlock(&loop->error_lock);
    }
}

FsStatus query_parallel_for(const QueryContext *query, size_t count, ParallelTask *task, void *context, FsError *err) {
    ParallelLoop loop = {query, task, context, 0, count, PTHREAD_MUTEX_INITIALIZER, err};
    pool_run(query->pool, (uint32_t)FS_MIN(count, UINT32_MAX), run_tasks, &loop);
    return loop.end == count ? FS_OK : FS_FAILED;
}
