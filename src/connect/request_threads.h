/* Threads that answer requests. A request may block for as long as its client likes, so none ever waits for a thread:
 * an idle one takes it, or a new one starts. */
#pragma once

#include "base/thread_pool.h"

typedef struct RequestThreads {
    pthread_mutex_t lock;
    struct RequestThread *all, *idle;
    uint32_t busy_count;
    pthread_cond_t all_idle;
} RequestThreads;

#define REQUEST_THREADS_INITIALIZER \
    { .lock = PTHREAD_MUTEX_INITIALIZER, .all_idle = PTHREAD_COND_INITIALIZER }

enum { TASK_ARGUMENT_BYTES = 64 };

/* Runs `task` on a copy of the argument. */
FS_MUST_CHECK FsStatus request_threads_run(RequestThreads *threads, void (*task)(void *argument), const void *argument,
                                           size_t argument_bytes, FsError *err);

/* Waits for the tasks, and for those that they start. */
void request_threads_join(RequestThreads *threads);
