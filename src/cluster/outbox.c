/* Where a row goes depends on which rows the task has, and not on their order. So a task that Spark runs again fills
 * each slot with the same rows. */
#include "cluster/parcel.h"
#include "data/move.h"
#include "data/packed.h"
#include "exec/materialize.h"
#include "io/compressor.h"

enum { GOOD_PARCEL_BYTES = 1 << 20, MAX_PARCEL_BYTES = 1 << 30, HOT_BUCKET_RATIO = 2 };

struct Outbox {
    const Stage *stage;
    Report *report;
    Materialized all;
    uint32_t *order; /* of rows in memory, by bucket */
    uint32_t parcel_rows;

    uint32_t delivery, sequence;
    uint64_t sent_rows;
    Arena *scratch;
    Packer packer;
    Compressor compressor;
};

static FsStatus order_rows(Outbox *outbox, Execution *execution, uint64_t *counts, FsError *err) {
    Batch *rows = outbox->all.rows;
    const Router *router;
    const Routing *routing = &outbox->stage->routing;
    FS_TRY(router_new(execution->query, execution->arena, routing, routing->sample, &router, err));
    FS_TRY(arena_try_alloc(execution->arena, rows->row_count * sizeof(uint32_t), &outbox->order, err));
    uint32_t *ends = arena_new_array(outbox->scratch, uint32_t, router->bucket_count);
    router_order(router, outbox->scratch, rows, outbox->order, ends);
    for (uint32_t i = 0; i < router->bucket_count; i++) counts[i] = ends[i] - (i > 0 ? ends[i - 1] : 0);
    return FS_OK;
}

static uint64_t list_deliveries(Outbox *outbox, Arena *arena, const uint64_t *counts) {
    const Routing *routing = &outbox->stage->routing;
    uint64_t total = 0;
    for (uint32_t i = 0; i < routing->count; i++) total += counts[i];
    for (uint32_t i = 0; i < routing->count; i++) {
        bool is_hot = routing->method == ROUTE_BY_HASH && counts[i] * routing->count > total * HOT_BUCKET_RATIO;
        if (counts[i] > 0)
            list_push(arena, &outbox->report->deliveries,
                      (Delivery){outbox->report->task, i, is_hot || routing->method == ROUTE_TOGETHER, {counts[i]}});
    }
    return total;
}

static FsStatus pack_rows(Outbox *outbox, const Batch *batch, const uint32_t *rows, uint32_t count, FsError *err) {
    outbox->packer.size = 0;
    for (uint32_t i = 0; i < batch->column_count; i++)
        FS_TRY(vector_pack(&outbox->packer, outbox->scratch, batch->columns[i], rows, count, err));
    return FS_OK;
}

static FsStatus add_rows_to_report(Outbox *outbox, Arena *arena, uint64_t row_count, uint64_t held_bytes,
                                   FsError *err) {
    enum { ARENA_SPARE_BYTES = 4 << 20 };
    const Stage *stage = outbox->stage;
    Report *report = outbox->report;
    Batch *rows = outbox->all.rows;
    if (rows && row_count <= stage->inline_bytes && held_bytes <= 4 * stage->inline_bytes + ARENA_SPARE_BYTES) {
        FS_TRY(pack_rows(outbox, rows, outbox->order, rows->row_count, err));
        if (outbox->packer.size <= stage->inline_bytes || row_count == 0) report->rows = rows;
    }
    if (stage->sample_rows == 0 || row_count == 0) return FS_OK;
    uint32_t count = (uint32_t)FS_MIN(stage->sample_rows, row_count);
    if (!rows) FS_TRY(bucket_sample(arena, outbox->all.buckets.items, stage->sample_rows, &rows, err));
    Batch *keys = batch_new(arena, rows->row_count, stage->routing.positions.count);
    for (uint32_t i = 0; i < keys->column_count; i++)
        keys->columns[i] = rows->columns[stage->routing.positions.items[i]];
    return batches_sample(arena, (BatchList){&keys, 1}, count, &report->sample, err);
}

