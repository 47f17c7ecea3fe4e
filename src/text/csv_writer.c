#include "text/csv_writer.h"

#include "data/elements.h"
#include "text/characters.h"
#include "text/value_text.h"

FsStatus csv_style_parse(Arena *arena, OptionList options, const SqlSettings *settings, CsvStyle *out, FsError *err) {
    static const Option defaults[] = {
        {"ignoreLeadingWhiteSpace", "true"}, {"ignoreTrailingWhiteSpace", "true"}, {"emptyValue", "\"\""}};
    OptionList all = {0};
    for (size_t i = 0; i < FS_COUNT_OF(defaults); i++) list_push(arena, &all, defaults[i]);
    LIST_EACH (option, options) list_push(arena, &all, *option);
    *out = (CsvStyle){.escapes_quotes = true};
    FS_TRY(csv_options_parse(arena, all, PATTERN_FOR_PRINTING, settings, &out->options, err));
    if (!out->options.dialect.comment) out->options.dialect.comment = '#';
    FS_TRY(option_flag(options, "quoteAll", &out->quotes_all, err));
    return option_flag(options, "escapeQuotes", &out->escapes_quotes, err);
}

CsvWriter csv_writer_make(Arena *arena, const CsvStyle *style) {
    return (CsvWriter){style, text_make(arena), zone_cursor(style->options.times.zone)};
}

static FsStatus print_value(CsvWriter *writer, const Vector *vector, uint32_t row, FsError *err);

/* Inside an array, map or struct. */
static FsStatus print_part(CsvWriter *writer, const Vector *vector, uint32_t row, bool is_first, FsError *err) {
    Bytes null_value = writer->style->options.null_value;
    bool is_null = vector_is_null(vector, row);
    if (is_null ? null_value.size > 0 : !is_first) text_putc(&writer->field, ' ');
    if (!is_null) return print_value(writer, vector, row, err);
    text_append(&writer->field, null_value);
    return FS_OK;
}

static FsStatus print_nested(CsvWriter *writer, const Vector *vector, uint32_t row, FsError *err) {
    const Type *type = vector->type;
    Span span = type->layout == LAYOUT_LIST ? span_at(vector, row) : (Span){row, 1};
    text_putc(&writer->field, type->kind == TYPE_ARRAY ? '[' : '{');
    for (uint32_t i = 0; i < span.length; i++) {
        for (uint32_t field = 0; field < type->field_count; field++) {
            bool is_first = i == 0 && field == 0;
            if (!is_first) text_puts(&writer->field, type->kind == TYPE_MAP && field > 0 ? " ->" : ",");
            FS_TRY(print_part(writer, vector->children[field], span.offset + i, is_first, err));
        }
    }
    text_putc(&writer->field, type->kind == TYPE_ARRAY ? ']' : '}');
    return arena_check(writer->field.arena, err);
}

static FsStatus print_value(CsvWriter *writer, const Vector *vector, uint32_t row, FsError *err) {
    vector = vector_locate(vector, &row);
    const Type *type = vector->type;
    if (type_is_nested(type)) return print_nested(writer, vector, row, err);
    if (type->kind >= TYPE_DATE && type->kind <= TYPE_TIMESTAMP_NTZ)
        return time_write(&writer->field, &writer->style->options.times, &writer->cursor, type,
                          (int64_t)vector_integer_at(vector, row), err);
    value_print(&writer->field, vector, row, type->kind == TYPE_BINARY ? VALUE_AS_CELL : VALUE_AS_LEGACY_CAST, NULL);
    return FS_OK;
}

static Bytes trim_start(const CsvDialect *dialect, Bytes text) {
    while (dialect->trim_leading && text.size > 0 && (uint8_t)text.data[0] <= ' ') text = bytes_from(text, 1);
    return text;
}

static bool needs_quotes(const CsvStyle *style, Bytes text, bool is_first) {
    const CsvDialect *dialect = &style->options.dialect;
    for (size_t i = 0; i < text.size; i++) {
        char character = text.data[i];
        if (character == '\n' || character == '\r' ||
            (dialect->line_end.size == 1 && character == dialect->line_end.data[0]) ||
            (character == dialect->quote && (i == 0 || style->escapes_quotes)) ||
            (character == dialect->separator.data[0] && bytes_start_with(bytes_from(text, i), dialect->separator)))
            return true;
    }
    return is_first && text.size > 0 && text.data[0] == dialect->comment;
}

/* `text` has NULL data for a null. */
static void write_field(TextBuffer *out, const CsvStyle *style, Bytes text, bool is_first) {
    const CsvDialect *dialect = &style->options.dialect;
    char quote = dialect->quote;
    Bytes value = trim_start(dialect, text);
    bool is_stand_in = value.size == 0;
    if (is_stand_in) value = trim_start(dialect, text.data ? style->options.empty_value : style->options.null_value);
    bool has_quotes = is_stand_in && value.size >= 2 && value.data[0] == quote && value.data[value.size - 1] == quote;
    bool is_bare = has_quotes || !(style->quotes_all || needs_quotes(style, value, is_first));
    while (dialect->trim_trailing && value.size > 0 && (uint8_t)value.data[value.size - 1] <= ' ') value.size--;
    if (is_bare) {
        text_append(out, value);
        return;
    }
    text_putc(out, quote);
    for (size_t i = 0; i < value.size; i++) {
        char character = value.data[i];
        if (character == quote || character == dialect->escape)
            text_putc(out,
                      (char)(character != quote && dialect->escape_escape ? dialect->escape_escape : dialect->escape));
        if (character == '\n' && dialect->line_end.size > 1)
            text_append(out, dialect->line_end);
        else
            text_putc(out, character);
    }
    text_putc(out, quote);
}

FsStatus csv_write_value(CsvWriter *writer, TextBuffer *out, const Vector *values, uint32_t row, bool is_first,
                         FsError *err) {
    Bytes text = {0};
    if (!vector_is_null(values, row) && values->type->kind == TYPE_STRING) {
        text = vector_bytes_at(values, row);
    } else if (!vector_is_null(values, row)) {
        writer->field.size = 0;
        FS_TRY(print_value(writer, values, row, err));
        text = (Bytes){text_string(&writer->field), writer->field.size};
    }
    write_field(out, writer->style, text, is_first);
    return FS_OK;
}

FsStatus csv_write_record(CsvWriter *writer, TextBuffer *out, const Vector *const *columns, uint32_t column_count,
                          uint32_t row, FsError *err) {
    for (uint32_t i = 0; i < column_count; i++) {
        if (i > 0) text_append(out, writer->style->options.dialect.separator);
        FS_TRY(csv_write_value(writer, out, columns[i], row, i == 0, err));
    }
    return FS_OK;
}
