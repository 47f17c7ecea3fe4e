/* Types and values as Spark Connect's messages. The other direction is `decode_type`. */
#pragma once

#include "connect/proto.h"
#include "data/vector.h"

/* Borrows the type's names. */
Pb__DataType *type_to_proto(Arena *arena, const Type *type);

/* Borrows the value's bytes. */
FS_MUST_CHECK FsStatus value_to_proto(Arena *arena, const Vector *vector, uint32_t row, Pb__Expression__Literal **out,
                                      FsError *err);
