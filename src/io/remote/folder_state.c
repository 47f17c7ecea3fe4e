#include "io/remote/folder_state.h"

#include <jansson.h>
#include <time.h>

enum { STATE_VERSION = 1 };

static const char *const phase_names[] = {"settled", "adding", "undoing", "removing"};

static const char *state_path(Arena *arena, const FolderState *state) {
    return arena_printf(arena, "%s" STATE_NAME, state->folder);
}

static void release_json(void *value) { json_decref(value); }

static bool parse_names(Arena *arena, const json_t *array, const char *prefix, NameList *out) {
    *out = (NameList){0};
    for (size_t i = 0; i < json_array_size(array); i++) {
        const char *name = json_string_value(json_array_get(array, i));
        if (!name || !*name) return false;
        list_push(arena, out, arena_printf(arena, "%s%s", prefix, name));
        /* Some stores would take it for a way out of the folder. */
        if (*prefix && strstr(arena_printf(arena, "/%s/", name), "/../")) return false;
    }
    return true;
}

FsStatus state_parse(Arena *arena, Bytes text, FolderState *state, FsError *err) {
    json_t *root = json_loadb(text.data, text.size, 0, NULL);
    arena_defer(arena, release_json, root);
    json_int_t version = json_integer_value(json_object_get(root, "version"));
    if (version > STATE_VERSION)
        return fs_unsupported(err, "Version %lld of %s", (long long)version, state_path(arena, state));
    const char *phase = json_string_value(json_object_get(root, "phase"));
    state->id = json_string_value(json_object_get(root, "id"));
    for (size_t i = 0; version == STATE_VERSION && phase && state->id && i < FS_COUNT_OF(phase_names); i++) {
        state->phase = (WritePhase)i;
        if (strcmp(phase, phase_names[i]) == 0 &&
            parse_names(arena, json_object_get(root, "added"), state->folder, &state->added) &&
            parse_names(arena, json_object_get(root, "uploads"), "", &state->uploads) &&
            parse_names(arena, json_object_get(root, "replaced"), state->folder, &state->replaced) &&
            state->added.count == state->uploads.count)
            return FS_OK;
    }
    return storage_fail(err, "%s is corrupt.", state_path(arena, state));
}

FsStatus state_read(Arena *arena, const QueryContext *query, const char *folder, bool may_be_denied, FolderState *out,
                    FsError *err) {
    *out = (FolderState){folder, "", .id = ""};
    S3Request request = {state_path(arena, out), {"GET"}};
    HttpReply reply;
    FS_TRY(s3_send(arena, query, &request, &reply, err));
    if (reply.status == HTTP_NOT_FOUND || (may_be_denied && reply.status == HTTP_FORBIDDEN)) return FS_OK;
    FS_TRY(s3_check(arena, query, folder, &reply, err));
    out->etag = reply.etag;
    out->age_seconds = (reply.date_seconds ? reply.date_seconds : time(NULL)) - reply.modified_seconds;
    return state_parse(arena, reply.body, out, err);
}

static bool add_names(json_t *root, const char *key, NameList names, size_t skipped) {
    json_t *array = json_array();
    bool is_whole = json_object_set_new(root, key, array) == 0;
    LIST_EACH (name, names) is_whole = is_whole && json_array_append_new(array, json_string(*name + skipped)) == 0;
    return is_whole;
}

static int append_text(const char *data, size_t size, void *text) {
    text_append(text, (Bytes){data, size});
    return 0;
}

FsStatus state_advance(Arena *arena, const QueryContext *query, FolderState *state, WritePhase phase, FsError *err) {
    json_t *root = json_pack("{si ss ss}", "version", STATE_VERSION, "id", state->id, "phase", phase_names[phase]);
    arena_defer(arena, release_json, root);
    size_t skipped = strlen(state->folder);
    TextBuffer text = text_make(arena);
    bool is_whole = phase == PHASE_SETTLED ||
                    (add_names(root, "added", state->added, skipped) && add_names(root, "uploads", state->uploads, 0) &&
                     add_names(root, "replaced", state->replaced, skipped));
    if (!is_whole || json_dump_callback(root, append_text, &text, JSON_COMPACT) != 0)
        return storage_fail(err, "The name of a file is not UTF-8.");
    FS_TRY(s3_put_if(arena, query, state_path(arena, state), text_bytes(&text), &state->etag, err));
    state->phase = phase;
    return FS_OK;
}
