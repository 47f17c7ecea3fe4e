/* The worker of the earliest unfinished morsel, the head, feeds the consumer directly. The others keep copies of their
 * batches until their turn, and wait when those take too much memory. The head never waits, so there is progress. */
#include "exec/deliver.h"

#include <time.h>

enum { MAX_WAITING_BYTES = 32 << 20, RECHECK_NANOS = 20 * 1000 * 1000 };

typedef struct Backlog {
    Arena arena;
    BatchList batches;
    bool ended;
} Backlog;

typedef struct Delivery {
    Operator op;
    BatchConsumer *consume;
    void *context;
    int64_t to_skip, to_deliver;
    Backlog *backlogs; /* one for each morsel */
    uint32_t morsel_count;
    _Atomic uint32_t head;
    atomic_size_t waiting_bytes;
    size_t max_waiting_bytes;
    pthread_mutex_t lock;
    pthread_cond_t advanced;
} Delivery;

static FsStatus hand_over(Delivery *delivery, Worker *worker, Batch *batch, FsError *err) {
    uint32_t skipped = (uint32_t)FS_MIN(delivery->to_skip, batch->row_count);
    uint32_t count = (uint32_t)FS_MIN(delivery->to_deliver, batch->row_count - skipped);
    delivery->to_skip -= skipped;
    delivery->to_deliver -= count;
    if (count < batch->row_count) batch = batch_slice(worker->scratch, batch, skipped, count);
    if (count > 0) FS_TRY(delivery->consume(delivery->context, batch, err));
    if (delivery->to_deliver == 0) worker_stop_pipeline(worker);
    return FS_OK;
}

static FsStatus flush(Delivery *delivery, Worker *worker, Backlog *backlog, FsError *err) {
    if (backlog->batches.count == 0) return FS_OK;
    size_t held_bytes = backlog->arena.held_bytes;
    LIST_EACH (batch, backlog->batches) FS_TRY(hand_over(delivery, worker, *batch, err));
    delivery->waiting_bytes -= held_bytes;
    backlog->batches = (BatchList){0};
    arena_free(&backlog->arena);
    return FS_OK;
}

static bool must_wait(const Delivery *delivery, const Worker *worker) {
    return delivery->head != worker->morsel && delivery->waiting_bytes > delivery->max_waiting_bytes &&
           worker_is_needed(worker) && !worker->execution->query->cancelled;
}

static void wait_for_room(Delivery *delivery, Worker *worker) {
    if (!must_wait(delivery, worker)) return;
    pool_release_core(worker->execution->query->pool);
    pthread_mutex_lock(&delivery->lock);
    while (must_wait(delivery, worker)) {
        struct timespec until; /* a failure or a cancel elsewhere sends no signal */
        clock_gettime(CLOCK_MONOTONIC, &until);
        until.tv_sec += (until.tv_nsec + RECHECK_NANOS) / 1000000000;
        until.tv_nsec = (until.tv_nsec + RECHECK_NANOS) % 1000000000;
        pthread_cond_clockwait(&delivery->advanced, &delivery->lock, CLOCK_MONOTONIC, &until);
    }
    pthread_mutex_unlock(&delivery->lock);
    pool_acquire_core(worker->execution->query->pool);
}

static FsStatus push(Operator *op, void *state, Worker *worker, Batch *batch, FsError *err) {
    Delivery *delivery = (Delivery *)op;
    Backlog *backlog = &delivery->backlogs[worker->morsel];
    wait_for_room(delivery, worker);
    if (delivery->head == worker->morsel) {
        FS_TRY(flush(delivery, worker, backlog, err));
        return hand_over(delivery, worker, batch, err);
    }
    size_t held_before = backlog->arena.held_bytes;
    FS_TRY(batch_copy(&backlog->arena, batch, &batch, err));
    list_push(&backlog->arena, &backlog->batches, batch);
    delivery->waiting_bytes += backlog->arena.held_bytes - held_before;
    return FS_OK;
}

static FsStatus end_morsel(Operator *op, void *state, Worker *worker, FsError *err) {
    Delivery *delivery = (Delivery *)op;
    pthread_mutex_lock(&delivery->lock);
    delivery->backlogs[worker->morsel].ended = true;
    bool drains = delivery->head == worker->morsel;
    pthread_mutex_unlock(&delivery->lock);
    while (drains) {
        FS_TRY(flush(delivery, worker, &delivery->backlogs[delivery->head], err));
        pthread_mutex_lock(&delivery->lock);
        uint32_t head = ++delivery->head;
        drains = head < delivery->morsel_count && delivery->backlogs[head].ended;
        pthread_cond_broadcast(&delivery->advanced);
        pthread_mutex_unlock(&delivery->lock);
    }
    return FS_OK;
}

FsStatus stream_deliver(Stream *stream, int64_t offset, int64_t limit, BatchConsumer *consume, void *context,
                        FsError *err) {
    static const OperatorOps ops = {.push = push, .end_morsel = end_morsel};
    if (limit == 0) return FS_OK;
    MemoryBudget *budget = stream->execution->query->budget;
    Delivery delivery = {.consume = consume,
                         .context = context,
                         .to_skip = offset,
                         .to_deliver = limit,
                         .morsel_count = stream_morsel_count(stream),
                         .max_waiting_bytes = FS_MIN(MAX_WAITING_BYTES, budget->limit_bytes / 8),
                         .lock = PTHREAD_MUTEX_INITIALIZER,
                         .advanced = PTHREAD_COND_INITIALIZER};
    delivery.backlogs = arena_array(stream->execution->arena, Backlog, delivery.morsel_count);
    for (uint32_t i = 0; i < delivery.morsel_count; i++) delivery.backlogs[i] = (Backlog){arena_make(budget)};
    FsStatus status = stream_run(stream, &delivery.op, &ops, err);
    for (uint32_t i = 0; i < delivery.morsel_count; i++) arena_free(&delivery.backlogs[i].arena);
    return status;
}
