/* The rules for the keys of a new map. */
#include "functions/collections/collection.h"
#include "functions/collections/element_set.h"
#include "text/value_text.h"

FsStatus check_map_key_type(Arena *arena, const Type *key, FsError *err) {
    if (!type_contains(key, TYPE_MAP) && !type_contains(key, TYPE_VARIANT)) return FS_OK;
    return fs_fail(err, "DATATYPE_MISMATCH.INVALID_MAP_KEY_TYPE", "A map's key cannot be or contain \"%s\".",
                   type_sql_name(arena, key));
}

static FsStatus fail_duplicate(const Call *call, const Vector *keys, uint32_t position, FsError *err) {
    TextBuffer key = text_make(call->arena);
    value_print(&key, keys, position, VALUE_AS_CAST, call->function->settings.zone);
    return fs_fail(err, "DUPLICATED_MAP_KEY",
                   "Duplicate map key %.200s was found. To keep the last value of each key, set "
                   "\"spark.sql.mapKeyDedupPolicy\" to \"LAST_WIN\".",
                   text_string(&key));
}

static const Vector *without_negative_zeros(Arena *arena, const Vector *keys) {
    if (!type_is_floating(keys->type)) return keys;
    Vector *normal = vector_new(arena, keys->type, keys->length);
    for (uint32_t i = 0; i < keys->length; i++) {
        if (keys->type->kind == TYPE_FLOAT)
            ((float *)normal->values)[i] = ((const float *)keys->values)[i] + 0.0F;
        else
            ((double *)normal->values)[i] = ((const double *)keys->values)[i] + 0.0;
    }
    return normal;
}

FsStatus map_settle_keys(const Call *call, FsError *err) {
    const Vector *pairs;
    FS_TRY(vector_compact(call->arena, call->result, &pairs, err));
    const Vector *keys = pairs->children[0];
    ElementSet seen = element_set_make(call->arena, keys, false);
    uint32_t *last = arena_array(call->arena, uint32_t, keys->length); /* of each key's first position */
    call->result->values = arena_array(call->arena, Span, call->row_count);
    Picker picker;
    FS_TRY(picker_start(call, keys->length, &picker, err));
    for (uint32_t row = 0; row < call->row_count; row++) {
        Span span = span_at(pairs, row);
        element_set_reset(&seen, span.length);
        for (uint32_t at = span.offset; at < span.offset + span.length; at++) {
            if (vector_is_null(keys, at)) return fs_fail(err, "NULL_MAP_KEY", "Cannot use null as map key.");
            uint32_t first = element_set_add(&seen, at);
            if (first == NO_ROW)
                picker_add(&picker, first = at);
            else if (!call->function->settings.last_map_key_wins)
                return fail_duplicate(call, keys, at, err);
            last[first] = at;
        }
        picker_end_row(&picker, row);
    }
    const Vector **children = call->result->children;
    children[0] = without_negative_zeros(call->arena, keys);
    children[1] = pairs->children[1];
    if (picker.count == keys->length) return FS_OK;
    children[0] = vector_take(call->arena, children[0], picker.picks, picker.count);
    for (uint32_t i = 0; i < picker.count; i++) picker.picks[i] = last[picker.picks[i]];
    children[1] = vector_take(call->arena, children[1], picker.picks, picker.count);
    return FS_OK;
}
