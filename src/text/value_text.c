#include "text/value_text.h"

#include "text/datetime_text.h"
#include "text/json/variants.h"
#include "text/number_text.h"

static_assert((int)SCALAR_TEXT_BYTES >= (int)DATETIME_TEXT_BYTES, "the longest scalar is an interval");

/* Writes each of `special` as a backslash and the letter at the same place in `letters`. */
static void print_escaped(TextBuffer *out, char character, const char *special, const char *letters) {
    const char *found = character ? strchr(special, character) : NULL;
    if (found) text_putc(out, '\\');
    text_putc(out, (char)(found ? letters[found - special] : character));
}

void sql_string_print(TextBuffer *out, Bytes text) {
    text_putc(out, '\'');
    for (size_t i = 0; i < text.size; i++) print_escaped(out, text.data[i], "'\\", "'\\");
    text_putc(out, '\'');
}

void one_line_print(TextBuffer *out, Bytes text) {
    for (size_t i = 0; i < text.size; i++) print_escaped(out, text.data[i], "\n\r\t\f\b\v\a", "nrtfbva");
}

size_t scalar_print(char *out, const Vector *vector, uint32_t row, ValueStyle style, const TimeZone *zone) {
    vector = vector_locate(vector, &row);
    const Type *type = vector->type;
    if (type->kind == TYPE_FLOAT) return float_print(out, ((const float *)vector->values)[row]);
    if (type->kind == TYPE_DOUBLE) return double_print(out, ((const double *)vector->values)[row]);
    if (type->kind == TYPE_CALENDAR_INTERVAL)
        return calendar_interval_print(out, ((const CalendarInterval *)vector->values)[row]);
    Int128 value = vector_integer_at(vector, row);
    bool plain = style == VALUE_AS_CAST || style == VALUE_AS_CELL;
    switch (type->kind) {
    case TYPE_BOOLEAN: return (size_t)(stpcpy(out, value ? "true" : "false") - out);
    case TYPE_DECIMAL: return (plain ? decimal_print : decimal_print_scientific)(out, (Decimal){value, type->scale});
    case TYPE_DATE: return date_print(out, (int32_t)value);
    case TYPE_TIMESTAMP: return timestamp_print(out, (int64_t)value, zone ? zone : time_zone_utc());
    case TYPE_TIMESTAMP_NTZ: return timestamp_print(out, (int64_t)value, time_zone_utc());
    case TYPE_YEAR_MONTH:
    case TYPE_DAY_TIME: return interval_print(out, (int64_t)value, type);
    default: return integer_print(out, (int64_t)value);
    }
}

static bool is_literal_style(ValueStyle style) { return style == VALUE_AS_NAME || style == VALUE_AS_SQL; }

static void print_scalar(TextBuffer *out, const Vector *vector, uint32_t row, ValueStyle style, const TimeZone *zone) {
    static const struct {
        const char *keyword, *suffix;
    } marks[TYPE_STRUCT + 1] = {
        [TYPE_BYTE] = {.suffix = "Y"},           [TYPE_SHORT] = {.suffix = "S"},
        [TYPE_LONG] = {.suffix = "L"},           [TYPE_DOUBLE] = {.suffix = "D"},
        [TYPE_DECIMAL] = {.suffix = "BD"},       [TYPE_DATE] = {"DATE"},
        [TYPE_TIMESTAMP] = {"TIMESTAMP"},        [TYPE_TIMESTAMP_NTZ] = {"TIMESTAMP_NTZ"},
        [TYPE_CALENDAR_INTERVAL] = {"INTERVAL"},
    };
    char text[SCALAR_TEXT_BYTES];
    size_t size = scalar_print(text, vector, row, style, zone);
    const char *keyword = marks[vector->type->kind].keyword, *suffix = marks[vector->type->kind].suffix;
    if (keyword && is_literal_style(style))
        text_printf(out, "%s '%.*s'", keyword, (int)size, text);
    else
        text_append(out, (Bytes){text, size});
    if (suffix && style == VALUE_AS_SQL && ascii_is_digit(text[size - 1])) text_puts(out, suffix);
}

static void print_binary(TextBuffer *out, Bytes bytes, bool as_literal) {
    static const char digits[] = "0123456789ABCDEF";
    text_puts(out, as_literal ? "X'" : "[");
    for (size_t i = 0; i < bytes.size; i++) {
        if (i > 0 && !as_literal) text_putc(out, ' ');
        text_putc(out, digits[(uint8_t)bytes.data[i] >> 4]);
        text_putc(out, digits[bytes.data[i] & 15]);
    }
    text_putc(out, as_literal ? '\'' : ']');
}

static void print_nested(TextBuffer *out, const Vector *vector, uint32_t row, ValueStyle style, const TimeZone *zone) {
    const Type *type = vector->type;
    bool literal = is_literal_style(style), is_array = type->kind == TYPE_ARRAY, is_map = type->kind == TYPE_MAP;
    if (literal) style = VALUE_AS_SQL;
    text_puts(out, literal ? (is_array ? "ARRAY(" : is_map ? "MAP(" : "NAMED_STRUCT(") : is_array ? "[" : "{");
    Span span = type->layout == LAYOUT_LIST ? ((const Span *)vector->values)[row] : (Span){row, 1};
    for (uint32_t i = 0; i < span.length; i++) {
        for (uint32_t field = 0; field < type->field_count; field++) {
            if (i > 0 || field > 0) text_puts(out, is_map && field > 0 && !literal ? " -> " : ", ");
            if (literal && type->layout == LAYOUT_STRUCT) {
                sql_string_print(out, bytes_of(type->fields[field].name));
                text_puts(out, ", ");
            }
            value_print(out, vector->children[field], span.offset + i, style, zone);
        }
    }
    text_puts(out, literal ? ")" : is_array ? "]" : "}");
}

/* Not inlined, since an error is too large for each frame of a recursion. */
__attribute__((noinline)) static void print_variant(TextBuffer *out, Variant variant) {
    FsError err;
    if (variant_to_json(out, variant, time_zone_utc(), &err) != FS_OK) text_printf(out, "[%s]", err.condition);
}

void value_print(TextBuffer *out, const Vector *vector, uint32_t row, ValueStyle style, const TimeZone *zone) {
    vector = vector_locate(vector, &row);
    bool as_cast = style == VALUE_AS_CAST || style == VALUE_AS_LEGACY_CAST;
    if (vector_is_null(vector, row) || vector->type->kind == TYPE_NULL)
        text_puts(out, as_cast ? "null" : "NULL");
    else if (vector->type->kind == TYPE_VARIANT)
        print_variant(out, variant_at(vector, row));
    else if (type_is_nested(vector->type))
        print_nested(out, vector, row, style, zone);
    else if (vector->type->layout != LAYOUT_STRING)
        print_scalar(out, vector, row, style, zone);
    else if (vector->type->kind == TYPE_BINARY && !as_cast)
        print_binary(out, vector_bytes_at(vector, row), is_literal_style(style));
    else if (style == VALUE_AS_SQL)
        sql_string_print(out, vector_bytes_at(vector, row));
    else
        text_append(out, vector_bytes_at(vector, row));
}
