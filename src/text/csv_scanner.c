#include "text/csv_scanner.h"

#include "base/cpu.h"
#include "base/text_buffer.h"

#if FS_X86
#include <immintrin.h>
#endif

enum { BLOCK_BYTES = 64, MARKED_COUNT = 5 };

/* Each of these marks whole blocks, and answers whether they hold a byte outside ASCII. */

static bool mark_portable(uint64_t *marks, const char *text, size_t block_count, const char *marked) {
    uint8_t seen = 0;
    for (size_t block = 0; block < block_count; block++, text += BLOCK_BYTES) {
        union {
            uint8_t bytes[BLOCK_BYTES];
            uint64_t words[BLOCK_BYTES / 8];
        } flags;
        for (size_t i = 0; i < BLOCK_BYTES; i++) {
            flags.bytes[i] = (text[i] == marked[0]) | (text[i] == marked[1]) | (text[i] == marked[2]) |
                             (text[i] == marked[3]) | (text[i] == marked[4]);
            seen |= (uint8_t)text[i];
        }
        uint64_t bits = 0; /* the product gathers the low bit of each byte in its top byte */
        for (size_t i = 0; i < BLOCK_BYTES / 8; i++)
            bits |= flags.words[i] * UINT64_C(0x0102040810204080) >> 56 << 8 * i;
        marks[block] = bits;
    }
    return seen >= 0x80;
}

#if FS_X86
FS_TARGET_AVX2 static bool mark_avx2(uint64_t *restrict marks, const char *text, size_t block_count,
                                     const char *marked) {
    __m256i seen = _mm256_setzero_si256();
    for (size_t block = 0; block < block_count; block++) {
        uint64_t bits = 0;
        for (int half = 0; half < 2; half++, text += BLOCK_BYTES / 2) {
            __m256i bytes = _mm256_loadu_si256((const __m256i_u *)text), hits = _mm256_setzero_si256();
            for (int i = 0; i < MARKED_COUNT; i++)
                hits = _mm256_or_si256(hits, _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(marked[i])));
            bits |= (uint64_t)(uint32_t)_mm256_movemask_epi8(hits) << 32 * half;
            seen = _mm256_or_si256(seen, bytes);
        }
        marks[block] = bits;
    }
    return _mm256_movemask_epi8(seen) != 0;
}
#endif

CsvScanner csv_scanner_make(const CsvDialect *dialect, Bytes text, bool is_last, uint64_t *marks) {
    const char marked[MARKED_COUNT] = {dialect->separator.data[0], dialect->quote, dialect->escape, '\n', '\r'};
    bool (*mark)(uint64_t *, const char *, size_t, const char *) = mark_portable;
#if FS_X86
    if (cpu_level != CPU_BASELINE) mark = mark_avx2;
#endif
    size_t whole = text.size / BLOCK_BYTES, rest = text.size % BLOCK_BYTES;
    char last[BLOCK_BYTES] = {0};
    memcpy(last, text.data + whole * BLOCK_BYTES, rest);
    last[rest] = '\n'; /* the end of the text is marked too, so every search for a mark ends */
    bool has_wide_bytes = mark(marks, text.data, whole, marked);
    has_wide_bytes |= mark(marks + whole, last, 1, marked);
    return (CsvScanner){dialect, text.data, text.size, is_last, !has_wide_bytes, marks};
}

/* Hands out the marks from some position on, in order. */
typedef struct MarkCursor {
    const uint64_t *marks;
    size_t block;
    uint64_t bits;
} MarkCursor;

static FS_ALWAYS_INLINE MarkCursor marks_from(const CsvScanner *scanner, size_t position) {
    size_t block = position / BLOCK_BYTES;
    return (MarkCursor){scanner->marks, block, scanner->marks[block] & ~UINT64_C(0) << position % BLOCK_BYTES};
}

static FS_ALWAYS_INLINE size_t next_mark(MarkCursor *cursor) {
    while (FS_UNLIKELY(!cursor->bits)) cursor->bits = cursor->marks[++cursor->block];
    size_t position = cursor->block * BLOCK_BYTES + (size_t)__builtin_ctzll(cursor->bits);
    cursor->bits &= cursor->bits - 1;
    return position;
}

static FS_ALWAYS_INLINE bool is_blank(char character) { return (uint8_t)character <= ' '; }

static FS_ALWAYS_INLINE bool ends_line(const CsvScanner *scanner, size_t position) {
    const char *text = scanner->text + position, *line_end = scanner->dialect->multi_line_end;
    if (position == scanner->size) return true;
    if (!line_end) return *text == '\n' || *text == '\r';
    return *text == line_end[0] && (!line_end[1] || (position + 1 < scanner->size && text[1] == line_end[1]));
}

static size_t after_line_end(const CsvScanner *scanner, size_t position) {
    const char *line_end = scanner->dialect->multi_line_end;
    return FS_MIN(position + (line_end && line_end[1] ? 2 : 1), scanner->size);
}

