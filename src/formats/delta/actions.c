#include "formats/delta/actions.h"

#include <ctype.h>
#include <stdlib.h>
#include <time.h>
#include <unicode/uchar.h>
#include <unicode/utf8.h>

#include "text/url.h"

static void release(void *value) { json_decref(value); }

json_t *json_keep(Arena *arena, json_t *value) {
    arena_defer(arena, release, value);
    return value;
}

static int append_piece(const char *piece, size_t size, void *text) {
    text_append(text, (Bytes){piece, size});
    return 0;
}

const char *json_to_text(Arena *arena, const json_t *value) {
    TextBuffer text = text_make(arena);
    json_dump_callback(value, append_piece, &text, JSON_COMPACT | JSON_ENCODE_ANY);
    return text_string(&text);
}

json_t *json_of_names(NameList names) {
    json_t *array = json_array();
    LIST_EACH (name, names) json_array_append_new(array, json_string(*name));
    return array;
}

json_t *json_of_options(OptionList options) {
    json_t *object = json_object();
    LIST_EACH (option, options)
        json_object_set_new(object, option->key, option->value ? json_string(option->value) : json_null());
    return object;
}

int64_t now_millis(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * 1000 + now.tv_nsec / NANOS_PER_MILLI;
}

FsStatus logged_path_resolve(Arena *arena, const char *folder, const char *uri, const char **out, FsError *err) {
    size_t first_part = strcspn(uri, "/");
    bool is_absolute = uri[first_part] && (first_part == 0 || uri[first_part - 1] == ':');
    TextBuffer path = text_make(arena);
    if (!is_absolute) text_printf(&path, "%s/", folder);
    for (const char *next = uri; *next; next++) { /* unlike in a form, `+` is itself */
        size_t size = strcspn(next, "+");
        if (!url_decode(&path, (Bytes){next, size}) || (path.size && memchr(path.data, '\0', path.size)))
            return log_fail(err, "The path '%s' is not a URI.", uri);
        if (!*(next += size)) break;
        text_putc(&path, '+');
    }
    return path_resolve(arena, text_string(&path), out, err);
}

/* Escapes just what Java's URI does. Spark's VACUUM compares the text, and deletes a file that is spelt otherwise. */
const char *logged_path_of(Arena *arena, const char *relative_path) {
    TextBuffer uri = text_make(arena);
    const uint8_t *path = (const uint8_t *)relative_path;
    for (int32_t next = 0, size = (int32_t)strlen(relative_path); next < size;) {
        int32_t start = next;
        UChar32 character;
        U8_NEXT(path, next, size, character);
        bool is_escaped = character < 0 || u_isISOControl(character) || u_isJavaSpaceChar(character) ||
                          (character < 0x80 && strchr("\"#%<>?[\\]^`{|}", character));
        for (; start < next; start++) text_printf(&uri, is_escaped ? "%%%02X" : "%c", path[start]);
    }
    return text_string(&uri);
}

static const char *copied(Arena *arena, const char *text) { return text ? arena_string(arena, bytes_of(text)) : NULL; }

/* Every known writer puts the count first. */
static int64_t row_count_of(const char *statistics) {
    static const char opening[] = "{\"numRecords\":";
    if (!statistics) return -1;
    if (strncmp(statistics, opening, strlen(opening)) == 0 && isdigit((unsigned char)statistics[strlen(opening)]))
        return strtoll(statistics + strlen(opening), NULL, 10);
    json_t *parsed = json_loads(statistics, JSON_ALLOW_NUL, NULL);
    int64_t count = member_integer(parsed, "numRecords", -1);
    json_decref(parsed);
    return count;
}

static FsStatus parse_deletion_vector(Arena *arena, const json_t *json, DeletionVector *out, FsError *err) {
    if (!json_is_object(json)) return FS_OK;
    *out = (DeletionVector){copied(arena, member_text(json, "storageType")),
                            copied(arena, member_text(json, "pathOrInlineDv")), member_integer(json, "offset", -1),
                            member_integer(json, "sizeInBytes", -1), member_integer(json, "cardinality", -1)};
    if (out->storage && out->location && out->size_bytes >= 0 && out->size_bytes <= INT32_MAX &&
        out->offset <= INT32_MAX && out->cardinality >= 0)
        return FS_OK;
    return log_fail(err, "A deletion vector is not fully described.");
}

