/* Unicode's full case mappings, without regard to a language. */
#pragma once

#include "base/arena.h"

typedef enum LetterCase {
    CASE_LOWER,
    CASE_UPPER,
    CASE_TITLE, /* a capital at the start and after each space */
} LetterCase;

/* Ill-formed sequences become U+FFFD. */
FS_MUST_CHECK FsStatus letter_case_map(Arena *arena, Bytes text, LetterCase to, Bytes *out, FsError *err);

/* Changes the case of the ASCII letters among eight bytes. */
static inline uint64_t ascii_word_to_case(uint64_t word, bool upper) {
    const uint64_t ones = UINT64_C(0x0101010101010101), low = word & 0x7F * ones, first = upper ? 'a' : 'A';
    uint64_t is_letter = (low + (0x80 - first) * ones) & ~(low + (0x80 - 26 - first) * ones) & ~word & 0x80 * ones;
    return word ^ is_letter >> 2;
}
