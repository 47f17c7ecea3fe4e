#include "exec/group_table.h"

#include "data/move.h"

static FsStatus grow_states(GroupTable *table, uint32_t count, FsError *err) {
    uint32_t capacity = count > table->capacity ? (uint32_t)next_power_of_two(count) : table->capacity;
    for (uint32_t i = 0; count > table->count && i < table->shape->aggregate_count; i++) {
        size_t width = table->shape->aggregates[i]->aggregate->state_bytes;
        FS_TRY(arena_try_grow(table->arena, &table->states[i], table->capacity * width, capacity * width, err));
        memset((char *)table->states[i] + table->count * width, 0, (count - table->count) * width);
    }
    table->count = count;
    table->capacity = capacity;
    return FS_OK;
}

FsStatus group_table_new(Arena *arena, const GroupShape *shape, uint32_t expected_groups, GroupTable **out,
                         FsError *err) {
    GroupTable *table = *out = arena_new(arena, GroupTable);
    *table = (GroupTable){arena, shape, grouper_new(arena, shape->key_types, shape->key_count),
                          .states = arena_new_array(arena, void *, shape->aggregate_count)};
    if (shape->key_count == 0) return grow_states(table, 1, err);
    return key_table_reserve(table->grouper->table, expected_groups, err);
}

FsStatus group_table_assign(GroupTable *table, Arena *scratch, const Vector *const *keys, const uint64_t *hashes,
                            uint32_t row_count, const uint32_t **groups, FsError *err) {
    *groups = NULL;
    if (table->shape->key_count == 0) return FS_OK;
    uint32_t *numbers = arena_array(scratch, uint32_t, row_count);
    KeyTable *key_table = table->grouper->table;
    FS_TRY(hashes ? key_table_insert(key_table, scratch, keys, hashes, row_count, numbers, err)
                  : grouper_assign(table->grouper, scratch, keys, row_count, numbers, err));
    *groups = numbers;
    return grow_states(table, key_table->count, err);
}

static AggregateCall call_of(const GroupTable *table, uint32_t aggregate, Arena *arena, uint32_t row_count) {
    return (AggregateCall){table->shape->aggregates[aggregate], arena, table->arena, table->states[aggregate],
                           row_count};
}

FsStatus group_table_update(GroupTable *table, uint32_t aggregate, Arena *scratch, const Vector **args,
                            const uint32_t *groups, uint32_t row_count, FsError *err) {
    AggregateCall call = call_of(table, aggregate, scratch, row_count);
    const AggregateOps *ops = call.function->aggregate;
    for (uint32_t i = 0; !ops->takes_encoded && i < call.function->arg_count; i++)
        args[i] = vector_flatten(scratch, args[i]);
    call.groups = groups;
    call.args = args;
    call.state_count = table->count;
    FS_TRY(ops->update(&call, err));
    return arena_check(table->arena, err);
}

FsStatus group_table_merge(GroupTable *table, Batch *saved, const uint64_t *hashes, FsError *err) {
    for (uint32_t i = 0; i < saved->column_count; i++) batch_column(saved, i);
    const uint32_t *groups;
    FS_TRY(group_table_assign(table, saved->arena, saved->columns, hashes, saved->row_count, &groups, err));
    for (uint32_t i = 0; i < table->shape->aggregate_count; i++) {
        AggregateCall call = call_of(table, i, saved->arena, saved->row_count);
        call.groups = groups;
        call.args = &saved->columns[table->shape->key_count + i];
        FS_TRY(call.function->aggregate->merge(&call, err));
    }
    return arena_check(table->arena, err);
}

static FsStatus feed_rows(GroupTable *table, const RowFeed *feed, Batch *rows, const uint32_t *groups, FsError *err) {
    const Vector **args = arena_array(rows->arena, const Vector *, feed->constants.count);
    for (uint32_t i = 0, column = table->shape->key_count; i < feed->constants.count; i++)
        args[i] = feed->constants.items[i] ? vector_constant(rows->arena, feed->constants.items[i], 0, rows->row_count)
                                           : batch_column(rows, column++);
    LIST_EACH (aggregate, feed->aggregates) {
        FS_TRY(group_table_update(table, *aggregate, rows->arena, args, groups, rows->row_count, err));
        args += table->shape->aggregates[*aggregate]->arg_count;
    }
    return FS_OK;
}

FsStatus group_table_add_rows(GroupTable *table, const RowFeed *feed, Batch *rows, const uint64_t *hashes,
                              FsError *err) {
    const uint32_t *groups;
    for (uint32_t i = 0; i < table->shape->key_count; i++) batch_column(rows, i);
    FS_TRY(group_table_assign(table, rows->arena, rows->columns, hashes, rows->row_count, &groups, err));
    return feed_rows(table, feed, rows, groups, err);
}

static FsStatus read_states(const GroupTable *table, Arena *arena, bool final, Batch *batch, FsError *err) {
    for (uint32_t i = 0; i < table->shape->aggregate_count; i++) {
        AggregateCall call = call_of(table, i, arena, table->count);
        const AggregateOps *ops = call.function->aggregate;
        FS_TRY((final ? ops->finish : ops->save)(&call, &batch->columns[table->shape->key_count + i], err));
    }
    return arena_check(arena, err);
}

FsStatus rows_as_groups(const GroupShape *shape, const RowFeed *feed, Batch *rows, Batch **out, FsError *err) {
    Arena *arena = rows->arena;
    GroupTable table = {arena, shape, .states = arena_new_array(arena, void *, shape->aggregate_count)};
    uint32_t *groups = arena_array(arena, uint32_t, rows->row_count);
    rows_fill_sequence(groups, 0, rows->row_count);
    FS_TRY(grow_states(&table, rows->row_count, err));
    FS_TRY(feed_rows(&table, feed, rows, groups, err));
    *out = batch_new(arena, rows->row_count, shape->key_count + shape->aggregate_count);
    for (uint32_t i = 0; i < shape->key_count; i++) (*out)->columns[i] = batch_column(rows, i);
    return read_states(&table, arena, false, *out, err);
}

/* Spark shows the group of -0.0 and 0.0 as 0.0. */
static void normalize_zeros(const Vector *key) {
    for (uint32_t row = 0; key->type->layout == LAYOUT_FLOAT && row < key->length; row++)
        ((float *)key->values)[row] += 0.0F;
    for (uint32_t row = 0; key->type->layout == LAYOUT_DOUBLE && row < key->length; row++)
        ((double *)key->values)[row] += 0.0;
    for (uint32_t i = 0; i < key->type->field_count; i++) normalize_zeros(key->children[i]);
}

FsStatus group_table_read(const GroupTable *table, Arena *arena, bool final, Batch **out, FsError *err) {
    const GroupShape *shape = table->shape;
    Batch *batch = *out = batch_new(arena, table->count, shape->key_count + shape->aggregate_count);
    for (uint32_t i = 0; i < shape->key_count; i++) {
        batch->columns[i] = &table->grouper->table->keys[i]->vector;
        if (final) normalize_zeros(batch->columns[i]);
    }
    return read_states(table, arena, final, batch, err);
}
