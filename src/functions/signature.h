/* A function's signature, such as "string, int, [int=-1] -> array<string>".
 *
 *   signature  parameters, separated by ", ", then " -> " and the result
 *   parameter  types            required
 *              [types]          optional, as are all that follow
 *              [types=text]     optional; if it is left out, the column name shows `text`, which has no "]"
 *              types...         one or more, and [types]... for any number; only the last
 *   types      one type or several with "|" between them, after these words if they apply:
 *                const   the argument is the same for all rows
 *                exact   there is no implicit cast, except from NULL
 *   type       a SQL type: int, string, decimal(16,6), array<string>; `timestamp` always has a zone
 *              a class: any, orderable, numeric, integral, decimal, any_timestamp, year_month, day_time, array, map,
 *                       struct, lambda
 *              $1: the type of an earlier argument
 *              T: the common type of all the arguments marked T
 *   result     a SQL type (whose array elements are nullable), year_month, day_time, $1, T, or ? if `bind` sets it
 *
 * An argument keeps its type if the parameter lists it, and is otherwise cast to the first type that Spark would cast
 * it to implicitly. */
#pragma once

#include "functions/function.h"

/* The fewest and the most arguments; UINT32_MAX means any number. */
void signature_arity(const char *signature, uint32_t *min, uint32_t *max);

/* Sets `arg_types`, `result_type` and `display` from the signature of `bound->def`, whose arity fits. */
FS_MUST_CHECK FsStatus signature_apply(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err);
