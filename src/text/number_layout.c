#include "text/number_layout.h"

#include <math.h>
#include <stdio.h>

#include "text/characters.h"
#include "text/scanner.h"

enum { DOUBLE_MAX_FRACTION_DIGITS = 340 };

void digits_print(TextBuffer *out, Decimal value, DigitLayout layout) {
    char digits[NUMBER_TEXT_BYTES];
    int64_t count =
        value.unscaled ? (int64_t)decimal_print(digits, (Decimal){(Int128)int128_magnitude(value.unscaled), 0}) : 0;
    int64_t point = count ? count - value.scale : 0;
    while (count > 0 && digits[count - 1] == '0') count--;
    int64_t fraction = FS_MAX(count - point, layout.min_fraction), whole = FS_MAX(point, layout.min_whole);
    if (whole + fraction == 0) whole = 1;
    for (int64_t place = whole; place > -fraction; place--) {
        if (place == 0) text_putc(out, '.');
        if (layout.group_size && place > 0 && place < whole && place % layout.group_size == 0) text_putc(out, ',');
        text_putc(out, (char)(point - place >= 0 && point - place < count ? digits[point - place] : '0'));
    }
    if (fraction == 0 && layout.always_point) text_putc(out, '.');
}

Decimal decimal_limit_scale(Decimal value, int64_t scale, Rounding rounding) {
    Int128 rounded;
    return value.scale > scale && decimal_rescale(value, (int)scale, rounding, &rounded)
               ? (Decimal){rounded, (int)scale}
               : value;
}

DecimalFormat decimal_format_fixed(int32_t fraction_digits) {
    return (DecimalFormat){{1, fraction_digits, 3}, fraction_digits, .prefix[1] = {"-", 1}};
}

/* Takes the text before or after the digits, and leaves out any digit symbols that come later. */
static bool take_affix(Arena *arena, Scanner *scanner, bool is_prefix, int32_t *shift, Bytes *out) {
    TextBuffer affix = text_make(arena);
    bool quoted = false;
    while (!scanner_done(scanner)) {
        Bytes character = character_at(scanner_rest(scanner), 0);
        char symbol = (char)(quoted ? 0 : character.data[0]);
        if (symbol == ';' || (is_prefix && ascii_is_one_of(symbol, "#0,."))) break;
        scanner->at += character.size;
        if (character.data[0] == '\'' && !scanner_accept(scanner, '\'')) {
            quoted = !quoted;
            continue;
        }
        if (symbol == '%' || (symbol && bytes_equal(character, bytes_of("\u2030")))) {
            if (*shift) return false;
            *shift = symbol == '%' ? 2 : 3;
        }
        if (symbol && bytes_equal(character, bytes_of("\u00A4")))
            character = bytes_of(scanner_accept_word(scanner, "\u00A4") ? "USD" : "$");
        if (!ascii_is_one_of(symbol, "#0,.")) text_append(&affix, character);
    }
    *out = text_bytes(&affix);
    return !quoted;
}

/* Optional digits, zeros and optional digits again, with a point somewhere among the zeros. */
static bool take_digits(Scanner *scanner, DecimalFormat *out) {
    int32_t left = 0, zeros = 0, right = 0, point = -1, group = -1;
    for (char symbol; ascii_is_one_of(symbol = scanner_peek(scanner), "#0,."); scanner->at++) {
        if ((symbol == '0' && right > 0) || (symbol == '.' && point >= 0)) return false;
        if (symbol == '.') point = left + zeros + right;
        if (symbol == ',') group = 0;
        if (symbol == '.' || symbol == ',') continue;
        *(symbol == '0' ? &zeros : zeros > 0 ? &right : &left) += 1;
        group += group >= 0 && point < 0;
    }
    int32_t total = left + zeros + right;
    if (zeros == 0 && left > 0 && point >= 0) { /* Java reads "##.##" as "#0.##", and ".##" as ".0#" */
        left = FS_MAX(point, 1) - 1;
        zeros = 1;
    }
    if (group == 0 || (point < 0 ? right > 0 : point < left || point > left + zeros)) return false;
    out->layout = (DigitLayout){(point < 0 ? total : point) - left, point < 0 ? 0 : left + zeros - point,
                                FS_MAX(group, 0), point == 0 || point == total};
    out->max_fraction = point < 0 ? 0 : total - point;
    return true;
}

