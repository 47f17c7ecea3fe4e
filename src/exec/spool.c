#include "exec/spool.h"

#include <stdlib.h>

#include "data/builder.h"
#include "data/packed.h"
#include "io/buffer.h"
#include "io/spill_file.h"

enum {
    MIN_STAGE_BYTES = 128 << 10,
    MAX_STAGE_BYTES = 32 << 20,
    STAGES_IN_BUDGET = 32,
    GOOD_BLOCK_BYTES = 16 << 10,
    MIN_BUCKETS = 16,
    MAX_BUCKETS = 256,
};

struct Spool {
    Arena *arena;
    const Router *router;
    Measures *measures;
    SpillFile *file;
    size_t stage_bytes;
    pthread_mutex_t lock;        /* of the arena and all below */
    LIST_OF(const Type *) types; /* those of the first rows */
    SpoolBlock *blocks;
    size_t block_count, block_capacity;
};

struct SpoolWriter {
    Spool *spool;
    Arena *stage, *scratch;
    VectorBuilder **builders;
    Batch *rows; /* NULL: the stage is empty */
    uint64_t place;
    Packer packer;
};

static size_t stage_bytes(const QueryContext *query) {
    size_t share = query->budget->limit_bytes / STAGES_IN_BUDGET / pool_core_count(query->pool);
    return FS_MIN(FS_MAX(share, (size_t)MIN_STAGE_BYTES), (size_t)MAX_STAGE_BYTES);
}

uint32_t spool_usual_bucket_count(const QueryContext *query) {
    size_t count = stage_bytes(query) / GOOD_BLOCK_BYTES;
    return (uint32_t)FS_MIN(FS_MAX(count, (size_t)MIN_BUCKETS), (size_t)MAX_BUCKETS);
}

FsStatus spool_new(Execution *execution, Arena *arena, const Spool *earlier, const Router *router, Spool **out,
                   FsError *err) {
    Spool *spool = arena_new(arena, Spool);
    *spool = (Spool){arena, router, execution->node->measures, .stage_bytes = stage_bytes(execution->query),
                     .lock = PTHREAD_MUTEX_INITIALIZER};
    if (earlier)
        spool->file = earlier->file;
    else
        FS_TRY(spill_file_create(arena, execution->query->spill_folders, &spool->file, err));
    *out = spool;
    return FS_OK;
}

SpoolWriter *spool_writer_new(Arena *arena, Spool *spool) {
    SpoolWriter writer = {spool, arena_child(arena), arena_child(arena), .packer.arena = arena};
    return arena_copy(arena, &writer, sizeof(writer));
}

static FsStatus list_blocks(Spool *spool, const Batch *rows, const SpoolBlock *blocks, size_t count, FsError *err) {
    while (spool->types.count < rows->column_count)
        list_push(spool->arena, &spool->types, rows->columns[spool->types.count]->type);
    if (spool->block_count + count > spool->block_capacity) {
        size_t capacity = (spool->block_count + count) * 5 / 4;
        FS_TRY(arena_try_grow(spool->arena, &spool->blocks, spool->block_capacity * sizeof(SpoolBlock),
                              capacity * sizeof(SpoolBlock), err));
        spool->block_capacity = capacity;
    }
    if (count > 0) memcpy(spool->blocks + spool->block_count, blocks, count * sizeof(SpoolBlock));
    spool->block_count += count;
    return FS_OK;
}

FsStatus spool_flush(SpoolWriter *writer, FsError *err) {
    if (!writer->rows) return FS_OK;
    Spool *spool = writer->spool;
    Packer *packer = &writer->packer;
    uint32_t *ends = arena_new_array(writer->stage, uint32_t, spool->router->bucket_count);
    uint32_t *order = arena_array(writer->stage, uint32_t, writer->rows->row_count);
    router_order(spool->router, writer->stage, writer->rows, order, ends);
    LIST_OF(SpoolBlock) blocks = {0};
    packer->size = 0;
    for (uint32_t bucket = 0, first = 0; bucket < spool->router->bucket_count; bucket++) {
        for (uint32_t count; first < ends[bucket]; first += count) {
            count = FS_MIN(ends[bucket] - first, (uint32_t)BATCH_ROWS);
            size_t start = packer->size;
            packer->vector_bytes = 0;
            arena_reset(writer->scratch);
            for (uint32_t i = 0; i < writer->rows->column_count; i++)
                FS_TRY(vector_pack(packer, writer->scratch, writer->rows->columns[i], order + first, count, err));
            list_push(writer->stage, &blocks,
                      (SpoolBlock){start, packer->size - start, count, bucket, writer->place, packer->vector_bytes});
        }
    }
    uint64_t offset;
    FS_TRY(spill_file_append(spool->file, (Bytes){packer->data, packer->size}, &offset, err));
    spool->measures->spill_bytes += packer->size;
    LIST_EACH (block, blocks) block->offset += offset;
    pthread_mutex_lock(&spool->lock);
    FsStatus status = list_blocks(spool, writer->rows, blocks.items, blocks.count, err);
    pthread_mutex_unlock(&spool->lock);
    writer->rows = NULL;
    arena_free(writer->stage);
    return status;
}

