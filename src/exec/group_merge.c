#include "exec/group_state.h"

enum {
    MAX_MORSEL_GROUPS = 2 * MORSEL_ROWS, /* an exploding join can make one morsel arbitrarily large */
    MAX_SINGLE_TABLE_ROWS = 1 << 14,     /* partials this small in all are not worth partitioning */
    TRIAL_ROWS = BATCH_ROWS,
    LISTED_ROWS = 8 * BATCH_ROWS, /* as many as stay in a core's cache */
    MAX_UNMERGED_BYTES = 8 << 20,
    MERGING_PAYS_RATIO = 3, /* of unmerged rows to groups */
};

GroupMerge *group_merge_new(Execution *execution, Arena *arena, const GroupShape *shape) {
    GroupMerge *merge = arena_new(arena, GroupMerge);
    merge->execution = execution;
    merge->arena = arena;
    merge->shape = shape;
    merge->partition_count = shape->key_count == 0;
    for (size_t i = 0; i < PARTITION_COUNT; i++)
        merge->partitions[i] = (Partition){PTHREAD_MUTEX_INITIALIZER, .arena = arena_child(arena)};
    return merge;
}

FsStatus group_merge_begin(GroupMerge *merge, uint32_t morsel_count, const RowFeed *feed, FsError *err) {
    if (merge->morsels && !merge->spool) {
        FS_TRY(query_parallel_for(merge->execution->query, merge->partition_count, group_merge_catch_up, merge, err));
        if (merge->spool) FS_TRY(group_spill_held(merge, err));
    }
    merge->first_place += 2 * (uint64_t)merge->morsel_count + 1;
    merge->morsels = arena_new_array(merge->arena, MorselPartials, morsel_count);
    merge->morsel_count = morsel_count;
    merge->feed = merge->shape->key_count > 0 && !merge->shape->has_sets ? feed : NULL;
    for (size_t i = 0; i < PARTITION_COUNT; i++) merge->partitions[i].next_morsel = 0;
    return FS_OK;
}

static uint32_t partitions_in_use(const GroupMerge *merge) {
    return merge->partition_count ? merge->partition_count : PARTITION_COUNT;
}

static void free_partial(void *partial) { arena_free(&((Partial *)partial)->arena); }

static FsStatus hold_partial(GroupMerge *merge, const MorselGroups *groups, const Worker *worker, Batch *rows,
                             FsError *err) {
    pthread_mutex_lock(&merge->execution->arena_lock);
    Partial *partial = arena_new(merge->arena, Partial);
    *partial = (Partial){.arena = arena_make(merge->arena->budget),
                         .feed = groups->table ? NULL : merge->feed,
                         .key_count = merge->shape->key_count};
    arena_defer(merge->arena, free_partial, partial);
    pthread_mutex_unlock(&merge->execution->arena_lock);

    const uint64_t *hashes =
        groups->table ? groups->table->grouper->table->hashes : partial_hashes(partial, groups->arena, rows);
    FS_TRY(partial_fill(partial, groups->arena, rows, hashes, err));
    MorselPartials *morsel = &merge->morsels[worker->morsel];
    morsel->last = *(morsel->last ? &morsel->last->next : &morsel->first) = partial;
    merge->partial_rows += rows->row_count;
    merge->unmerged_rows += rows->row_count;
    merge->unmerged_bytes += partial->arena.held_bytes;
    return group_spill_if_tight(merge, err);
}

static FsStatus save_partial(GroupMerge *merge, MorselGroups *groups, const Worker *worker, FsError *err) {
    Batch *rows = groups->listed;
    if (groups->table) FS_TRY(group_table_read(groups->table, groups->arena, false, &rows, err));
    if (!rows) return FS_OK;
    FS_TRY(merge->spool ? group_spill(merge, rows, groups->table ? NULL : merge->feed,
                                      spool_place(merge, worker->morsel, false), err)
                        : hold_partial(merge, groups, worker, rows, err));
    if (groups->table) groups->previous_count = groups->table->count;
    groups->table = NULL;
    groups->listed = NULL;
    arena_reset(groups->arena);
    return FS_OK;
}

/* Grouping does not pay if most rows bring new keys, and nearly as many do in the second stretch as in the first. */
static void judge_table(MorselGroups *groups) {
    if (groups->row_count < TRIAL_ROWS || groups->trial_count == UINT32_MAX) return;
    if (groups->trial_count == 0)
        groups->trial_count = (uint32_t)((uint64_t)groups->table->count * TRIAL_ROWS / groups->row_count) + 1;
    if (groups->row_count < 2 * TRIAL_ROWS) return;
    uint64_t in_stretch = (uint64_t)groups->table->count * TRIAL_ROWS / groups->row_count;
    groups->lists_rows = in_stretch > TRIAL_ROWS / 2 && in_stretch * 100 > (uint64_t)groups->trial_count * 96;
    /* Text would be copied for each row, where the table finds it by its code. */
    for (uint32_t i = 0; groups->table->grouper->cache_is_current && i < groups->table->shape->key_count; i++)
        groups->lists_rows &= groups->table->shape->key_types[i]->layout < LAYOUT_STRING;
    groups->trial_count = UINT32_MAX;
}

