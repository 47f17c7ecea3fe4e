/* Python's numbers to and from text. */
#include "text/number_text.h"

#include <math.h>

#include "functions/python/python.h"
#include "text/float_digits.h"

typedef enum Reading { READ_VALUE, READ_ERROR, READ_UNSURE } Reading;
enum { GIVES_VALUE, GIVES_VALIDITY };

/* Drops spaces and a sign. False for the rarer spellings: other scripts' digits and spaces, and underscores. */
static bool take_sign(Bytes *text, bool *negative) {
    if (!bytes_are_ascii(*text) || memchr(text->data, '_', text->size)) return false;
    while (text->size > 0 && ascii_is_one_of(text->data[text->size - 1], " \t\n\v\f\r")) text->size--;
    while (text->size > 0 && ascii_is_one_of(text->data[0], " \t\n\v\f\r")) *text = bytes_from(*text, 1);
    *negative = text->size > 0 && text->data[0] == '-';
    *text = bytes_from(*text, text->size > 0 && ascii_is_one_of(text->data[0], "+-"));
    return true;
}

static Reading read_integer(Bytes text, int64_t *out) {
    bool negative;
    if (!take_sign(&text, &negative)) return READ_UNSURE;
    for (size_t i = 0; i < text.size; i++)
        if (!ascii_is_digit(text.data[i])) return READ_ERROR;
    if (text.size == 0) return READ_ERROR;
    if (text.size > DECIMAL_MAX_PRECISION || !integer_parse(text, false, out)) return READ_UNSURE;
    if (negative) *out = -*out;
    return READ_VALUE;
}

static Reading read_double(Bytes text, double *out) {
    bool negative;
    if (!take_sign(&text, &negative) || text_is_word(text, "inf") || text_is_word(text, "infinity") ||
        text_is_word(text, "nan"))
        return READ_UNSURE;
    if (text.size == 0 || !(ascii_is_digit(text.data[0]) || text.data[0] == '.')) return READ_ERROR;
    FloatDigitsResult result = float_digits_parse(text.data, text.size, false, false, out);
    if (result != FLOAT_DIGITS_OK) return result == FLOAT_DIGITS_INVALID ? READ_ERROR : READ_UNSURE;
    if (negative) *out = -*out;
    return READ_VALUE;
}

static FsStatus put_reading(const Call *call, uint32_t row, Reading reading) {
    bool is_known = call_variant(call) == GIVES_VALIDITY && reading != READ_UNSURE;
    return is_known ? put_bool(call, row, reading == READ_VALUE) : put_null(call, row);
}

static FsStatus int_rule(const Call *call, uint32_t row, FsError *err) {
    int64_t value = 0;
    Reading reading = read_integer(arg_bytes(call, 0, row), &value);
    return reading == READ_VALUE && call_variant(call) == GIVES_VALUE ? put_long(call, row, value)
                                                                      : put_reading(call, row, reading);
}

static FsStatus float_rule(const Call *call, uint32_t row, FsError *err) {
    double value = 0;
    Reading reading = read_double(arg_bytes(call, 0, row), &value);
    return reading == READ_VALUE && call_variant(call) == GIVES_VALUE ? put_double(call, row, value)
                                                                      : put_reading(call, row, reading);
}

/* The shortest digits, with an exponent only outside 1e-4 to 1e16. */
static FsStatus repr_rule(const Call *call, uint32_t row, TextBuffer *out, FsError *err) {
    double value = arg_double(call, 0, row);
    if (value != 0 && !isnormal(value)) return put_null(call, row); /* the smallest have two digits in Java */
    char text[NUMBER_TEXT_BYTES];
    if (value == 0) {
        text_puts(out, signbit(value) ? "-0.0" : "0.0");
    } else if (fabs(value) < 1e-4 || fabs(value) >= 1e16) {
        text_append(out, (Bytes){text, float_digits_print(text, value, false)});
    } else {
        Decimal digits = decimal_from_double(value);
        for (; digits.scale < 1; digits.scale++) digits.unscaled *= 10;
        for (; digits.scale > 1 && digits.unscaled % 10 == 0; digits.scale--) digits.unscaled /= 10;
        text_append(out, (Bytes){text, decimal_print(text, digits)});
    }
    return FS_OK;
}
TEXT_KERNEL(repr_kernel, repr_rule)

static FsStatus fixed_rule(const Call *call, uint32_t row, TextBuffer *out, FsError *err) {
    double value = double_at(call, 0, row);
    int64_t places = long_at(call, 1, row);
    if (!isfinite(value) || places < 0 || places > DECIMAL_MAX_PRECISION) return put_null(call, row);
    text_printf(out, "%.*f", (int)places, value);
    return FS_OK;
}
TEXT_KERNEL(fixed_kernel, fixed_rule)

static FsStatus thousands_rule(const Call *call, uint32_t row, TextBuffer *out, FsError *err) {
    Bytes text = arg_bytes(call, 0, row);
    size_t start = text.size > 0 && text.data[0] == '-', end = start;
    while (end < text.size && ascii_is_digit(text.data[end])) end++;
    for (size_t i = 0; i < text.size; i++) {
        if (i > start && i < end && (end - i) % 3 == 0) text_putc(out, ',');
        text_putc(out, text.data[i]);
    }
    return FS_OK;
}
TEXT_KERNEL(thousands_kernel, thousands_rule)

const FunctionDef python_number_text_functions[] = {
    {"py:int", "string -> bigint", PYTHON_STEP, .rule = int_rule, .variant = GIVES_VALUE},
    {"py:is_int", "string -> boolean", PYTHON_STEP, .rule = int_rule, .variant = GIVES_VALIDITY},
    {"py:float", "string -> double", PYTHON_STEP, .rule = float_rule, .variant = GIVES_VALUE},
    {"py:is_float", "string -> boolean", PYTHON_STEP, .rule = float_rule, .variant = GIVES_VALIDITY},
    {"py:repr", "double -> string", PYTHON_STEP, .kernel = repr_kernel},
    {"py:fixed", "double, bigint -> string", PYTHON_STEP, .kernel = fixed_kernel},
    {"py:thousands", "string -> string", PYTHON_STEP, .kernel = thousands_kernel},
    {0},
};
