/* Prints the usual numbers and times, eight digits at a time. These return where the text ends, and may write anything
 * in the QUICK_PRINT_BYTES from its start. */
#pragma once

#include <math.h>

#include "data/vector.h"
#include "text/number_text.h"
#include "text/quick_parse.h"

enum { QUICK_PRINT_BYTES = 64 };

#define EIGHT_DIGITS UINT64_C(100000000)

/* A byte for each digit, the first in the lowest. Each step halves the lanes, and divides by a multiplication. */
static FS_ALWAYS_INLINE uint64_t spread_digits(uint32_t value) {
    uint64_t fours = value / 10000 | (uint64_t)(value % 10000) << 32;
    uint64_t hundreds = (fours * 10486 >> 20) & UINT64_C(0x0000007F0000007F);
    uint64_t pairs = hundreds | (fours - hundreds * 100) << 16;
    uint64_t tens = (pairs * 103 >> 10) & UINT64_C(0x000F000F000F000F);
    return tens | (pairs - tens * 10) << 8;
}

static FS_ALWAYS_INLINE char *put_digits(char *out, uint64_t digits, unsigned count) {
    digits |= EACH_BYTE('0');
    memcpy(out, &digits, sizeof(digits));
    return out + count;
}

static FS_ALWAYS_INLINE char *print_leading_digits(char *out, uint32_t value) {
    uint64_t digits = spread_digits(value);
    unsigned zeros = (unsigned)__builtin_ctzll(digits | UINT64_C(1) << 56) / 8;
    return put_digits(out, digits >> 8 * zeros, 8 - zeros);
}

static FS_ALWAYS_INLINE char *quick_print_integer(char *out, int64_t value) {
    uint64_t rest = value < 0 ? -(uint64_t)value : (uint64_t)value, high = rest / EIGHT_DIGITS;
    *out = '-';
    out += value < 0;
    if (FS_LIKELY(rest < EIGHT_DIGITS)) return print_leading_digits(out, (uint32_t)rest);
    out = print_leading_digits(out, (uint32_t)(high < EIGHT_DIGITS ? high : high / EIGHT_DIGITS));
    if (high >= EIGHT_DIGITS) out = put_digits(out, spread_digits((uint32_t)(high % EIGHT_DIGITS)), 8);
    return put_digits(out, spread_digits((uint32_t)(rest % EIGHT_DIGITS)), 8);
}

enum { QUICK_MAX_SCALE = 6 }; /* beyond it, Java may use an exponent */

static FS_ALWAYS_INLINE char *quick_print_decimal(char *out, int64_t unscaled, unsigned scale) {
    if (scale == 0) return quick_print_integer(out, unscaled);
    uint64_t magnitude = unscaled < 0 ? -(uint64_t)unscaled : (uint64_t)unscaled, unit = (uint64_t)powers_of_ten[scale];
    *out = '-';
    out = quick_print_integer(out + (unscaled < 0), (int64_t)(magnitude / unit));
    *out++ = '.';
    return put_digits(out, spread_digits((uint32_t)(magnitude % unit)) >> 8 * (8 - scale), scale);
}

/* A double tells apart all decimals of 15 digits, so one of those that reads back as the value is its shortest form. */
static FS_ALWAYS_INLINE char *quick_print_double(char *out, double value) {
    double magnitude = __builtin_fabs(value);
    if (!(magnitude < 1e7) || (magnitude < 1e-3 && magnitude != 0)) return out + double_print(out, value);
    int64_t scaled = (int64_t)(magnitude * 1e8 + 0.5);
    if ((double)scaled / 1e8 != magnitude) return out + double_print(out, value);
    *out = '-';
    out = print_leading_digits(out + (__builtin_signbit(value) != 0), (uint32_t)((uint64_t)scaled / EIGHT_DIGITS));
    *out++ = '.';
    uint64_t fraction = spread_digits((uint32_t)((uint64_t)scaled % EIGHT_DIGITS));
    return put_digits(out, fraction, 8 - (unsigned)__builtin_clzll(fraction | 1) / 8);
}