/* Whether the text that a quoted field may span ends here. */
static FS_ALWAYS_INLINE bool ends_quoting(const CsvScanner *scanner, size_t position) {
    return scanner->dialect->multi_line_end ? position == scanner->size : ends_line(scanner, position);
}

static FS_ALWAYS_INLINE bool is_separator(const CsvScanner *scanner, size_t position) {
    Bytes separator = scanner->dialect->separator;
    return scanner->text[position] == separator.data[0] && separator.size <= scanner->size - position &&
           (separator.size == 1 || memcmp(scanner->text + position, separator.data, separator.size) == 0);
}

static FS_ALWAYS_INLINE bool ends_field(const CsvScanner *scanner, size_t position) {
    return is_separator(scanner, position) || ends_line(scanner, position);
}

static size_t skip_blanks(const CsvScanner *scanner, size_t position) {
    while (!ends_field(scanner, position) && is_blank(scanner->text[position])) position++;
    return position;
}

static FS_ALWAYS_INLINE size_t find_field_end(const CsvScanner *scanner, MarkCursor *cursor) {
    size_t position;
    do position = next_mark(cursor);
    while (FS_UNLIKELY(!ends_field(scanner, position)));
    return position;
}

static size_t find_line_end(const CsvScanner *scanner, size_t position) {
    MarkCursor cursor = marks_from(scanner, position);
    do position = next_mark(&cursor);
    while (!ends_line(scanner, position));
    return position;
}

static Bytes trim_end(Bytes text) {
    while (text.size > 0 && is_blank(text.data[text.size - 1])) text.size--;
    return text;
}

/* A quoted field that cannot be used where it lies. The rules for text that is not proper CSV are odd, and are Spark's.
 */
typedef struct QuotedField {
    const CsvScanner *scanner;
    size_t position;
    TextBuffer value;       /* starts with the opening quote, which a stray quote makes part of the field */
    int pending;            /* a quote or an escape whose meaning the next character decides */
    size_t lost_separators; /* each escape right after a closing quote swallows the next separator */
} QuotedField;

enum { NOTHING_PENDING = 256 };

static Bytes quoted_value(const QuotedField *field) { return (Bytes){field->value.data + 1, field->value.size - 1}; }

/* A quote that is followed by more than blanks was a stray one: the field is then plain text up to a separator. */
static Bytes finish_after_quote(QuotedField *field) {
    const CsvScanner *scanner = field->scanner;
    char quote = scanner->dialect->quote;
    size_t after_quote = field->position, after_blanks = field->position = skip_blanks(scanner, after_quote);
    if (ends_field(scanner, after_blanks)) return quoted_value(field);
    MarkCursor cursor = marks_from(scanner, after_blanks);
    field->position = find_field_end(scanner, &cursor);
    text_putc(&field->value, quote);
    text_append(&field->value, (Bytes){scanner->text + after_quote, field->position - after_quote});
    const char *rest = scanner->text + after_blanks;
    if (after_blanks > after_quote && ends_quoting(scanner, field->position) && after_blanks + 1 < field->position &&
        rest[0] != quote && rest[1] == quote)
        text_putc(&field->value, quote);
    return scanner->dialect->trim_trailing ? trim_end(text_bytes(&field->value)) : text_bytes(&field->value);
}

static void take_quote_or_escape(QuotedField *field, char character) {
    char quote = field->scanner->dialect->quote, escape = field->scanner->dialect->escape;
    if (field->pending == escape) {
        text_putc(&field->value, character);
        if (escape) field->pending = NOTHING_PENDING;
    } else if (field->pending != quote) {
        field->pending = (uint8_t)character;
    } else if (character == quote) {
        text_putc(&field->value, quote);
    } else {
        text_append(&field->value, (Bytes){(const char[]){quote, escape}, 2});
        field->pending = NOTHING_PENDING;
        field->lost_separators++;
    }
}

static void take_ordinary(QuotedField *field) {
    const CsvScanner *scanner = field->scanner;
    bool is_line_end = ends_line(scanner, field->position);
    if (field->lost_separators > 0 && ends_field(scanner, field->position)) {
        field->lost_separators--;
        if (!is_line_end) field->position += scanner->dialect->separator.size - 1;
    } else {
        char kept = (char)(field->lost_separators > 0 ? scanner->dialect->quote : scanner->dialect->escape);
        if (kept && field->pending == kept) text_putc(&field->value, kept);
        text_putc(&field->value, (char)(is_line_end ? '\n' : scanner->text[field->position]));
    }
    field->position = is_line_end ? after_line_end(scanner, field->position) : field->position + 1;
    field->pending = NOTHING_PENDING;
}

