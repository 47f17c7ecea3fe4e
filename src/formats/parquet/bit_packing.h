/* Parquet's packed integers, and the hybrid of packed and repeated runs that holds levels and dictionary codes.
 * The input lies in an arena: these read a little past its end. */
#pragma once

#include "formats/parquet/thrift.h"

/* `count` values of `width` bits, up to 32, least significant bit first, starting `first_bit` bits into `data`. */
void unpack_bits(uint32_t *restrict out, const uint8_t *data, uint64_t first_bit, uint32_t width, uint32_t count);

/* One value of up to 64 bits. */
static FS_ALWAYS_INLINE uint64_t unpack_wide(const uint8_t *data, uint64_t first_bit, uint32_t width) {
    UInt128 window;
    memcpy(&window, data + first_bit / 8, sizeof(window));
    return (uint64_t)(window >> first_bit % 8 & (((UInt128)1 << width) - 1));
}

typedef struct Hybrid {
    Thrift in; /* the runs still to come */
    uint32_t width;
    uint32_t run_left;
    uint32_t repeated;
    const uint8_t *packed; /* NULL in a repeated run */
    uint64_t packed_bit;
} Hybrid;

static inline Hybrid hybrid_make(Bytes runs, uint32_t width) {
    return (Hybrid){thrift_make(runs.data, runs.size), width};
}

/* False if the runs end too early. NULL `out` skips the values. */
FS_MUST_CHECK bool hybrid_read(Hybrid *hybrid, uint32_t *out, uint32_t count);

/* The same for a width of 1, as a bitmap that has a spare word. */
FS_MUST_CHECK bool hybrid_read_bits(Hybrid *hybrid, uint64_t *bits, uint32_t count);

/* Skips the next `count` values if one run shows that they all equal `value`. */
bool hybrid_skip_repeated(Hybrid *hybrid, uint32_t value, uint32_t count);
