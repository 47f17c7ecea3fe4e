#include "exec/write_lanes.h"

#include <stdlib.h>

#include "io/remote.h"

enum {
    FILE_BYTES = 256 << 20,
    MAX_GATHERED_BYTES = 512 << 20,
    MAX_UNWRITTEN_BYTES = 512 << 20,
    MAX_BLOCK_BYTES = 128 << 20
};

struct Lane {
    FileSeries series;
    BlockQueue queue;
    bool is_writing;

    /* Only for the worker that has the turn. */
    Block *gathered;
    size_t gathered_bytes;
    bool is_listed;
    uint32_t part;
    uint64_t file_rows; /* queued for the latest file */
};

void block_queue_push(BlockQueue *queue, Block *block) {
    block->next = NULL;
    *(queue->first ? &queue->last->next : &queue->first) = block;
    queue->last = block;
}

Lanes lanes_make(Execution *execution, FileWrite *write, bool ends_files_by_size) {
    size_t share = execution->query->budget->limit_bytes / 16 / pool_core_count(execution->query->pool);
    return (Lanes){execution,
                   write,
                   ends_files_by_size,
                   FS_MIN(share, (size_t)MAX_BLOCK_BYTES),
                   PTHREAD_MUTEX_INITIALIZER,
                   key_table_new(arena_child(write->arena), (const Type *[]){&type_string}, 1),
                   .written = PTHREAD_COND_INITIALIZER,
                   .turn_arena = arena_make(execution->query->budget)};
}

void lanes_free(Lanes *lanes) {
    for (Block *block = lanes->made; block; block = block->next_made) arena_free(&block->arena);
    arena_free(&lanes->turn_arena);
    arena_free(lanes->folders->arena);
}

EncoderWorker lanes_encoder(Lanes *lanes, Arena *arena) {
    return (EncoderWorker){arena, arena_child(arena), execution_child_arena(lanes->execution, lanes->write->arena)};
}

FsStatus lanes_find(Lanes *lanes, Arena *scratch, const Vector *const *columns, uint32_t row, Lane **out,
                    FsError *err) {
    NameList values;
    const char *folder = partition_folder(scratch, lanes->write, columns, row, &values);
    const Vector *key = vector_of_bytes(scratch, &type_string, bytes_of(folder));
    uint32_t number;
    pthread_mutex_lock(&lanes->lock);
    FsStatus status = key_table_insert(lanes->folders, scratch, &key, NULL, 1, &number, err);
    if (status == FS_OK && number == lanes->all.count) {
        Arena *arena = execution_child_arena(lanes->execution, lanes->write->arena);
        Lane *lane = arena_new(arena, Lane);
        lane->series = (FileSeries){arena, lanes->write};
        lane->series.relative_folder =
            partition_folder(arena, lanes->write, columns, row, &lane->series.partition_values);
        list_push(lanes->folders->arena, &lanes->all, lane);
    }
    if (status == FS_OK) *out = lanes->all.items[number];
    pthread_mutex_unlock(&lanes->lock);
    return status;
}

Block *block_new(Lanes *lanes, Lane *lane) {
    pthread_mutex_lock(&lanes->lock);
    Block *block = lanes->spare;
    if (block) {
        lanes->spare = block->next;
    } else {
        block = arena_new(lanes->folders->arena, Block);
        block->next_made = lanes->made;
        lanes->made = block;
    }
    pthread_mutex_unlock(&lanes->lock);
    *block = (Block){arena_make(lanes->execution->query->budget), lane,
                     row_pile_make(&block->arena, lanes->write->encoder->schema), .next_made = block->next_made};
    return block;
}

static void block_recycle(Lanes *lanes, Block *block) {
    arena_free(&block->arena);
    pthread_mutex_lock(&lanes->lock);
    block->next = lanes->spare;
    lanes->spare = block;
    pthread_mutex_unlock(&lanes->lock);
}

FsStatus block_encode(Lanes *lanes, EncoderWorker *encoder, Block *block, Batch *rows, FsError *err) {
    const Encoder *format = lanes->write->encoder;
    BatchList batches =
        rows ? (BatchList){&rows, 1} : (BatchList){block->rows.batches.items, block->rows.batches.count};
    Bytes bytes;
    FS_TRY(query_check_cancelled(lanes->execution->query, err));
    FS_TRY(format->encode(format, encoder, batches, &bytes, &block->encoded.summary, err));
    block->encoded.row_count = rows ? rows->row_count : block->rows.row_count;
    for (Block *lender; (lender = block->borrowed); block_recycle(lanes, lender)) block->borrowed = lender->next;
    arena_free(&block->arena);
    block->bytes = (Bytes){bytes.size ? arena_copy(&block->arena, bytes.data, bytes.size) : "", bytes.size};
    FS_TRY(arena_check(encoder->scratch, err));
    arena_reset(encoder->scratch);
    return arena_check(&block->arena, err);
}

