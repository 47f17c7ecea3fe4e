#include "text/csv_scanner.h"

#include "base/text_buffer.h"
#include "text/csv_index.h"

CsvScanner csv_scanner_make(Arena *arena, const CsvDialect *dialect, Bytes text, bool is_last) {
    uint64_t *marks = arena_alloc(arena, csv_mark_bytes(text.size));
    csv_mark(dialect, text, marks, NULL);
    return (CsvScanner){dialect, text.data, text.size, is_last, marks};
}

/* Hands out the marks from some position on, in order. */
typedef struct MarkCursor {
    const uint64_t *marks;
    size_t block;
    uint64_t bits;
} MarkCursor;

static FS_ALWAYS_INLINE MarkCursor marks_from(const CsvScanner *scanner, size_t position) {
    size_t block = position / CSV_BLOCK_BYTES;
    return (MarkCursor){scanner->marks, block, scanner->marks[block] & ~UINT64_C(0) << position % CSV_BLOCK_BYTES};
}

static FS_ALWAYS_INLINE size_t next_mark(MarkCursor *cursor) {
    while (FS_UNLIKELY(!cursor->bits)) cursor->bits = cursor->marks[++cursor->block];
    size_t position = cursor->block * CSV_BLOCK_BYTES + (size_t)__builtin_ctzll(cursor->bits);
    cursor->bits &= cursor->bits - 1;
    return position;
}

static FS_ALWAYS_INLINE bool is_blank(char character) { return (uint8_t)character <= ' '; }

static FS_ALWAYS_INLINE bool has_at(const CsvScanner *scanner, size_t position, Bytes part) {
    return scanner->text[position] == part.data[0] && part.size <= scanner->size - position &&
           (part.size == 1 || memcmp(scanner->text + position, part.data, part.size) == 0);
}

static FS_ALWAYS_INLINE bool ends_line(const CsvScanner *scanner, size_t position) {
    if (position == scanner->size) return true;
    if (scanner->dialect->line_end.size) return has_at(scanner, position, scanner->dialect->line_end);
    return scanner->text[position] == '\n' || scanner->text[position] == '\r';
}

static size_t after_line_end(const CsvScanner *scanner, size_t position) {
    return FS_MIN(position + FS_MAX(scanner->dialect->line_end.size, 1), scanner->size);
}

/* Whether the text that a quoted field may span ends here. */
static FS_ALWAYS_INLINE bool ends_quoting(const CsvScanner *scanner, size_t position) {
    return scanner->dialect->is_multi_line ? position == scanner->size : ends_line(scanner, position);
}

static FS_ALWAYS_INLINE bool is_separator(const CsvScanner *scanner, size_t position) {
    return has_at(scanner, position, scanner->dialect->separator);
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
    bool has_stray_quote;
} QuotedField;

enum { NOTHING_PENDING = 256 };

static Bytes quoted_value(const QuotedField *field) { return (Bytes){field->value.data + 1, field->value.size - 1}; }

