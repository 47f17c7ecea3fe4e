#include "exec/group_merge.h"

#include "data/move.h"
#include "exec/group_spill.h"
#include "exec/sources.h"

enum {
    PARTITION_BITS = 6,
    PARTITION_COUNT = 1 << PARTITION_BITS,
    MAX_MORSEL_GROUPS = 2 * MORSEL_ROWS, /* an exploding join can make one morsel arbitrarily large */
    MAX_SINGLE_TABLE_ROWS = 1 << 14,     /* partials this small in all are not worth partitioning */
    MAX_ORDERED_ROWS = 1 << 10,          /* a larger partial is stored by partition, so that merges read it in order */
    MAX_UNMERGED_BYTES = 32 << 20,
};

typedef struct Partial {
    struct Partial *next; /* of the same morsel */
    Arena arena;
    Batch *rows;
    const uint64_t *hashes;
    const uint32_t *order; /* the rows by partition, or NULL if they are stored that way */
    uint32_t starts[PARTITION_COUNT + 1];
    _Atomic uint32_t readers;
} Partial;

typedef struct MorselPartials {
    Partial *first, *last;
    atomic_bool ended;
} MorselPartials;

typedef struct Partition {
    pthread_mutex_t lock;
    uint32_t next_morsel;
    Arena *arena;
    GroupTable *table;
    Batch *results;
} Partition;

struct GroupMerge {
    Execution *execution;
    Arena *arena;
    const GroupShape *shape;
    MorselPartials *morsels;
    uint32_t morsel_count;
    atomic_size_t partial_rows, unmerged_bytes, merged_bytes;
    _Atomic(Spool *) spool; /* once it is set, nothing more is merged in memory */
    uint64_t first_place;   /* in the spool, of the pipeline's morsels */
    size_t max_unmerged_bytes;
    uint32_t partition_count; /* 0 until the first pipeline has ended, and PARTITION_COUNT for any merge before that */
    Partition partitions[PARTITION_COUNT];
};

GroupMerge *group_merge_new(Execution *execution, Arena *arena, const GroupShape *shape) {
    GroupMerge *merge = arena_new(arena, GroupMerge);
    merge->execution = execution;
    merge->arena = arena;
    merge->shape = shape;
    merge->max_unmerged_bytes = FS_MIN(MAX_UNMERGED_BYTES, execution->query->budget->limit_bytes / 8);
    merge->partition_count = shape->key_count == 0;
    for (size_t i = 0; i < PARTITION_COUNT; i++)
        merge->partitions[i] = (Partition){PTHREAD_MUTEX_INITIALIZER, .arena = arena_child(arena)};
    return merge;
}

void group_merge_begin(GroupMerge *merge, uint32_t morsel_count) {
    merge->first_place += 2 * (uint64_t)merge->morsel_count + 1;
    merge->morsels = arena_new_array(merge->arena, MorselPartials, morsel_count);
    merge->morsel_count = morsel_count;
    for (size_t i = 0; i < PARTITION_COUNT; i++) merge->partitions[i].next_morsel = 0;
}

static uint32_t partitions_in_use(const GroupMerge *merge) {
    return merge->partition_count ? merge->partition_count : PARTITION_COUNT;
}

static void order_by_partition(Partial *partial, const uint64_t *hashes, uint32_t count, uint32_t *order) {
    uint32_t cursors[PARTITION_COUNT];
    for (uint32_t row = 0; row < count; row++) partial->starts[(hashes[row] >> (64 - PARTITION_BITS)) + 1]++;
    for (size_t i = 0; i < PARTITION_COUNT; i++) partial->starts[i + 1] += cursors[i] = partial->starts[i];
    for (uint32_t row = 0; row < count; row++) order[cursors[hashes[row] >> (64 - PARTITION_BITS)]++] = row;
}

static FsStatus fill_partial(Partial *partial, const GroupTable *table, FsError *err) {
    Arena *arena = &partial->arena;
    Batch *saved;
    FS_TRY(group_table_read(table, table->arena, false, &saved, err));
    if (table->shape->key_count == 0) return batch_copy(arena, saved, &partial->rows, err);

    uint32_t count = table->count;
    bool keeps_order = count <= MAX_ORDERED_ROWS;
    uint32_t *order = arena_array(keeps_order ? arena : table->arena, uint32_t, count);
    const uint64_t *hashes = table->grouper->table->hashes;
    order_by_partition(partial, hashes, count, order);
    if (keeps_order) {
        partial->order = order;
        partial->hashes = arena_copy(arena, hashes, count * sizeof(*hashes));
        return batch_copy(arena, saved, &partial->rows, err);
    }
    uint64_t *moved_hashes = arena_array(arena, uint64_t, count);
    values_gather(moved_hashes, hashes, sizeof(*hashes), order, count);
    partial->hashes = moved_hashes;
    partial->rows = batch_new(arena, count, saved->column_count);
    for (uint32_t i = 0; i < saved->column_count; i++) {
        VectorBuilder *builder = builder_new(arena, saved->columns[i]->type);
        FS_TRY(builder_append_rows(builder, saved->columns[i], order, count, err));
        partial->rows->columns[i] = &builder->vector;
    }
    return FS_OK;
}

