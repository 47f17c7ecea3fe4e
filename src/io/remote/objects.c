#include "io/remote/objects.h"

#include <search.h>

#include "io/remote/urls.h"

static int compare_objects(const void *a, const void *b) {
    return strcmp(((const RemoteObject *)a)->info.path, ((const RemoteObject *)b)->info.path);
}

RemoteObject *object_find(Remote *remote, const char *path) {
    RemoteObject *const *found = tfind(&(RemoteObject){.info.path = path}, &remote->objects, compare_objects);
    return found ? *found : NULL;
}

/* The caller holds the lock. Files that are open keep the version that this replaces. */
static RemoteObject *remember(Remote *remote, const S3Entry *entry) {
    RemoteObject *object = object_find(remote, entry->info.path);
    if (object && *entry->etag && strcmp(object->etag, entry->etag) == 0) return object;
    object = arena_new(&remote->arena, RemoteObject);
    *object = (RemoteObject){entry->info, arena_string(&remote->arena, bytes_of(entry->etag))};
    object->info.path = arena_string(&remote->arena, bytes_of(entry->info.path));
    RemoteObject **slot = tsearch(object, &remote->objects, compare_objects);
    if (slot) *slot = object;
    return object;
}

void objects_remember(const QueryContext *query, S3EntryList entries) {
    pthread_mutex_lock(&query->remote->lock);
    LIST_EACH (entry, entries)
        if (!entry->info.is_folder) remember(query->remote, entry);
    pthread_mutex_unlock(&query->remote->lock);
}

void object_forget(const QueryContext *query, const char *path) {
    pthread_mutex_lock(&query->remote->lock);
    tdelete(&(RemoteObject){.info.path = path}, &query->remote->objects, compare_objects);
    pthread_mutex_unlock(&query->remote->lock);
}

static FsStatus ask(Arena *arena, const QueryContext *query, const char *path, HttpRequest request, HttpReply *reply,
                    FsError *err) {
    if (!path_is_http(path)) return s3_send(arena, query, &(S3Request){path, request}, reply, err);
    FS_TRY(url_reveal(path, &request.url, err));
    request.ca_file = default_ca_file();
    request.retry_limit = DEFAULT_RETRY_LIMIT;
    return http_send(arena, query, &request, reply, err);
}

static FsStatus check_reply(Arena *arena, const QueryContext *query, const char *path, const HttpReply *reply,
                            FsError *err) {
    if (reply->status == HTTP_NOT_FOUND) return fail_file_missing(err);
    if (!path_is_http(path)) return s3_check(arena, query, path, reply, err);
    if (reply->status == HTTP_OK || reply->status == HTTP_PARTIAL) return FS_OK;
    return storage_fail(err, "The server answered %ld.", reply->status);
}

/* A signed URL may allow only GET. The reply also shows whether the server serves ranges. */
static FsStatus describe(Arena *arena, const QueryContext *query, const char *path, RemoteObject **out, FsError *err) {
    HttpReply reply;
    bool is_http = path_is_http(path);
    FS_TRY(ask(arena, query, path, is_http ? (HttpRequest){"GET", .end = 1} : (HttpRequest){"HEAD"}, &reply, err));
    if (reply.status == HTTP_PARTIAL && reply.total_bytes == 0) /* it does not tell the size */
        FS_TRY(ask(arena, query, path, (HttpRequest){"GET"}, &reply, err));
    if (reply.status == HTTP_NOT_FOUND) return FS_OK;
    if (reply.status != HTTP_BAD_RANGE) FS_TRY(check_reply(arena, query, path, &reply, err)); /* else it is empty */
    bool is_whole = is_http && reply.status == HTTP_OK;
    uint64_t size = is_whole ? reply.body.size : reply.total_bytes;
    Remote *remote = query->remote;
    pthread_mutex_lock(&remote->lock);
    *out = remember(remote, &(S3Entry){object_info(path, size, reply.modified_seconds, reply.etag), reply.etag});
    if (is_whole && !(*out)->whole.data) {
        (*out)->whole = reply.body;
        *arena_child(&remote->arena) = *arena;
        *arena = arena_make(query->budget);
    }
    pthread_mutex_unlock(&remote->lock);
    return FS_OK;
}

FsStatus object_look_up(const QueryContext *query, const char *path, bool asks_again, RemoteObject **out,
                        FsError *err) {
    pthread_mutex_lock(&query->remote->lock);
    *out = asks_again ? NULL : object_find(query->remote, path);
    pthread_mutex_unlock(&query->remote->lock);
    if (*out || (!path_is_http(path) && !*path_key(path))) return FS_OK;
    Arena arena = arena_make(query->budget);
    FsStatus status = describe(&arena, query, path, out, err);
    arena_free(&arena);
    return status;
}

static bool is_same_version(const RemoteObject *object, const HttpReply *reply) {
    FileInfo now = object_info("", reply->total_bytes, reply->modified_seconds, reply->etag);
    if (now.size_bytes != object->info.size_bytes) return false;
    return *object->etag ? strcmp(object->etag, reply->etag) == 0 : now.modified_nanos == object->info.modified_nanos;
}

FsStatus object_fetch(Arena *arena, const QueryContext *query, const RemoteObject *object, HttpRequest request,
                      FsError *err) {
    HttpReply reply;
    FS_TRY(ask(arena, query, object->info.path, request, &reply, err));
    if (reply.status != HTTP_BAD_RANGE) FS_TRY(check_reply(arena, query, object->info.path, &reply, err));
    if (reply.status == HTTP_BAD_RANGE || !is_same_version(object, &reply))
        return storage_fail(err, "The file changed while it was being read.");
    if (reply.begin != request.begin || reply.body.size != request.end - request.begin)
        return storage_fail(err, "The server did not send the range of bytes that was asked for.");
    return FS_OK;
}

FsStatus object_read_all(Arena *arena, const QueryContext *query, const char *path, Bytes *out, FsError *err) {
    HttpReply reply;
    FS_TRY(ask(arena, query, path, (HttpRequest){"GET"}, &reply, err));
    FS_TRY(check_reply(arena, query, path, &reply, err));
    *out = reply.body.size ? reply.body : (Bytes){arena_alloc(arena, 1), 0};
    return FS_OK;
}
