/* Collations. A string type names one by a number, and 0 is UTF8_BINARY. */
#pragma once

#include "data/type.h"

/* A collation is a family, shifted past these modifiers. */
enum { COLLATION_RTRIM = 1, COLLATION_CI = 2, COLLATION_AI = 4, COLLATION_FAMILY_SHIFT = 3 };
/* ICU's locales follow the last. */
enum { FAMILY_BINARY, FAMILY_LCASE, FAMILY_UNICODE };

static inline int collation_family(Collation collation) { return collation >> COLLATION_FAMILY_SHIFT; }

/* Takes "UTF8_LCASE", "unicode_ci_ai" or "de_AUT_RTRIM". Fails with COLLATION_INVALID_NAME. */
FS_MUST_CHECK FsStatus collation_find(Arena *arena, Bytes name, Collation *out, FsError *err);
const char *collation_name(Arena *arena, Collation collation);
/* ICU's name for the locale of a family from FAMILY_UNICODE on. */
const char *collation_locale(Collation collation);

const Type *type_collated(Arena *arena, Collation collation);
/* Whether it is or holds a string whose collation is not UTF8_BINARY. */
bool type_has_collation(const Type *type);
