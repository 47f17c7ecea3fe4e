#include "data/batch.h"

#include "data/builder.h"
#include "data/move.h"

enum { MAX_CODE_SHARING_COLUMNS = 32 }; /* keeps the search from being quadratic in very wide batches */

Batch *batch_new(Arena *arena, uint32_t row_count, uint32_t column_count) {
    Batch *batch = arena_array(arena, Batch, 1);
    *batch = (Batch){arena, row_count, column_count, arena_new_array(arena, const Vector *, column_count)};
    return batch;
}

Batch *batch_extend(Batch *parent, const uint32_t *rows, uint32_t count, uint32_t extra_columns) {
    Batch *batch = batch_new(parent->arena, count, parent->column_count + extra_columns);
    batch->parent = parent;
    batch->selection = rows;
    return batch;
}

Batch *batch_select(Batch *parent, const uint32_t *rows, uint32_t count) {
    return rows ? batch_extend(parent, rows, count, 0) : parent;
}

Batch *batch_slice(Arena *arena, Batch *batch, uint32_t offset, uint32_t count) {
    Batch *slice = batch_new(arena, count, batch->column_count);
    for (uint32_t i = 0; i < batch->column_count; i++)
        slice->columns[i] = vector_slice(arena, batch_column(batch, i), offset, count);
    return slice;
}

static const Vector *settle(Batch *batch, uint32_t index, const Vector *column, bool is_deferred) {
    return batch->columns[index] = is_deferred ? vector_flatten(batch->arena, column) : column;
}

const Vector *batch_column(Batch *batch, uint32_t index) {
    const Vector *own = batch->columns[index];
    if (own) return own->is_deferred ? settle(batch, index, own, true) : own;

    /* Goes straight to the nearest batch that has the column, so that values move once however many filters ran. */
    const uint32_t *rows = batch->selection;
    const Batch *holder = batch->parent;
    for (; !holder->columns[index]; holder = holder->parent) {
        if (!holder->selection) continue;
        uint32_t *composed = rows ? arena_array(batch->arena, uint32_t, batch->row_count) : NULL;
        if (rows) values_gather(composed, holder->selection, sizeof(*rows), rows, batch->row_count);
        rows = rows ? composed : holder->selection;
    }
    const Vector *source = holder->columns[index];
    if (!rows) return settle(batch, index, source, source->is_deferred);

    /* Columns that shared their codes still do, which lets later operators treat them as one. */
    for (uint32_t i = 0; source->codes && i < FS_MIN(holder->column_count, MAX_CODE_SHARING_COLUMNS); i++) {
        const Vector *sibling = batch->columns[i];
        if (sibling && sibling->codes && holder->columns[i] && holder->columns[i]->codes == source->codes)
            return batch->columns[index] =
                       vector_dictionary(batch->arena, source->dictionary, sibling->codes, batch->row_count);
    }
    return settle(batch, index, vector_take(batch->arena, source, rows, batch->row_count), source->is_deferred);
}

FsStatus batch_copy(Arena *arena, Batch *source, Batch **out, FsError *err) {
    *out = batch_new(arena, source->row_count, source->column_count);
    for (uint32_t i = 0; i < source->column_count; i++)
        FS_TRY(vector_copy(arena, batch_column(source, i), &(*out)->columns[i], err));
    return FS_OK;
}
