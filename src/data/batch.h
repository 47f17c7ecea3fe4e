/* Rows that travel together through a pipeline. */
#pragma once

#include "data/vector.h"

/* The most rows that a source or an operator puts in a batch. Lambdas and dictionaries can make longer vectors. */
enum { BATCH_ROWS = 4096 };

/* A filter moves no data: it makes a batch that selects rows of its parent, and a column is gathered when it is first
 * asked for. Kernels therefore always see dense vectors, and columns that nobody reads cost nothing. */
typedef struct Batch {
    Arena *arena;
    uint32_t row_count, column_count;
    const Vector **columns; /* read through `batch_column`; NULL until gathered */
    struct Batch *parent;   /* supplies the columns that are NULL, at the same positions */
    const uint32_t *selection;
} Batch;

/* The caller sets `columns`. */
Batch *batch_new(Arena *arena, uint32_t row_count, uint32_t column_count);
Batch *batch_select(Batch *parent, const uint32_t *rows, uint32_t count);
/* As `batch_select`, with room for more columns after the parent's. NULL `rows` keeps all `count` rows. */
Batch *batch_extend(Batch *parent, const uint32_t *rows, uint32_t count, uint32_t extra_columns);
Batch *batch_slice(Arena *arena, Batch *batch, uint32_t offset, uint32_t count);

const Vector *batch_column(Batch *batch, uint32_t index);

/* A flat copy that shares nothing with `source`. */
FS_MUST_CHECK FsStatus batch_copy(Arena *arena, Batch *source, Batch **out, FsError *err);
