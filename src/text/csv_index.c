#include "text/csv_index.h"

#include "base/cpu.h"

#if FS_X86
#include <immintrin.h>
#endif

/* For each instruction set: a bit for each byte of a block that equals `wanted`, and the positions of a word's bits.
 * Listing may write a block's worth of entries past those that count. */
typedef uint64_t Match(const char *block, char wanted);
typedef uint32_t *List(uint32_t *out, uint64_t bits, uint32_t base);

static FS_ALWAYS_INLINE uint64_t match_portable(const char *block, char wanted) {
    union {
        uint8_t bytes[CSV_BLOCK_BYTES];
        uint64_t words[CSV_BLOCK_BYTES / 8];
    } flags;
    for (size_t i = 0; i < CSV_BLOCK_BYTES; i++) flags.bytes[i] = block[i] == wanted;
    uint64_t bits = 0; /* the product gathers the low bit of each byte in its top byte */
    for (size_t i = 0; i < CSV_BLOCK_BYTES / 8; i++)
        bits |= flags.words[i] * UINT64_C(0x0102040810204080) >> 56 << 8 * i;
    return bits;
}

static FS_ALWAYS_INLINE uint32_t *list_portable(uint32_t *out, uint64_t bits, uint32_t base) {
    uint32_t *end = out + __builtin_popcountll(bits);
    do {
        for (int i = 0; i < 4; i++, bits &= bits - 1)
            *out++ = base + (uint32_t)__builtin_ctzll(bits | UINT64_C(1) << 63);
    } while (bits);
    return end;
}

#if FS_X86
FS_TARGET_AVX2 static FS_ALWAYS_INLINE uint64_t match_avx2(const char *block, char wanted) {
    const __m256i_u *halves = (const __m256i_u *)block;
    __m256i each = _mm256_set1_epi8(wanted);
    uint64_t low = (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(_mm256_loadu_si256(halves), each));
    return low | (uint64_t)(uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(_mm256_loadu_si256(halves + 1), each))
                     << 32;
}

FS_TARGET_AVX512 static FS_ALWAYS_INLINE uint64_t match_avx512(const char *block, char wanted) {
    return _mm512_cmpeq_epi8_mask(_mm512_loadu_si512(block), _mm512_set1_epi8(wanted));
}

FS_TARGET_AVX512 static FS_ALWAYS_INLINE uint32_t *list_avx512(uint32_t *out, uint64_t bits, uint32_t base) {
    const __m512i counting =
        _mm512_set_epi64(0x3F3E3D3C3B3A3938, 0x3736353433323130, 0x2F2E2D2C2B2A2928, 0x2726252423222120,
                         0x1F1E1D1C1B1A1918, 0x1716151413121110, 0x0F0E0D0C0B0A0908, 0x0706050403020100);
    __m512i offsets = _mm512_maskz_compress_epi8(bits, counting), bases = _mm512_set1_epi32((int)base);
    uint32_t *end = out + __builtin_popcountll(bits);
    do {
        _mm512_storeu_si512(out, _mm512_add_epi32(bases, _mm512_cvtepu8_epi32(_mm512_castsi512_si128(offsets))));
        offsets = _mm512_alignr_epi32(offsets, offsets, 4);
    } while ((out += 16) < end);
    return end;
}
#endif

/* What one block tells the next, each as the lowest bit. */
typedef struct Carry {
    uint64_t in_quotes, after_boundary, after_closing;
} Carry;

/* The bytes from an opening quote up to its closing one. Adds to `*odd`. */
static FS_ALWAYS_INLINE uint64_t find_quoted(uint64_t quotes, uint64_t boundaries, uint64_t line_ends, Carry *carry,
                                             uint64_t *odd) {
    uint64_t inside = quotes;
    for (int shift = 1; shift < 64; shift *= 2) inside ^= inside << shift;
    inside ^= -carry->in_quotes;
    for (uint64_t open; FS_UNLIKELY(open = inside & line_ends); inside ^= open | -open) *odd |= open & -open;
    uint64_t closing = quotes & ~inside;
    *odd |= quotes & inside & ~(boundaries << 1 | carry->after_boundary);
    *odd |= (closing << 1 | carry->after_closing) & ~boundaries;
    carry->in_quotes = inside >> 63;
    carry->after_closing = closing >> 63;
    return inside;
}

static void end_list(CsvPositions *list, uint32_t *end) {
    *list = (CsvPositions){list->items, (uint32_t)(end - list->items)};
    *end = UINT32_MAX;
}

