#include "exec/buckets.h"

#include "data/builder.h"

enum { MIN_LIMIT_BYTES = 256 << 10, MAX_DEPTH = 8, SAMPLES_A_BUCKET = 16, MAX_SAMPLES = 1 << 18, SAMPLES_A_BLOCK = 8 };

typedef struct BucketScan {
    Scan scan;
    BucketList morsels;
} BucketScan;

typedef struct Cursor {
    const BucketScan *scan;
    Bucket rest;
} Cursor;

static FsStatus open_cursor(Scan *scan, Arena *arena, void **out, FsError *err) {
    *out = arena_copy(arena, &(Cursor){(BucketScan *)scan}, sizeof(Cursor));
    return FS_OK;
}

static FsStatus start_morsel(void *state, uint32_t morsel, FsError *err) {
    Cursor *cursor = state;
    cursor->rest = cursor->scan->morsels.items[morsel];
    return FS_OK;
}

static FsStatus next_batch(void *state, Arena *scratch, Batch **out, FsError *err) {
    Bucket next = bucket_take(&((Cursor *)state)->rest, BATCH_ROWS);
    *out = NULL;
    return next.row_count > 0 ? bucket_read(scratch, &next, false, out, err) : FS_OK;
}

Scan *scan_buckets(Arena *arena, BucketList buckets, bool is_partitioned) {
    static const ScanOps ops = {open_cursor, start_morsel, next_batch};
    BucketScan *scan = arena_new(arena, BucketScan);
    LIST_EACH (bucket, buckets) {
        scan->scan.row_count += bucket->row_count;
        if (is_partitioned) list_push(arena, &scan->morsels, *bucket);
        for (Bucket rest = *bucket; !is_partitioned && rest.row_count > 0;)
            list_push(arena, &scan->morsels, bucket_take(&rest, MORSEL_ROWS));
    }
    scan->scan.ops = &ops;
    scan->scan.morsel_count = scan->morsels.count;
    return &scan->scan;
}

uint32_t routing_sample_rows(const Routing *routing) {
    return (uint32_t)FS_MIN((uint64_t)routing->count * SAMPLES_A_BUCKET, (uint64_t)MAX_SAMPLES);
}

FsStatus batches_sample(Arena *arena, BatchList batches, uint32_t count, Batch **out, FsError *err) {
    *out = batch_new(arena, count, batches.items[0]->column_count);
    for (uint32_t column = 0; column < (*out)->column_count; column++) {
        VectorBuilder *builder = builder_new(arena, batches.items[0]->columns[column]->type);
        for (uint64_t i = 0; i < count; i++) {
            const Batch *batch = batches.items[i * batches.count / count];
            uint32_t row = (uint32_t)((i * 0x9E3779B97F4A7C15 >> 32) * batch->row_count >> 32);
            FS_TRY(builder_append_range(builder, batch->columns[column], row, 1, err));
        }
        (*out)->columns[column] = &builder->vector;
    }
    return FS_OK;
}

FsStatus bucket_sample(Arena *arena, const Bucket *bucket, uint32_t count, Batch **out, FsError *err) {
    size_t block_count = FS_MIN(bucket->block_count, (size_t)count / SAMPLES_A_BLOCK);
    Arena *scratch = arena_child(arena);
    BatchList samples = {0};
    for (size_t i = 0; i < block_count; i++, arena_reset(scratch)) {
        const SpoolBlock *block = &bucket->blocks[i * bucket->block_count / block_count];
        Batch *rows, *sample;
        FS_TRY(bucket_read(scratch, &(Bucket){bucket->spool, block, 1, block->row_count}, false, &rows, err));
        FS_TRY(batches_sample(arena, (BatchList){&rows, 1}, (uint32_t)(count / block_count), &sample, err));
        list_push(arena, &samples, sample);
    }
    return batches_sample(arena, samples, count, out, err);
}

typedef struct Divider {
    Operator op;
    Spool *spool;
} Divider;

static FsStatus open_writer(Operator *op, void *state, Worker *worker, FsError *err) {
    *(SpoolWriter **)state = spool_writer_new(worker->arena, ((Divider *)op)->spool);
    return FS_OK;
}

static FsStatus push(Operator *op, void *state, Worker *worker, Batch *batch, FsError *err) {
    return spool_add(*(SpoolWriter **)state, batch, worker->morsel, err);
}

static FsStatus end_morsel(Operator *op, void *state, Worker *worker, FsError *err) {
    return spool_flush(*(SpoolWriter **)state, err);
}

FsStatus bucket_divide(Execution *execution, Arena *arena, const Bucket *bucket, const Routing *routing,
                       BucketList *out, FsError *err) {
    static const OperatorOps ops = {sizeof(SpoolWriter *), open_writer, push, end_morsel};
    Arena *temporary = arena_child(arena);
    Batch *sample = NULL;
    const Router *router;
    Divider divider;
    if (routing->method == ROUTE_BY_RANGE)
        FS_TRY(bucket_sample(temporary, bucket, routing_sample_rows(routing), &sample, err));
    FS_TRY(router_new(execution->query, arena, routing, sample, &router, err));
    FS_TRY(spool_new(execution, arena, bucket->spool, router, &divider.spool, err));
    FS_TRY(stream_run(stream_new(execution, scan_bucket(temporary, bucket), (ExprList){0}, temporary), &divider.op,
                      &ops, err));
    *out = spool_finish(divider.spool);
    LIST_EACH (share, *out)
        if (routing->method == ROUTE_BY_HASH && share->row_count > bucket->row_count / 10 * 9) share->is_uniform = true;
    return FS_OK;
}

size_t bucket_limit_bytes(const QueryContext *query) {
    size_t share = budget_free_bytes(query->budget) / 3 / pool_core_count(query->pool);
    return FS_MAX(share, (size_t)MIN_LIMIT_BYTES);
}

uint32_t bucket_share_count(const QueryContext *query, const Bucket *bucket) {
    size_t limit = bucket_limit_bytes(query);
    if (bucket->needed_bytes <= limit || bucket->is_uniform || bucket_routing(bucket)->depth >= MAX_DEPTH) return 1;
    return (uint32_t)FS_MIN(3 * bucket->needed_bytes / limit, spool_usual_bucket_count(query));
}

Routing routing_refined(const Bucket *bucket, uint32_t count) {
    Routing routing = *bucket_routing(bucket);
    routing.depth++;
    routing.count = count;
    return routing;
}

static FsStatus refine(Execution *execution, Arena *arena, BucketList buckets, BucketList *out, FsError *err) {
    LIST_EACH (bucket, buckets) {
        BucketList shares;
        Routing routing = routing_refined(bucket, bucket_share_count(execution->query, bucket));
        if (routing.count > 1) {
            FS_TRY(bucket_divide(execution, arena, bucket, &routing, &shares, err));
            FS_TRY(refine(execution, arena, shares, out, err));
        } else if (bucket->row_count > 0) {
            list_push(arena, out, *bucket);
        }
    }
    return FS_OK;
}

FsStatus buckets_refine(Execution *execution, Arena *arena, BucketList *buckets, FsError *err) {
    BucketList coarse = *buckets;
    *buckets = (BucketList){0};
    return refine(execution, arena, coarse, buckets, err);
}
