#include "formats/parquet/bit_packing.h"

#include "base/cpu.h"

#if FS_X86
#include <immintrin.h>
#endif

static void unpack_portable(uint32_t *restrict out, const uint8_t *data, uint32_t phase, uint32_t width,
                            uint32_t count) {
    uint64_t mask = (UINT64_C(1) << width) - 1;
    for (uint64_t i = 0, bit = phase; i < count; i++, bit += width) {
        uint64_t window;
        memcpy(&window, data + bit / 8, sizeof(window));
        out[i] = (uint32_t)(window >> bit % 8 & mask);
    }
}

#if FS_X86
/* Each lane takes the four bytes that start with its value, then shifts and masks. Eight values fill whole bytes, so
 * one shuffle serves every step. */
enum { MAX_LANE_WIDTH = 32 - 7, EACH_BYTE = 0x01010101, NEXT_BYTES = 0x03020100 };

FS_TARGET_AVX512 static void unpack_avx512(uint32_t *restrict out, const uint8_t *data, uint32_t phase, uint32_t width,
                                           uint32_t count) {
    __m512i lanes = _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    __m512i bits =
        _mm512_add_epi32(_mm512_mullo_epi32(lanes, _mm512_set1_epi32((int)width)), _mm512_set1_epi32((int)phase));
    __m512i shuffle = _mm512_add_epi32(_mm512_mullo_epi32(_mm512_srli_epi32(bits, 3), _mm512_set1_epi32(EACH_BYTE)),
                                       _mm512_set1_epi32(NEXT_BYTES));
    __m512i shifts = _mm512_and_si512(bits, _mm512_set1_epi32(7)), mask = _mm512_set1_epi32((1 << width) - 1);
    for (uint32_t i = 0; i < count; i += 16, data += (size_t)2 * width) {
        __m512i words = _mm512_permutexvar_epi8(shuffle, _mm512_loadu_si512(data));
        __m512i values = _mm512_and_si512(_mm512_srlv_epi32(words, shifts), mask);
        if (FS_LIKELY(count - i >= 16))
            _mm512_storeu_si512(out + i, values);
        else
            _mm512_mask_storeu_epi32(out + i, (__mmask16)((1U << (count - i)) - 1), values);
    }
}

/* A byte shuffle stays within 128 bits, so the upper four values are loaded from their own start. */
FS_TARGET_AVX2 static void unpack_avx2(uint32_t *restrict out, const uint8_t *data, uint32_t phase, uint32_t width,
                                       uint32_t count) {
    uint32_t upper_bit = phase + 4 * width, i = 0;
    __m256i phases = _mm256_setr_m128i(_mm_set1_epi32((int)phase), _mm_set1_epi32((int)(upper_bit % 8)));
    __m256i lanes = _mm256_setr_epi32(0, 1, 2, 3, 0, 1, 2, 3);
    __m256i bits = _mm256_add_epi32(_mm256_mullo_epi32(lanes, _mm256_set1_epi32((int)width)), phases);
    __m256i shuffle = _mm256_add_epi32(_mm256_mullo_epi32(_mm256_srli_epi32(bits, 3), _mm256_set1_epi32(EACH_BYTE)),
                                       _mm256_set1_epi32(NEXT_BYTES));
    __m256i shifts = _mm256_and_si256(bits, _mm256_set1_epi32(7)), mask = _mm256_set1_epi32((1 << width) - 1);
    for (; i + 8 <= count; i += 8, data += width) {
        __m256i bytes = _mm256_loadu2_m128i((const __m128i_u *)(data + upper_bit / 8), (const __m128i_u *)data);
        __m256i values = _mm256_and_si256(_mm256_srlv_epi32(_mm256_shuffle_epi8(bytes, shuffle), shifts), mask);
        _mm256_storeu_si256((__m256i_u *)(out + i), values);
    }
    unpack_portable(out + i, data, phase, width, count - i);
}
#endif

void unpack_bits(uint32_t *restrict out, const uint8_t *data, uint64_t first_bit, uint32_t width, uint32_t count) {
    void (*unpack)(uint32_t *restrict, const uint8_t *, uint32_t, uint32_t, uint32_t) = unpack_portable;
#if FS_X86
    if (width <= MAX_LANE_WIDTH && cpu_level != CPU_BASELINE)
        unpack = cpu_level == CPU_AVX512 ? unpack_avx512 : unpack_avx2;
#endif
    unpack(out, data + first_bit / 8, first_bit % 8, width, count);
}

FS_KERNEL(void, fill, (uint32_t *restrict out, uint32_t value, uint32_t count), (out, value, count)) {
    for (size_t i = 0; i < count; i++) out[i] = value;
}

