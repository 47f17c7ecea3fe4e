#include "exec/group_spill.h"

#include "exec/parts.h"
#include "exec/sources.h"

enum { TABLE_ROW_BYTES = 32 };

FsStatus group_spool_new(Execution *execution, Arena *arena, const GroupShape *shape, Spool **out, FsError *err) {
    Routing routing = {ROUTE_BY_HASH, .extra_row_bytes = TABLE_ROW_BYTES};
    for (uint32_t i = 0; i < shape->key_count; i++) list_push(arena, &routing.positions, i);
    for (uint32_t i = 0; i < shape->aggregate_count; i++)
        routing.extra_row_bytes += (uint32_t)shape->aggregates[i]->aggregate->state_bytes;
    routing.count = spool_usual_bucket_count(execution->query);
    const Router *router;
    FS_TRY(router_new(execution->query, arena, &routing, NULL, &router, err));
    return spool_new(execution, arena, NULL, router, out, err);
}

FsStatus group_table_spill(const GroupTable *table, Spool *spool, uint64_t place, FsError *err) {
    Batch *saved;
    FS_TRY(group_table_read(table, table->arena, false, &saved, err));
    return spool_write(spool, (BatchList){&saved, 1}, place, err);
}

typedef struct SpilledGroups {
    const GroupShape *shape;
    BucketList buckets;
    ExprList columns;
} SpilledGroups;

static FsStatus open_buckets(Execution *execution, Arena *arena, SpilledGroups groups, Stream **out, FsError *err);

static FsStatus merge_bucket(void *context, Execution *inner, uint32_t part, Stream **out, FsError *err) {
    const SpilledGroups *spilled = context;
    Bucket whole = spilled->buckets.items[part], rest = whole;
    uint32_t core_count = pool_core_count(inner->query->pool);
    Arena *arena = arena_child(inner->arena), *scratch = arena_child(inner->arena);
    GroupTable *table;
    Batch *rows;
    FS_TRY(group_table_new(arena, spilled->shape, (uint32_t)FS_MIN(rest.row_count, MORSEL_ROWS), &table, err));
    for (; rest.row_count > 0; arena_reset(scratch)) {
        Bucket next = bucket_take(&rest, BATCH_ROWS);
        FS_TRY(query_check_cancelled(inner->query, err));
        FS_TRY(bucket_read(scratch, &next, false, &rows, err));
        FS_TRY(group_table_merge(table, rows, NULL, err));
        if (table->count == 1 || !budget_is_tight(arena->budget, arena->held_bytes * core_count / 2)) continue;
        /* States can take far more memory than they do when saved. */
        whole.needed_bytes = arena->held_bytes * whole.row_count / (whole.row_count - rest.row_count);
        if (bucket_share_count(inner->query, &whole) == 1) continue;
        arena_free(arena);
        whole.needed_bytes = FS_MAX(whole.needed_bytes, 2 * bucket_limit_bytes(inner->query));
        return open_buckets(inner, arena, (SpilledGroups){spilled->shape, {&whole, 1}, spilled->columns}, out, err);
    }
    FS_TRY(group_table_read(table, arena, true, &rows, err));
    *out = stream_new(inner, scan_rows(arena, rows, NULL, rows->row_count), spilled->columns, NULL);
    return FS_OK;
}

static FsStatus open_buckets(Execution *execution, Arena *arena, SpilledGroups groups, Stream **out, FsError *err) {
    FS_TRY(buckets_refine(execution, arena, &groups.buckets, err));
    *out = stream_of_parts(execution, groups.buckets, merge_bucket, arena_copy(arena, &groups, sizeof(groups)),
                           groups.columns, arena);
    return FS_OK;
}

FsStatus group_spool_results(Execution *execution, Arena *arena, const GroupShape *shape, Spool *spool,
                             ExprList columns, Stream **out, FsError *err) {
    return open_buckets(execution, arena, (SpilledGroups){shape, spool_finish(spool), columns}, out, err);
}
