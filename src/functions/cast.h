/* Casts, as one-argument functions. */
#pragma once

#include "functions/function.h"

typedef enum CastMode { CAST_LEGACY, CAST_ANSI, CAST_TRY } CastMode;

static inline CastMode cast_mode_of(const SqlSettings *settings) { return settings->ansi ? CAST_ANSI : CAST_LEGACY; }

/* Fails with DATATYPE_MISMATCH if Spark has no such cast in this mode. */
FS_MUST_CHECK FsStatus cast_bind(Arena *arena, const Type *from, bool from_nullable, const Type *to, CastMode mode,
                                 const SqlSettings *settings, const BoundFunction **out, FsError *err);
