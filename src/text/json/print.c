#include "text/json/print.h"

#include <math.h>

#include "text/base64.h"
#include "text/characters.h"
#include "text/number_text.h"

static void print_wide(TextBuffer *out, Bytes text, JsonEscaping escaping) {
    for (size_t at = 0; at < text.size;) {
        int32_t point = code_point_next(text, &at);
        if (point > 0xFFFF && escaping != ESCAPE_FEWEST)
            text_printf(out, "\\u%04X\\u%04X", 0xD800 + ((point - 0x10000) >> 10), 0xDC00 + (point & 0x3FF));
        else if (point > 0x7F && escaping == ESCAPE_NON_ASCII)
            text_printf(out, "\\u%04X", point);
        else
            code_point_append(out, point);
    }
}

void json_print_string(TextBuffer *out, Bytes text, JsonEscaping escaping) {
    static const char special[] = "\"\\\b\f\n\r\t", letters[] = "\"\\bfnrt";
    text_putc(out, '"');
    while (text.size > 0) {
        bool may_be_wide = false;
        size_t size = json_plain_size(text, '"', &may_be_wide);
        if (may_be_wide)
            print_wide(out, bytes_before(text, size), escaping);
        else
            text_append(out, bytes_before(text, size));
        if (size == text.size) break;
        const char *found = memchr(special, text.data[size], sizeof(special) - 1);
        if (found)
            text_append(out, (Bytes){(const char[]){'\\', letters[found - special]}, 2});
        else
            text_printf(out, "\\u%04X", text.data[size]);
        text = bytes_from(text, size + 1);
    }
    text_putc(out, '"');
}

void json_print_binary(TextBuffer *out, Bytes bytes) {
    text_putc(out, '"');
    base64_print(text_extend(out, base64_size(bytes.size)), bytes);
    text_putc(out, '"');
}

void json_print_floating(TextBuffer *out, double value, bool is_float) {
    char digits[NUMBER_TEXT_BYTES];
    Bytes text = {digits, is_float ? float_print(digits, (float)value) : double_print(digits, value)};
    if (isfinite(value))
        text_append(out, text);
    else
        json_print_string(out, text, ESCAPE_FEWEST);
}

static void copy_integer(TextBuffer *out, Bytes text) {
    bool negative = text.data[0] == '-';
    Bytes digits = bytes_from(text, negative);
    while (digits.size > 1 && digits.data[0] == '0') digits = bytes_from(digits, 1);
    if (negative && digits.data[0] != '0') text_putc(out, '-');
    text_append(out, digits);
}

static void copy_container(TextBuffer *out, JsonScanner *scanner, bool is_object, JsonEscaping escaping) {
    JsonValue name, inner;
    text_putc(out, is_object ? '{' : '[');
    for (bool is_first = true; is_object ? json_next_field(scanner, &name, &inner) : json_next_element(scanner, &inner);
         is_first = false) {
        if (!is_first) text_putc(out, ',');
        if (is_object) {
            json_reprint(out, scanner, name, escaping);
            text_putc(out, ':');
        }
        json_reprint(out, scanner, inner, escaping);
    }
    text_putc(out, is_object ? '}' : ']');
}

void json_reprint(TextBuffer *out, JsonScanner *scanner, JsonValue value, JsonEscaping escaping) {
    double number;
    if (value.kind == JSON_IS_STRING)
        json_print_string(out, json_characters(out->arena, value), escaping);
    else if (value.kind == JSON_IS_INTEGER)
        copy_integer(out, value.text);
    else if (value.kind == JSON_IS_FRACTION && double_parse(value.text, &number))
        json_print_floating(out, number, false);
    else if (value.kind >= JSON_IS_ARRAY)
        copy_container(out, scanner, value.kind == JSON_IS_OBJECT, escaping);
    else
        text_append(out, value.text);
}

Bytes json_as_text(Arena *arena, JsonScanner *scanner, JsonValue value) {
    if (value.kind == JSON_IS_STRING) return json_characters(arena, value);
    if (value.kind == JSON_IS_INTEGER && value.text.data[0] > '0') return value.text;
    TextBuffer copy = text_make(arena);
    json_reprint(&copy, scanner, value, ESCAPE_SURROGATES);
    return text_bytes(&copy);
}
