#include "io/remote/context.h"

#include <search.h>

#include "io/remote/segments.h"

enum { TRANSFER_STACK_BYTES = 1 << 20 };

static _Thread_local bool is_transfer_thread;

void remote_begin(Arena *arena, QueryContext *query, SettingLookup *lookup, void *context) {
    query->remote = arena_new(arena, Remote);
    *query->remote = (Remote){query,
                              lookup,
                              context,
                              PTHREAD_MUTEX_INITIALIZER,
                              arena_make(query->budget),
                              .on_queued = PTHREAD_COND_INITIALIZER,
                              .on_done = PTHREAD_COND_INITIALIZER};
}

static void leave_to_arena(void *object) {}

void remote_end(QueryContext *query) {
    Remote *remote = query->remote;
    pthread_mutex_lock(&remote->lock);
    remote->is_ending = true;
    pthread_cond_broadcast(&remote->on_queued);
    pthread_mutex_unlock(&remote->lock);
    segments_trim(remote, 0);
    for (uint32_t i = 0; i < remote->thread_count; i++) pthread_join(remote->threads[i], NULL);
    tdestroy(remote->objects, leave_to_arena);
    arena_free(&remote->arena);
}

/* Nothing computes for a query that is ending, and its thread has no core. */
static bool holds_core(const QueryContext *query) { return !is_transfer_thread && !query->remote->is_ending; }

void network_wait_begin(const QueryContext *query) {
    if (holds_core(query)) pool_release_core(query->pool);
}

void network_wait_end(const QueryContext *query) {
    if (holds_core(query)) pool_acquire_core(query->pool);
}

static void dequeue(Remote *remote, Transfer *transfer) {
    Transfer **link = &remote->first_queued, *previous = NULL;
    for (; *link != transfer; link = &previous->next) previous = *link;
    *link = transfer->next;
    if (remote->last_queued == transfer) remote->last_queued = previous;
}

/* The lock is held before and after. */
static void run_queued(Remote *remote, Transfer *transfer) {
    dequeue(remote, transfer);
    transfer->state = TRANSFER_RUNNING;
    pthread_mutex_unlock(&remote->lock);
    Arena scratch = arena_make(remote->query->budget);
    transfer->status = transfer->is_abandoned ? FS_OK : transfer->run(transfer, &scratch, &transfer->err);
    arena_free(&scratch);
    pthread_mutex_lock(&remote->lock);
    transfer->state = TRANSFER_DONE;
    remote->unfinished_count--;
    pthread_cond_broadcast(&remote->on_done);
}

static void *serve_queue(void *context) {
    Remote *remote = context;
    is_transfer_thread = true;
    pthread_mutex_lock(&remote->lock);
    while (!remote->is_ending) {
        if (remote->first_queued)
            run_queued(remote, remote->first_queued);
        else
            pthread_cond_wait(&remote->on_queued, &remote->lock);
    }
    pthread_mutex_unlock(&remote->lock);
    return NULL;
}

/* It may fail, since a transfer that no thread takes is run by the one that waits for it. */
static void add_thread(Remote *remote) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, TRANSFER_STACK_BYTES);
    if (pthread_create(&remote->threads[remote->thread_count], &attributes, serve_queue, remote) == 0)
        remote->thread_count++;
    pthread_attr_destroy(&attributes);
}

void transfer_start(Remote *remote, Transfer *transfer) {
    transfer->state = TRANSFER_QUEUED;
    transfer->next = NULL;
    *(remote->first_queued ? &remote->last_queued->next : &remote->first_queued) = transfer;
    remote->last_queued = transfer;
    if (++remote->unfinished_count > remote->thread_count && remote->thread_count < REMOTE_WIDTH) add_thread(remote);
    pthread_cond_signal(&remote->on_queued);
}

static void finish(Remote *remote, Transfer *transfer) {
    pthread_mutex_lock(&remote->lock);
    if (transfer->state == TRANSFER_QUEUED) run_queued(remote, transfer);
    bool waits = transfer->state == TRANSFER_RUNNING;
    if (waits) network_wait_begin(remote->query);
    while (transfer->state == TRANSFER_RUNNING) pthread_cond_wait(&remote->on_done, &remote->lock);
    pthread_mutex_unlock(&remote->lock);
    if (waits) network_wait_end(remote->query);
}

FsStatus transfer_wait(Remote *remote, Transfer *transfer, FsError *err) {
    finish(remote, transfer);
    if (transfer->status != FS_OK) *err = transfer->err;
    return transfer->status;
}

void transfer_abandon(Remote *remote, Transfer *transfer) {
    transfer->is_abandoned = true;
    finish(remote, transfer);
}

typedef struct WideLoop {
    ThreadPool *cores;
    ParallelTask *task;
    void *context;
} WideLoop;

static FsStatus run_on_core(void *context, size_t index, FsError *err) {
    const WideLoop *loop = context;
    pool_acquire_core(loop->cores);
    FsStatus status = loop->task(loop->context, index, err);
    pool_release_core(loop->cores);
    return status;
}

/* A second pool supplies the threads. They still take turns on the real cores. */
FsStatus remote_parallel_for(const QueryContext *query, size_t count, ParallelTask *task, void *context, FsError *err) {
    if (count <= 1) return count ? task(context, 0, err) : FS_OK;
    QueryContext wide = {0};
    FS_TRY(pool_create(FS_MAX((uint32_t)REMOTE_WIDTH, pool_core_count(query->pool)), &wide.pool, err));
    pool_release_core(query->pool);
    pool_acquire_core(wide.pool);
    FsStatus status = query_parallel_for(&wide, count, run_on_core, &(WideLoop){query->pool, task, context}, err);
    pool_destroy(wide.pool);
    pool_acquire_core(query->pool);
    return status;
}

uint32_t storage_width(const QueryContext *query, const char *path) {
    return FS_MAX(pool_core_count(query->pool), path_is_local(path) ? 1U : REMOTE_WIDTH);
}

FsStatus storage_parallel_for(const QueryContext *query, const char *path, size_t count, ParallelTask *task,
                              void *context, FsError *err) {
    return (path_is_local(path) ? query_parallel_for : remote_parallel_for)(query, count, task, context, err);
}
