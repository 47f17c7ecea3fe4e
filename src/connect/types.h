/* Types as Spark Connect's messages. The other direction is `decode_type`. */
#pragma once

#include "connect/proto.h"
#include "data/type.h"

/* Borrows the type's names. */
Pb__DataType *type_to_proto(Arena *arena, const Type *type);