FsStatus outbox_fill(Stream *stream, const Stage *stage, Report *report, Outbox **out, FsError *err) {
    Execution *execution = stream->execution;
    Arena *arena = execution->arena;
    Outbox *outbox = *out = arena_new(arena, Outbox);
    *outbox = (Outbox){stage, report, .scratch = arena_child(arena), .packer.arena = arena, .compressor.arena = arena};
    FS_TRY(stream_materialize(stream, arena_child(arena), &stage->routing, false, &outbox->all, err));
    uint64_t *counts = arena_new_array(arena, uint64_t, stage->routing.count);
    uint64_t held_bytes = outbox->all.rows ? stage->plan->measures->memory_bytes : 0;
    if (outbox->all.rows) FS_TRY(order_rows(outbox, execution, counts, err));
    LIST_EACH (bucket, outbox->all.buckets) {
        counts[bucket - outbox->all.buckets.items] = bucket->row_count;
        held_bytes += bucket->needed_bytes;
    }
    uint64_t row_count = list_deliveries(outbox, arena, counts);
    stage->plan->measures->rows = row_count;
    outbox->parcel_rows = (uint32_t)FS_MIN(row_count * GOOD_PARCEL_BYTES / (held_bytes + 1) + 1, MORSEL_ROWS);
    return add_rows_to_report(outbox, arena, row_count, held_bytes, err);
}

static FsStatus pack_next_rows(Outbox *outbox, const Delivery *delivery, uint32_t *count, FsError *err) {
    if (outbox->all.rows) {
        *count = (uint32_t)FS_MIN(delivery->amount.rows - outbox->sent_rows, outbox->parcel_rows);
        outbox->order += *count;
        return pack_rows(outbox, outbox->all.rows, outbox->order - *count, *count, err);
    }
    Bucket next = bucket_take(&outbox->all.buckets.items[delivery->bucket], outbox->parcel_rows);
    Batch *rows;
    FS_TRY(bucket_read(outbox->scratch, &next, false, &rows, err));
    *count = rows->row_count;
    return pack_rows(outbox, rows, rows_in_order(outbox->scratch, *count), *count, err);
}

FsStatus outbox_next(Outbox *outbox, Bytes *parcel, FsError *err) {
    *parcel = (Bytes){0};
    if (outbox->delivery == outbox->report->deliveries.count) return FS_OK;
    Delivery *delivery = &outbox->report->deliveries.items[outbox->delivery];
    const Packer *packer = &outbox->packer;
    uint32_t count;
    Bytes compressed = {"", 0};
    arena_reset(outbox->scratch);
    FS_TRY(pack_next_rows(outbox, delivery, &count, err));
    if (packer->size >= MAX_PARCEL_BYTES)
        return fs_fail(err, "SIZE_LIMIT_EXCEEDED", "%u neighbouring rows take over 1 GiB, and cannot be shuffled.",
                       count);
    if (packer->size > 0)
        FS_TRY(compress_block(&outbox->compressor, CODEC_LZ4, (Bytes){packer->data, packer->size}, &compressed, err));
    ParcelHeader header = {delivery->is_in_own_slot ? own_slot(outbox->stage->routing.count, delivery->task)
                                                    : delivery->bucket,
                           outbox->stage->id,
                           delivery->bucket,
                           delivery->task,
                           outbox->sequence++,
                           count,
                           (uint32_t)packer->size,
                           delivery->is_in_own_slot};
    char *data = arena_alloc(outbox->scratch, sizeof(header) + compressed.size);
    memcpy(mempcpy(data, &header, sizeof(header)), compressed.data, compressed.size);
    *parcel = (Bytes){data, sizeof(header) + compressed.size};
    delivery->amount.bytes += FS_MAX(packer->size, count);
    if ((outbox->sent_rows += count) == delivery->amount.rows) {
        outbox->sent_rows = 0;
        outbox->delivery++;
    }
    return FS_OK;
}
