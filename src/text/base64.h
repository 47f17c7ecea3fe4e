/* Base64 with padding and without line breaks. */
#pragma once

#include "base/common.h"

static inline size_t base64_size(size_t byte_count) { return (byte_count + 2) / 3 * 4; }

/* Writes `base64_size` characters. */
void base64_print(char *out, Bytes bytes);

/* -1 if it is not one. */
int base64_digit_value(char digit);

/* Takes white space between groups of four, and nothing else that is irregular. `out` is as long as the text. */
FS_MUST_CHECK bool base64_parse(Bytes text, char *out, size_t *size);
