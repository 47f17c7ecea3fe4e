#include "formats/parquet/spread.h"

#include "base/cpu.h"
#include "data/bitmap.h"
#include "data/string_view.h"

#if FS_X86
#include <immintrin.h>

/* For each byte of validity, which value goes to each of its rows; the top bit marks a null. */
static uint8_t value_places[256][8];

__attribute__((constructor)) static void list_value_places(void) {
    for (uint32_t byte = 0; byte < 256; byte++)
        for (uint32_t row = 0, count = 0; row < 8; row++)
            value_places[byte][row] = (uint8_t)(byte >> row & 1 ? count++ : 0x80);
}

/* Returns how many values it used. */
FS_TARGET_AVX2 static size_t spread_eights(uint32_t *out, const uint32_t *values, const uint8_t *validity,
                                           size_t byte_count, uint32_t filler) {
    size_t used = 0;
    __m256 fillers = _mm256_castsi256_ps(_mm256_set1_epi32((int)filler));
    for (size_t i = 0; i < byte_count; used += (size_t)__builtin_popcount(validity[i++])) {
        __m256i places = _mm256_cvtepi8_epi32(_mm_loadl_epi64((const __m128i_u *)value_places[validity[i]]));
        __m256 moved = _mm256_permutevar8x32_ps(_mm256_loadu_ps((const float *)values + used), places);
        _mm256_storeu_ps((float *)out + 8 * i, _mm256_blendv_ps(moved, fillers, _mm256_castsi256_ps(places)));
    }
    return used;
}
#endif

static FS_ALWAYS_INLINE void spread_loop(char *restrict out, const char *values, const uint64_t *validity, size_t first,
                                         size_t end, const void *filler, size_t width) {
    for (size_t row = first; row < end; row++) {
        size_t is_valid = bitmap_get(validity, row);
        uintptr_t from =
            (uintptr_t)filler + (((uintptr_t)values - (uintptr_t)filler) & -is_valid); /* without a branch */
        memcpy(out + row * width, (const void *)from, width);
        values += is_valid * width;
    }
}

void spread_values(void *out, const void *values, const uint64_t *validity, uint32_t count, const void *filler,
                   size_t width) {
    size_t done = 0;
#if FS_X86
    if (width == sizeof(uint32_t) && cpu_level != CPU_BASELINE) {
        values = (const uint32_t *)values +
                 spread_eights(out, values, (const uint8_t *)validity, count / 8, (uint32_t)load_four_bytes(filler));
        done = count / 8 * 8;
    }
#endif
    switch (width) {
    case 1: spread_loop(out, values, validity, done, count, filler, 1); break;
    case 2: spread_loop(out, values, validity, done, count, filler, 2); break;
    case 4: spread_loop(out, values, validity, done, count, filler, 4); break;
    case 8: spread_loop(out, values, validity, done, count, filler, 8); break;
    default: spread_loop(out, values, validity, done, count, filler, 16); break;
    }
}
