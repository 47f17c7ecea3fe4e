/* Groups on disk: keys and saved states, divided by hash and merged a bucket at a time. */
#include "exec/group_state.h"
#include "exec/parts.h"
#include "exec/sources.h"

enum { TABLE_ROW_BYTES = 32 };

static FsStatus group_spool_new(Execution *execution, Arena *arena, const GroupShape *shape, Spool **out,
                                FsError *err) {
    Routing routing = {ROUTE_BY_HASH, .extra_row_bytes = TABLE_ROW_BYTES};
    for (uint32_t i = 0; i < shape->key_count; i++) list_push(arena, &routing.positions, i);
    for (uint32_t i = 0; i < shape->aggregate_count; i++)
        routing.extra_row_bytes += (uint32_t)shape->aggregates[i]->aggregate->state_bytes;
    routing.count = spool_usual_bucket_count(execution->query);
    const Router *router;
    FS_TRY(router_new(execution->query, arena, &routing, NULL, &router, err));
    return spool_new(execution, arena, NULL, router, out, err);
}

FsStatus group_spill_if_tight(GroupMerge *merge, FsError *err) {
    size_t held_bytes = merge->merged_bytes + merge->unmerged_bytes;
    measure_at_least(&merge->execution->node->measures->memory_bytes, held_bytes);
    /* The first partition shows how large a table each core will have when the groups are read. */
    size_t table_bytes = merge->first_table_bytes * pool_core_count(merge->execution->query->pool);
    if (merge->spool || merge->shape->key_count == 0 ||
        !budget_is_tight(merge->arena->budget, held_bytes + table_bytes))
        return FS_OK;
    pthread_mutex_lock(&merge->execution->arena_lock);
    Spool *spool = merge->spool;
    FsStatus status =
        spool ? FS_OK : group_spool_new(merge->execution, arena_child(merge->arena), merge->shape, &spool, err);
    merge->spool = spool;
    pthread_mutex_unlock(&merge->execution->arena_lock);
    return status;
}

static FsStatus spill_rows(GroupMerge *merge, Arena *arena, Batch *rows, const RowFeed *feed, uint64_t place,
                           FsError *err) {
    SpoolWriter *writer = spool_writer_new(arena, merge->spool);
    Arena *scratch = arena_child(arena);
    for (uint32_t first = 0, count; first < rows->row_count; first += count, arena_reset(scratch)) {
        count = FS_MIN(rows->row_count - first, (uint32_t)BATCH_ROWS);
        Batch *saved = batch_slice(scratch, rows, first, count);
        if (feed) FS_TRY(rows_as_groups(merge->shape, feed, saved, &saved, err));
        FS_TRY(spool_add(writer, saved, place, err));
    }
    return spool_flush(writer, err);
}

FsStatus group_spill(GroupMerge *merge, Batch *rows, const RowFeed *feed, uint64_t place, FsError *err) {
    Arena arena = arena_make(merge->arena->budget);
    FsStatus status = spill_rows(merge, &arena, rows, feed, place, err);
    arena_free(&arena);
    return status;
}

static FsStatus spill_partition(void *context, size_t index, FsError *err) {
    GroupMerge *merge = context;
    Partition *partition = &merge->partitions[index];
    if (!partition->table) return FS_OK;
    Batch *saved;
    FS_TRY(group_table_read(partition->table, partition->arena, false, &saved, err));
    FS_TRY(group_spill(merge, saved, NULL, 0, err));
    partition->table = NULL;
    arena_free(partition->arena);
    return FS_OK;
}

/* Writes the rows that their partitions have not merged. */
static FsStatus spill_morsel(void *context, size_t morsel, FsError *err) {
    GroupMerge *merge = context;
    for (Partial *partial = merge->morsels[morsel].first; partial; partial = partial->next) {
        if (partial->readers == merge->partition_count) continue;
        uint32_t count = partial->rows->row_count;
        const uint64_t *hashes =
            partial->hashes ? partial->hashes : partial_hashes(partial, &partial->arena, partial->rows);
        uint8_t *is_left = arena_alloc(&partial->arena, count);
        for (uint32_t row = 0; row < count; row++)
            is_left[row] = merge->partitions[partition_of(hashes[row]) % merge->partition_count].next_morsel <= morsel;
        const uint32_t *rows = rows_where(&partial->arena, is_left, &count);
        FS_TRY(group_spill(merge, batch_select(partial->rows, rows, count), partial->feed,
                           spool_place(merge, morsel, true), err));
        arena_free(&partial->arena);
    }
    return FS_OK;
}

FsStatus group_spill_held(GroupMerge *merge, FsError *err) {
    const QueryContext *query = merge->execution->query;
    FS_TRY(query_parallel_for(query, merge->partition_count, spill_partition, merge, err));
    return query_parallel_for(query, merge->morsel_count, spill_morsel, merge, err);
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

FsStatus group_spill_results(GroupMerge *merge, ExprList columns, Stream **out, FsError *err) {
    return open_buckets(merge->execution, merge->arena,
                        (SpilledGroups){merge->shape, spool_finish(merge->spool), columns}, out, err);
}
