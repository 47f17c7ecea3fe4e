/* Reshapes the elements of arrays and maps. Results are flat, and share string bytes with their inputs. The work is in
 * proportion to the elements that the rows use, however long the children are. */
#pragma once

#include "data/vector.h"

#define NO_ROW UINT32_MAX

/* Spark's limit on one array, and ours on the elements of one vector. */
enum { MAX_ELEMENTS = INT32_MAX - 15 };

static inline Span span_at(const Vector *flat, uint32_t row) { return ((const Span *)flat->values)[row]; }

/* The elements of a vector that `vector_compact` made. */
static inline uint32_t element_count(const Vector *compact) { return compact->children[0]->length; }

FS_MUST_CHECK FsStatus check_element_count(uint64_t count, FsError *err);

/* Room for the positions of `count` elements, which are about to be taken from a vector. */
FS_MUST_CHECK FsStatus positions_reserve(Arena *arena, uint64_t count, uint32_t **out, FsError *err);

/* As `vector_take`, with a null for each NO_ROW. */
const Vector *vector_pick(Arena *arena, const Vector *vector, const uint32_t *rows, uint32_t count);

/* The same arrays or maps, lying end to end in children that hold nothing else. Null rows are empty. */
FS_MUST_CHECK FsStatus vector_compact(Arena *arena, const Vector *lists, const Vector **out, FsError *err);

/* The row that each element of a compact vector belongs to, and its index there. */
const uint32_t *element_rows(Arena *arena, const Vector *compact);
const Vector *element_indexes(Arena *arena, const Vector *compact);

/* The rows of all the parts, in order. */
FS_MUST_CHECK FsStatus vectors_concatenate(Arena *arena, const Type *type, const Vector *const *parts, uint32_t count,
                                           const Vector **out, FsError *err);

/* Borrows the array of children. */
Vector *vector_of_fields(Arena *arena, const Type *type, const Vector **children, uint32_t length);
