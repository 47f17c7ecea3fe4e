#include "exec/group_partial.h"

#include "data/compare.h"
#include "data/move.h"

/* A larger partial is stored by partition, so that merges read it in order. */
enum { MAX_ORDERED_ROWS = 1 << 10 };

static void order_by_partition(Partial *partial, const uint64_t *hashes, uint32_t count, uint32_t *order) {
    uint32_t cursors[PARTITION_COUNT];
    for (uint32_t row = 0; row < count; row++) partial->starts[partition_of(hashes[row]) + 1]++;
    for (size_t i = 0; i < PARTITION_COUNT; i++) partial->starts[i + 1] += cursors[i] = partial->starts[i];
    for (uint32_t row = 0; row < count; row++) order[cursors[partition_of(hashes[row])]++] = row;
}

FsStatus partial_fill(Partial *partial, Arena *scratch, Batch *rows, const uint64_t *hashes, FsError *err) {
    Arena *arena = &partial->arena;
    if (!hashes) return batch_copy(arena, rows, &partial->rows, err);
    uint32_t count = rows->row_count;
    bool keeps_order = count <= MAX_ORDERED_ROWS;
    uint32_t *order = arena_array(keeps_order ? arena : scratch, uint32_t, count);
    order_by_partition(partial, hashes, count, order);
    if (keeps_order) {
        partial->order = order;
        partial->hashes = arena_copy(arena, hashes, count * sizeof(*hashes));
        return batch_copy(arena, rows, &partial->rows, err);
    }
    /* Numbers are hashed again more quickly than their hashes are stored and fetched. */
    bool keeps_hashes = false;
    partial->rows = batch_new(arena, count, rows->column_count);
    for (uint32_t i = 0; i < rows->column_count; i++) {
        VectorBuilder *builder = builder_new(arena, rows->columns[i]->type);
        FS_TRY(builder_append_rows(builder, rows->columns[i], order, count, err));
        partial->rows->columns[i] = &builder->vector;
        keeps_hashes |= i < partial->key_count && builder->vector.type->layout >= LAYOUT_STRING;
    }
    if (!keeps_hashes) return FS_OK;
    uint64_t *moved_hashes = arena_array(arena, uint64_t, count);
    values_gather(moved_hashes, hashes, sizeof(*hashes), order, count);
    partial->hashes = moved_hashes;
    return FS_OK;
}

const uint64_t *partial_hashes(const Partial *partial, Arena *scratch, const Batch *rows) {
    uint64_t *hashes = arena_array(scratch, uint64_t, rows->row_count);
    vectors_hash(scratch, rows->columns, partial->key_count, rows->row_count, hashes);
    return hashes;
}

FsStatus partial_merge(const Partial *partial, uint32_t partition, GroupTable *table, Arena *scratch, FsError *err) {
    uint32_t next = partition == ALL_PARTITIONS ? 0 : partial->starts[partition],
             end = next + partial_size(partial, partition);
    for (uint32_t count; next < end; next += count) {
        count = FS_MIN(end - next, BATCH_ROWS);
        ArenaMark mark = arena_mark(scratch);
        Batch *rows;
        const uint64_t *hashes;
        if (partial->order && partition != ALL_PARTITIONS) {
            rows = batch_slice(scratch, partial->rows, 0, partial->rows->row_count);
            rows = batch_select(rows, partial->order + next, count);
            uint64_t *gathered = arena_array(scratch, uint64_t, count);
            values_gather(gathered, partial->hashes, sizeof(*gathered), partial->order + next, count);
            hashes = gathered;
        } else {
            rows = batch_slice(scratch, partial->rows, next, count);
            hashes = partial->hashes ? partial->hashes + next : partial_hashes(partial, scratch, rows);
        }
        FS_TRY(partial->feed ? group_table_add_rows(table, partial->feed, rows, hashes, err)
                             : group_table_merge(table, rows, hashes, err));
        arena_rewind(scratch, mark);
    }
    return FS_OK;
}