/* After a stray quote, the field is plain text up to a separator. */
static Bytes finish_as_plain(QuotedField *field, size_t after_blanks) {
    const CsvScanner *scanner = field->scanner;
    char quote = scanner->dialect->quote;
    size_t after_quote = field->position;
    MarkCursor cursor = marks_from(scanner, after_blanks);
    field->position = find_field_end(scanner, &cursor);
    if (scanner->dialect->stray_quote == STRAY_MAKES_NULL) return (Bytes){0};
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
    char escape_escape = field->scanner->dialect->escape_escape;
    if (escape_escape && field->pending == escape_escape && character == escape) {
        text_putc(&field->value, escape);
        field->pending = NOTHING_PENDING;
    } else if (escape_escape && field->pending == escape && character != quote) {
        text_putc(&field->value, escape);
        field->pending = (uint8_t)character;
    } else if (field->pending == escape) {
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
    char character = scanner->text[field->position];
    if (field->lost_separators > 0 && ends_field(scanner, field->position)) {
        field->lost_separators--;
        if (!is_line_end) field->position += scanner->dialect->separator.size - 1;
    } else {
        char kept = (char)(field->lost_separators > 0 ? scanner->dialect->quote : scanner->dialect->escape);
        if (kept && field->pending == kept) text_putc(&field->value, kept);
        text_putc(&field->value, (char)(is_line_end && character == '\r' ? '\n' : character));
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
        if (character == quote ||
            (character && (character == escape || character == scanner->dialect->escape_escape))) {
            take_quote_or_escape(field, character);
            field->position++;
        } else if (field->pending == quote && field->lost_separators == 0) {
            size_t after_blanks = skip_blanks(scanner, field->position);
            if (ends_field(scanner, after_blanks)) {
                field->position = after_blanks;
                break;
            }
            field->has_stray_quote = true;
            if (scanner->dialect->stray_quote != STRAY_IS_TEXT) return finish_as_plain(field, after_blanks);
            text_putc(&field->value, quote);
            field->pending = NOTHING_PENDING;
        } else {
            take_ordinary(field);
        }
    }
    return quoted_value(field);
}

static Bytes rewrite_quoted(const CsvScanner *scanner, Arena *arena, size_t *position, CsvRecord *record) {
    /* Where there is no escape, Spark acts as if the field began with one. */
    QuotedField field = {scanner, *position + 1, text_make(arena), scanner->dialect->escape ? NOTHING_PENDING : 0};
    text_putc(&field.value, scanner->dialect->quote);
    Bytes value = read_quoted(&field);
    *position = field.position;
    record->has_stray_quote |= field.has_stray_quote;
    return value;
}

/* Moves `*position` from the opening quote to the end of the field. */
static Bytes scan_quoted(const CsvScanner *scanner, Arena *arena, size_t *position, CsvRecord *record) {
    size_t first = *position + 1, last;
    MarkCursor cursor = marks_from(scanner, first);
    const CsvDialect *dialect = scanner->dialect;
    do last = next_mark(&cursor);
    while (!ends_line(scanner, last) && scanner->text[last] != dialect->quote &&
           scanner->text[last] != dialect->escape);
    if (dialect->escape_escape || last == scanner->size || scanner->text[last] != dialect->quote ||
        !ends_field(scanner, last + 1) || (!dialect->escape && last == first && ends_quoting(scanner, last + 1)))
        return rewrite_quoted(scanner, arena, position, record);
    *position = last + 1;
    return (Bytes){scanner->text + first, last - first};
}

/* Moves to the first byte of a record. False if the text runs out first. */
static bool find_record(CsvScanner *scanner) {
    const CsvDialect *dialect = scanner->dialect;
    for (size_t end; scanner->position < scanner->size; scanner->position = after_line_end(scanner, end)) {
        end = scanner->position;
        if (dialect->comment && scanner->text[end] == dialect->comment) end = find_line_end(scanner, end);
        while (!dialect->is_multi_line && !ends_line(scanner, end) && is_blank(scanner->text[end])) end++;
        if (!ends_line(scanner, end)) return true;
        if (end == scanner->size && !scanner->is_last) break;
    }
    return false;
}

/* `is_plain` promises a separator of one byte and no trimming. */
static FS_ALWAYS_INLINE size_t scan_fields(const CsvScanner *shared, Arena *arena, CsvProjection projection,
                                           Bytes *fields, CsvRecord *record, bool is_plain) {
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
            field = scan_quoted(shared, arena, &end, record);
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
            record->field_count = count;
            return position;
        }
    }
}

bool csv_next_record(CsvScanner *scanner, Arena *arena, CsvProjection projection, Bytes *fields, CsvRecord *record) {
    if (!find_record(scanner)) return false;
    const CsvDialect *dialect = scanner->dialect;
    bool is_plain = dialect->separator.size == 1 && !dialect->trim_leading && !dialect->trim_trailing;
    record->has_stray_quote = false;
    size_t end = is_plain ? scan_fields(scanner, arena, projection, fields, record, true)
                          : scan_fields(scanner, arena, projection, fields, record, false);
    if (end == scanner->size && !scanner->is_last) return false;
    record->line = (Bytes){scanner->text + scanner->position, end - scanner->position};
    scanner->position = after_line_end(scanner, end);
    return true;
}
