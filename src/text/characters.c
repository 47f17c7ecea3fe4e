#include "text/characters.h"

#include <unicode/utf8.h>

#if defined(__SSE2__)
#include <emmintrin.h>
#endif

/* The C library's search is linear for any needle, but spends longer on setting up than a short string takes. */
enum { SHORT_NEEDLE_BYTES = 32 };

#if defined(__SSE2__)
/* `_mm_set1_epi8` can go through the stack as a byte and come back as a word, which stalls. */
static __m128i repeated(char byte) { return _mm_set1_epi32((int)((uint8_t)byte * 0x01010101U)); }
#endif

/* Compares only where the first and the last byte both match. */
__attribute__((noinline)) static size_t find_short(Bytes text, size_t at, Bytes part) {
    size_t last = part.size - 1, end = text.size - last;
#if defined(__SSE2__)
    __m128i first_byte = repeated(part.data[0]), last_byte = repeated(part.data[last]);
    for (size_t width = sizeof(__m128i); at < end && end >= width; at += width) {
        size_t block = FS_MIN(at, end - width);
        __m128i firsts = _mm_cmpeq_epi8(_mm_loadu_si128((const void *)(text.data + block)), first_byte);
        __m128i lasts = _mm_cmpeq_epi8(_mm_loadu_si128((const void *)(text.data + block + last)), last_byte);
        unsigned candidates = (unsigned)_mm_movemask_epi8(_mm_and_si128(firsts, lasts)) >> (at - block);
        for (; candidates; candidates &= candidates - 1) {
            size_t found = at + (size_t)__builtin_ctz(candidates);
            if (last < 2 || memcmp(text.data + found, part.data, last) == 0) return found;
        }
    }
#endif
    for (const char *first; at < end && (first = memchr(text.data + at, part.data[0], end - at)); at++) {
        at = (size_t)(first - text.data);
        if (first[last] == part.data[last] && (last < 2 || memcmp(first, part.data, last) == 0)) return at;
    }
    return NOT_FOUND;
}

size_t bytes_find(Bytes text, size_t start, Bytes part) {
    if (start > text.size || part.size > text.size - start) return NOT_FOUND;
    if (part.size == 0) return start;
    if (part.size > 1 && part.size <= SHORT_NEEDLE_BYTES) return find_short(text, start, part);
    const char *found = part.size == 1 ? memchr(text.data + start, part.data[0], text.size - start)
                                       : memmem(text.data + start, text.size - start, part.data, part.size);
    return found ? (size_t)(found - text.data) : NOT_FOUND;
}

size_t bytes_find_last(Bytes text, Bytes part) {
    if (part.size == 0) return text.size;
    for (; text.size >= part.size; text.size--)
        if (text.data[text.size - part.size] == part.data[0] && bytes_end_with(text, part))
            return text.size - part.size;
    return NOT_FOUND;
}

int32_t code_point_next(Bytes text, size_t *offset) {
    const uint8_t *start = (const uint8_t *)text.data + *offset;
    int32_t length = 0, available = (int32_t)FS_MIN(text.size - *offset, (size_t)CHARACTER_MAX_BYTES), code_point;
    U8_NEXT_OR_FFFD(start, length, available, code_point);
    *offset += (size_t)length;
    return code_point;
}

size_t code_point_print(char *out, int32_t code_point) {
    size_t size = 0;
    U8_APPEND_UNSAFE(out, size, code_point);
    return size;
}

void code_point_append(TextBuffer *out, int32_t code_point) {
    char bytes[CHARACTER_MAX_BYTES];
    text_append(out, (Bytes){bytes, code_point_print(bytes, code_point)});
}

size_t utf16_length(Bytes text) {
    size_t length = 0;
    for (size_t i = 0; i < text.size; i++) length += ((text.data[i] & 0xC0) != 0x80) + ((uint8_t)text.data[i] >= 0xF0);
    return length;
}

size_t utf16_offset(Bytes text, size_t length) {
    size_t at = 0;
    for (size_t units = 0; units < length && at < text.size;) {
        size_t width = character_at(text, at).size;
        units += width == CHARACTER_MAX_BYTES ? 2 : 1;
        at += width;
    }
    return at;
}
