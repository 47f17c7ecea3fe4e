/* Order statistics over doubles. */
#pragma once

#include "base/common.h"

/* A word that compares as Java sorts doubles: -0.0 before 0.0, and NaN last. */
static inline uint64_t word_of_double(double value) {
    if (value != value) value = __builtin_nan("");
    uint64_t word;
    memcpy(&word, &value, sizeof(word));
    return word >> 63 ? ~word : word | UINT64_C(1) << 63;
}

static inline double double_of_word(uint64_t word) {
    word = word >> 63 ? word ^ UINT64_C(1) << 63 : ~word;
    double value;
    memcpy(&value, &word, sizeof(value));
    return value;
}

void words_sort(uint64_t *words, size_t count);

/* Finds the word at each of some ranks, from 0 and in any order, where a word stands for as many as its weight. It
 * reorders both arrays. `weights` may be NULL, and `scratch` has room for twice `rank_count`. */
void words_select(uint64_t *words, uint64_t *weights, size_t count, const uint64_t *ranks, size_t rank_count,
                  uint64_t *scratch, double *found);
