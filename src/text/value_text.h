/* Prints single values as Spark does. */
#pragma once

#include "base/text_buffer.h"
#include "data/settings.h"
#include "data/vector.h"

typedef enum ValueStyle {
    VALUE_AS_CAST, /* CAST(value AS STRING) */
    VALUE_AS_CELL, /* a cell of `show()`: NULL in capitals, binary in hex */
    VALUE_AS_NAME, /* a literal inside a default column name: strings bare, DATE '2024-01-01' */
    VALUE_AS_SQL,  /* a literal in an error message: 'text', 5L */
} ValueStyle;

void value_print(TextBuffer *out, const Vector *vector, uint32_t row, ValueStyle style, const TimeZone *zone);
