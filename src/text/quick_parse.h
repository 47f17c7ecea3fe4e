/* Reads the usual spellings of numbers and times, eight digits at a time. These decline whatever is unusual, which is
 * then left to the full parsers. The text lies in an arena, since a little past its end is read. */
#pragma once

#include "data/decimal.h"
#include "data/time_zone.h"

#define EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

static FS_ALWAYS_INLINE uint64_t load_word(const char *text) {
    uint64_t word;
    memcpy(&word, text, sizeof(word));
    return word;
}

/* In these, a word has had EACH_BYTE('0') taken out, and its first character is the lowest byte. */

/* Sets the top bit of each byte that is no digit. */
static FS_ALWAYS_INLINE uint64_t mark_non_digits(uint64_t word) {
    return (((word & EACH_BYTE(0x7F)) + EACH_BYTE(0x76)) | word) & EACH_BYTE(0x80);
}

/* The value of the first 1 to 8 digits. */
static FS_ALWAYS_INLINE uint64_t value_of_digits(uint64_t word, unsigned count) {
    word <<= 64 - 8 * count;
    word = (word * (10 * 256 + 1) >> 8) & UINT64_C(0x00FF00FF00FF00FF);
    word = (word * (100 * 65536 + 1) >> 16) & UINT64_C(0x0000FFFF0000FFFF);
    return word * (UINT64_C(10000) << 32 | 1) >> 32;
}

enum { QUICK_MAX_DIGITS = 18 };

/* Adds a run of digits to the end of `*value`, and returns how many. It stops once they are too many. */
static FS_ALWAYS_INLINE unsigned take_digits(const char *text, uint64_t *value) {
    for (unsigned total = 0;; total += 8) {
        uint64_t word = load_word(text + total) ^ EACH_BYTE('0'), stops = mark_non_digits(word);
        unsigned count = stops ? (unsigned)__builtin_ctzll(stops) / 8 : 8;
        if (count > 0) *value = *value * (uint64_t)powers_of_ten[count] + value_of_digits(word, count);
        if (FS_LIKELY(stops) || total > QUICK_MAX_DIGITS) return total + count;
    }
}

/* These return where the number ends, or NULL. */

/* -?[0-9]+ */
static FS_ALWAYS_INLINE const char *quick_integer(const char *text, int64_t *out) {
    bool negative = *text == '-';
    uint64_t value = 0;
    unsigned count = take_digits(text + negative, &value);
    *out = (int64_t)(negative ? -value : value);
    return count - 1 < QUICK_MAX_DIGITS ? text + negative + count : NULL;
}

typedef struct QuickNumber {
    uint64_t digits;
    unsigned scale;
    bool negative;
} QuickNumber;

/* -?[0-9]+(\.[0-9]+)? */
static FS_ALWAYS_INLINE const char *quick_number(const char *text, QuickNumber *out) {
    out->negative = *text == '-';
    text += out->negative;
    uint64_t word = load_word(text) ^ EACH_BYTE('0'), stops = mark_non_digits(word), later = stops & (stops - 1);
    unsigned whole = (unsigned)__builtin_ctzll(stops | UINT64_C(1) << 63) / 8, has_point = text[whole] == '.';
    uint64_t ends = has_point ? later : stops;
    if (FS_LIKELY(ends)) { /* it lies in one word, from which the point is squeezed out without a branch */
        unsigned size = (unsigned)__builtin_ctzll(ends) / 8;
        uint64_t before_point = (UINT64_C(1) << 8 * whole) - 1;
        out->scale = size - whole - has_point;
        if (whole == 0 || out->scale < has_point) return NULL;
        out->digits = value_of_digits((word & before_point) | (word >> 8 & ~before_point), size - has_point);
        return text + size;
    }
    out->digits = 0;
    whole = take_digits(text, &out->digits);
    has_point = text[whole] == '.';
    out->scale = has_point ? take_digits(text + whole + 1, &out->digits) : 0;
    if (whole == 0 || out->scale < has_point || whole + out->scale > QUICK_MAX_DIGITS) return NULL;
    return text + whole + has_point + out->scale;
}

