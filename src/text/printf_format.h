/* The formats of Java's String.format, in US English. */
#pragma once

#include "base/list.h"
#include "base/text_buffer.h"
#include "data/vector.h"

/* Some text, and then one conversion. */
typedef struct PrintfPiece {
    Bytes before, flags;
    char conversion; /* in lower case; 0 after the last text */
    bool in_capitals;
    uint32_t argument;        /* from 1; 0 if it takes none */
    int32_t width, precision; /* -1 if not given */
} PrintfPiece;

typedef LIST_OF(PrintfPiece) PrintfFormat;

/* Borrows the text. */
FS_MUST_CHECK FsStatus printf_compile(Arena *arena, Bytes text, PrintfFormat *out, FsError *err);

/* Appends a piece, with a row of `value` if it takes an argument. */
FS_MUST_CHECK FsStatus printf_print(TextBuffer *out, const PrintfPiece *piece, const Vector *value, uint32_t row,
                                    FsError *err);

/* For a format that Java refuses. */
FS_MUST_CHECK FsStatus printf_fail(const char *reason, FsError *err);
