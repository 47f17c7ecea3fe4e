/* Writes numbers for people, as Java's DecimalFormat does in US English. */
#pragma once

#include "base/text_buffer.h"
#include "data/decimal.h"

typedef struct DigitLayout {
    int32_t min_whole, min_fraction; /* digits, made up with zeros */
    int32_t group_size;              /* 0: no commas */
    bool always_point;
} DigitLayout;

/* Writes the magnitude in full, without an exponent. The scale may be negative. */
void digits_print(TextBuffer *out, Decimal value, DigitLayout layout);

/* Rounds if the value has more than `scale` digits after the point. */
Decimal decimal_limit_scale(Decimal value, int64_t scale, Rounding rounding);

/* A pattern such as "#,##0.00;(#)". */
typedef struct DecimalFormat {
    DigitLayout layout;
    int32_t max_fraction, shift; /* a percentage shifts the point by 2 */
    Bytes prefix[2], suffix[2];  /* of positive numbers, then of negative ones */
} DecimalFormat;

/* "#,##0", with so many digits after the point. */
DecimalFormat decimal_format_fixed(int32_t fraction_digits);
FS_MUST_CHECK FsStatus decimal_format_compile(Arena *arena, Bytes pattern, DecimalFormat *out, FsError *err);

void decimal_format_print(TextBuffer *out, const DecimalFormat *format, Decimal value);
void decimal_format_print_double(TextBuffer *out, const DecimalFormat *format, double value);