FsStatus delta_file_parse(Arena *arena, const char *table, json_t *action, DeltaFile *out, FsError *err) {
    int64_t millis = member_integer(action, "modificationTime", member_integer(action, "deletionTimestamp", 0));
    const json_t *tags = json_object_get(action, "tags");
    *out = (DeltaFile){copied(arena, member_text(action, "path")),
                       {.size_bytes = (uint64_t)FS_MAX(member_integer(action, "size", 0), 0),
                        .modified_nanos = FS_MIN(FS_MAX(millis, 0), INT64_MAX / NANOS_PER_MILLI) * NANOS_PER_MILLI},
                       .statistics = copied(arena, member_text(action, "stats")),
                       .tags = json_object_size(tags) ? json_to_text(arena, tags) : NULL};
    if (!out->logged_path || !*out->logged_path) return log_fail(err, "A file has no path.");
    out->row_count = row_count_of(out->statistics);
    const char *name;
    json_t *value, *values = json_object_get(action, "partitionValues");
    json_object_foreach(values, name, value) {
        if (!json_is_string(value) && !json_is_null(value))
            return log_fail(err, "The partition value of `%s` is not a string.", name);
        list_push(arena, &out->partition_values,
                  (Option){copied(arena, name), copied(arena, json_string_value(value))});
    }
    FS_TRY(parse_deletion_vector(arena, json_object_get(action, "deletionVector"), &out->deleted, err));
    return logged_path_resolve(arena, table, out->logged_path, &out->info.path, err);
}

const char *delta_file_key(Arena *arena, const DeltaFile *file) {
    const DeletionVector *deleted = &file->deleted;
    if (!deleted->storage) return file->info.path;
    return arena_printf(arena, "%s%s@%lld %s", deleted->storage, deleted->location, (long long)deleted->offset,
                        file->info.path);
}

uint64_t delta_files_size(DeltaFileList files) {
    uint64_t size_bytes = 0;
    LIST_EACH (file, files) size_bytes += file->info.size_bytes;
    return size_bytes;
}

static json_t *describe_deletion_vector(const DeletionVector *deleted) {
    if (!deleted->storage) return NULL;
    return json_pack("{s:s, s:s, s:o*, s:I, s:I}", "storageType", deleted->storage, "pathOrInlineDv", deleted->location,
                     "offset", deleted->offset < 0 ? NULL : json_integer(deleted->offset), "sizeInBytes",
                     (json_int_t)deleted->size_bytes, "cardinality", (json_int_t)deleted->cardinality);
}

json_t *add_action(const DeltaFile *file, bool changes_data) {
    return json_pack("{s:{s:s, s:o, s:I, s:I, s:b, s:s*, s:o*, s:o*}}", "add", "path", file->logged_path,
                     "partitionValues", json_of_options(file->partition_values), "size",
                     (json_int_t)file->info.size_bytes, "modificationTime",
                     (json_int_t)(file->info.modified_nanos / NANOS_PER_MILLI), "dataChange", changes_data, "stats",
                     file->statistics, "tags", file->tags ? json_loads(file->tags, 0, NULL) : NULL, "deletionVector",
                     describe_deletion_vector(&file->deleted));
}

json_t *remove_action(const DeltaFile *file, int64_t removed_millis, bool changes_data) {
    return json_pack("{s:{s:s, s:I, s:b, s:b, s:o, s:I, s:o*}}", "remove", "path", file->logged_path,
                     "deletionTimestamp", (json_int_t)removed_millis, "dataChange", changes_data,
                     "extendedFileMetadata", file->info.size_bytes > 0, "partitionValues",
                     json_of_options(file->partition_values), "size", (json_int_t)file->info.size_bytes,
                     "deletionVector", describe_deletion_vector(&file->deleted));
}
