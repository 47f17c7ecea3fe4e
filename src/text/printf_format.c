#include "text/printf_format.h"

#include <math.h>

#include "base/utf8.h"
#include "data/time_zone.h"
#include "text/characters.h"
#include "text/letter_case.h"
#include "text/number_layout.h"
#include "text/scanner.h"
#include "text/value_text.h"

FsStatus printf_fail(const char *reason, FsError *err) {
    error_set(err, "INVALID_FORMAT.UNEXPECTED_TOKEN", "The format is invalid: %s.", reason);
    err->exception = EXCEPTION_ILLEGAL_ARGUMENT;
    return FS_FAILED;
}

static bool has_flag(const PrintfPiece *piece, char flag) { return memchr(piece->flags.data, flag, piece->flags.size); }

static bool is_consistent(const PrintfPiece *piece) {
    static const char *const allowed[][2] = {{"bsc", "-<"},     {"d", "-<+ 0,("}, {"ox", "-<#0"}, {"e", "-<#+ 0("},
                                             {"f", "-<#+ 0,("}, {"g", "-<+ 0,("}, {"%", "-"},     {"n", ""}};
    const char *flags = NULL;
    for (size_t i = 0; i < FS_COUNT_OF(allowed); i++)
        if (ascii_is_one_of(piece->conversion, allowed[i][0])) flags = allowed[i][1];
    for (size_t i = 0; flags && i < piece->flags.size; i++)
        if (!strchr(flags, piece->flags.data[i]) || memchr(piece->flags.data, piece->flags.data[i], i)) return false;
    int paddings = has_flag(piece, '-') + has_flag(piece, '0');
    return flags && paddings <= (piece->width >= 0) && !(has_flag(piece, '+') && has_flag(piece, ' ')) &&
           (piece->precision < 0 || strchr("bsefg", piece->conversion)) &&
           (!piece->in_capitals || strchr("bscxeg", piece->conversion)) &&
           (piece->conversion != 'n' || piece->width < 0);
}

/* -1 if there are no digits. */
static int32_t take_count(Scanner *scanner) {
    uint64_t count;
    return scanner_digits(scanner, &count) ? (int32_t)FS_MIN(count, (uint64_t)INT32_MAX) : -1;
}

static Bytes take_while(Scanner *scanner, const char *set) {
    const char *start = scanner->at;
    while (ascii_is_one_of(scanner_peek(scanner), set)) scanner->at++;
    return (Bytes){start, (size_t)(scanner->at - start)};
}

/* "%[index$][flags][width][.precision]conversion" */
FsStatus printf_compile(Arena *arena, Bytes text, PrintfFormat *out, FsError *err) {
    *out = (PrintfFormat){0};
    uint32_t next_argument = 1, last_argument = 0;
    for (size_t percent; (percent = bytes_find(text, 0, bytes_of("%"))) != NOT_FOUND;) {
        Scanner scanner = scanner_of(text);
        scanner.at += percent + 1;
        Scanner indexed = scanner;
        int32_t index = take_count(&indexed);
        if (index >= 0 && scanner_accept(&indexed, '$'))
            scanner = indexed;
        else
            index = -1;
        PrintfPiece piece = {bytes_before(text, percent), take_while(&scanner, "-#+ 0,(<")};
        piece.width = take_count(&scanner);
        bool has_point = scanner_accept(&scanner, '.');
        piece.precision = has_point ? take_count(&scanner) : -1;
        piece.conversion = ascii_lower(scanner_peek(&scanner));
        piece.in_capitals = piece.conversion != scanner_peek(&scanner);
        if (ascii_is_one_of(piece.conversion, "aht"))
            return fs_unsupported(err, "The conversion %%%c", piece.conversion);
        if (!is_consistent(&piece) || index == 0 || (has_point && piece.precision < 0) ||
            (has_flag(&piece, '<') && !last_argument))
            return printf_fail("a conversion is unknown, or has the wrong flags", err);
        if (!strchr("%n", piece.conversion))
            last_argument = piece.argument = has_flag(&piece, '<') ? last_argument
                                             : index > 0           ? (uint32_t)index
                                                                   : next_argument++;
        list_push(arena, out, piece);
        text = bytes_from(scanner_rest(&scanner), 1);
    }
    list_push(arena, out, (PrintfPiece){text});
    return FS_OK;
}

static void insert_repeated(TextBuffer *out, size_t at, char character, size_t count) {
    size_t moved = out->size - at;
    text_extend(out, count);
    memmove(out->data + at + count, out->data + at, moved);
    memset(out->data + at, character, count);
}

static void print_scientific(TextBuffer *out, Decimal value, DigitLayout layout) {
    int exponent = value.unscaled ? decimal_digit_count(value.unscaled) - 1 - value.scale : 0;
    digits_print(out, (Decimal){value.unscaled, value.scale + exponent}, layout);
    text_printf(out, "e%+03d", exponent);
}

/* Java rounds the shortest digits, so 1.005 rounds up. */
static void print_finite(TextBuffer *out, const PrintfPiece *piece, double magnitude, DigitLayout layout) {
    Decimal value = decimal_from_double(magnitude);
    int32_t precision = piece->precision < 0 ? 6 : piece->precision;
    layout.min_fraction = piece->conversion == 'g' ? FS_MAX(precision, 1) - 1 : precision;
    int64_t exponent = piece->conversion == 'f' ? 0 : decimal_digit_count(value.unscaled) - 1 - value.scale;
    value = decimal_limit_scale(value, layout.min_fraction - exponent, ROUND_HALF_UP);
    exponent = value.unscaled ? decimal_digit_count(value.unscaled) - 1 - value.scale : 0;
    if (piece->conversion == 'e' || (piece->conversion == 'g' && (exponent < -4 || exponent > layout.min_fraction))) {
        print_scientific(out, value, layout);
        return;
    }
    if (piece->conversion == 'g') layout.min_fraction = (int32_t)FS_MIN(layout.min_fraction - exponent, INT32_MAX);
    digits_print(out, value, layout);
}