static void free_partial(void *partial) { arena_free(&((Partial *)partial)->arena); }

/* The merged groups have place 0. A morsel's partials from before the spill go before its others. */
static uint64_t place_of(const GroupMerge *merge, size_t morsel, bool was_held) {
    return merge->first_place + 2 * morsel + !was_held;
}

static FsStatus spill_if_tight(GroupMerge *merge, FsError *err) {
    size_t held_bytes = merge->merged_bytes + merge->unmerged_bytes;
    measure_at_least(&merge->execution->node->measures->memory_bytes, held_bytes);
    if (merge->spool || merge->shape->key_count == 0 || !budget_is_tight(merge->arena->budget, held_bytes))
        return FS_OK;
    pthread_mutex_lock(&merge->execution->arena_lock);
    Spool *spool = merge->spool;
    FsStatus status =
        spool ? FS_OK : group_spool_new(merge->execution, arena_child(merge->arena), merge->shape, &spool, err);
    merge->spool = spool;
    pthread_mutex_unlock(&merge->execution->arena_lock);
    return status;
}

static FsStatus hold_partial(GroupMerge *merge, const GroupTable *table, const Worker *worker, FsError *err) {
    pthread_mutex_lock(&merge->execution->arena_lock);
    Partial *partial = arena_new(merge->arena, Partial);
    partial->arena = arena_make(merge->arena->budget);
    arena_defer(merge->arena, free_partial, partial);
    pthread_mutex_unlock(&merge->execution->arena_lock);

    FS_TRY(fill_partial(partial, table, err));
    MorselPartials *morsel = &merge->morsels[worker->morsel];
    morsel->last = *(morsel->last ? &morsel->last->next : &morsel->first) = partial;
    merge->partial_rows += partial->rows->row_count;
    merge->unmerged_bytes += partial->arena.held_bytes;
    return spill_if_tight(merge, err);
}

static FsStatus save_partial(GroupMerge *merge, MorselGroups *groups, const Worker *worker, FsError *err) {
    if (!groups->table) return FS_OK;
    FS_TRY(merge->spool ? group_table_spill(groups->table, merge->spool, place_of(merge, worker->morsel, false), err)
                        : hold_partial(merge, groups->table, worker, err));
    groups->previous_count = groups->table->count;
    groups->table = NULL;
    arena_reset(groups->arena);
    return FS_OK;
}

FsStatus group_merge_table(GroupMerge *merge, MorselGroups *groups, Worker *worker, GroupTable **out, FsError *err) {
    if (!groups->arena) groups->arena = arena_child(worker->arena);
    const QueryContext *query = merge->execution->query;
    bool is_too_large = budget_is_tight(query->budget, groups->arena->held_bytes * 2 * pool_core_count(query->pool));
    if (groups->table && (groups->table->count >= MAX_MORSEL_GROUPS || is_too_large)) {
        FS_TRY(save_partial(merge, groups, worker, err));
        if (is_too_large) arena_free(groups->arena);
    }
    if (!groups->table)
        FS_TRY(group_table_new(groups->arena, merge->shape, groups->previous_count, &groups->table, err));
    *out = groups->table;
    return FS_OK;
}

static FsStatus merge_partial(GroupMerge *merge, size_t index, Partial *partial, Arena *scratch, FsError *err) {
    Partition *partition = &merge->partitions[index];
    bool takes_all = merge->partition_count == 1;
    uint32_t next = takes_all ? 0 : partial->starts[index];
    uint32_t end = takes_all ? partial->rows->row_count : partial->starts[index + 1];
    if (!partition->table && next < end)
        FS_TRY(group_table_new(partition->arena, merge->shape, 0, &partition->table, err));
    for (uint32_t count; next < end; next += count) {
        count = FS_MIN(end - next, BATCH_ROWS);
        ArenaMark mark = arena_mark(scratch);
        Batch *rows;
        const uint64_t *hashes = partial->hashes ? partial->hashes + next : NULL;
        if (partial->order && !takes_all) {
            rows = batch_slice(scratch, partial->rows, 0, partial->rows->row_count);
            rows = batch_select(rows, partial->order + next, count);
            uint64_t *gathered = arena_array(scratch, uint64_t, count);
            values_gather(gathered, partial->hashes, sizeof(*gathered), partial->order + next, count);
            hashes = gathered;
        } else {
            rows = batch_slice(scratch, partial->rows, next, count);
        }
        FS_TRY(group_table_merge(partition->table, rows, hashes, err));
        arena_rewind(scratch, mark);
    }
    if (++partial->readers == partitions_in_use(merge)) {
        merge->unmerged_bytes -= partial->arena.held_bytes;
        arena_free(&partial->arena);
    }
    return FS_OK;
}

