#include "data/bitmap.h"

#include "base/cpu.h"

#if defined(__SSE2__)
#include <immintrin.h>
#endif

static uint64_t word_within(const uint64_t *bits, size_t word, size_t bit_count) {
    size_t remaining = bit_count - word * 64;
    return remaining >= 64 ? bits[word] : bits[word] & ((UINT64_C(1) << remaining) - 1);
}

uint64_t *bitmap_new(Arena *arena, size_t bit_count, bool value) {
    size_t size_bytes = bitmap_words(bit_count) * sizeof(uint64_t);
    return memset(arena_alloc(arena, size_bytes), value ? 0xFF : 0, size_bytes);
}

FS_KERNEL(size_t, count_bits, (const uint64_t *bits, size_t bit_count), (bits, bit_count)) {
    size_t count = 0;
    for (size_t word = 0; word < bit_count / 64; word++) count += (size_t)__builtin_popcountll(bits[word]);
    return bit_count % 64 ? count + (size_t)__builtin_popcountll(word_within(bits, bit_count / 64, bit_count)) : count;
}

size_t bitmap_count(const uint64_t *bits, size_t bit_count) { return count_bits(bits, bit_count); }

uint64_t *bitmap_and(Arena *arena, uint64_t *a, uint64_t *b, size_t bit_count) {
    if (!a || !b || a == b) return a ? a : b;
    uint64_t *both = arena_array(arena, uint64_t, bitmap_words(bit_count));
    for (size_t word = 0; word < bitmap_words(bit_count); word++) both[word] = a[word] & b[word];
    return both;
}

void bitmap_from_bytes(uint64_t *bits, const uint8_t *bytes, size_t count) {
    size_t done = 0;
    if (count % 64) bits[count / 64] = 0;
#if defined(__SSE2__)
    for (; done + 16 <= count; done += 16) {
        uint16_t mask = (uint16_t)_mm_movemask_epi8(_mm_slli_epi64(_mm_loadu_si128((const void *)(bytes + done)), 7));
        memcpy((char *)bits + done / 8, &mask, sizeof(mask));
    }
#endif
#if FS_X86
    for (; done + 16 <= count; done += 16) {
        uint16_t sixteen =
            (uint16_t)_mm_movemask_epi8(_mm_slli_epi64(_mm_loadu_si128((const __m128i_u *)(bytes + done)), 7));
        memcpy((uint8_t *)bits + done / 8, &sixteen, sizeof(sixteen));
    }
#endif
    for (; done + 8 <= count; done += 8) {
        uint64_t eight;
        memcpy(&eight, bytes + done, sizeof(eight));
        ((uint8_t *)bits)[done / 8] = (uint8_t)((eight & 0x0101010101010101) * 0x0102040810204080 >> 56);
    }
    for (; done < count; done++) bits[done / 64] |= (uint64_t)(bytes[done] & 1) << (done % 64);
}

void bitmap_to_bytes(uint8_t *bytes, const uint64_t *bits, size_t count) {
    size_t done = 0;
    for (; done + 8 <= count; done += 8) {
        uint64_t spread = ((const uint8_t *)bits)[done / 8] * UINT64_C(0x0101010101010101) & 0x8040201008040201;
        spread = (spread + 0x7F7F7F7F7F7F7F7F) >> 7 & 0x0101010101010101;
        memcpy(bytes + done, &spread, sizeof(spread));
    }
    for (; done < count; done++) bytes[done] = bitmap_get(bits, done);
}

#if FS_X86
/* Each store is 16 rows wide, so it takes only whole words: they leave that much room. */
FS_TARGET_AVX512 static uint32_t whole_words_to_rows(uint32_t *rows, const uint64_t *bits, size_t word_count) {
    __m512i positions = _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    uint32_t count = 0;
    for (size_t part = 0; part < word_count * 4; part++) {
        __mmask16 mask = (__mmask16)(bits[part / 4] >> (part % 4 * 16));
        _mm512_storeu_si512(rows + count, _mm512_maskz_compress_epi32(mask, positions));
        count += (uint32_t)__builtin_popcount(mask);
        positions = _mm512_add_epi32(positions, _mm512_set1_epi32(16));
    }
    return count;
}
#endif

/* For each byte, the positions of its set bits. */
static uint8_t set_bits[256][8];

__attribute__((constructor)) static void list_set_bits(void) {
    for (uint32_t byte = 0; byte < 256; byte++)
        for (uint32_t rest = byte, count = 0; rest; rest &= rest - 1)
            set_bits[byte][count++] = (uint8_t)__builtin_ctz(rest);
}

#if FS_X86
/* A loop over the set bits would end unpredictably, so only a sparse word gets one. */
FS_TARGET_AVX2 static uint32_t whole_words_to_rows_avx2(uint32_t *rows, const uint64_t *bits, size_t word_count) {
    enum { SPARSE_BITS = 4 };
    uint32_t count = 0;
    for (size_t word = 0; word < word_count; word++) {
        uint64_t rest = bits[word];
        uint32_t set_count = (uint32_t)__builtin_popcountll(rest), first = (uint32_t)word * 64, *next = rows + count;
        count += set_count;
        for (int i = 0; set_count <= SPARSE_BITS && i < SPARSE_BITS; i++, rest &= rest - 1)
            next[i] = first + (uint32_t)_tzcnt_u64(rest);
        for (uint32_t part = 0; set_count > SPARSE_BITS && part < 8; part++, rest >>= 8) {
            __m256i positions = _mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i_u *)set_bits[rest & UINT8_MAX]));
            _mm256_storeu_si256((__m256i_u *)next,
                                _mm256_add_epi32(positions, _mm256_set1_epi32((int)(first + 8 * part))));
            next += __builtin_popcountll(rest & UINT8_MAX);
        }
    }
    return count;
}
#endif

uint32_t bitmap_to_rows(uint32_t *rows, const uint64_t *bits, size_t bit_count) {
    uint32_t count = 0;
    size_t word = 0;
#if FS_X86
    if (cpu_level == CPU_AVX512) count = whole_words_to_rows(rows, bits, word = bit_count / 64);
    if (cpu_level == CPU_AVX2) count = whole_words_to_rows_avx2(rows, bits, word = bit_count / 64);
#endif
    for (; word < bitmap_words(bit_count); word++)
        for (uint64_t rest = word_within(bits, word, bit_count); rest; rest &= rest - 1)
            rows[count++] = (uint32_t)(word * 64 + (size_t)__builtin_ctzll(rest));
    return count;
}

const uint32_t *rows_where(Arena *arena, const uint8_t *flags, uint32_t *count) {
    if (!memchr(flags, 0, *count)) return NULL;
    uint64_t *bits = arena_array(arena, uint64_t, bitmap_words(*count));
    uint32_t *rows = arena_array(arena, uint32_t, *count);
    bitmap_from_bytes(bits, flags, *count);
    *count = bitmap_to_rows(rows, bits, *count);
    return rows;
}
