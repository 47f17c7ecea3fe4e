/* Values of any type that an aggregate's state keeps, in a StateBuffer. None is null. */
#pragma once

#include "data/builder.h"
#include "functions/aggregate.h"

/* How a nested value is kept: as a row of a vector in the state arena. Other values are kept as a vector lays them
 * out. */
typedef struct NestedItem {
    const Vector *values;
    uint64_t row;
} NestedItem;

static inline size_t item_width(const Type *type) {
    return type_is_nested(type) ? sizeof(NestedItem) : layout_width(type->layout);
}

static inline uint32_t value_list_count(const StateBuffer *list, const Type *type) {
    return (uint32_t)(list->size / item_width(type));
}

/* Appends some rows of a flat vector. It copies strings, but nested `values` must already live in `arena`. */
FS_MUST_CHECK FsStatus value_list_append(StateBuffer *list, Arena *arena, const Vector *values, Span rows,
                                         FsError *err);

/* Appends each valid row to the list that its state starts with. */
FS_MUST_CHECK FsStatus value_lists_update(const AggregateCall *call, const Vector *values, FsError *err);

/* The lists that the states start with, as arrays. It and `value_lists_merge` suit `save` and `merge`. */
FS_MUST_CHECK FsStatus value_lists_read(const AggregateCall *call, const Type *array_type, const Vector **out,
                                        FsError *err);
FS_MUST_CHECK FsStatus value_lists_merge(const AggregateCall *call, FsError *err);

FS_MUST_CHECK FsStatus value_list_copy(const StateBuffer *list, VectorBuilder *out, FsError *err);
int value_list_compare(const StateBuffer *list, uint32_t index, const Vector *values, uint32_t row);
