/* Bitmaps in 64-bit words, least significant bit first, as in Arrow. Bits past the length are unspecified. */
#pragma once

#include "base/arena.h"

static inline size_t bitmap_words(size_t bit_count) { return (bit_count + 63) / 64; }
static inline bool bitmap_get(const uint64_t *bits, size_t index) { return bits[index / 64] >> (index % 64) & 1; }
static inline void bitmap_set(uint64_t *bits, size_t index) { bits[index / 64] |= UINT64_C(1) << (index % 64); }
static inline void bitmap_clear(uint64_t *bits, size_t index) { bits[index / 64] &= ~(UINT64_C(1) << (index % 64)); }

uint64_t *bitmap_new(Arena *arena, size_t bit_count, bool value);
size_t bitmap_count(const uint64_t *bits, size_t bit_count);

/* The intersection of two validity bitmaps, where NULL means all set. May return either input. */
uint64_t *bitmap_and(Arena *arena, uint64_t *a, uint64_t *b, size_t bit_count);

/* Convert to and from one byte (0 or 1) a bit. */
void bitmap_from_bytes(uint64_t *bits, const uint8_t *bytes, size_t count);
void bitmap_to_bytes(uint8_t *bytes, const uint64_t *bits, size_t count);

/* Writes the positions of the set bits in order, and returns how many. `rows` has room for `bit_count`. */
uint32_t bitmap_to_rows(uint32_t *rows, const uint64_t *bits, size_t bit_count);

/* The positions of the flags (0 or 1) that are set, or NULL if all are. Updates `*count`. */
const uint32_t *rows_where(Arena *arena, const uint8_t *flags, uint32_t *count);
