/* The parts of cast.c. Each `cast_choose_` sets the kernel or rule and the flags for a cast that Spark allows. */
#pragma once

#include "functions/cast.h"
#include "functions/coercion.h"
#include "functions/kernel.h"

/* Between booleans and numbers. */
void cast_choose_number(const Type *from, const Type *to, BoundFunction *bound);
/* From or to a string or binary. */
void cast_choose_text(const Type *from, const Type *to, BoundFunction *bound);
/* From or to a date, timestamp or interval. */
void cast_choose_time(const Type *from, const Type *to, BoundFunction *bound);
FS_MUST_CHECK FsStatus cast_choose_nested(Arena *arena, const Type *from, const Type *to, BoundFunction *bound,
                                          FsError *err);

/* Chooses among the above. The cast is known to be allowed. */
FS_MUST_CHECK FsStatus cast_bind_allowed(Arena *arena, const Type *from, const Type *to, CastMode mode,
                                         const SqlSettings *settings, BoundFunction **out, FsError *err);

/* Runs a cast over a flat vector. Nulls are left out, as what they hold may not cast. */
FS_MUST_CHECK FsStatus cast_child(const Call *call, const BoundFunction *cast, const Vector *child, const Vector **out,
                                  FsError *err);

/* The errors of a row's argument, by the mode. An interval overflows in legacy mode too. */
FS_MUST_CHECK FsStatus cast_fail_overflow(const Call *call, uint32_t row, FsError *err);
FS_MUST_CHECK FsStatus cast_fail_invalid(const Call *call, uint32_t row, FsError *err);
FS_MUST_CHECK FsStatus cast_fail_precision(const Call *call, uint32_t row, FsError *err);

/* Rounds to the result's decimal type. */
FS_MUST_CHECK FsStatus cast_put_decimal(const Call *call, uint32_t row, Decimal value, FsError *err);

/* A kernel that leaves unusual values to the cast's rule, or NULL if the types have none. */
Kernel *cast_quick_text_kernel(const Type *from, const Type *to);
