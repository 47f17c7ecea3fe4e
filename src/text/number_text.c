#include "text/number_text.h"

#include <math.h>

#include "text/float_digits.h"
#include "text/scanner.h"

bool text_is_word(Bytes text, const char *word) {
    size_t i = 0;
    while (i < text.size && word[i] && ascii_lower(text.data[i]) == ascii_lower(word[i])) i++;
    return i == text.size && !word[i];
}

static bool is_blank(char character) { return (uint8_t)character <= ' ' || character == 0x7f; }

Bytes text_trim(Bytes text) {
    while (text.size > 0 && is_blank(text.data[0])) text = (Bytes){text.data + 1, text.size - 1};
    while (text.size > 0 && is_blank(text.data[text.size - 1])) text.size--;
    return text;
}

bool boolean_parse(Bytes text, bool *out) {
    static const char *const words[] = {"false", "true", "f", "t", "no", "yes", "n", "y", "0", "1"};
    for (size_t i = 0; i < FS_COUNT_OF(words); i++) {
        if (!text_is_word(text, words[i])) continue;
        *out = i % 2;
        return true;
    }
    return false;
}

bool integer_parse(Bytes text, bool allow_fraction, int64_t *out) {
    Scanner scanner = scanner_of(text);
    bool negative = scanner_minus(&scanner);
    if (scanner_done(&scanner)) return false;
    uint64_t magnitude, dropped;
    scanner_digits(&scanner, &magnitude);
    if (allow_fraction && scanner_accept(&scanner, '.')) scanner_digits(&scanner, &dropped);
    *out = (int64_t)(negative ? -magnitude : magnitude);
    return scanner_done(&scanner) && magnitude <= (uint64_t)INT64_MAX + negative;
}

/* As `decimal_scan`, but an exponent may be of any size. */
static bool scan_number(Bytes text, DecimalText *out) {
    Scanner scanner = scanner_of(text);
    *out = (DecimalText){.negative = scanner_minus(&scanner)};
    bool seen_point = false, seen_digit = false;
    for (; ascii_is_digit(scanner_peek(&scanner)) || (scanner_peek(&scanner) == '.' && !seen_point); scanner.at++) {
        if (*scanner.at == '.') {
            seen_point = true;
            continue;
        }
        seen_digit = true;
        if (!out->digits.data && *scanner.at != '0') out->digits.data = scanner.at;
        out->precision += out->digits.data != NULL;
        out->scale += seen_point;
    }
    if (out->digits.data) out->digits.size = (size_t)(scanner.at - out->digits.data);
    out->precision = FS_MAX(out->precision, 1);
    if (scanner_accept_word(&scanner, "e")) {
        bool negative = scanner_minus(&scanner);
        uint64_t exponent;
        if (scanner_digits(&scanner, &exponent) == 0) return false;
        out->scale += (negative ? 1 : -1) * (int64_t)FS_MIN(exponent, UINT64_C(1) << 48);
    }
    return seen_digit && scanner_done(&scanner);
}

bool decimal_scan(Bytes text, DecimalText *out) { return scan_number(text, out) && out->scale == (int32_t)out->scale; }

bool decimal_from_scan(const DecimalText *scanned, int precision, int scale, Int128 *out) {
    *out = 0;
    int64_t wanted = scanned->precision - scanned->scale + scale; /* the digits of the result */
    if (scanned->digits.size == 0 || wanted < 0) return true;
    if (wanted > precision) return false;
    Int128 value = 0;
    for (size_t i = 0; i < scanned->digits.size; i++) {
        char digit = scanned->digits.data[i];
        if (digit == '.') continue;
        if (wanted == 0) {
            value += digit >= '5';
            break;
        }
        value = value * 10 + (digit - '0');
        wanted--;
    }
    *out = (scanned->negative ? -value : value) * powers_of_ten[wanted];
    return decimal_fits(*out, precision);
}

bool decimal_parse(Bytes text, int precision, int scale, Int128 *out) {
    DecimalText scanned;
    return decimal_scan(text, &scanned) && decimal_from_scan(&scanned, precision, scale, out);
}

static bool parse_unsigned_float(Scanner scanner, bool single, double *out) {
    char last = ascii_lower(scanner.end[-1]);
    if (last == 'f' || last == 'd') scanner.end--;
    bool hexadecimal = scanner_accept_word(&scanner, "0x");
    Bytes text = scanner_rest(&scanner);
    const char *power = NULL;
    if (hexadecimal) {
        for (const char *at = scanner.at; at < scanner.end; at++)
            if (ascii_lower(*at) == 'p') power = at;
        if (!power || text.data[0] == '-') return false;
    }
    FloatDigitsResult result = float_digits_parse(text.data, text.size, single, hexadecimal, out);
    if (result == FLOAT_DIGITS_OUT_OF_RANGE) {
        DecimalText scanned;
        bool is_huge = power ? power[1] != '-' : scan_number(text, &scanned) && scanned.precision > scanned.scale;
        *out = is_huge ? INFINITY : 0;
    }
    return result != FLOAT_DIGITS_INVALID;
}

static bool parse_float(Bytes text, bool single, double *out) {
    Scanner scanner = scanner_of(text);
    bool negative = scanner_minus(&scanner);
    Bytes rest = scanner_rest(&scanner);
    if (ascii_is_digit(scanner_peek(&scanner)) || scanner_peek(&scanner) == '.') {
        if (!parse_unsigned_float(scanner, single, out)) return false;
    } else if (text_is_word(rest, "inf") || text_is_word(rest, "infinity")) {
        *out = INFINITY;
    } else {
        *out = NAN;
        return text_is_word(text, "nan") || bytes_equal(rest, bytes_of("NaN"));
    }
    if (negative) *out = -*out;
    return true;
}