static FS_ALWAYS_INLINE void mark_blocks(Match *match, List *list, CsvDialect dialect, Bytes text, uint64_t *marks,
                                         CsvIndex *index) {
    Bytes line_end = dialect.line_end.size ? dialect.line_end : bytes_of("\r\n");
    char separator = dialect.separator.data[0], first = line_end.data[0], last = line_end.data[line_end.size - 1];
    CsvIndex lists = index ? *index : (CsvIndex){0};
    uint32_t *field_ends = lists.field_ends.items, *line_ends = lists.line_ends.items,
             *odd_places = lists.odd_places.items;
    if (index) *field_ends++ = UINT32_MAX;
    Carry carry = {.after_boundary = 1};
    uint64_t any_quotes = 0;
    for (size_t at = 0; at <= text.size; at += CSV_BLOCK_BYTES) {
        const char *block = text.data + at;
        uint64_t in_text = text.size - at < CSV_BLOCK_BYTES ? (UINT64_C(1) << (text.size - at)) - 1 : UINT64_MAX;
        uint64_t lines = (match(block, first) | match(block, last)) & in_text, odd = 0;
        uint64_t boundaries = (match(block, separator) & in_text) | lines,
                 quotes = match(block, dialect.quote) & in_text;
        uint64_t escapes = match(block, dialect.escape) & in_text & ~quotes;
        marks[at / CSV_BLOCK_BYTES] = boundaries | quotes | escapes | (in_text + 1);
        if (!index) continue;
        uint64_t fields = boundaries;
        if (dialect.quote && (quotes | carry.in_quotes | carry.after_closing)) {
            uint64_t inside = find_quoted(quotes, boundaries, lines, &carry, &odd);
            odd |= dialect.escape && !dialect.escape_escape ? escapes & inside : quotes;
            fields &= ~inside;
            any_quotes |= quotes;
            if (odd) odd_places = list(odd_places, odd, (uint32_t)at);
        }
        carry.after_boundary = boundaries >> 63;
        field_ends = list(field_ends, fields, (uint32_t)at);
        line_ends = list(line_ends, lines, (uint32_t)at);
    }
    if (!index) return;
    end_list(&index->field_ends, field_ends);
    end_list(&index->line_ends, line_ends);
    end_list(&index->odd_places, odd_places);
    index->field_ends.next = 1;
    index->has_quotes = any_quotes != 0;
}

#if FS_X86
FS_TARGET_AVX2 static void mark_avx2(const CsvDialect *dialect, Bytes text, uint64_t *marks, CsvIndex *index) {
    mark_blocks(match_avx2, list_portable, *dialect, text, marks, index);
}

FS_TARGET_AVX512 static void mark_avx512(const CsvDialect *dialect, Bytes text, uint64_t *marks, CsvIndex *index) {
    mark_blocks(match_avx512, list_avx512, *dialect, text, marks, index);
}
#endif

static void mark_baseline(const CsvDialect *dialect, Bytes text, uint64_t *marks, CsvIndex *index) {
    mark_blocks(match_portable, list_portable, *dialect, text, marks, index);
}

void csv_mark(const CsvDialect *dialect, Bytes text, uint64_t *marks, CsvIndex *index) {
    void (*mark)(const CsvDialect *, Bytes, uint64_t *, CsvIndex *) = mark_baseline;
#if FS_X86
    if (cpu_level != CPU_BASELINE) mark = cpu_level == CPU_AVX512 ? mark_avx512 : mark_avx2;
#endif
    mark(dialect, text, marks, index);
}

bool csv_can_index(const CsvDialect *dialect) {
    return dialect->separator.size == 1 && !dialect->trim_leading && !dialect->trim_trailing &&
           (dialect->line_end.size <= 1 || bytes_equal(dialect->line_end, bytes_of("\r\n")));
}

static uint32_t catch_up(CsvPositions *list, size_t position) {
    while (list->items[list->next] < position) list->next++;
    return list->next;
}

uint32_t csv_take_regular(CsvIndex *index, CsvScanner *scanner, CsvRegular regular, uint32_t *firsts,
                          uint32_t max_count) {
    const char *text = scanner->text, comment = scanner->dialect->comment;
    size_t position = scanner->position, line_end_bytes = scanner->dialect->line_end.size;
    if (!line_end_bytes && position > 0 && position < scanner->size && text[position] == '\n') position++;
    if (position >= scanner->size) return 0;
    const uint32_t *field_ends = index->field_ends.items, *line_ends = index->line_ends.items;
    uint32_t first = catch_up(&index->field_ends, position) - 1, line = catch_up(&index->line_ends, position),
             count = 0;
    uint32_t odd_place = index->odd_places.items[catch_up(&index->odd_places, position)];
    size_t stop = FS_MIN(odd_place, scanner->size - 1), entry_count = index->field_ends.count;
    scanner->position = position;
    if (field_ends[first] + 1 != position) return 0;
    for (; count < max_count && position < regular.limit; count++) {
        size_t end = line_ends[line], last = (size_t)first + regular.field_count;
        if (end >= stop || last >= entry_count || field_ends[last] != end || end - position < regular.min_bytes ||
            (uint8_t)text[position] <= ' ' || text[position] == comment)
            break;
        firsts[count] = first;
        if (line_end_bytes != 1 && text[end] == '\r' && text[end + 1] == '\n')
            end++, last++, line++;
        else if (line_end_bytes == 2)
            break;
        first = (uint32_t)last;
        line++;
        position = end + 1;
    }
    index->field_ends.next = first + 1;
    index->line_ends.next = line;
    scanner->position = position;
    return count;
}
