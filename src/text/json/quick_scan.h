/* Steps through JSON that lies in an arena and is followed by a control character. */
#pragma once

#include "base/cpu.h"
#include "text/json/scanner.h"
#include "text/number_text.h"
#include "text/quick_parse.h"
#include "text/scanner.h"

#if FS_X86
#include <emmintrin.h>
#endif

enum { MAX_QUICK_DEPTH = 64 };

/* The first quote, backslash or control character. */
static FS_ALWAYS_INLINE const char *find_string_stop(const char *at, const char *end) {
#if FS_X86
    for (;; at += sizeof(__m128i)) {
        __m128i bytes = _mm_loadu_si128((const __m128i_u *)at);
        __m128i stops =
            _mm_or_si128(_mm_cmpeq_epi8(bytes, _mm_set1_epi8('"')), _mm_cmpeq_epi8(bytes, _mm_set1_epi8('\\')));
        int found =
            _mm_movemask_epi8(_mm_or_si128(stops, _mm_cmpeq_epi8(_mm_min_epu8(bytes, _mm_set1_epi8(' ' - 1)), bytes)));
        if (FS_LIKELY(found)) return at + __builtin_ctz((unsigned)found);
    }
#else
    bool may_be_wide = false;
    return at + json_plain_size((Bytes){at, (size_t)(end - at)}, '"', &may_be_wide);
#endif
}

/* Whether a number that the quick parsers took is all there is of it, and has no leading zero. */
static FS_ALWAYS_INLINE bool is_whole_number(const char *start, const char *end) {
    start += *start == '-';
    return end && (*end | 0x20) != 'e' && *end != '.' && !((start[0] == '0') & ascii_is_digit(start[1]));
}

/* The end of a number, a boolean or a string without escapes. NULL for any other value. */
static FS_ALWAYS_INLINE const char *skip_plain_scalar(const char *at, const char *text_end) {
    QuickNumber number;
    const char *end;
    if (*at == '"') return *(end = find_string_stop(at + 1, text_end)) == '"' ? end + 1 : NULL;
    if (is_whole_number(at, end = quick_number(at, &number))) return end;
    return memcmp(at, "true", 4) == 0 ? at + 4 : memcmp(at, "false", 5) == 0 ? at + 5 : NULL;
}
