#include "formats/parquet/reader.h"

#include "formats/parquet/nested.h"

typedef struct ParquetReader {
    PageLoader loader;
    uint32_t column_count;
    LIST_OF(LeafReader) leaves; /* kept from file to file, for their buffers */
    const RowGroupPlan *group;
    uint64_t first_row, end_row; /* of the current batch */
    uint64_t piece_end;
} ParquetReader;

FsStatus fail_in_chunk(const RowGroupPlan *group, uint32_t leaf, FsError *err) {
    if (!error_is_fatal(err))
        error_wrap(err, err->condition, "Row group %u, column `%s`:", group->index,
                   group->binding->leaves.items[leaf].path);
    return FS_FAILED;
}

FsStatus parquet_open_reader(Arena *arena, const FileRequest *request, void **out, FsError *err) {
    ParquetReader *reader = arena_new(arena, ParquetReader);
    reader->loader = (PageLoader){
        .arena = arena, .decompressor.arena = arena, .cache = request->cache, .bytes_cached = request->bytes_cached};
    reader->column_count = request->fields.count;
    *out = reader;
    return FS_OK;
}

FsStatus parquet_start_piece(void *state, const File *file, const FilePiece *piece, FsError *err) {
    ParquetReader *reader = state;
    const RowGroupPlan *group = piece->part;
    if (group != reader->group || piece->begin < reader->end_row) {
        for (uint32_t i = 0; i < group->binding->leaves.count; i++) {
            if (i == reader->leaves.count) {
                list_push(reader->loader.arena, &reader->leaves, (LeafReader){0});
                column_init(&reader->leaves.items[i].column, &reader->loader);
            }
            leaf_start(&reader->leaves.items[i], &group->binding->leaves.items[i], &group->chunks[i]);
        }
    }
    reader->loader.file = file;
    reader->group = group;
    reader->end_row = piece->begin;
    reader->piece_end = piece->end;
    return FS_OK;
}

/* A batch ends where a page of any flat column does, so values are never copied from two pages into one vector. */
FsStatus parquet_next_rows(void *state, Arena *scratch, uint32_t *row_count, FsError *err) {
    ParquetReader *reader = state;
    reader->first_row = reader->end_row;
    uint32_t count = (uint32_t)FS_MIN(reader->piece_end - reader->first_row, (uint64_t)BATCH_ROWS);
    for (uint32_t i = 0; i < reader->column_count && count > 0; i++) {
        const Binding *binding = &reader->group->binding->columns[i];
        if (binding->kind != BINDING_LEAF) continue;
        uint32_t available;
        if (column_seek(&reader->leaves.items[binding->first_leaf].column, reader->first_row, &available, err) != FS_OK)
            return fail_in_chunk(reader->group, binding->first_leaf, err);
        count = FS_MIN(count, available);
    }
    reader->end_row += count;
    *row_count = count;
    return FS_OK;
}

static FsStatus read_nested(ParquetReader *reader, Arena *scratch, const Binding *binding, uint32_t row_count,
                            const Vector **out, FsError *err) {
    LeafEntries *entries = arena_array(scratch, LeafEntries, binding->end_leaf);
    for (uint32_t i = binding->first_leaf; i < binding->end_leaf; i++)
        if (leaf_read_rows(&reader->leaves.items[i], scratch, reader->first_row, row_count, &entries[i], err) != FS_OK)
            return fail_in_chunk(reader->group, i, err);
    if (nested_assemble(scratch, binding, entries, row_count, out, err) != FS_OK)
        return fail_in_chunk(reader->group, binding->first_leaf, err);
    return FS_OK;
}

FsStatus parquet_read_column(void *state, Arena *scratch, uint32_t column, const Vector **out, FsError *err) {
    ParquetReader *reader = state;
    const Binding *binding = &reader->group->binding->columns[column];
    uint32_t row_count = (uint32_t)(reader->end_row - reader->first_row);
    if (binding->kind == BINDING_NESTED) return read_nested(reader, scratch, binding, row_count, out, err);
    if (binding->kind == BINDING_MISSING) {
        *out = vector_constant(scratch, vector_new_nulls(scratch, binding->type, 1), 0, row_count);
        return FS_OK;
    }
    ColumnReader *leaf = &reader->leaves.items[binding->first_leaf].column;
    if (column_read(leaf, scratch, reader->first_row, row_count, NULL, out, err) != FS_OK)
        return fail_in_chunk(reader->group, binding->first_leaf, err);
    return FS_OK;
}
