/* The steps of type inference that CSV, JSON and partition folders share. */
#pragma once

#include "data/type.h"

/* In `shape`, 0 stands for any digit. */
bool text_has_shape(Bytes text, const char *shape);

/* What Java's Double.parseDouble takes, which is less than a cast does. */
FS_MUST_CHECK bool java_double_parse(Bytes text, double *out);

/* Spark drops the commas of a decimal wherever they stand. */
Bytes without_commas(Arena *arena, Bytes text);

/* The first of int, bigint, a whole decimal and double that holds the text, or NULL. */
const Type *infer_number_type(Arena *arena, Bytes text);

/* The narrowest type for values of both inferred types; string if there is no other. */
const Type *infer_common_type(Arena *arena, const Type *a, const Type *b);