/* Merges the morsels that have ended, up to the first that has not. */
static FsStatus catch_up(void *context, size_t index, FsError *err) {
    GroupMerge *merge = context;
    Arena scratch = arena_make(merge->arena->budget);
    FsStatus status = FS_OK;
    uint32_t *next = &merge->partitions[index].next_morsel;
    const Arena *table_arena = merge->partitions[index].arena;
    for (; status == FS_OK && *next < merge->morsel_count && merge->morsels[*next].ended && !merge->spool; ++*next) {
        size_t held_before = table_arena->held_bytes;
        for (Partial *partial = merge->morsels[*next].first; status == FS_OK && partial; partial = partial->next)
            status = merge_partial(merge, index, partial, &scratch, err);
        merge->merged_bytes += table_arena->held_bytes - held_before;
        if (status == FS_OK && table_arena->held_bytes != held_before) status = spill_if_tight(merge, err);
    }
    /* A failed merge leaves the table half changed, so nobody may touch it again. */
    if (status != FS_OK) *next = UINT32_MAX;
    arena_free(&scratch);
    return status;
}

FsStatus group_merge_end_morsel(GroupMerge *merge, MorselGroups *groups, Worker *worker, FsError *err) {
    FS_TRY(save_partial(merge, groups, worker, err));
    merge->morsels[worker->morsel].ended = true;
    bool may_stay_single = !merge->partition_count && merge->partial_rows <= MAX_SINGLE_TABLE_ROWS;
    if (may_stay_single || merge->spool || merge->unmerged_bytes <= merge->max_unmerged_bytes) return FS_OK;
    for (uint32_t step = 0; step < partitions_in_use(merge); step++) {
        uint32_t index = (worker->morsel + step) % partitions_in_use(merge);
        if (pthread_mutex_trylock(&merge->partitions[index].lock) != 0) continue;
        FsStatus status = catch_up(merge, index, err);
        pthread_mutex_unlock(&merge->partitions[index].lock);
        FS_TRY(status);
    }
    return FS_OK;
}

static FsStatus spill_partition(void *context, size_t index, FsError *err) {
    GroupMerge *merge = context;
    Partition *partition = &merge->partitions[index];
    if (partition->table) FS_TRY(group_table_spill(partition->table, merge->spool, 0, err));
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
        uint8_t *is_left = arena_alloc(&partial->arena, count);
        for (uint32_t row = 0; row < count; row++) {
            size_t index = (partial->hashes[row] >> (64 - PARTITION_BITS)) % merge->partition_count;
            is_left[row] = merge->partitions[index].next_morsel <= morsel;
        }
        const uint32_t *rows = rows_where(&partial->arena, is_left, &count);
        Batch *left = batch_select(partial->rows, rows, count);
        FS_TRY(spool_write(merge->spool, (BatchList){&left, 1}, place_of(merge, morsel, true), err));
        arena_free(&partial->arena);
    }
    return FS_OK;
}

FsStatus group_merge_end(GroupMerge *merge, FsError *err) {
    const QueryContext *query = merge->execution->query;
    if (!merge->partition_count)
        merge->partition_count = merge->partial_rows <= MAX_SINGLE_TABLE_ROWS ? 1 : PARTITION_COUNT;
    FS_TRY(query_parallel_for(query, merge->partition_count, catch_up, merge, err));
    if (!merge->spool) return FS_OK;
    FS_TRY(query_parallel_for(query, merge->partition_count, spill_partition, merge, err));
    return query_parallel_for(query, merge->morsel_count, spill_morsel, merge, err);
}

static FsStatus finish_partition(void *context, size_t index, FsError *err) {
    GroupMerge *merge = context;
    Partition *partition = &merge->partitions[index];
    if (!partition->table && merge->shape->key_count > 0) return FS_OK;
    if (!partition->table) FS_TRY(group_table_new(partition->arena, merge->shape, 0, &partition->table, err));
    return group_table_read(partition->table, partition->arena, true, &partition->results, err);
}

FsStatus group_merge_results(GroupMerge *merge, ExprList columns, Stream **out, FsError *err) {
    if (merge->spool)
        return group_spool_results(merge->execution, merge->arena, merge->shape, merge->spool, columns, out, err);
    FS_TRY(query_parallel_for(merge->execution->query, merge->partition_count, finish_partition, merge, err));
    BatchList results = {0};
    for (uint32_t i = 0; i < merge->partition_count; i++)
        if (merge->partitions[i].results) list_push(merge->arena, &results, merge->partitions[i].results);
    *out = stream_new(merge->execution, scan_batches(merge->execution->arena, results), columns, merge->arena);
    return FS_OK;
}
