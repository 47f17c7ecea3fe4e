/* Spark's rules for bringing types together. */
#pragma once

#include "data/settings.h"
#include "data/type.h"

/* The type that both widen to in a union, CASE, `coalesce` or IN, or NULL if there is none. */
const Type *coerce_common_type(Arena *arena, const Type *a, const Type *b, const SqlSettings *settings);
/* The same over a list, in the order that Spark folds it. */
const Type *coerce_common_type_of(Arena *arena, const Type *const *types, uint32_t count, const SqlSettings *settings);