FsStatus decimal_format_compile(Arena *arena, Bytes pattern, DecimalFormat *out, FsError *err) {
    *out = decimal_format_fixed(0);
    if (pattern.size == 0) return FS_OK;
    Scanner scanner = scanner_of(pattern);
    bool valid = take_affix(arena, &scanner, true, &out->shift, &out->prefix[0]) && scanner_peek(&scanner) != ';' &&
                 take_digits(&scanner, out);
    if (valid && scanner_peek(&scanner) == 'E') return fs_unsupported(err, "An exponent in a number pattern");
    valid = valid && take_affix(arena, &scanner, false, &out->shift, &out->suffix[0]);
    bool has_negative = valid && scanner_accept(&scanner, ';') && !scanner_done(&scanner);
    if (has_negative) {
        int32_t shift = 0;
        valid = take_affix(arena, &scanner, true, &shift, &out->prefix[1]) &&
                take_affix(arena, &scanner, false, &shift, &out->suffix[1]) && scanner_done(&scanner);
    }
    if (!valid)
        return fs_fail(err, "INVALID_FORMAT.UNEXPECTED_TOKEN", "The number pattern '%s' is malformed.",
                       arena_string(arena, pattern));
    if (!has_negative || (bytes_equal(out->prefix[0], out->prefix[1]) && bytes_equal(out->suffix[0], out->suffix[1]))) {
        out->prefix[1] = bytes_of(arena_printf(arena, "-%s", arena_string(arena, out->prefix[0])));
        out->suffix[1] = out->suffix[0];
    }
    return FS_OK;
}

void decimal_format_print(TextBuffer *out, const DecimalFormat *format, Decimal value) {
    value.scale -= format->shift;
    text_append(out, format->prefix[value.unscaled < 0]);
    digits_print(out, decimal_limit_scale(value, format->max_fraction, ROUND_HALF_EVEN), format->layout);
    text_append(out, format->suffix[value.unscaled < 0]);
}

/* A double's shortest digits may show a tie where its exact value lies to one side. */
static Decimal round_double(double magnitude, int32_t scale) {
    Decimal shortest = decimal_from_double(magnitude);
    if (shortest.scale != scale + 1 || shortest.unscaled % 10 != 5)
        return decimal_limit_scale(shortest, scale, ROUND_HALF_EVEN);
    char exact[DOUBLE_MAX_FRACTION_DIGITS + NUMBER_TEXT_BYTES];
    int size = snprintf(exact, sizeof(exact), "%.*f", scale, magnitude);
    bool rounds_down = exact[size - 1] - '0' == shortest.unscaled / 10 % 10;
    return (Decimal){shortest.unscaled / 10 + !rounds_down, scale};
}

void decimal_format_print_double(TextBuffer *out, const DecimalFormat *format, double value) {
    if (isnan(value)) {
        text_puts(out, "NaN");
        return;
    }
    double magnitude = fabs(value) * (double)powers_of_ten[format->shift];
    DigitLayout layout = format->layout;
    layout.min_fraction = FS_MIN(layout.min_fraction, DOUBLE_MAX_FRACTION_DIGITS);
    text_append(out, format->prefix[signbit(value) != 0]);
    if (isinf(magnitude))
        text_puts(out, "\u221E");
    else
        digits_print(out, round_double(magnitude, FS_MIN(format->max_fraction, DOUBLE_MAX_FRACTION_DIGITS)), layout);
    text_append(out, format->suffix[signbit(value) != 0]);
}