FsStatus spool_add(SpoolWriter *writer, Batch *batch, uint64_t place, FsError *err) {
    if (place != writer->place) FS_TRY(spool_flush(writer, err));
    writer->place = place;
    if (!writer->rows) {
        writer->rows = batch_new(writer->stage, 0, batch->column_count);
        writer->builders = arena_array(writer->stage, VectorBuilder *, batch->column_count);
        for (uint32_t i = 0; i < batch->column_count; i++) {
            writer->builders[i] = builder_new(writer->stage, batch_column(batch, i)->type);
            writer->rows->columns[i] = &writer->builders[i]->vector;
        }
    }
    for (uint32_t i = 0; i < batch->column_count; i++)
        FS_TRY(builder_append_range(writer->builders[i], batch_column(batch, i), 0, batch->row_count, err));
    writer->rows->row_count += batch->row_count;
    bool is_full = writer->stage->held_bytes > writer->spool->stage_bytes || writer->rows->row_count > 8 * MORSEL_ROWS;
    return is_full ? spool_flush(writer, err) : FS_OK;
}

static FsStatus add_in_slices(SpoolWriter *writer, Arena *scratch, BatchList batches, uint64_t place, FsError *err) {
    LIST_EACH (batch, batches) {
        for (uint32_t first = 0, count; first < (*batch)->row_count; first += count) {
            count = FS_MIN((*batch)->row_count - first, (uint32_t)BATCH_ROWS);
            FS_TRY(spool_add(writer, batch_slice(scratch, *batch, first, count), place, err));
            arena_reset(scratch);
        }
    }
    return spool_flush(writer, err);
}

FsStatus spool_write(Spool *spool, BatchList batches, uint64_t place, FsError *err) {
    Arena arena = arena_make(spool->arena->budget);
    FsStatus status = add_in_slices(spool_writer_new(&arena, spool), arena_child(&arena), batches, place, err);
    arena_free(&arena);
    return status;
}

static int compare_blocks(const void *left, const void *right) {
    const SpoolBlock *a = left, *b = right;
    if (a->bucket != b->bucket) return a->bucket < b->bucket ? -1 : 1;
    if (a->place != b->place) return a->place < b->place ? -1 : 1;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

static void include_block(Bucket *bucket, const SpoolBlock *block) {
    size_t row_bytes = bucket->spool->router->routing.extra_row_bytes;
    if (bucket->block_count++ == 0) bucket->blocks = block;
    bucket->row_count += block->row_count;
    bucket->needed_bytes += block->vector_bytes + block->row_count * row_bytes;
}

BucketList spool_finish(Spool *spool) {
    const Router *router = spool->router;
    BucketList buckets = {0};
    for (uint32_t i = 0; i < router->bucket_count; i++)
        list_push(spool->arena, &buckets,
                  (Bucket){spool, .is_uniform = router->is_uniform ? router->is_uniform[i]
                                                                   : router->routing.method == ROUTE_TOGETHER});
    if (spool->block_count > 0) qsort(spool->blocks, spool->block_count, sizeof(SpoolBlock), compare_blocks);
    for (size_t i = 0; i < spool->block_count; i++)
        include_block(&buckets.items[spool->blocks[i].bucket], &spool->blocks[i]);
    return buckets;
}

const Routing *bucket_routing(const Bucket *bucket) { return &bucket->spool->router->routing; }

Bucket bucket_take(Bucket *rest, uint64_t max_rows) {
    Bucket taken = {rest->spool};
    while (rest->block_count > 0 && (taken.block_count == 0 || taken.row_count + rest->blocks->row_count <= max_rows)) {
        include_block(&taken, rest->blocks++);
        rest->block_count--;
    }
    rest->row_count -= taken.row_count;
    rest->needed_bytes -= taken.needed_bytes;
    return taken;
}

static FsStatus append_blocks(const Bucket *bucket, Arena *temporary, VectorBuilder **builders, FsError *err) {
    const Spool *spool = bucket->spool;
    Arena *scratch = arena_child(temporary);
    Buffer buffer = {0};
    for (const SpoolBlock *block = bucket->blocks; block < bucket->blocks + bucket->block_count; block++) {
        FS_TRY(buffer_reserve(temporary, &buffer, block->size_bytes, err));
        FS_TRY(spill_file_read(spool->file, block->offset, buffer.data, block->size_bytes, err));
        char *next = buffer.data;
        for (uint32_t i = 0; i < spool->types.count; i++) {
            const Vector *values = vector_unpack(scratch, spool->types.items[i], block->row_count, &next);
            FS_TRY(builder_append_range(builders[i], values, 0, block->row_count, err));
        }
        arena_reset(scratch);
    }
    return FS_OK;
}

FsStatus bucket_read(Arena *arena, const Bucket *bucket, bool null_row, Batch **out, FsError *err) {
    const Spool *spool = bucket->spool;
    if (bucket->row_count >= INT32_MAX)
        return fs_fail(err, "SIZE_LIMIT_EXCEEDED", "More than %d rows have the same key.", INT32_MAX - 1);
    *out = batch_new(arena, (uint32_t)bucket->row_count, spool->types.count);
    VectorBuilder **builders = arena_array(arena, VectorBuilder *, spool->types.count);
    for (uint32_t i = 0; i < spool->types.count; i++) {
        builders[i] = builder_new(arena, spool->types.items[i]);
        FS_TRY(builder_reserve(builders[i], bucket->row_count + null_row, err));
        (*out)->columns[i] = &builders[i]->vector;
    }
    Arena temporary = arena_make(arena->budget);
    FsStatus status = append_blocks(bucket, &temporary, builders, err);
    arena_free(&temporary);
    for (uint32_t i = 0; status == FS_OK && i < spool->types.count; i++)
        status = builder_append_nulls(builders[i], null_row, err);
    return status;
}
