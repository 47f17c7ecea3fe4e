/* The strings in a field's metadata, which is a JSON object or NULL. */
#pragma once

#include "base/arena.h"

/* NULL if there is none. */
const char *metadata_text(Arena *arena, const char *metadata, const char *key);
/* A `value` that is NULL removes the key. */
const char *metadata_with(Arena *arena, const char *metadata, const char *key, const char *value);
/* A key of `new` wins, and is removed if it is null there. */
const char *metadata_merge(Arena *arena, const char *old, const char *new);
