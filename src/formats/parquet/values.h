/* Decodes the values of one page, which leave out the nulls, to their physical form: a byte for a boolean, a number as
 * it is stored, and a StringView for INT96 and byte arrays. Dictionary pages give 32-bit codes. */
#pragma once

#include "formats/parquet/bit_packing.h"
#include "formats/parquet/page.h"

typedef enum ValueLayout {
    VALUES_ARRAY,       /* already in physical form */
    VALUES_FIXED_BYTES, /* byte strings of `width`, end to end */
    VALUES_SIZED_BYTES, /* byte strings, each behind its length */
    VALUES_BITS,
    VALUES_BOOLEAN_RUNS,
    VALUES_CODES,
} ValueLayout;

typedef struct ValueDecoder {
    ValueLayout layout;
    Bytes data;
    size_t width;
    size_t position; /* in bytes, or in bits for VALUES_BITS */
    Hybrid runs;
} ValueDecoder;

/* Bytes that a value takes when stored plain; 0 for booleans and byte arrays. */
size_t stored_width(const ValueFormat *format);

/* Encodings that cannot be read in place are expanded into `arena`. The page has at most `max_count` values. */
FS_MUST_CHECK FsStatus values_open(Arena *arena, const ValueFormat *format, PageEncoding encoding, Bytes data,
                                   uint32_t max_count, ValueDecoder *out, FsError *err);

/* The result is aligned, and lies in the page or in `scratch`. */
FS_MUST_CHECK FsStatus values_read(ValueDecoder *decoder, Arena *scratch, uint32_t count, const void **out,
                                   FsError *err);
