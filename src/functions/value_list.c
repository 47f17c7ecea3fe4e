#include "functions/value_list.h"

#include "data/compare.h"

FsStatus value_list_append(StateBuffer *list, Arena *arena, const Vector *values, Span rows, FsError *err) {
    const Type *type = values->type;
    size_t width = item_width(type), start = list->size;
    if (FS_UNLIKELY(start + rows.length * width > INT32_MAX * width))
        return fs_fail(err, "SIZE_LIMIT_EXCEEDED", "An aggregate cannot hold more than %d values.", INT32_MAX);
    if (type_is_nested(type)) {
        for (uint32_t i = 0; i < rows.length; i++)
            FS_TRY(state_buffer_append(list, arena, &(NestedItem){values, rows.offset + i}, sizeof(NestedItem), err));
        return FS_OK;
    }
    FS_TRY(
        state_buffer_append(list, arena, (const char *)values->values + rows.offset * width, rows.length * width, err));
    for (size_t i = 0; type->layout == LAYOUT_STRING && i < rows.length; i++) {
        StringView *view = (StringView *)((char *)list->data + start) + i;
        if (view->size > STRING_INLINE_BYTES) view->pointer = arena_copy(arena, view->pointer, view->size);
    }
    return FS_OK;
}

FsStatus value_lists_update(const AggregateCall *call, const Vector *values, FsError *err) {
    if (type_is_nested(values->type)) FS_TRY(vector_copy(call->state_arena, values, &values, err));
    for (uint32_t row = 0, end; row < call->row_count; row = end) {
        end = row + 1;
        if (vector_is_null(values, row)) continue;
        while (end < call->row_count && (!call->groups || call->groups[end] == call->groups[row]) &&
               !vector_is_null(values, end))
            end++;
        FS_TRY(value_list_append(aggregate_state(call, row), call->state_arena, values, (Span){row, end - row}, err));
    }
    return FS_OK;
}

FsStatus value_lists_merge(const AggregateCall *call, FsError *err) {
    const Vector *saved = call->args[0];
    if (type_is_nested(saved->children[0]->type)) FS_TRY(vector_copy(call->state_arena, saved, &saved, err));
    for (uint32_t row = 0; row < call->row_count; row++)
        FS_TRY(value_list_append(aggregate_state(call, row), call->state_arena, saved->children[0],
                                 ((const Span *)saved->values)[row], err));
    return FS_OK;
}

FsStatus value_list_copy(const StateBuffer *list, VectorBuilder *out, FsError *err) {
    const Type *type = out->vector.type;
    uint32_t count = value_list_count(list, type);
    if (!type_is_nested(type))
        return builder_append_range(out, &(Vector){.type = type, .length = count, .values = list->data}, 0, count, err);
    const NestedItem *items = list->data;
    uint32_t rows[256];
    for (uint32_t first = 0, size; first < count; first += size) {
        for (size = 0;
             size < FS_MIN(count - first, FS_COUNT_OF(rows)) && items[first + size].values == items[first].values;
             size++)
            rows[size] = (uint32_t)items[first + size].row;
        FS_TRY(builder_append_rows(out, items[first].values, rows, size, err));
    }
    return FS_OK;
}

FsStatus value_lists_read(const AggregateCall *call, const Type *array_type, const Vector **out, FsError *err) {
    VectorBuilder *arrays = builder_new(call->arena, array_type);
    for (size_t row = 0; row < call->row_count; row++) {
        const void *list = (const char *)call->states + row * call->function->aggregate->state_bytes;
        FS_TRY(value_list_copy(list, &arrays->children[0], err));
        FS_TRY(builder_close_row(arrays, err));
    }
    *out = &arrays->vector;
    return FS_OK;
}

int value_list_compare(const StateBuffer *list, uint32_t index, const Vector *values, uint32_t row) {
    if (!type_is_nested(values->type))
        return value_compare(&(Vector){.type = values->type, .values = list->data}, index, values, row);
    const NestedItem *item = (const NestedItem *)list->data + index;
    return value_compare(item->values, (uint32_t)item->row, values, row);
}
