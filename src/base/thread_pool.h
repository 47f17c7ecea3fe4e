/* Shares a fixed number of cores among any number of queries.
 *
 * A thread computes only while it holds one of the pool's cores. Cores are handed out first come, first served, and a
 * worker offers its own between morsels, so a short query is not starved by a long one. A thread that waits for
 * something else, such as a slow client, gives its core back meanwhile. Threads start on demand and are reused. */
#pragma once

#include <pthread.h>

#include "base/error.h"

typedef struct ThreadPool ThreadPool;

FS_MUST_CHECK FsStatus pool_create(uint32_t core_count, ThreadPool **out, FsError *err);
void pool_destroy(ThreadPool *pool);
uint32_t pool_core_count(const ThreadPool *pool);

/* The cores that this process may use, by its affinity mask and its container's quota. */
uint32_t pool_default_core_count(void);

void pool_acquire_core(ThreadPool *pool);
void pool_release_core(ThreadPool *pool);
/* Lets waiting threads go first, if there are any. */
void pool_yield_core(ThreadPool *pool);

/* Calls `work(context)` on this thread, which holds a core, and on up to `max_threads - 1` others. Returns when all the
 * calls that started have ended. No other call need start, so `work` must pull its tasks from `context`. A call
 * from within `work` gets only the cores that are idle. */
void pool_run(ThreadPool *pool, uint32_t max_threads, void (*work)(void *context), void *context);

/* Starts a thread with a stack that is deep enough for any plan within the nesting limit. */
FS_MUST_CHECK FsStatus thread_start(pthread_t *thread, void *(*run)(void *), void *argument, FsError *err);
/* Makes a call on such a thread, and waits for it. */
FS_MUST_CHECK FsStatus thread_call(FsStatus (*call)(void *context, FsError *err), void *context, FsError *err);