static void enqueue(Lanes *lanes, Block *block) {
    Lane *lane = block->lane;
    block->part = lanes->part;
    block->starts_file = lane->file_rows == 0 || lane->part != lanes->part;
    lane->part = lanes->part;
    lane->file_rows =
        (block->starts_file ? 0 : lane->file_rows) + FS_MAX(block->rows.row_count, block->encoded.row_count);
    if (lane->file_rows == lanes->write->max_file_rows) lane->file_rows = 0;
    pthread_mutex_lock(&lanes->lock);
    block_queue_push(&lane->queue, block);
    *(lanes->first_job ? &lanes->last_job->next_job : &lanes->first_job) = block;
    lanes->last_job = block;
    pthread_mutex_unlock(&lanes->lock);
}

static void enqueue_gathered(Lanes *lanes, Lane *lane) {
    if (!lane->gathered) return;
    lanes->gathered_bytes -= lane->gathered_bytes;
    lane->gathered_bytes = 0;
    enqueue(lanes, lane->gathered);
    lane->gathered = NULL;
}

static void enqueue_all_gathered(Lanes *lanes) {
    LIST_EACH (lane, lanes->gathering) {
        enqueue_gathered(lanes, *lane);
        (*lane)->is_listed = false;
    }
    lanes->gathering.count = 0;
}

static Block *gathered_of(Lanes *lanes, Lane *lane) {
    if (!lane->is_listed) list_push(&lanes->turn_arena, &lanes->gathering, lane);
    lane->is_listed = true;
    return lane->gathered ? lane->gathered : (lane->gathered = block_new(lanes, lane));
}

/* The rows that the lane's file can take beyond those queued and gathered. */
static uint64_t room_in_file(const Lanes *lanes, const Lane *lane) {
    if (lanes->write->max_file_rows == 0) return UINT64_MAX;
    return lanes->write->max_file_rows - (lane->part == lanes->part ? lane->file_rows : 0) -
           (lane->gathered ? lane->gathered->rows.row_count : 0);
}

static void note_gathered(Lanes *lanes, Lane *lane, size_t bytes) {
    lane->gathered_bytes += bytes;
    lanes->gathered_bytes += bytes;
    if (lane->gathered->rows.row_count >= lanes->write->encoder->block_rows || room_in_file(lanes, lane) == 0 ||
        lane->gathered_bytes >= lanes->max_block_bytes)
        enqueue_gathered(lanes, lane);
}

static FsStatus gather_copies(Lanes *lanes, Block *block, FsError *err) {
    LIST_EACH (batch, block->rows.batches) {
        for (uint32_t row = 0, count; row < (*batch)->row_count; row += count) {
            count = (uint32_t)FS_MIN((*batch)->row_count - row, room_in_file(lanes, block->lane));
            Block *gathered = gathered_of(lanes, block->lane);
            size_t held_bytes = gathered->arena.held_bytes;
            Batch *rest = row ? batch_slice(&block->arena, *batch, row, count) : *batch;
            FS_TRY(row_pile_add(&gathered->rows, rest, NULL, count, err));
            note_gathered(lanes, block->lane, gathered->arena.held_bytes - held_bytes);
        }
    }
    block_recycle(lanes, block);
    return FS_OK;
}

FsStatus lanes_accept(Lanes *lanes, Block *block, uint32_t part, FsError *err) {
    Lane *lane = block->lane;
    size_t max_bytes = FS_MIN((size_t)MAX_GATHERED_BYTES, lanes->execution->query->budget->limit_bytes / 8);
    if (part != lanes->part || lanes->gathered_bytes > max_bytes) enqueue_all_gathered(lanes);
    lanes->part = part;
    if (block->encoded.row_count > 0) {
        enqueue_gathered(lanes, lane);
        enqueue(lanes, block);
        return FS_OK;
    }
    if (block->rows.row_count < BATCH_ROWS / 4 || block->rows.row_count > room_in_file(lanes, lane))
        return gather_copies(lanes, block, err);
    Block *gathered = gathered_of(lanes, lane);
    row_pile_borrow(&gathered->rows, &block->rows);
    block->next = gathered->borrowed;
    gathered->borrowed = block;
    note_gathered(lanes, lane, block->arena.held_bytes);
    return FS_OK;
}

