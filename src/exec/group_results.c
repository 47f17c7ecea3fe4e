/* Reads a merge's groups. A partition is a morsel, whose table is completed by the worker that reads it. */
#include "exec/group_state.h"
#include "exec/sources.h"

typedef struct GroupScan {
    Scan scan;
    GroupMerge *merge;
} GroupScan;

typedef struct Cursor {
    GroupMerge *merge;
    Partition *partition;
    Batch *rows;
    uint32_t next;
} Cursor;

static FsStatus open_cursor(Scan *scan, Arena *arena, void **out, FsError *err) {
    *out = arena_copy(arena, &(Cursor){((GroupScan *)scan)->merge}, sizeof(Cursor));
    return FS_OK;
}

static FsStatus finish_partition(GroupMerge *merge, uint32_t index, Batch **out, FsError *err) {
    Partition *partition = &merge->partitions[index];
    FS_TRY(group_merge_catch_up(merge, index, err));
    if (!partition->table) FS_TRY(group_table_new(partition->arena, merge->shape, 0, &partition->table, err));
    return group_table_read(partition->table, partition->arena, true, out, err);
}

static FsStatus start_morsel(void *state, uint32_t morsel, FsError *err) {
    Cursor *cursor = state;
    if (cursor->partition) arena_free(cursor->partition->arena);
    *cursor = (Cursor){cursor->merge, &cursor->merge->partitions[morsel]};
    return finish_partition(cursor->merge, morsel, &cursor->rows, err);
}

static FsStatus next_batch(void *state, Arena *scratch, Batch **out, FsError *err) {
    Cursor *cursor = state;
    uint32_t count = FS_MIN(cursor->rows->row_count - cursor->next, (uint32_t)BATCH_ROWS);
    *out = count > 0 ? batch_slice(scratch, cursor->rows, cursor->next, count) : NULL;
    cursor->next += count;
    return FS_OK;
}

FsStatus group_merge_results(GroupMerge *merge, ExprList columns, Stream **out, FsError *err) {
    static const ScanOps ops = {open_cursor, start_morsel, next_batch};
    if (merge->spool) return group_spill_results(merge, columns, out, err);
    Arena *arena = merge->execution->arena;
    merge->is_being_read = true;
    Scan *scan;
    if (merge->partition_count == 1) {
        Batch *rows;
        FS_TRY(finish_partition(merge, 0, &rows, err));
        scan = scan_rows(arena, rows, NULL, rows->row_count);
    } else {
        GroupScan groups = {{&ops, PARTITION_COUNT, .row_count = FS_MAX(merge->expected_groups, (size_t)1)}, merge};
        scan = arena_copy(arena, &groups, sizeof(groups));
    }
    *out = stream_new(merge->execution, scan, columns, merge->arena);
    return FS_OK;
}
