/* Reads records that are standard JSON and fit their type, straight into columns.
 *
 * Records tend to name their fields in one order and spacing. So each name remembers which one followed it last, with
 * the colon and spaces up to the value, and one comparison usually takes the place of scanning, hashing and looking up.
 * Whatever is unusual makes it give up, and the caller gives that record to the full reader. */
#pragma once

#include "text/json/reader.h"

typedef struct QuickReader QuickReader;

typedef enum QuickMode {
    QUICK_LINES,     /* a record holds no line end */
    QUICK_DOCUMENTS, /* it may */
} QuickMode;

/* `reader` takes single values of the rarer kinds. With `is_exact`, a record is declined unless inferring its type
 * would add nothing to the shape. */
QuickReader *quick_reader_new(Arena *arena, const JsonShape *shape, JsonReader *reader, QuickMode mode, bool is_exact);

/* Sets where the rows go from now on. */
void quick_reader_bind(QuickReader *quick, VectorBuilder *out);

/* Reads an object, or an array of them, and the spaces around it. Returns where that ends; or NULL, and then the caller
 * truncates the builder. The text is valid UTF-8 in an arena, and a zero byte follows it. */
const char *quick_read_records(QuickReader *quick, Bytes text);
