/* Puts shredded variants together again. At each level, a struct has what fits a fixed type in `typed_value`, and the
 * rest, encoded, in `value`. The fields of an object and the elements of an array are such structs in turn. */
#pragma once

#include "data/vector.h"

/* Whether a struct with the field `metadata` is laid out so. */
bool is_shredded_variant(const Type *stored);

FS_MUST_CHECK FsStatus variants_unshred(Arena *arena, const Vector *stored, const Vector **out, FsError *err);
