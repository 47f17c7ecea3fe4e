/* The formats of `to_number` and `to_char`, such as "S$9,990.00". */
#pragma once

#include "base/text_buffer.h"
#include "data/decimal.h"

typedef struct NumberTemplate {
    /* A letter for each part, in order: '<' and '>' for PR, '-' for MI, 'S', '$', '.', and 'w' and 'f' for the digits.
     */
    const char *parts;
    Bytes whole; /* '0', '9' and ',' */
    int precision, scale;
} NumberTemplate;

FS_MUST_CHECK FsStatus number_template_compile(Arena *arena, Bytes text, NumberTemplate *out, FsError *err);

/* Reads an unscaled decimal, for a precision of up to 38. */
FS_MUST_CHECK bool number_template_parse(const NumberTemplate *template, Bytes text, Int128 *out);
/* `out` is empty. A number that does not fit is written with '#' for each digit. */
void number_template_print(TextBuffer *out, const NumberTemplate *template, Decimal value);