/* NULL unless the year has four digits. */
static FS_ALWAYS_INLINE char *quick_print_date(char *out, int64_t days) {
    if (days < calendar_days(1, 1, 1) || days > calendar_days(9999, 12, 31)) return NULL;
    CivilDate date = calendar_date((int32_t)days);
    uint64_t digits = spread_digits((uint32_t)(date.year * 10000 + date.month * 100 + date.day)) | EACH_BYTE('0');
    uint64_t head = (digits & UINT32_MAX) | (digits >> 32 & 0xFFFF) << 40 | (uint64_t)'-' << 32 | (uint64_t)'-' << 56;
    uint16_t day = (uint16_t)(digits >> 48);
    memcpy(out, &head, sizeof(head));
    memcpy(out + sizeof(head), &day, sizeof(day));
    return out + sizeof(head) + sizeof(day);
}

/* A value of a type without a time of day or bytes. NULL if it is not quick. */
static FS_ALWAYS_INLINE char *quick_print_value(char *out, TypeKind kind, unsigned scale, const void *values,
                                                size_t row) {
    switch (kind) {
    case TYPE_BOOLEAN: {
        bool is_true = ((const int8_t *)values)[row];
        memcpy(out, is_true ? "true\0\0\0" : "false\0\0", 8);
        return out + strlen("false") - is_true;
    }
    case TYPE_BYTE: return quick_print_integer(out, integer_load(LAYOUT_INT8, values, row));
    case TYPE_SHORT: return quick_print_integer(out, integer_load(LAYOUT_INT16, values, row));
    case TYPE_INT: return quick_print_integer(out, integer_load(LAYOUT_INT32, values, row));
    case TYPE_LONG: return quick_print_integer(out, integer_load(LAYOUT_INT64, values, row));
    case TYPE_DECIMAL: return quick_print_decimal(out, integer_load(LAYOUT_INT64, values, row), scale);
    case TYPE_DOUBLE: {
        double value = ((const double *)values)[row];
        return isfinite(value) ? quick_print_double(out, value) : NULL;
    }
    case TYPE_DATE: return quick_print_date(out, integer_load(LAYOUT_INT32, values, row));
    default: return NULL;
    }
}

static inline bool quick_prints_decimal(const Type *type) {
    return type->layout == LAYOUT_INT64 && type->scale <= QUICK_MAX_SCALE;
}

/* Neighbouring timestamps tend to share a date. */
typedef struct PrintedDay {
    int64_t first_micros;
    char text[16]; /* empty at first */
} PrintedDay;

/* "2024-01-31T23:59:59.500", and with a `cursor` "Z" or "+03:30". NULL for an odd year or offset. */
static FS_ALWAYS_INLINE char *quick_print_timestamp(char *out, int64_t micros, ZoneCursor *cursor, PrintedDay *day) {
    int64_t offset = cursor ? zone_period_of_instant(cursor, micros)->offset_micros : 0;
    if (offset % MICROS_PER_MINUTE != 0 || __builtin_add_overflow(micros, offset, &micros)) return NULL;
    if ((uint64_t)micros - (uint64_t)day->first_micros >= MICROS_PER_DAY || !day->text[0]) {
        int64_t days = floor_div(micros, MICROS_PER_DAY);
        if (!quick_print_date(day->text, days)) return NULL;
        day->first_micros = days * MICROS_PER_DAY;
    }
    memcpy(out, day->text, sizeof(day->text));
    uint32_t millis = (uint32_t)((uint64_t)(micros - day->first_micros) / 1000), seconds = millis / 1000;
    uint64_t clock = spread_digits(seconds / 3600 * 1000000 + seconds / 60 % 60 * 1000 + seconds % 60);
    out[10] = 'T';
    out = put_digits(out + 11, clock | load_word("00:00:00"), 8);
    out = put_digits(out, spread_digits(millis % 1000) >> 32, 4);
    out[-4] = '.';
    if (!cursor) return out;
    *out++ = (char)(offset == 0 ? 'Z' : offset < 0 ? '-' : '+');
    if (offset == 0) return out;
    uint32_t minutes = (uint32_t)((offset < 0 ? -offset : offset) / MICROS_PER_MINUTE);
    return put_digits(out, spread_digits(minutes / 60 * 1000000 + minutes % 60 * 1000) | load_word("00:00:00"), 5);
}
