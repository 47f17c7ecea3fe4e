#include "doctor/lookup.h"

static void release(void *entries) { json_decref(entries); }

Lookup lookup_make(Arena *arena) {
    Lookup lookup = {json_object()};
    arena_defer(arena, release, lookup.entries);
    return lookup;
}

static const char *characters_of(Bytes key) { return key.size ? key.data : ""; }

void *lookup_get(Lookup lookup, Bytes key) {
    return (void *)(intptr_t)json_integer_value(json_object_getn(lookup.entries, characters_of(key), key.size));
}

void lookup_put(Lookup lookup, Bytes key, const void *value) {
    json_object_setn_new_nocheck(lookup.entries, characters_of(key), key.size, json_integer((intptr_t)value));
}

int64_t lookup_count(Lookup lookup, Bytes key) {
    intptr_t count = (intptr_t)lookup_get(lookup, key) + 1;
    lookup_put(lookup, key, (void *)count);
    return count;
}
