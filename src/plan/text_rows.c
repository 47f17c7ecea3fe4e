#include "plan/text_rows.h"

#include "data/builder.h"

void text_rows_add(TextRows *rows, const char *const *cells) {
    for (uint32_t i = 0; i < rows->columns.count; i++)
        list_push(rows->arena, &rows->cells, cells[i] ? arena_string(rows->arena, bytes_of(cells[i])) : NULL);
}

static FsStatus append_cell(VectorBuilder *builder, const char *cell, FsError *err) {
    if (!cell) return builder_append_nulls(builder, 1, err);
    switch (builder->vector.type->kind) {
    case TYPE_BOOLEAN: return builder_append_value(builder, &(int8_t){strcmp(cell, "true") == 0 ? 1 : 0}, err);
    case TYPE_ARRAY:
        if (*cell) FS_TRY(append_cell(builder->children, cell, err));
        return builder_close_row(builder, err);
    default: return builder_append_bytes(builder, bytes_of(cell), err);
    }
}

FsStatus text_rows_plan(const TextRows *rows, Plan **out, FsError *err) {
    Arena *arena = rows->arena;
    uint32_t width = rows->columns.count;
    BatchList batches = {0};
    if (width > 0 && rows->cells.count > 0) {
        Batch *batch = batch_new(arena, rows->cells.count / width, width);
        for (uint32_t column = 0; column < width; column++) {
            VectorBuilder *builder = builder_new(arena, rows->columns.items[column].type);
            for (uint32_t i = column; i < rows->cells.count; i += width)
                FS_TRY(append_cell(builder, rows->cells.items[i], err));
            batch->columns[column] = &builder->vector;
        }
        list_push(arena, &batches, batch);
    }
    *out = plan_of_rows(arena, type_struct(arena, rows->columns.items, width), batches);
    return FS_OK;
}