/* Where both operands are exact, one division rounds correctly. */
static FS_ALWAYS_INLINE bool quick_number_as_double(QuickNumber number, double *out) {
    static const double powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8, 1e9,
                                    1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18};
    double magnitude = (double)(int64_t)number.digits / powers[number.scale];
    *out = number.negative ? -magnitude : magnitude;
    return number.digits >> 53 == 0;
}

/* For a precision of up to 18. */
static FS_ALWAYS_INLINE bool quick_number_as_decimal(QuickNumber number, unsigned precision, unsigned scale,
                                                     int64_t *out) {
    if (number.scale > scale || number.digits >= (uint64_t)powers_of_ten[precision - scale + number.scale])
        return false;
    int64_t magnitude = (int64_t)number.digits * (int64_t)powers_of_ten[scale - number.scale];
    *out = number.negative ? -magnitude : magnitude;
    return true;
}

/* Matches eight characters against a shape such as "00:00:00". Byte i of `*pairs` is then the digits i and i + 1. */
static FS_ALWAYS_INLINE bool match_digit_pairs(const char *text, const char *shape, uint64_t *pairs) {
    uint64_t word = load_word(text) ^ load_word(shape), marks = mark_non_digits(load_word(shape) ^ EACH_BYTE('0'));
    *pairs = word * 10 + (word >> 8);
    return !(mark_non_digits(word) | (word & (marks >> 7) * 0xFF));
}

/* The ten characters of "2024-01-31". */
static FS_ALWAYS_INLINE bool quick_date(const char *text, int64_t *days) {
    uint64_t head, tail;
    if (!match_digit_pairs(text, "0000-00-", &head) || !match_digit_pairs(text + 2, "00-00-00", &tail)) return false;
    int year = (uint8_t)head * 100 + (uint8_t)tail, month = (uint8_t)(tail >> 24), day = (uint8_t)(tail >> 48);
    if (!calendar_is_valid(year, month, day)) return false;
    *days = calendar_days(year, month, day);
    return true;
}

/* "2024-01-31 23:59:59", with T or a space, perhaps a fraction, and perhaps Z. Without a `cursor` it is a wall-clock
 * time, and has no Z. */
static FS_ALWAYS_INLINE bool quick_timestamp(Bytes text, ZoneCursor *cursor, int64_t *micros) {
    enum { TIME_AT = 11, FRACTION_AT = 19, FRACTION_DIGITS = 6 };
    int64_t days;
    uint64_t time, fraction = 0;
    if (text.size < FRACTION_AT || !quick_date(text.data, &days) ||
        (text.data[TIME_AT - 1] != ' ' && text.data[TIME_AT - 1] != 'T') ||
        !match_digit_pairs(text.data + TIME_AT, "00:00:00", &time))
        return false;
    int hour = (uint8_t)time, minute = (uint8_t)(time >> 24), second = (uint8_t)(time >> 48);
    size_t end = FRACTION_AT;
    if (text.data[end] == '.') {
        unsigned count = take_digits(text.data + end + 1, &fraction);
        if (count > FRACTION_DIGITS) return false;
        fraction *= (uint64_t)powers_of_ten[FRACTION_DIGITS - count];
        end += 1 + count;
    }
    bool is_utc = cursor && text.data[end] == 'Z';
    if (end + is_utc != text.size || hour > 23 || minute > 59 || second > 59) return false;
    *micros = days * MICROS_PER_DAY + (hour * 3600 + minute * 60 + second) * MICROS_PER_SECOND + (int64_t)fraction;
    if (cursor && !is_utc) *micros -= zone_period_of_wall_clock(cursor, *micros)->offset_micros;
    return true;
}
