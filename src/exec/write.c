/* A worker sorts its morsel's rows into a block for each folder. It encodes those that are large enough; the rest are
 * joined with other morsels' rows when their turn comes. */
#include "exec/write.h"

#include "data/grouper.h"
#include "exec/turns.h"
#include "exec/write_lanes.h"

enum { MAX_WAITING_BYTES = 512 << 20, MAX_OPEN_BYTES = 64 << 20 };

typedef struct Writer {
    Operator op;
    Lanes lanes;
    Turns turns;
    BlockQueue *backlogs; /* one for each morsel */
    uint32_t part_count;
} Writer;

/* A folder, as one worker numbers them. */
typedef struct Slot {
    Lane *lane;
    Block *open;
    uint32_t row_count, next_row; /* of the current batch */
} Slot;

typedef struct WriterState {
    EncoderWorker encoder;
    Grouper *grouper;
    LIST_OF(Slot) slots;
    IndexList opened; /* the slots that have had a block since all were closed */
    size_t open_bytes;
} WriterState;

static FsStatus open_state(Operator *op, void *state, Worker *worker, FsError *err) {
    ((WriterState *)state)->encoder = lanes_encoder(&((Writer *)op)->lanes, worker->arena);
    return FS_OK;
}

static void keep_for_turn(Writer *writer, const Worker *worker, Block *block) {
    writer->turns.waiting_bytes += block->arena.held_bytes;
    block_queue_push(&writer->backlogs[worker->morsel], block);
}

static FsStatus take_turn(Operator *op, Worker *worker, uint32_t morsel, FsError *err) {
    Writer *writer = (Writer *)op;
    uint32_t part = (uint32_t)((uint64_t)morsel * writer->part_count / writer->turns.morsel_count);
    for (Block *block; (block = writer->backlogs[morsel].first);) {
        writer->backlogs[morsel].first = block->next;
        writer->turns.waiting_bytes -= block->arena.held_bytes;
        FS_TRY(lanes_accept(&writer->lanes, block, part, err));
    }
    return FS_OK;
}

/* With a limit on a file's rows, where a block ends is known only in its turn. */
static bool can_encode(const Writer *writer, uint64_t row_count, size_t size_bytes) {
    const FileWrite *write = writer->lanes.write;
    return write->max_file_rows == 0 &&
           (row_count >= write->encoder->block_rows || size_bytes >= writer->lanes.max_block_bytes);
}

static FsStatus close_block(Writer *writer, WriterState *state, const Worker *worker, Slot *slot, FsError *err) {
    Block *block = slot->open;
    if (!block) return FS_OK;
    slot->open = NULL;
    state->open_bytes -= block->arena.held_bytes;
    if (can_encode(writer, block->rows.row_count, block->arena.held_bytes))
        FS_TRY(block_encode(&writer->lanes, &state->encoder, block, NULL, err));
    keep_for_turn(writer, worker, block);
    return FS_OK;
}

static FsStatus close_all_blocks(Writer *writer, WriterState *state, const Worker *worker, FsError *err) {
    LIST_EACH (slot, state->opened) FS_TRY(close_block(writer, state, worker, &state->slots.items[*slot], err));
    state->opened.count = 0;
    return FS_OK;
}

static FsStatus add_rows(Writer *writer, WriterState *state, Worker *worker, uint32_t index, Batch *batch,
                         const uint32_t *rows, uint32_t count, FsError *err) {
    Slot *slot = &state->slots.items[index];
    const Encoder *encoder = writer->lanes.write->encoder;
    if (!slot->open && count > BATCH_ROWS / 16 && can_encode(writer, count, 0)) {
        Block *block = block_new(&writer->lanes, slot->lane);
        Batch *view = batch_extend(batch, rows, count, 0);
        view->column_count = encoder->schema->field_count;
        FS_TRY(block_encode(&writer->lanes, &state->encoder, block, view, err));
        keep_for_turn(writer, worker, block);
        return FS_OK;
    }
    if (!slot->open) {
        slot->open = block_new(&writer->lanes, slot->lane);
        list_push(worker->arena, &state->opened, index);
    }
    state->open_bytes -= slot->open->arena.held_bytes;
    FS_TRY(row_pile_add(&slot->open->rows, batch, rows, count, err));
    state->open_bytes += slot->open->arena.held_bytes;
    bool is_full = slot->open->rows.row_count >= 2 * (uint64_t)FS_MAX(encoder->block_rows, BATCH_ROWS);
    return is_full ? close_block(writer, state, worker, slot, err) : FS_OK;
}

