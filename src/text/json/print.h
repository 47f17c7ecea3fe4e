/* The pieces of JSON text, as Spark writes them. */
#pragma once

#include "base/text_buffer.h"
#include "text/json/scanner.h"

/* Which characters become \uXXXX besides control characters. Spark escapes those beyond U+FFFF where it writes bytes
 * rather than a string. */
typedef enum JsonEscaping { ESCAPE_FEWEST, ESCAPE_SURROGATES, ESCAPE_NON_ASCII } JsonEscaping;

void json_print_string(TextBuffer *out, Bytes text, JsonEscaping escaping);
void json_print_binary(TextBuffer *out, Bytes bytes);
/* NaN and the infinities are strings. */
void json_print_floating(TextBuffer *out, double value, bool is_float);

/* Reads the rest of `value` and writes all of it again, without spaces and with numbers in their usual form. */
void json_reprint(TextBuffer *out, JsonScanner *scanner, JsonValue value, JsonEscaping escaping);

/* A string's characters, or such a copy of any other value. */
Bytes json_as_text(Arena *arena, JsonScanner *scanner, JsonValue value);
