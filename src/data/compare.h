/* Equality, order and hashing of values as Spark groups and sorts them: null equals null and sorts first, NaN equals
 * NaN and sorts last, and -0.0 equals 0.0. Vectors may have any encoding, and both have the same layout. */
#pragma once

#include "data/vector.h"

static inline int double_compare(double a, double b) { return a < b ? -1 : a > b ? 1 : (a != a) - (b != b); }

int value_compare(const Vector *a, uint32_t a_row, const Vector *b, uint32_t b_row);
/* The same in the order of a sort key. */
static inline int value_compare_directed(const Vector *a, uint32_t a_row, const Vector *b, uint32_t b_row,
                                         bool descending, bool nulls_first) {
    bool a_null = vector_is_null(a, a_row);
    if (a_null != vector_is_null(b, b_row)) return a_null == nulls_first ? -1 : 1;
    int order = value_compare(a, a_row, b, b_row);
    return descending ? -order : order;
}
bool value_equal(const Vector *a, uint32_t a_row, const Vector *b, uint32_t b_row);
uint64_t value_hash(const Vector *vector, uint32_t row);

/* Hashes the rows of several key columns for our own tables; not Spark's `hash`. All 64 bits are well mixed. */
void vectors_hash(Arena *scratch, const Vector *const *keys, uint32_t key_count, uint32_t row_count, uint64_t *hashes);

/* Clears `equal[i]` where row `a_rows[i]` of `a` differs from row `b_rows[i]` of `b`. NULL `a_rows` means row i. */
void vectors_match(Arena *scratch, const Vector *a, const uint32_t *a_rows, const Vector *b, const uint32_t *b_rows,
                   uint32_t count, uint8_t *equal);