bool double_parse(Bytes text, double *out) { return parse_float(text, false, out); }

bool float_parse(Bytes text, float *out) {
    double value;
    if (!parse_float(text, true, &value)) return false;
    *out = (float)value;
    return true;
}

/* Writes at least `min_digits` digits that end at `end`, and returns where they start. */
static char *print_backwards(char *end, UInt128 value, int min_digits) {
    char *at = end;
    for (; value > UINT64_MAX; value /= 10) *--at = (char)('0' + (int)(value % 10));
    uint64_t rest = (uint64_t)value;
    for (; rest >= 1000; rest /= 10000) { /* four at a time, which do not wait for one another */
        uint32_t four = (uint32_t)(rest % 10000), pairs = four / 100 | four % 100 << 16;
        uint32_t tens = pairs * 103 >> 10 & 0x000F000F, digits = (tens | (pairs - tens * 10) << 8) + 0x30303030;
        memcpy(at -= sizeof(digits), &digits, sizeof(digits));
    }
    for (; rest > 0 || end - at < min_digits; rest /= 10) *--at = (char)('0' + rest % 10);
    return at;
}

size_t decimal_print(char *out, Decimal value) {
    char digits[NUMBER_TEXT_BYTES], *end = digits + sizeof(digits), *at = out;
    const char *start = print_backwards(end, int128_magnitude(value.unscaled), value.scale + 1);
    if (value.unscaled < 0) *at++ = '-';
    at = mempcpy(at, start, (size_t)(end - start - value.scale));
    if (value.scale > 0) {
        *at++ = '.';
        at = mempcpy(at, end - value.scale, (size_t)value.scale);
    }
    return (size_t)(at - out);
}

size_t integer_print(char *out, int64_t value) { return decimal_print(out, (Decimal){value, 0}); }

static size_t print_with_exponent(char *out, Decimal mantissa, int exponent) {
    size_t size = decimal_print(out, mantissa);
    out[size++] = 'E';
    return size + integer_print(out + size, exponent);
}

size_t decimal_print_scientific(char *out, Decimal value) {
    int fraction_digits = decimal_digit_count(value.unscaled) - 1, exponent = fraction_digits - value.scale;
    return exponent >= -6 ? decimal_print(out, value)
                          : print_with_exponent(out, (Decimal){value.unscaled, fraction_digits}, exponent);
}

/* The shortest digits of a finite value, as d.ddd times a power of ten. */
static Decimal shortest_mantissa(double value, bool single, int *exponent) {
    char text[FLOAT_DIGITS_BYTES];
    Scanner scanner = scanner_of((Bytes){text, float_digits_print(text, value, single)});
    bool negative = scanner_minus(&scanner);
    uint64_t whole, fraction = 0, power;
    scanner_digits(&scanner, &whole);
    int scale = scanner_accept(&scanner, '.') ? (int)scanner_digits(&scanner, &fraction) : 0;
    scanner_accept(&scanner, 'e');
    int exponent_sign = scanner_minus(&scanner) ? -1 : 1;
    scanner_digits(&scanner, &power);
    *exponent = exponent_sign * (int)power;
    Int128 magnitude = whole * powers_of_ten[scale] + fraction;
    return (Decimal){negative ? -magnitude : magnitude, scale};
}

static Decimal with_a_fraction_digit(Decimal value) {
    return value.scale > 0 ? value : (Decimal){value.unscaled * powers_of_ten[1 - value.scale], 1};
}

static size_t print_float(char *out, double value, bool single) {
    const char *word = isnan(value)   ? "NaN"
                       : isinf(value) ? (value < 0 ? "-Infinity" : "Infinity")
                       : value == 0   ? (signbit(value) ? "-0.0" : "0.0")
                                      : NULL;
    if (word) return (size_t)((char *)mempcpy(out, word, strlen(word)) - out);
    int exponent;
    Decimal mantissa = shortest_mantissa(value, single, &exponent);
    if (exponent < -3 || exponent >= 7) return print_with_exponent(out, with_a_fraction_digit(mantissa), exponent);
    return decimal_print(out, with_a_fraction_digit((Decimal){mantissa.unscaled, mantissa.scale - exponent}));
}

size_t double_print(char *out, double value) { return print_float(out, value, false); }
size_t float_print(char *out, float value) { return print_float(out, value, true); }

Decimal decimal_from_double(double value) {
    int exponent;
    Decimal mantissa = shortest_mantissa(value, false, &exponent);
    return (Decimal){mantissa.unscaled, mantissa.scale - exponent};
}

static double convert_through_text(Decimal value, bool single) {
    char text[2 * NUMBER_TEXT_BYTES];
    size_t size = print_with_exponent(text, (Decimal){value.unscaled, 0}, -value.scale);
    double result = 0;
    parse_float((Bytes){text, size}, single, &result);
    return result;
}

/* Where both operands are exact, one division rounds correctly. */
double decimal_to_double(Decimal value) {
    if (int128_magnitude(value.unscaled) >> 53 || value.scale < 0 || value.scale > DECIMAL_MAX_INT64_PRECISION)
        return convert_through_text(value, false);
    return (double)(int64_t)value.unscaled / (double)(int64_t)powers_of_ten[value.scale];
}

float decimal_to_float(Decimal value) {
    if (int128_magnitude(value.unscaled) >> 24 || value.scale < 0 || value.scale > 10)
        return (float)convert_through_text(value, true);
    return (float)(int64_t)value.unscaled / (float)(int64_t)powers_of_ten[value.scale];
}
