/* Prints single values as Spark does. */
#pragma once

#include "base/text_buffer.h"
#include "data/settings.h"
#include "data/vector.h"

typedef enum ValueStyle {
    VALUE_AS_CAST,        /* CAST(value AS STRING) */
    VALUE_AS_LEGACY_CAST, /* the same with ANSI mode off: a tiny decimal is 1E-7 */
    VALUE_AS_CELL,        /* a cell of `show()`: NULL in capitals, binary in hex */
    VALUE_AS_NAME,        /* a literal inside a default column name: strings bare, DATE '2024-01-01' */
    VALUE_AS_SQL,         /* a literal in an error message: 'text', 5L */
} ValueStyle;

void value_print(TextBuffer *out, const Vector *vector, uint32_t row, ValueStyle style, const TimeZone *zone);

/* Room for any value that `scalar_print` writes. */
enum { SCALAR_TEXT_BYTES = 128 };

/* The cast of a value that is not null, a string, binary or nested. Returns the length. */
size_t scalar_print(char *out, const Vector *vector, uint32_t row, ValueStyle style, const TimeZone *zone);

/* 'it\'s' */
void sql_string_print(TextBuffer *out, Bytes text);
/* With line breaks and tabs spelt out, as `show()` and `printSchema()` keep text on one line. */
void one_line_print(TextBuffer *out, Bytes text);
