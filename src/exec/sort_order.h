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

/* How many of the sorted words are below `word`, or equal to it too. */
static inline uint32_t words_below(const uint64_t *words, uint32_t count, uint64_t word, bool counts_equal) {
    if (count == 0 || (counts_equal && word++ == UINT64_MAX)) return count;
    const uint64_t *first = words;
    for (; count > 1; count -= count / 2) first += first[count / 2 - 1] < word ? count / 2 : 0;
    return (uint32_t)(first - words) + (*first < word);
}
