#include "doctor/live/python_code.h"

#include <inttypes.h>
#include <math.h>

#include "data/time_zone.h"
#include "text/value_text.h"

Code code_of_text(Arena *arena, Bytes text) {
    bool is_raw = text.size > 0 && memchr(text.data, '\\', text.size) && text.data[text.size - 1] != '\\';
    for (size_t i = 0; i < text.size; i++) is_raw &= (uint8_t)text.data[i] >= ' ' && text.data[i] != '"';
    TextBuffer out = text_make(arena);
    text_puts(&out, is_raw ? "r\"" : "\"");
    for (size_t i = 0; i < text.size; i++) {
        char character = text.data[i];
        if ((uint8_t)character < ' ')
            text_printf(&out, "\\x%02x", character);
        else
            text_printf(&out, "%s%c", !is_raw && (character == '"' || character == '\\') ? "\\" : "", character);
    }
    text_putc(&out, '"');
    return (Code){text_string(&out), true, .constant = vector_of_bytes(arena, &type_string, text)};
}

Code code_of_integer(Arena *arena, int64_t value) {
    return (Code){arena_printf(arena, "%" PRId64, value), true,
                  .constant = vector_of_integer(arena, &type_long, value)};
}

static Code code_of_array(Arena *arena, const Vector *vector, uint32_t row) {
    vector = vector_locate(vector, &row);
    Span span = ((const Span *)vector->values)[row];
    if (span.length == 0)
        return (Code){arena_printf(arena, "F.array().cast(\"%s\")", type_simple_name(arena, vector->type))};
    TextBuffer items = text_make(arena);
    for (uint32_t i = 0; i < span.length; i++) {
        Code item = code_of_constant(arena, vector->children[0], span.offset + i);
        if (!item.text) return item;
        text_printf(&items, "%s%s", i ? ", " : "", item.text);
    }
    return (Code){arena_printf(arena, "[%s]", text_string(&items)), true};
}

Code code_of_constant(Arena *arena, const Vector *vector, uint32_t row) {
    const Type *type = vector->type;
    if (vector_is_null(vector, row)) return (Code){"None", true};
    if (type->kind == TYPE_ARRAY) return code_of_array(arena, vector, row);
    if (type->kind == TYPE_STRING) return code_of_text(arena, vector_bytes_at(vector, row));
    if (type->kind == TYPE_BOOLEAN) return (Code){vector_integer_at(vector, row) ? "True" : "False", true};
    if (type_is_integral(type)) return code_of_integer(arena, (int64_t)vector_integer_at(vector, row));
    if (type_is_nested(type) || type->kind == TYPE_BINARY) return (Code){0};
    TextBuffer text = text_make(arena);
    value_print(&text, vector, row, VALUE_AS_CAST, time_zone_utc());
    const char *printed = text_string(&text);
    if (type->kind != TYPE_DOUBLE)
        return (Code){arena_printf(arena, "F.lit(\"%s\").cast(\"%s\")", printed, type_simple_name(arena, type))};
    return (Code){isfinite(vector_floating_at(vector, row)) ? printed : arena_printf(arena, "float(\"%s\")", printed),
                  true};
}

static void print_code(TextBuffer *out, Code code, char style) {
    bool is_wrapped = code.is_value && (style == '$' || style == '@');
    bool is_bracketed = code.is_operation && style != '$';
    text_printf(out, "%s%s%s",
                is_wrapped     ? "F.lit("
                : is_bracketed ? "("
                               : "",
                code.text, is_wrapped || is_bracketed ? ")" : "");
}

Code code_format(Arena *arena, const char *pattern, const Code *codes, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        if (!codes[i].text) return (Code){0};
    TextBuffer out = text_make(arena);
    bool is_operation = *pattern == ' ';
    for (const char *next = pattern + is_operation; *next; next++) {
        uint32_t index = (uint32_t)(next[1] - '1');
        if (next[0] == '$' && next[1] == '*') {
            for (uint32_t i = 0; i < count; i++) {
                text_puts(&out, i ? ", " : "");
                print_code(&out, codes[i], '$');
            }
            next++;
        } else if (strchr("$@#!", *next) && index < 9) {
            if (index >= count || (*next == '!' && !codes[index].is_value)) return (Code){0};
            print_code(&out, codes[index], *next++);
        } else {
            text_putc(&out, *next);
        }
    }
    return (Code){text_string(&out), .is_operation = is_operation};
}

Code code_negation(Arena *arena, Code condition) {
    Code negation = condition.negated ? *condition.negated : CODE(arena, " ~@1", condition);
    negation.negated = arena_copy(arena, &condition, sizeof(condition));
    return negation;
}
