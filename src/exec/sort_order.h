/* Finds the order of rows. The sort is stable, so its result does not depend on how the work was shared. */
#pragma once

#include "base/query_context.h"
#include "data/vector.h"

typedef struct SortColumn {
    const Vector *values; /* flat */
    bool descending, nulls_first;
} SortColumn;

/* `*out` lists 0 .. row_count - 1 in sorted order, in `arena`. */
FS_MUST_CHECK FsStatus sort_order(const QueryContext *query, Arena *arena, const SortColumn *columns,
                                  uint32_t column_count, uint32_t row_count, uint32_t **out, FsError *err);

/* A word for each row such that a row with a smaller word sorts earlier. Equal words say nothing. */
void sort_leading_words(SortColumn column, uint64_t *words);
