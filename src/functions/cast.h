/* Casts, as one-argument functions. */
#pragma once

#include "functions/function.h"

static inline CastMode cast_mode_of(const SqlSettings *settings) { return settings->ansi ? CAST_ANSI : CAST_LEGACY; }

/* Fails with DATATYPE_MISMATCH if Spark has no such cast in this mode. */
FS_MUST_CHECK FsStatus cast_bind(Arena *arena, const Type *from, bool from_nullable, const Type *to, CastMode mode,
                                 const SqlSettings *settings, const BoundFunction **out, FsError *err);

/* For the `bind` of a function that is a cast of its one argument, such as `to_date`. */
FS_MUST_CHECK FsStatus cast_adopt(Arena *arena, const Type *to, BoundFunction *bound, FsError *err);

/* The same function, unless it casts a constant such as 'today' to a date or timestamp. `constant` may be NULL. */
const BoundFunction *cast_of_constant(Arena *arena, const BoundFunction *cast, const Vector *constant);

/* Casts a vector on the spot, in the session's mode: for a `bind` that reads a constant before its implicit cast. */
FS_MUST_CHECK FsStatus cast_vector(Arena *arena, const Vector *values, const Type *to, const SqlSettings *settings,
                                   const Vector **out, FsError *err);

bool cast_is_allowed(const Type *from, const Type *to, CastMode mode);
/* Whether Spark declares the cast nullable even for a value that is not. */
bool cast_may_give_null(const Type *from, const Type *to, CastMode mode);
