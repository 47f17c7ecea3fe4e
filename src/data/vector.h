/* A column of values that keeps its encoding. A vector owns nothing: it lives in an arena, may share buffers with other
 * vectors, and is not changed once it has been handed on. A single value is a vector of length 1. */
#pragma once

#include "data/bitmap.h"
#include "data/string_view.h"
#include "data/type.h"

typedef enum Encoding {
    ENCODING_FLAT,
    ENCODING_CONSTANT,   /* laid out as one flat row, which stands for all `length` rows */
    ENCODING_DICTIONARY, /* row i is dictionary[codes[i]]; a null is an entry like any other */
} Encoding;

/* The rows of the children that make up one array or map. Spans may overlap and come in any order. */
typedef struct Span {
    uint32_t offset, length;
} Span;

/* No valid value of an integer layout of up to 64 bits lies outside them. They need not be tight. */
typedef struct Bounds {
    bool known;
    int64_t min, max;
} Bounds;

typedef struct Vector {
    const Type *type;
    Encoding encoding;
    uint32_t length;
    Bounds bounds;

    /* Flat and constant. A null row holds an arbitrary value that is safe to read, and so do its children. */
    uint64_t *validity; /* NULL: no row is null */
    void *values;
    const struct Vector **children; /* one for each field of the type, always flat */

    /* Dictionary. Entries may repeat or go unused. Vectors that share a `codes` pointer vary together. */
    const uint32_t *codes;
    const struct Vector *dictionary; /* flat */
    bool is_deferred; /* not worth its encoding: `batch_column` gives it flat, for the rows that are left by then */

    /* Set on a flat vector that serves as the dictionary of many batches. Equal non-zero ids mean the same entries at
     * the same addresses, so what was computed from them can be kept. */
    uint64_t dictionary_id;
} Vector;

uint64_t vector_new_dictionary_id(void);

/* A flat vector with no nulls. Numbers are uninitialised; strings, arrays and maps are empty. A struct's children are
 * left for the caller to set. */
Vector *vector_new(Arena *arena, const Type *type, uint32_t length);
/* A flat vector in which every row is null. */
Vector *vector_new_nulls(Arena *arena, const Type *type, uint32_t length);
/* Repeats one row of `source`. */
const Vector *vector_constant(Arena *arena, const Vector *source, uint32_t row, uint32_t length);
const Vector *vector_dictionary(Arena *arena, const Vector *dictionary, const uint32_t *codes, uint32_t length);

/* Single values. `vector_of_integer` serves every integer layout: booleans, dates and unscaled decimals too. */
const Vector *vector_of_integer(Arena *arena, const Type *type, Int128 value);
const Vector *vector_of_floating(Arena *arena, const Type *type, double value);
const Vector *vector_of_bytes(Arena *arena, const Type *type, Bytes value);

/* The flat vector that holds the value of `*row`, and its row there. For code that is not worth vectorising. */
static inline const Vector *vector_locate(const Vector *vector, uint32_t *row) {
    if (vector->encoding == ENCODING_FLAT) return vector;
    *row = vector->encoding == ENCODING_CONSTANT ? 0 : vector->codes[*row];
    return vector->encoding == ENCODING_CONSTANT ? vector : vector->dictionary;
}

static inline bool vector_is_null(const Vector *vector, uint32_t row) {
    vector = vector_locate(vector, &row);
    return vector->validity && !bitmap_get(vector->validity, row);
}

static inline bool vector_may_have_nulls(const Vector *vector) {
    return (vector->encoding == ENCODING_DICTIONARY ? vector->dictionary : vector)->validity != NULL;
}

/* For a flat vector that is still being filled. */
static inline void vector_set_null(Arena *arena, Vector *vector, uint32_t row) {
    if (!vector->validity) vector->validity = bitmap_new(arena, vector->length, true);
    bitmap_clear(vector->validity, row);
}

/* Reads an integer layout of up to 64 bits. With a constant `layout` this is one load, so loops can be written once. */
static FS_ALWAYS_INLINE int64_t integer_load(Layout layout, const void *values, size_t row) {
    switch (layout) {
    case LAYOUT_INT8: return ((const int8_t *)values)[row];
    case LAYOUT_INT16: return ((const int16_t *)values)[row];
    case LAYOUT_INT32: return ((const int32_t *)values)[row];
    default: return ((const int64_t *)values)[row];
    }
}

Int128 vector_integer_at(const Vector *vector, uint32_t row);
double vector_floating_at(const Vector *vector, uint32_t row);
void vector_set_integer(Vector *vector, uint32_t row, Int128 value);

static inline Bytes vector_bytes_at(const Vector *vector, uint32_t row) {
    vector = vector_locate(vector, &row);
    return string_bytes((const StringView *)vector->values + row);
}

/* The vector's bounds if it has them, else a pass over its valid rows. Unknown if none is valid. */
Bounds vector_bounds(const Vector *vector);

/* The functions below share string bytes and array elements with their input, and may return the input itself. */

const Vector *vector_flatten(Arena *arena, const Vector *vector);
/* One bit a row whatever the encoding, or NULL if no row is null. */
uint64_t *vector_validity(Arena *arena, const Vector *vector);
/* The given rows, in that order. Keeps the encoding. */
const Vector *vector_take(Arena *arena, const Vector *vector, const uint32_t *rows, uint32_t count);
const Vector *vector_slice(Arena *arena, const Vector *vector, uint32_t offset, uint32_t length);
/* The same values under another type of the same layout. */
const Vector *vector_retype(Arena *arena, const Vector *vector, const Type *type);
/* One field of a struct vector; null where the struct is null. */
const Vector *vector_field(Arena *arena, const Vector *vector, uint32_t index);

/* Row i of `values` belongs at `rows[i]`. */
typedef struct VectorPiece {
    const Vector *values;
    const uint32_t *rows;
} VectorPiece;

/* A flat vector assembled from disjoint pieces. Rows that no piece covers are null. */
FS_MUST_CHECK FsStatus vector_assemble(Arena *arena, const Type *type, uint32_t length, const VectorPiece *pieces,
                                       uint32_t piece_count, const Vector **out, FsError *err);