static bool next_run(Hybrid *hybrid) {
    Thrift *in = &hybrid->in;
    uint64_t header = thrift_varint(in), length = FS_MIN(header >> 1, (uint64_t)UINT32_MAX / 2);
    if (header & 1) {
        /* Some writers leave out the padding of the last group of eight. */
        uint64_t size = length * hybrid->width;
        length *= 8;
        if (size > thrift_remaining(in)) {
            size = thrift_remaining(in);
            length = size * 8 / hybrid->width;
        }
        hybrid->packed = (const uint8_t *)thrift_take(in, size).data;
        hybrid->packed_bit = 0;
    } else {
        hybrid->packed = NULL;
        hybrid->repeated = 0;
        for (uint32_t bit = 0; bit < hybrid->width; bit += 8) hybrid->repeated |= (uint32_t)thrift_byte(in) << bit;
        if ((uint64_t)hybrid->repeated >> hybrid->width) thrift_fail(in);
    }
    hybrid->run_left = in->failed ? 0 : (uint32_t)FS_MIN(length, (uint64_t)UINT32_MAX);
    return !in->failed;
}

/* A column whose values come a few at a time has a run for each. Stops short of `count`, and returns where. */
static FS_ALWAYS_INLINE uint32_t read_short_repeats(Hybrid *hybrid, uint32_t *out, uint32_t done, uint32_t count) {
    enum { SHORT_RUN = 16 };
    const uint8_t *next = hybrid->in.next;
    uint32_t value_bytes = (hybrid->width + 7) / 8;
    uint64_t mask = (UINT64_C(1) << 8 * value_bytes) - 1;
    for (uint64_t word; count - done > SHORT_RUN && hybrid->in.end - next >= (ptrdiff_t)sizeof(word);
         next += 1 + value_bytes) {
        memcpy(&word, next, sizeof(word));
        uint64_t value = word >> 8 & mask;
        if (word & 1 || (uint8_t)word > 2 * SHORT_RUN || value >> hybrid->width) break;
        uint32_t *run = out + done;
        typedef uint32_t Four __attribute__((vector_size(16)));
        Four four = (Four){0} + (uint32_t)value;
        for (size_t i = 0; i < SHORT_RUN; i += 4) memcpy(run + i, &four, sizeof(four));
        done += (uint8_t)word >> 1;
    }
    hybrid->in.next = next;
    return done;
}

bool hybrid_read(Hybrid *hybrid, uint32_t *out, uint32_t count) {
    for (uint32_t done = 0; done < count;) {
        if (hybrid->run_left == 0 && out) done = read_short_repeats(hybrid, out, done, count);
        if (hybrid->run_left == 0 && !next_run(hybrid)) return false;
        uint32_t taken = FS_MIN(count - done, hybrid->run_left);
        if (out && hybrid->packed)
            unpack_bits(out + done, hybrid->packed, hybrid->packed_bit, hybrid->width, taken);
        else if (out)
            fill(out + done, hybrid->repeated, taken);
        hybrid->packed_bit += (uint64_t)taken * hybrid->width;
        hybrid->run_left -= taken;
        done += taken;
    }
    return true;
}

/* Appends up to 56 bits, and zeros after them. */
static FS_ALWAYS_INLINE void put_bits(uint8_t *out, uint32_t first_bit, uint64_t bits, uint32_t count) {
    uint64_t word = out[first_bit / 8] | (bits & ((UINT64_C(1) << count) - 1)) << first_bit % 8;
    memcpy(out + first_bit / 8, &word, sizeof(word));
}

bool hybrid_read_bits(Hybrid *hybrid, uint64_t *bits, uint32_t count) {
    enum { STEP_BITS = 56 };
    bits[0] = 0;
    for (uint32_t done = 0, taken; done < count; done += taken) {
        const uint8_t *next = hybrid->in.next;
        /* Most runs are short, and alternate unpredictably between the two kinds. */
        while (hybrid->run_left == 0 && hybrid->in.end - next > 8) {
            uint64_t header = *next, is_packed = header & 1, length = header >> 1 << (3 * is_packed), word;
            memcpy(&word, next + 1, sizeof(word));
            if (length - 1 >= FS_MIN(count - done, (uint32_t)STEP_BITS) || (!is_packed & ((uint8_t)word > 1))) break;
            put_bits((uint8_t *)bits, done, (word & -is_packed) | (-(word & 1) & (is_packed - 1)), (uint32_t)length);
            done += (uint32_t)length;
            next += 2 + (((header >> 1) - 1) & -is_packed);
        }
        hybrid->in.next = next;
        if (done == count) break;
        if (hybrid->run_left == 0 && !next_run(hybrid)) return false;
        taken = FS_MIN(FS_MIN(count - done, hybrid->run_left), (uint32_t)STEP_BITS);
        put_bits((uint8_t *)bits, done,
                 hybrid->packed ? unpack_wide(hybrid->packed, hybrid->packed_bit, STEP_BITS)
                                : -(uint64_t)hybrid->repeated,
                 taken);
        hybrid->packed_bit += taken;
        hybrid->run_left -= taken;
    }
    return true;
}

bool hybrid_skip_repeated(Hybrid *hybrid, uint32_t value, uint32_t count) {
    if (hybrid->run_left == 0 && !next_run(hybrid)) return false;
    if (hybrid->packed || hybrid->repeated != value || hybrid->run_left < count) return false;
    hybrid->run_left -= count;
    return true;
}
