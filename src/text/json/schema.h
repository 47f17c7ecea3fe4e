/* Infers types from JSON, as Spark does. The fields of an inferred struct are in order of name. */
#pragma once

#include "text/json/options.h"

/* Reads the rest of `value`. The answer means nothing if the scanner has failed. */
const Type *json_infer(Arena *arena, const JsonOptions *options, JsonScanner *scanner, JsonValue value);

/* The type for values of both, which is `a` itself if that will do. Scalars that do not agree give `fallback`. */
const Type *json_merge_types(Arena *arena, const Type *a, const Type *b, const Type *fallback);

/* The last step: nulls become strings, and empty structs and nameless fields go. NULL if nothing is left. */
const Type *json_finish_type(Arena *arena, const JsonOptions *options, const Type *type);

/* The narrowest decimal that holds a number of so many digits, or NULL. */
const Type *decimal_type_holding(Arena *arena, int64_t precision, int64_t scale);
