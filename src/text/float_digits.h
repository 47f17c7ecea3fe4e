/* The C++ library's exact float conversions, for number_text.c. `single` selects float precision. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { FLOAT_DIGITS_BYTES = 32 };

/* Writes the shortest digits of a finite value as "-1.25e+07", and returns the length. */
size_t float_digits_print(char *out, double value, bool single);

typedef enum FloatDigitsResult { FLOAT_DIGITS_OK, FLOAT_DIGITS_INVALID, FLOAT_DIGITS_OUT_OF_RANGE } FloatDigitsResult;

/* Reads the whole text. Hexadecimal text comes without its "0x". */
FloatDigitsResult float_digits_parse(const char *text, size_t size, bool single, bool hexadecimal, double *out);

#ifdef __cplusplus
}
#endif