static void print_number(TextBuffer *out, const PrintfPiece *piece, const Vector *vector, uint32_t row) {
    bool is_real = type_is_floating(vector->type), is_unsigned = strchr("ox", piece->conversion);
    double real = is_real ? vector_floating_at(vector, row) : 0;
    int64_t integer = is_real ? 0 : (int64_t)vector_integer_at(vector, row);
    if (isnan(real)) {
        text_puts(out, "NaN");
        return;
    }
    size_t start = out->size;
    bool negative = !is_unsigned && (signbit(real) || integer < 0), in_brackets = negative && has_flag(piece, '(');
    text_puts(out, in_brackets ? "(" : negative ? "-" : has_flag(piece, '+') ? "+" : has_flag(piece, ' ') ? " " : "");
    if (is_unsigned && has_flag(piece, '#')) text_puts(out, piece->conversion == 'x' ? "0x" : "0");
    size_t digits_start = out->size;
    DigitLayout layout = {1, 0, has_flag(piece, ',') ? 3 : 0, has_flag(piece, '#')};
    if (is_unsigned)
        text_printf(out, piece->conversion == 'x' ? "%llx" : "%llo",
                    (unsigned long long)integer & UINT64_MAX >> (64 - 8 * layout_width(vector->type->layout)));
    else if (!is_real)
        digits_print(out, (Decimal){integer, 0}, layout);
    else if (isinf(real))
        text_puts(out, "Infinity");
    else
        print_finite(out, piece, fabs(real), layout);
    if (in_brackets) text_putc(out, ')');
    if (has_flag(piece, '0') && !isinf(real) && out->size - start < (size_t)piece->width)
        insert_repeated(out, digits_start, '0', (size_t)piece->width - (out->size - start));
}

/* Spark passes its own form of a value, so a date is a count of days. */
static bool is_integer(const Type *type) {
    return type_is_integral(type) || (type->kind >= TYPE_DATE && type->kind <= TYPE_DAY_TIME);
}

static FsStatus print_text(TextBuffer *out, const Vector *value, uint32_t row, FsError *err) {
    if (type_is_nested(value->type) || value->type->kind == TYPE_BINARY)
        return fs_unsupported(err, "The conversion %%s of a value of the type %s",
                              type_sql_name(out->arena, value->type));
    if (value->type->kind == TYPE_STRING)
        utf8_append_repaired(out, vector_bytes_at(value, row));
    else if (is_integer(value->type))
        text_printf(out, "%lld", (long long)vector_integer_at(value, row));
    else
        value_print(out, value, row, VALUE_AS_LEGACY_CAST, time_zone_utc());
    return FS_OK;
}

/* Half of a character beyond U+FFFF prints as "?". */
static void cut_to_length(TextBuffer *out, size_t start, size_t length) {
    Bytes text = bytes_from(text_bytes(out), start);
    text.size = utf16_offset(text, length);
    out->size = start + text.size;
    if (utf16_length(text) <= length) return;
    out->size -= CHARACTER_MAX_BYTES;
    text_putc(out, '?');
}

static FsStatus print_value(TextBuffer *out, const PrintfPiece *piece, const Vector *value, uint32_t row,
                            FsError *err) {
    const Type *type = value->type;
    size_t start = out->size;
    if (piece->conversion == 'b') {
        bool truth = !vector_is_null(value, row) && (type->kind != TYPE_BOOLEAN || vector_integer_at(value, row));
        text_puts(out, truth ? "true" : "false");
    } else if (vector_is_null(value, row)) {
        text_puts(out, "null");
    } else if (piece->conversion == 's') {
        FS_TRY(print_text(out, value, row, err));
    } else if (strchr("efg", piece->conversion) ? !type_is_floating(type) : !is_integer(type)) {
        return printf_fail(
            arena_printf(out->arena, "%%%c does not take a %s", piece->conversion, type_sql_name(out->arena, type)),
            err);
    } else if (piece->conversion == 'c') {
        Int128 code = vector_integer_at(value, row);
        if (type->layout == LAYOUT_INT64 || code < 0 || code > 0x10FFFF)
            return printf_fail("%c needs a code point", err);
        code_point_append(out, code >= 0xD800 && code <= 0xDFFF ? '?' : (int32_t)code);
    } else {
        print_number(out, piece, value, row);
        return FS_OK;
    }
    if (piece->precision >= 0) cut_to_length(out, start, (size_t)piece->precision);
    return FS_OK;
}

FsStatus printf_print(TextBuffer *out, const PrintfPiece *piece, const Vector *value, uint32_t row, FsError *err) {
    text_append(out, piece->before);
    if (!piece->conversion) return FS_OK;
    size_t start = out->size;
    if (piece->argument)
        FS_TRY(print_value(out, piece, value, row, err));
    else
        text_putc(out, piece->conversion == 'n' ? '\n' : '%');
    if (piece->in_capitals) {
        Bytes capitals;
        FS_TRY(letter_case_map(out->arena, bytes_from(text_bytes(out), start), CASE_UPPER, &capitals, err));
        out->size = start;
        text_append(out, capitals);
    }
    size_t length = piece->width > 0 ? utf16_length(bytes_from(text_bytes(out), start)) : 0;
    if (piece->width > 0 && length < (size_t)piece->width)
        insert_repeated(out, has_flag(piece, '-') ? out->size : start, ' ', (size_t)piece->width - length);
    return FS_OK;
}
