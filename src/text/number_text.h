/* Numbers to and from text, as Spark's casts do. A parser answers false for bad text, and takes no white space: a
 * caller that allows some trims it first. A printer writes no terminator and returns the length. */
#pragma once

#include "data/decimal.h"

/* Room for any number that a printer writes. */
enum { NUMBER_TEXT_BYTES = 48 };

static inline bool ascii_is_digit(char character) { return character >= '0' && character <= '9'; }
static inline char ascii_lower(char character) {
    return (char)(character >= 'A' && character <= 'Z' ? character + ('a' - 'A') : character);
}

/* Whether `text` is `word` in any ASCII letter case. */
bool text_is_word(Bytes text, const char *word);

/* Drops ASCII white space and control characters from both ends. */
Bytes text_trim(Bytes text);

/* "t", "true", "y", "yes", "1" and their opposites, in any case. */
FS_MUST_CHECK bool boolean_parse(Bytes text, bool *out);

/* A sign and digits. With `allow_fraction`, a point and more digits may follow, and are dropped. */
FS_MUST_CHECK bool integer_parse(Bytes text, bool allow_fraction, int64_t *out);

/* What Java's Double.parseDouble takes ("1e3", "1.5f", "0x1p4"), and "inf", "infinity" and "nan" in any case. */
FS_MUST_CHECK bool double_parse(Bytes text, double *out);
FS_MUST_CHECK bool float_parse(Bytes text, float *out);

/* A decimal as Java's BigDecimal reads it, such as "-1.50e3". */
typedef struct DecimalText {
    bool negative;
    Bytes digits;             /* from the first that is not zero; may hold the point */
    int64_t precision, scale; /* as BigDecimal's: the digits counted, at least 1, and how many follow the point */
} DecimalText;

FS_MUST_CHECK bool decimal_scan(Bytes text, DecimalText *out);
/* Rounds half up to `scale`; false if that needs more digits than `precision`. */
FS_MUST_CHECK bool decimal_from_scan(const DecimalText *scanned, int precision, int scale, Int128 *out);
/* Both steps. */
FS_MUST_CHECK bool decimal_parse(Bytes text, int precision, int scale, Int128 *out);

size_t integer_print(char *out, int64_t value);
/* "0.0000001" */
size_t decimal_print(char *out, Decimal value);
/* "1E-7" where Java's BigDecimal.toString would write it so. */
size_t decimal_print_scientific(char *out, Decimal value);
/* The shortest digits that read back as the value, in Java's layout: "1.0", "1.0E10", "NaN". */
size_t double_print(char *out, double value);
size_t float_print(char *out, float value);

/* Spark converts between decimals and floats through their digits. The value is finite. */
Decimal decimal_from_double(double value);
double decimal_to_double(Decimal value);
float decimal_to_float(Decimal value);