static FsStatus write_block(Lanes *lanes, Block *block, FsError *err) {
    FileSeries *series = &block->lane->series;
    bool is_full = lanes->ends_files_by_size && series->size_bytes >= FILE_BYTES;
    if (block->starts_file || is_full) FS_TRY(series_start_file(series, lanes->execution->query, block->part, err));
    FS_TRY(series_add_block(series, block->encoded, block->bytes, err));
    block_recycle(lanes, block);
    return FS_OK;
}

/* After a failure the lane stays taken, so nothing more is written to it. */
static FsStatus write_in_turn(Lanes *lanes, Block *block, FsError *err) {
    Lane *lane = block->lane;
    FsStatus status = FS_OK;
    pthread_mutex_lock(&lanes->lock);
    block->is_ready = true;
    lanes->unwritten_bytes += block->bytes.size;
    while (!lane->is_writing && (block = lane->queue.first) && block->is_ready) {
        size_t size_bytes = block->bytes.size;
        lane->is_writing = true;
        lane->queue.first = block->next;
        lanes->writing_count++;
        pthread_mutex_unlock(&lanes->lock);
        status = write_block(lanes, block, err);
        pthread_mutex_lock(&lanes->lock);
        lane->is_writing = status != FS_OK;
        lanes->writing_count--;
        lanes->unwritten_bytes -= size_bytes;
        pthread_cond_broadcast(&lanes->written);
    }
    pthread_mutex_unlock(&lanes->lock);
    return status;
}

/* Storage may be slower than the query, whose output would then pile up in memory. */
static void wait_for_storage(Lanes *lanes) {
    const QueryContext *query = lanes->execution->query;
    size_t max_bytes = FS_MIN((size_t)MAX_UNWRITTEN_BYTES, query->budget->limit_bytes / 8);
    if (lanes->unwritten_bytes <= max_bytes) return;
    pool_release_core(query->pool);
    pthread_mutex_lock(&lanes->lock);
    while (lanes->unwritten_bytes > max_bytes && lanes->writing_count > 0)
        pthread_cond_wait(&lanes->written, &lanes->lock);
    pthread_mutex_unlock(&lanes->lock);
    pool_acquire_core(query->pool);
}

FsStatus lanes_work(Lanes *lanes, EncoderWorker *encoder, FsError *err) {
    for (;;) {
        pthread_mutex_lock(&lanes->lock);
        Block *block = lanes->first_job;
        if (block) lanes->first_job = block->next_job;
        pthread_mutex_unlock(&lanes->lock);
        if (!block) return FS_OK;
        if (block->encoded.row_count == 0) FS_TRY(block_encode(lanes, encoder, block, NULL, err));
        FS_TRY(write_in_turn(lanes, block, err));
        wait_for_storage(lanes);
    }
}

static FsStatus work_on_last_blocks(void *context, size_t index, FsError *err) {
    Lanes *lanes = context;
    Arena arena = arena_make(lanes->execution->query->budget);
    EncoderWorker encoder = lanes_encoder(lanes, &arena);
    FsStatus status = lanes_work(lanes, &encoder, err);
    arena_free(&arena);
    return status;
}

static FsStatus end_file(void *context, size_t index, FsError *err) {
    return series_end_file(&((Lanes *)context)->all.items[index]->series, err);
}

static int compare_paths(const void *a, const void *b) {
    return strcmp(((const WrittenFile *)a)->relative_path, ((const WrittenFile *)b)->relative_path);
}

FsStatus lanes_finish(Lanes *lanes, FsError *err) {
    const QueryContext *query = lanes->execution->query;
    FileWrite *write = lanes->write;
    if (lanes->all.count == 0 && write->wants_empty_file && write->partition_names.count == 0) {
        Lane *lane;
        FS_TRY(lanes_find(lanes, &lanes->turn_arena, NULL, 0, &lane, err));
        FS_TRY(series_start_file(&lane->series, query, 0, err));
    }
    enqueue_all_gathered(lanes);
    FS_TRY(query_parallel_for(query, FS_MIN(lanes->all.count, pool_core_count(query->pool)), work_on_last_blocks, lanes,
                              err));
    FS_TRY(storage_parallel_for(query, write->folder, lanes->all.count, end_file, lanes, err));
    LIST_EACH (lane, lanes->all)
        LIST_EACH (file, (*lane)->series.files) list_push(write->arena, &write->files, *file);
    if (write->files.count > 1) qsort(write->files.items, write->files.count, sizeof(WrittenFile), compare_paths);
    return arena_check(write->arena, err);
}
