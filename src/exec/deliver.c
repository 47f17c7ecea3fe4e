#include "exec/deliver.h"

#include "exec/turns.h"

enum { MAX_WAITING_BYTES = 32 << 20 };

typedef struct Backlog {
    Arena arena;
    BatchList batches;
} Backlog;

typedef struct Delivery {
    Operator op;
    BatchConsumer *consume;
    void *context;
    int64_t to_skip, to_deliver;
    Backlog *backlogs; /* one for each morsel */
    Turns turns;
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

static FsStatus flush(Operator *op, Worker *worker, uint32_t morsel, FsError *err) {
    Delivery *delivery = (Delivery *)op;
    Backlog *backlog = &delivery->backlogs[morsel];
    if (backlog->batches.count == 0) return FS_OK;
    size_t held_bytes = backlog->arena.held_bytes;
    LIST_EACH (batch, backlog->batches) FS_TRY(hand_over(delivery, worker, *batch, err));
    delivery->turns.waiting_bytes -= held_bytes;
    backlog->batches = (BatchList){0};
    arena_free(&backlog->arena);
    return FS_OK;
}

static FsStatus push(Operator *op, void *state, Worker *worker, Batch *batch, FsError *err) {
    Delivery *delivery = (Delivery *)op;
    Backlog *backlog = &delivery->backlogs[worker->morsel];
    turns_wait_for_room(&delivery->turns, worker);
    if (delivery->turns.head == worker->morsel) {
        FS_TRY(flush(op, worker, worker->morsel, err));
        return hand_over(delivery, worker, batch, err);
    }
    size_t held_before = backlog->arena.held_bytes;
    FS_TRY(batch_copy(&backlog->arena, batch, &batch, err));
    list_push(&backlog->arena, &backlog->batches, batch);
    delivery->turns.waiting_bytes += backlog->arena.held_bytes - held_before;
    return FS_OK;
}

static FsStatus end_morsel(Operator *op, void *state, Worker *worker, FsError *err) {
    return turns_end_morsel(&((Delivery *)op)->turns, worker, flush, op, err);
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
                         .turns = turns_make(stream, MAX_WAITING_BYTES)};
    delivery.backlogs = arena_array(stream->execution->arena, Backlog, delivery.turns.morsel_count);
    for (uint32_t i = 0; i < delivery.turns.morsel_count; i++) delivery.backlogs[i] = (Backlog){arena_make(budget)};
    FsStatus status = stream_run(stream, &delivery.op, &ops, err);
    for (uint32_t i = 0; i < delivery.turns.morsel_count; i++) arena_free(&delivery.backlogs[i].arena);
    return status;
}
