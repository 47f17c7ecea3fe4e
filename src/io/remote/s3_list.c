#include <stdlib.h>
#include <xxhash.h>

#include "io/remote/s3.h"
#include "io/remote/urls.h"
#include "io/remote/xml.h"
#include "text/characters.h"
#include "text/datetime_text.h"
#include "text/url.h"

/* Whole seconds, which is all that a header gives. */
FileInfo object_info(const char *path, uint64_t size_bytes, int64_t modified_seconds, const char *etag) {
    int64_t nanos;
    if (__builtin_mul_overflow(modified_seconds, 1000000000, &nanos)) nanos = 0;
    return (FileInfo){path, size_bytes, nanos, .version = XXH64(etag, strlen(etag), 0)};
}

static FsStatus fail_malformed(FsError *err) { return storage_fail(err, "The reply is not an S3 listing."); }

static bool is_named(const XmlElement *element, uint32_t depth, const char *name) {
    return element->depth == depth && strcmp(element->name, name) == 0;
}

typedef struct ListedFields {
    const char *key, *etag;
    uint64_t size_bytes;
    int64_t modified_micros;
} ListedFields;

static bool take_field(const XmlElement *element, ListedFields *fields) {
    if (is_named(element, 2, "Key") || is_named(element, 2, "Prefix")) fields->key = element->text;
    if (is_named(element, 2, "ETag")) fields->etag = element->text;
    if (is_named(element, 2, "Size")) fields->size_bytes = strtoull(element->text, NULL, 10);
    return !is_named(element, 2, "LastModified") ||
           timestamp_parse(bytes_of(element->text), time_zone_utc(), &fields->modified_micros);
}

FsStatus s3_parse_page(Arena *arena, Arena *scratch, const char *prefix, Bytes page, S3EntryList *entries,
                       const char **token, FsError *err) {
    XmlElementList elements = xml_parse(scratch, page);
    if (elements.count == 0 || !is_named(&elements.items[elements.count - 1], 0, "ListBucketResult"))
        return fail_malformed(err);
    bool is_encoded = strcmp(xml_child(elements, "EncodingType"), "url") == 0;
    ListedFields fields = {"", ""};
    TextBuffer path = text_make(scratch);
    LIST_EACH (element, elements) {
        if (!take_field(element, &fields)) return fail_malformed(err);
        if (!is_named(element, 1, "Contents") && !is_named(element, 1, "CommonPrefixes")) continue;
        path.size = 0;
        text_append(&path, (Bytes){prefix, (size_t)(path_key(prefix) - prefix)});
        if (!is_encoded)
            text_puts(&path, fields.key);
        else if (!url_decode(&path, bytes_of(fields.key)))
            return fail_malformed(err);
        if (!bytes_start_with(text_bytes(&path), bytes_of(prefix)) || memchr(path.data, 0, path.size))
            return fail_malformed(err);
        S3Entry entry = {.etag = etag_bare(arena, bytes_of(fields.etag))};
        entry.info = object_info(arena_string(arena, text_bytes(&path)), fields.size_bytes,
                                 fields.modified_micros / 1000000, entry.etag);
        entry.info.is_folder = path.data[path.size - 1] == '/';
        list_push(arena, entries, entry);
        fields = (ListedFields){"", ""};
    }
    bool has_more = strcmp(xml_child(elements, "IsTruncated"), "true") == 0;
    *token = has_more ? xml_child(elements, "NextContinuationToken") : NULL;
    return *token && !**token ? fail_malformed(err) : arena_check(arena, err);
}

static FsStatus list_pages(Arena *arena, Arena *scratch, const QueryContext *query, const char *prefix, ListDepth depth,
                           S3EntryList *out, FsError *err) {
    S3Request request = {arena_string(arena, (Bytes){prefix, (size_t)(path_key(prefix) - prefix)}), {"GET"}};
    const char *wanted =
        arena_printf(arena, "%sencoding-type=url&list-type=2&%s%s", depth == LIST_CHILDREN ? "delimiter=%2F&" : "",
                     depth == LIST_FIRST_TWO ? "max-keys=2&" : "", s3_parameter(scratch, "prefix", path_key(prefix)));
    for (request.parameters = wanted;; arena_reset(scratch)) {
        HttpReply reply;
        const char *token;
        FS_TRY(s3_send(scratch, query, &request, &reply, err));
        if (reply.status == HTTP_NOT_FOUND)
            return fs_fail(err, "PATH_NOT_FOUND", "Path does not exist: %s. There is no such bucket.", prefix);
        FS_TRY(s3_check(scratch, query, prefix, &reply, err));
        FS_TRY(s3_parse_page(arena, scratch, prefix, reply.body, out, &token, err));
        if (!token || (depth == LIST_FIRST_TWO && out->count >= 2)) return FS_OK;
        const char *next = arena_printf(arena, "%s&%s", s3_parameter(scratch, "continuation-token", token), wanted);
        if (strcmp(next, request.parameters) == 0) return fail_malformed(err);
        request.parameters = next;
    }
}

static int compare_entries(const void *a, const void *b) {
    return strcmp(((const S3Entry *)a)->info.path, ((const S3Entry *)b)->info.path);
}

FsStatus s3_list(Arena *arena, const QueryContext *query, const char *prefix, ListDepth depth, S3EntryList *out,
                 FsError *err) {
    Arena scratch = arena_make(query->budget);
    *out = (S3EntryList){0};
    FsStatus status = list_pages(arena, &scratch, query, prefix, depth, out, err);
    arena_free(&scratch);
    if (out->count > 1) qsort(out->items, out->count, sizeof(S3Entry), compare_entries);
    return status;
}
