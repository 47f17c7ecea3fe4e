/* Prints columns as the cells of lines of text, a column at a time. A cell holds a value with what precedes it: the
 * separator, and in JSON the name. A line is then its cells laid end to end. */
#pragma once

#include "data/vector.h"
#include "text/time_formats.h"

/* What differs between the formats. */
typedef struct LineStyle {
    const char *extension;
    bool is_raw;  /* the bytes of strings are written as they are */
    bool is_json; /* structs and arrays are made of cells too, and a line is an object */
    bool omits_nulls;
    Bytes separator; /* between the fields of a line, unless it is JSON */

    /* The values that need no more than to be printed as usual, perhaps in quotes. */
    bool quick_numbers, quick_strings, quick_objects;
    const TimeFormats *quick_times;
    char number_quote, text_quote; /* or zero */
    char specials[3];              /* a string with one of these or a control character is not quick, unless raw */
    char special_first;            /* nor, in CSV, is one that starts with this, is empty, or has a space at an end */

    /* Appends any other value, or a null. */
    const void *options;
    void *(*new_printer)(Arena *arena, const void *options, TextBuffer *out);
    FsStatus (*print)(void *printer, TextBuffer *out, const Type *type, const Vector *values, uint32_t row,
                      bool is_first, FsError *err);
    /* For JSON: appends `"name":`. */
    void (*print_name)(const void *options, TextBuffer *out, const char *name);
} LineStyle;

/* One worker's state. */
typedef struct LinePrinter LinePrinter;

FS_MUST_CHECK FsStatus line_printer_new(Arena *arena, const LineStyle *style, const Type *schema, Bytes line_end,
                                        LinePrinter **out, FsError *err);

/* Forgets the lines so far. */
void line_printer_clear(LinePrinter *printer);
FS_MUST_CHECK FsStatus line_printer_add(LinePrinter *printer, const Vector *const *columns, uint32_t row_count,
                                        FsError *err);
Bytes line_printer_text(const LinePrinter *printer);
