/* A map from bytes to a pointer or a count. It lives as long as its arena. */
#pragma once

#include <jansson.h>

#include "base/arena.h"

typedef struct Lookup {
    json_t *entries;
} Lookup;

#define KEY_OF(value) ((Bytes){(const char *)&(value), sizeof(value)})

Lookup lookup_make(Arena *arena);
/* NULL for a key that was never put. */
void *lookup_get(Lookup lookup, Bytes key);
void lookup_put(Lookup lookup, Bytes key, const void *value);
/* Returns how many times the key has been counted, this time included. */
int64_t lookup_count(Lookup lookup, Bytes key);
static inline size_t lookup_size(Lookup lookup) { return json_object_size(lookup.entries); }
