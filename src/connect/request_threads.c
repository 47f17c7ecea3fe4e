#include "connect/request_threads.h"

#include <semaphore.h>
#include <stdalign.h>
#include <stdlib.h>

typedef struct RequestThread {
    RequestThreads *owner;
    struct RequestThread *next, *next_idle;
    pthread_t thread;
    sem_t assigned;
    void (*task)(void *); /* NULL: end */
    alignas(max_align_t) char argument[TASK_ARGUMENT_BYTES];
} RequestThread;

static void *run_tasks(void *context) {
    RequestThread *self = context;
    RequestThreads *threads = self->owner;
    for (;;) {
        while (sem_wait(&self->assigned) != 0) continue;
        if (!self->task) return NULL;
        self->task(self->argument);

        /* The last to rest is the first to be asked, so its stack and its heap stay warm. */
        pthread_mutex_lock(&threads->lock);
        self->next_idle = threads->idle;
        threads->idle = self;
        if (--threads->busy_count == 0) pthread_cond_signal(&threads->all_idle);
        pthread_mutex_unlock(&threads->lock);
    }
}

static FsStatus add_thread(RequestThreads *threads, FsError *err) {
    RequestThread *added = malloc(sizeof(RequestThread));
    if (!added) return fs_fail(err, "UNABLE_TO_ACQUIRE_MEMORY", "No memory is left for another thread.");
    *added = (RequestThread){.owner = threads, .next = threads->all};
    sem_init(&added->assigned, 0, 0);
    if (thread_start(&added->thread, run_tasks, added, err) != FS_OK) {
        free(added);
        return FS_FAILED;
    }
    threads->all = threads->idle = added;
    return FS_OK;
}

FsStatus request_threads_run(RequestThreads *threads, void (*task)(void *), const void *argument, size_t argument_bytes,
                             FsError *err) {
    assert(argument_bytes <= TASK_ARGUMENT_BYTES);
    pthread_mutex_lock(&threads->lock);
    RequestThread *chosen = threads->idle || add_thread(threads, err) == FS_OK ? threads->idle : NULL;
    if (chosen) {
        threads->idle = chosen->next_idle;
        threads->busy_count++;
    }
    pthread_mutex_unlock(&threads->lock);
    if (!chosen) return FS_FAILED;

    chosen->task = task;
    memcpy(chosen->argument, argument, argument_bytes);
    sem_post(&chosen->assigned);
    return FS_OK;
}

void request_threads_join(RequestThreads *threads) {
    pthread_mutex_lock(&threads->lock);
    while (threads->busy_count > 0) pthread_cond_wait(&threads->all_idle, &threads->lock);
    pthread_mutex_unlock(&threads->lock);
    for (RequestThread *thread; (thread = threads->all);) {
        threads->all = thread->next;
        thread->task = NULL;
        sem_post(&thread->assigned);
        pthread_join(thread->thread, NULL);
        sem_destroy(&thread->assigned);
        free(thread);
    }
    threads->idle = NULL;
}
