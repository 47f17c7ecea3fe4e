/* Rows that do not fit in memory are divided into ranges of their keys, so each range can be sorted by itself and there
 * is nothing to merge. */
#include "exec/sort.h"

#include "data/builder.h"
#include "exec/deliver.h"
#include "exec/parts.h"
#include "exec/project.h"
#include "exec/sources.h"

enum { ORDER_ROW_BYTES = 16 };

Routing stream_prepare_sort(Stream *input, ExprList columns, ExprList keys) {
    Arena *arena = input->execution->arena;
    Routing by = {ROUTE_BY_RANGE, .parts_hot_keys = true, .extra_row_bytes = ORDER_ROW_BYTES};
    columns.capacity = 0;
    LIST_EACH (key, keys) {
        const Expr *value = (*key)->args.items[0];
        int32_t position = value->kind == EXPR_COLUMN ? columns_find(columns, value->id) : -1;
        list_push(arena, &by.positions, position >= 0 ? (uint32_t)position : columns.count);
        if (position < 0) list_push(arena, &columns, expr_alias(arena, value, "key"));
    }
    stream_project(input, columns);
    for (uint32_t i = 0; i < keys.count; i++)
        list_push(arena, &by.sort_keys,
                  expr_with_args(arena, keys.items[i], exprs_of(arena, input->columns.items[by.positions.items[i]])));
    return by;
}

static void find_keys(const Routing *by, SortedRows *sorted) {
    SortColumn *columns = arena_array(sorted->arena, SortColumn, by->positions.count);
    for (uint32_t i = 0; i < by->positions.count; i++)
        columns[i] = (SortColumn){sorted->rows->columns[by->positions.items[i]], by->sort_keys.items[i]->descending,
                                  by->sort_keys.items[i]->nulls_first};
    sorted->keys = columns;
    sorted->count = sorted->rows->row_count;
}

FsStatus sort_rows(const QueryContext *query, const Routing *by, SortedRows *sorted, FsError *err) {
    find_keys(by, sorted);
    return sort_order(query, sorted->arena, sorted->keys, by->positions.count, sorted->count, &sorted->order, err);
}

typedef struct Sort {
    SortRequest request;
    Routing by;
    ExprList columns;
    BucketList buckets;
} Sort;

static FsStatus read_sorted(const Sort *sort, Execution *execution, Arena *arena, Batch *rows, Stream **out,
                            FsError *err) {
    SortedRows sorted = {arena, rows, sort->columns};
    FS_TRY(sort_rows(execution->query, &sort->by, &sorted, err));
    if (sort->request.read) return sort->request.read(sort->request.context, execution, &sorted, out, err);
    *out = stream_new(execution, scan_rows(arena, rows, sorted.order, sorted.count), sort->columns, arena);
    return FS_OK;
}

static FsStatus append_rows(void *builders, Batch *batch, FsError *err) {
    for (uint32_t i = 0; i < batch->column_count; i++)
        FS_TRY(builder_append_range(((VectorBuilder **)builders)[i], batch_column(batch, i), 0, batch->row_count, err));
    return FS_OK;
}

/* The rows are put in order on their way to an arena on disk, so that the reader then visits it from end to end. */
static FsStatus read_giant(const Sort *sort, Execution *inner, const Bucket *bucket, Stream **out, FsError *err) {
    SortedRows sorted = {.columns = sort->columns};
    uint32_t known = sort->request.whole_key_count;
    ExprList keys = {sort->by.sort_keys.items + known, sort->by.sort_keys.count - known};
    FS_TRY(bucket_arena(inner, bucket, &sorted.arena, err));
    VectorBuilder **builders = arena_array(sorted.arena, VectorBuilder *, sort->columns.count);
    sorted.rows = batch_new(sorted.arena, (uint32_t)bucket->row_count, sort->columns.count);
    for (uint32_t i = 0; i < sort->columns.count; i++) {
        builders[i] = builder_new(sorted.arena, sort->columns.items[i]->type);
        FS_TRY(builder_reserve(builders[i], bucket->row_count, err));
        sorted.rows->columns[i] = &builders[i]->vector;
    }
    *out = stream_new(inner, scan_bucket(inner->arena, bucket), sort->columns, NULL);
    if (keys.count > 0) FS_TRY(stream_sort(*out, &(SortRequest){sort->columns, keys, keys.count}, out, err));
    FS_TRY(stream_deliver(*out, 0, NO_LIMIT, append_rows, builders, err));
    find_keys(&sort->by, &sorted);
    FS_TRY(sort_order(inner->query, sorted.arena, NULL, 0, sorted.count, &sorted.order, err));
    return sort->request.read(sort->request.context, inner, &sorted, out, err);
}

static FsStatus open_part(void *context, Execution *inner, uint32_t part, Stream **out, FsError *err) {
    const Sort *sort = context;
    const Bucket *bucket = &sort->buckets.items[part];
    if (bucket->is_uniform && !sort->request.read) {
        *out = stream_new(inner, scan_bucket(inner->arena, bucket), sort->columns, NULL);
        return FS_OK;
    }
    if (bucket->is_uniform && bucket_is_giant(inner->query, bucket)) return read_giant(sort, inner, bucket, out, err);
    Arena *arena;
    Batch *rows;
    FS_TRY(bucket_arena(inner, bucket, &arena, err));
    FS_TRY(bucket_read(arena, bucket, false, &rows, err));
    return read_sorted(sort, inner, arena, rows, out, err);
}

FsStatus stream_sort(Stream *input, const SortRequest *request, Stream **out, FsError *err) {
    Execution *execution = input->execution;
    Arena *held = arena_child(execution->arena);
    Sort *sort = arena_new(execution->arena, Sort);
    *sort = (Sort){*request, stream_prepare_sort(input, request->columns, request->keys)};
    sort->columns = input->columns;
    Routing ranges = sort->by;
    ranges.positions.count = request->whole_key_count;
    if (request->whole_key_count == 0) ranges.method = ROUTE_TOGETHER;
    ranges.extra_row_bytes += request->extra_row_bytes;
    Materialized all;
    FS_TRY(stream_materialize(input, held, &ranges, false, &all, err));
    if (all.rows) return read_sorted(sort, execution, held, all.rows, out, err);
    sort->buckets = all.buckets;
    FS_TRY(buckets_refine(execution, held, &sort->buckets, err));
    ExprList columns = exprs_concatenate(execution->arena, sort->columns, request->added_columns);
    *out = stream_of_parts(execution, sort->buckets, open_part, sort, columns, held);
    return FS_OK;
}
