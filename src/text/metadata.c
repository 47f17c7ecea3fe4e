#include "text/metadata.h"

#include <jansson.h>

#include "base/utf8.h"

const char *metadata_text(Arena *arena, const char *metadata, const char *key) {
    json_t *object = metadata ? json_loads(metadata, 0, NULL) : NULL;
    const char *text = json_string_value(json_object_get(object, key));
    if (text) text = arena_string(arena, bytes_of(text));
    json_decref(object);
    return text;
}

/* Takes `changes` over. */
static const char *changed(Arena *arena, const char *metadata, json_t *changes) {
    json_t *object = json_loads(metadata ? metadata : "{}", 0, NULL), *value;
    const char *key;
    json_object_foreach(changes, key, value) {
        if (json_is_null(value))
            json_object_del(object, key);
        else
            json_object_set(object, key, value);
    }
    size_t size = json_object_size(object) > 0 ? json_dumpb(object, NULL, 0, JSON_COMPACT) : 0;
    char *text = size > 0 ? arena_zalloc(arena, size + 1) : NULL;
    if (text) json_dumpb(object, text, size, JSON_COMPACT);
    json_decref(object);
    json_decref(changes);
    return text;
}

const char *metadata_with(Arena *arena, const char *metadata, const char *key, const char *value) {
    if (value) value = arena_string(arena, utf8_repair(arena, bytes_of(value)));
    return changed(arena, metadata, json_pack("{ss?}", key, value));
}

const char *metadata_merge(Arena *arena, const char *old, const char *new) {
    return new ? changed(arena, old, json_loads(new, 0, NULL)) : old;
}