static FsStatus add_slot(Writer *writer, WriterState *state, Worker *worker, const Vector *const *keys, uint32_t row,
                         FsError *err) {
    Lane *lane;
    FS_TRY(lanes_find(&writer->lanes, worker->scratch, keys, row, &lane, err));
    list_push(worker->arena, &state->slots, (Slot){lane});
    return FS_OK;
}

static FsStatus assign_slots(Writer *writer, WriterState *state, Worker *worker, Batch *batch, uint32_t *slots,
                             FsError *err) {
    uint32_t key_count = writer->lanes.write->partition_names.count;
    const Vector **keys = arena_array(worker->scratch, const Vector *, key_count);
    const Type **types = arena_array(state->grouper ? worker->scratch : worker->arena, const Type *, key_count);
    for (uint32_t i = 0; i < key_count; i++) {
        keys[i] = batch_column(batch, batch->column_count - key_count + i);
        types[i] = keys[i]->type;
    }
    if (!state->grouper) state->grouper = grouper_new(worker->arena, types, key_count);
    FS_TRY(grouper_assign(state->grouper, worker->scratch, keys, batch->row_count, slots, err));
    const KeyTable *table = state->grouper->table;
    for (uint32_t i = 0; i < key_count; i++) keys[i] = &table->keys[i]->vector;
    while (state->slots.count < table->count) FS_TRY(add_slot(writer, state, worker, keys, state->slots.count, err));
    return FS_OK;
}

static FsStatus add_partitioned(Writer *writer, WriterState *state, Worker *worker, Batch *batch, FsError *err) {
    uint32_t count = batch->row_count, seen_count = 0;
    uint32_t *slots = arena_array(worker->scratch, uint32_t, 3 * (size_t)count), *seen = slots + count,
             *rows = seen + count;
    FS_TRY(assign_slots(writer, state, worker, batch, slots, err));
    Slot *all = state->slots.items;
    for (uint32_t row = 0; row < count; row++)
        if (all[slots[row]].row_count++ == 0) seen[seen_count++] = slots[row];
    for (uint32_t i = 0, start = 0; i < seen_count; start += all[seen[i++]].row_count) all[seen[i]].next_row = start;
    for (uint32_t row = 0; row < count; row++) rows[all[slots[row]].next_row++] = row;
    for (uint32_t i = 0; i < seen_count; i++, rows += count) {
        count = all[seen[i]].row_count;
        all[seen[i]].row_count = 0;
        FS_TRY(add_rows(writer, state, worker, seen[i], batch, seen_count > 1 ? rows : NULL, count, err));
    }
    return FS_OK;
}

static FsStatus push(Operator *op, void *own_state, Worker *worker, Batch *batch, FsError *err) {
    Writer *writer = (Writer *)op;
    WriterState *state = own_state;
    turns_wait_for_room(&writer->turns, worker);
    if (writer->lanes.write->partition_names.count > 0) {
        FS_TRY(add_partitioned(writer, state, worker, batch, err));
    } else {
        if (state->slots.count == 0) FS_TRY(add_slot(writer, state, worker, NULL, 0, err));
        FS_TRY(add_rows(writer, state, worker, 0, batch, NULL, batch->row_count, err));
    }
    if (state->open_bytes > FS_MIN((size_t)MAX_OPEN_BYTES, writer->lanes.max_block_bytes))
        FS_TRY(close_all_blocks(writer, state, worker, err));
    if (writer->turns.head == worker->morsel) FS_TRY(take_turn(op, worker, worker->morsel, err));
    return lanes_work(&writer->lanes, &state->encoder, err);
}

static FsStatus end_morsel(Operator *op, void *own_state, Worker *worker, FsError *err) {
    Writer *writer = (Writer *)op;
    WriterState *state = own_state;
    FS_TRY(close_all_blocks(writer, state, worker, err));
    FS_TRY(turns_end_morsel(&writer->turns, worker, take_turn, op, err));
    return lanes_work(&writer->lanes, &state->encoder, err);
}

FsStatus stream_write(Stream *stream, FileWrite *write, uint32_t part_count, FsError *err) {
    static const OperatorOps ops = {sizeof(WriterState), open_state, push, end_morsel};
    uint32_t morsel_count = stream_morsel_count(stream);
    Writer writer = {.lanes = lanes_make(stream->execution, write, part_count == 0),
                     .turns = turns_make(stream, MAX_WAITING_BYTES),
                     .backlogs = arena_new_array(stream->execution->arena, BlockQueue, morsel_count),
                     .part_count = FS_MIN(part_count, morsel_count)};
    FsStatus status = stream_run(stream, &writer.op, &ops, err);
    if (status == FS_OK) status = lanes_finish(&writer.lanes, err);
    lanes_free(&writer.lanes);
    return status;
}
