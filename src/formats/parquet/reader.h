/* Reads the morsels of Parquet files. A piece is a range of the rows of one row group. */
#pragma once

#include "formats/format.h"
#include "formats/parquet/binding.h"

/* The `part` of a piece. */
typedef struct RowGroupPlan {
    const FileBinding *binding;
    uint32_t index;
    const ColumnChunk *chunks; /* for each leaf */
    uint64_t first_row;
} RowGroupPlan;

FS_MUST_CHECK FsStatus parquet_open_reader(Arena *arena, const FileRequest *request, void **out, FsError *err);
FS_MUST_CHECK FsStatus parquet_start_piece(void *state, const File *file, const FilePiece *piece, FsError *err);
FS_MUST_CHECK FsStatus parquet_next_rows(void *state, Arena *scratch, uint32_t *row_count, FsError *err);
FS_MUST_CHECK FsStatus parquet_read_column(void *state, Arena *scratch, uint32_t column, const Vector **out,
                                           FsError *err);

/* Adds the row group and the column to an error, and yields FS_FAILED. */
FS_MUST_CHECK FsStatus fail_in_chunk(const RowGroupPlan *group, uint32_t leaf, FsError *err);