FsStatus group_merge_table(GroupMerge *merge, MorselGroups *groups, Worker *worker, uint32_t row_count,
                           GroupTable **out, FsError *err) {
    const QueryContext *query = merge->execution->query;
    if (!groups->arena) groups->arena = arena_child(worker->arena);
    if (groups->table && merge->feed) judge_table(groups);
    bool is_too_large = budget_is_tight(query->budget, groups->arena->held_bytes * 2 * pool_core_count(query->pool));
    bool is_full = groups->table ? groups->lists_rows || groups->table->count >= MAX_MORSEL_GROUPS
                                 : groups->listed && groups->listed->row_count + row_count > LISTED_ROWS;
    if (is_full || is_too_large) FS_TRY(save_partial(merge, groups, worker, err));
    if (is_too_large) arena_free(groups->arena);
    if (!groups->table && !groups->lists_rows)
        FS_TRY(group_table_new(groups->arena, merge->shape, groups->previous_count, &groups->table, err));
    groups->row_count += row_count;
    *out = groups->table;
    return FS_OK;
}

FsStatus group_merge_list(GroupMerge *merge, MorselGroups *groups, Worker *worker, Batch *rows, FsError *err) {
    if (!groups->listed) {
        groups->listed = batch_new(groups->arena, 0, rows->column_count);
        groups->builders = arena_array(groups->arena, VectorBuilder *, rows->column_count);
        for (uint32_t i = 0; i < rows->column_count; i++) {
            groups->builders[i] = builder_new(groups->arena, rows->columns[i]->type);
            FS_TRY(builder_reserve(groups->builders[i], LISTED_ROWS, err));
            groups->listed->columns[i] = &groups->builders[i]->vector;
        }
    }
    for (uint32_t i = 0; i < rows->column_count; i++)
        FS_TRY(builder_append_range(groups->builders[i], rows->columns[i], 0, rows->row_count, err));
    groups->listed->row_count += rows->row_count;
    return FS_OK;
}

static FsStatus merge_morsel(GroupMerge *merge, size_t index, const MorselPartials *morsel, Arena *scratch,
                             FsError *err) {
    Partition *partition = &merge->partitions[index];
    uint32_t share = merge->partition_count == 1 ? ALL_PARTITIONS : (uint32_t)index;
    size_t held_before = partition->arena->held_bytes;
    for (Partial *partial = morsel->first; partial; partial = partial->next) {
        if (!partition->table && partial_size(partial, share) > 0)
            FS_TRY(group_table_new(partition->arena, merge->shape, (uint32_t)(merge->expected_groups / PARTITION_COUNT),
                                   &partition->table, err));
        FS_TRY(partial_merge(partial, share, partition->table, scratch, err));
        if (++partial->readers < partitions_in_use(merge)) continue;
        merge->unmerged_rows -= partial->rows->row_count;
        merge->unmerged_bytes -= partial->arena.held_bytes;
        arena_free(&partial->arena);
    }
    if (index == 0 && partition->table) {
        merge->expected_groups = (size_t)partition->table->count * partitions_in_use(merge);
        merge->first_table_bytes = partition->arena->held_bytes;
    }
    if (merge->is_being_read || partition->arena->held_bytes == held_before) return FS_OK;
    merge->merged_bytes += partition->arena->held_bytes - held_before;
    return group_spill_if_tight(merge, err);
}

FsStatus group_merge_catch_up(void *context, size_t index, FsError *err) {
    GroupMerge *merge = context;
    Arena scratch = arena_make(merge->arena->budget);
    FsStatus status = FS_OK;
    uint32_t *next = &merge->partitions[index].next_morsel;
    for (; status == FS_OK && *next < merge->morsel_count && merge->morsels[*next].ended && !merge->spool; ++*next)
        status = merge_morsel(merge, index, &merge->morsels[*next], &scratch, err);
    /* A failed merge leaves the table half changed, so nobody may touch it again. */
    if (status != FS_OK) *next = UINT32_MAX;
    arena_free(&scratch);
    return status;
}

static FsStatus try_to_catch_up(GroupMerge *merge, uint32_t index, FsError *err) {
    if (pthread_mutex_trylock(&merge->partitions[index].lock) != 0) return FS_OK;
    FsStatus status = group_merge_catch_up(merge, index, err);
    pthread_mutex_unlock(&merge->partitions[index].lock);
    return status;
}

FsStatus group_merge_end_morsel(GroupMerge *merge, MorselGroups *groups, Worker *worker, FsError *err) {
    FS_TRY(save_partial(merge, groups, worker, err));
    *groups = (MorselGroups){groups->arena, .previous_count = groups->previous_count};
    merge->morsels[worker->morsel].ended = true;
    bool may_stay_single = !merge->partition_count && merge->partial_rows <= MAX_SINGLE_TABLE_ROWS;
    size_t most_unmerged = FS_MIN((size_t)MAX_UNMERGED_BYTES, merge->arena->budget->limit_bytes / 16);
    if (may_stay_single || merge->spool || merge->unmerged_bytes <= most_unmerged) return FS_OK;
    FS_TRY(try_to_catch_up(merge, 0, err));
    if (!merge->shape->has_sets && merge->unmerged_rows < merge->expected_groups * MERGING_PAYS_RATIO) return FS_OK;
    for (uint32_t step = 0; step < partitions_in_use(merge); step++)
        FS_TRY(try_to_catch_up(merge, (worker->morsel + step) % partitions_in_use(merge), err));
    return FS_OK;
}

FsStatus group_merge_end(GroupMerge *merge, FsError *err) {
    if (!merge->partition_count)
        merge->partition_count = merge->partial_rows <= MAX_SINGLE_TABLE_ROWS ? 1 : PARTITION_COUNT;
    FS_TRY(group_merge_catch_up(merge, 0, err));
    return merge->spool ? group_spill_held(merge, err) : FS_OK;
}
