#include "text/inference.h"

#include "text/number_text.h"

bool text_has_shape(Bytes text, const char *shape) {
    if (text.size != strlen(shape)) return false;
    for (size_t i = 0; i < text.size; i++)
        if (shape[i] == '0' ? !ascii_is_digit(text.data[i]) : text.data[i] != shape[i]) return false;
    return true;
}

bool java_double_parse(Bytes text, double *out) {
    text = text_trim(text);
    if (!double_parse(text, out)) return false;
    size_t sign = text.data[0] == '-' || text.data[0] == '+';
    Bytes word = {text.data + sign, text.size - sign};
    return ascii_is_digit(word.data[0]) || word.data[0] == '.' || bytes_equal(word, bytes_of("NaN")) ||
           bytes_equal(word, bytes_of("Infinity"));
}

Bytes without_commas(Arena *arena, Bytes text) {
    if (!memchr(text.data, ',', text.size)) return text;
    char *digits = arena_alloc(arena, text.size);
    size_t size = 0;
    for (size_t i = 0; i < text.size; i++)
        if (text.data[i] != ',') digits[size++] = text.data[i];
    return (Bytes){digits, size};
}

const Type *infer_number_type(Arena *arena, Bytes text) {
    int64_t integer;
    if (integer_parse(text, false, &integer)) return integer == (int32_t)integer ? &type_int : &type_long;
    DecimalText decimal;
    if (decimal_scan(text, &decimal) && decimal.scale == 0 && decimal.precision <= DECIMAL_MAX_PRECISION)
        return type_decimal(arena, (int)decimal.precision, 0);
    double floating;
    return java_double_parse(text, &floating) ? &type_double : NULL;
}

static int digits_of(const Type *type) {
    return type->kind == TYPE_INT ? 10 : type->kind == TYPE_LONG ? 20 : type->precision;
}

const Type *infer_common_type(Arena *arena, const Type *a, const Type *b) {
    if (a->kind > b->kind) {
        const Type *first = b;
        b = a;
        a = first;
    }
    if (a->kind == TYPE_NULL || (a->kind == b->kind && a->kind != TYPE_DECIMAL)) return b;
    if (type_is_numeric(a) && b->kind == TYPE_DECIMAL) {
        if (a->kind == TYPE_DOUBLE) return a;
        return digits_of(a) <= b->precision ? b : a->kind == TYPE_DECIMAL ? a : type_decimal(arena, digits_of(a), 0);
    }
    if (type_is_numeric(a) && type_is_numeric(b)) return b;
    if (a->kind >= TYPE_DATE && b->kind <= TYPE_TIMESTAMP_NTZ) return a->kind == TYPE_DATE ? b : a;
    return &type_string;
}