static Bytes read_quoted(QuotedField *field) {
    const CsvScanner *scanner = field->scanner;
    char quote = scanner->dialect->quote, escape = scanner->dialect->escape;
    if (ends_quoting(scanner, field->position)) return text_bytes(&field->value);
    while (!ends_quoting(scanner, field->position)) {
        char character = scanner->text[field->position];
        if (character == quote || (escape && character == escape)) {
            take_quote_or_escape(field, character);
            field->position++;
        } else if (field->pending == quote && field->lost_separators == 0) {
            return finish_after_quote(field);
        } else {
            take_ordinary(field);
        }
    }
    return quoted_value(field);
}

static Bytes rewrite_quoted(const CsvScanner *scanner, Arena *arena, size_t *position) {
    /* Where there is no escape, Spark acts as if the field began with one. */
    QuotedField field = {scanner, *position + 1, text_make(arena), scanner->dialect->escape ? NOTHING_PENDING : 0};
    text_putc(&field.value, scanner->dialect->quote);
    Bytes value = read_quoted(&field);
    *position = field.position;
    return value;
}

/* Moves `*position` from the opening quote to the end of the field. */
static Bytes scan_quoted(const CsvScanner *scanner, Arena *arena, size_t *position) {
    size_t first = *position + 1, last;
    MarkCursor cursor = marks_from(scanner, first);
    const CsvDialect *dialect = scanner->dialect;
    do last = next_mark(&cursor);
    while (!ends_line(scanner, last) && scanner->text[last] != dialect->quote &&
           scanner->text[last] != dialect->escape);
    if (last == scanner->size || scanner->text[last] != dialect->quote || !ends_field(scanner, last + 1) ||
        (!dialect->escape && last == first && ends_quoting(scanner, last + 1)))
        return rewrite_quoted(scanner, arena, position);
    *position = last + 1;
    return (Bytes){scanner->text + first, last - first};
}

/* Moves to the first byte of a record. False if the text runs out first. */
static bool find_record(CsvScanner *scanner) {
    const CsvDialect *dialect = scanner->dialect;
    for (size_t end; scanner->position < scanner->size; scanner->position = after_line_end(scanner, end)) {
        end = scanner->position;
        if (dialect->comment && scanner->text[end] == dialect->comment) end = find_line_end(scanner, end);
        while (!dialect->multi_line_end && !ends_line(scanner, end) && is_blank(scanner->text[end])) end++;
        if (!ends_line(scanner, end)) return true;
        if (end == scanner->size && !scanner->is_last) break;
    }
    return false;
}

/* `is_plain` promises a separator of one byte and no trimming. */
static FS_ALWAYS_INLINE size_t scan_fields(const CsvScanner *shared, Arena *arena, CsvProjection projection,
                                           Bytes *fields, size_t *field_count, bool is_plain) {
    /* Local copies stay in registers although the loop stores through `fields`. */
    CsvDialect dialect = *shared->dialect;
    if (is_plain) dialect.separator.size = 1;
    const CsvScanner scanner = {&dialect, shared->text, shared->size, .marks = shared->marks};
    size_t position = shared->position;
    MarkCursor cursor = marks_from(&scanner, position);
    for (size_t count = 0;; position += dialect.separator.size) {
        if (!is_plain && dialect.trim_leading) position = skip_blanks(shared, position);
        if (!is_plain) cursor = marks_from(&scanner, position);
        Bytes field = {scanner.text + position};
        if (FS_UNLIKELY(*field.data == dialect.quote) && dialect.quote && position < scanner.size) {
            size_t end = position;
            field = scan_quoted(shared, arena, &end);
            cursor = marks_from(&scanner, end);
            position = next_mark(&cursor);
        } else {
            position = find_field_end(&scanner, &cursor);
            field.size = (size_t)(scanner.text + position - field.data);
            if (!is_plain && dialect.trim_trailing) field = trim_end(field);
            if (field.size == 0) field.data = NULL;
        }
        if (count < projection.slot_count) {
            uint32_t slot = projection.slots ? projection.slots[count] : (uint32_t)count;
            if (slot != CSV_SKIP) fields[slot] = field;
        }
        count++;
        if (!is_separator(&scanner, position)) {
            *field_count = count;
            return position;
        }
    }
}

bool csv_next_record(CsvScanner *scanner, Arena *arena, CsvProjection projection, Bytes *fields, CsvRecord *record) {
    if (!find_record(scanner)) return false;
    const CsvDialect *dialect = scanner->dialect;
    bool is_plain = dialect->separator.size == 1 && !dialect->trim_leading && !dialect->trim_trailing;
    size_t end = is_plain ? scan_fields(scanner, arena, projection, fields, &record->field_count, true)
                          : scan_fields(scanner, arena, projection, fields, &record->field_count, false);
    if (end == scanner->size && !scanner->is_last) return false;
    record->line = (Bytes){scanner->text + scanner->position, end - scanner->position};
    scanner->position = after_line_end(scanner, end);
    return true;
}
