#include "io/remote/upload.h"

#include "io/buffer.h"
#include "io/remote/objects.h"
#include "io/remote/urls.h"
#include "io/remote/xml.h"

/* S3 takes 10,000 parts. They are all of one size, since some stores insist. */
enum { PART_BYTES = 8 << 20, MAX_PARTS = 10000, PARTS_UNDER_WAY = 4 };

typedef struct Part {
    Transfer transfer;
    const Upload *upload;
    Arena arena;
    Buffer buffer;
    size_t size;
    uint32_t number;
    const char *etag;
} Part;

struct Upload {
    const QueryContext *query;
    const char *path;
    const char *id; /* NULL until a part is sent */
    Arena *arena;
    Part *parts[PARTS_UNDER_WAY]; /* a ring */
    uint32_t sent_count, listed_count;
    TextBuffer part_list;
    uint64_t size_bytes;
    bool is_finished;
};

FsStatus check_writable(const char *path, FsError *err) {
    return path_is_http(path) ? fs_unsupported(err, "Writing to the HTTP server at %s", path) : FS_OK;
}

FsStatus fail_to_write(const char *path, FsError *err) {
    if (error_is(err, "FAILED_READ_FILE")) error_wrap(err, "TASK_WRITE_FAILED", "Cannot write %s.", path);
    return FS_FAILED;
}

static FsStatus abort_upload(Arena *arena, const QueryContext *query, const char *path, const char *id, FsError *err) {
    HttpReply reply;
    S3Request request = {path, {"DELETE", .is_owed = true}, s3_parameter(arena, "uploadId", id)};
    FS_TRY(s3_send(arena, query, &request, &reply, err));
    return reply.status == HTTP_NOT_FOUND ? FS_OK : s3_check(arena, query, path, &reply, err);
}

static FsStatus complete_upload(Arena *arena, const QueryContext *query, const char *path, const char *id,
                                const char *part_list, HttpReply *reply, FsError *err) {
    FS_TRY(query_check_cancelled(query, err)); /* but not half way, or the file could appear after it is cleaned up */
    Bytes body = bytes_of(arena_printf(arena, "<CompleteMultipartUpload>%s</CompleteMultipartUpload>", part_list));
    FS_TRY(s3_send(arena, query,
                   &(S3Request){path, {"POST", .body = body, .is_owed = true}, s3_parameter(arena, "uploadId", id)},
                   reply, err));
    if (reply->status == HTTP_NOT_FOUND) { /* an earlier attempt may have completed it */
        HttpReply object;
        FS_TRY(s3_send(arena, query, &(S3Request){path, {"HEAD"}}, &object, err));
        if (object.status == HTTP_OK) return FS_OK;
    }
    FS_TRY(s3_check(arena, query, path, reply, err));
    if (*xml_child(xml_parse(arena, reply->body), "ETag")) return FS_OK;
    return storage_fail(err, "S3 did not complete the upload.");
}

static void free_part(Upload *upload, Part **part) {
    if (!*part) return;
    transfer_abandon(upload->query->remote, &(*part)->transfer);
    Arena arena = (*part)->arena;
    arena_free(&arena);
    *part = NULL;
}

static void end_upload(void *resource) {
    Upload *upload = resource;
    for (size_t i = 0; i < PARTS_UNDER_WAY; i++) free_part(upload, &upload->parts[i]);
    if (!upload->id || upload->is_finished) return;
    Arena arena = arena_make(upload->query->budget);
    (void)!abort_upload(&arena, upload->query, upload->path, upload->id, &(FsError){0});
    arena_free(&arena);
}

FsStatus upload_create(Arena *arena, const QueryContext *query, const char *path, Upload **out, FsError *err) {
    FS_TRY(check_writable(path, err));
    Arena *own = arena_child(arena); /* freed after `end_upload` */
    *out = arena_copy(arena, &(Upload){query, path, .arena = own, .part_list = text_make(own)}, sizeof(Upload));
    arena_defer(arena, end_upload, *out);
    return FS_OK;
}

static FsStatus put_part(Transfer *transfer, Arena *scratch, FsError *err) {
    Part *part = (Part *)transfer;
    const Upload *upload = part->upload;
    S3Request request = {
        upload->path,
        {"PUT", .body = {part->buffer.data, part->size}, .is_abandoned = &transfer->is_abandoned},
        arena_printf(scratch, "partNumber=%u&%s", part->number, s3_parameter(scratch, "uploadId", upload->id))};
    HttpReply reply;
    FS_TRY(s3_call(scratch, upload->query, &request, &reply, err));
    if (!*reply.etag || strpbrk(reply.etag, "<&")) return storage_fail(err, "S3 gave a part no usable ETag.");
    part->etag = arena_string(&part->arena, bytes_of(reply.etag));
    return FS_OK;
}

/* The one that is being filled. It lives in its own arena. */
static Part *current_part(Upload *upload) {
    Part **slot = &upload->parts[upload->sent_count % PARTS_UNDER_WAY];
    if (*slot) return *slot;
    Arena arena = arena_make(upload->query->budget);
    *slot = arena_new(&arena, Part);
    **slot = (Part){{put_part}, upload, arena, .number = upload->sent_count + 1};
    return *slot;
}

static FsStatus await_parts(Upload *upload, uint32_t left_under_way, FsError *err) {
    for (; upload->sent_count - upload->listed_count > left_under_way; upload->listed_count++) {
        Part **part = &upload->parts[upload->listed_count % PARTS_UNDER_WAY];
        FS_TRY(transfer_wait(upload->query->remote, &(*part)->transfer, err));
        text_printf(&upload->part_list, "<Part><PartNumber>%u</PartNumber><ETag>\"%s\"</ETag></Part>", (*part)->number,
                    (*part)->etag);
        free_part(upload, part);
    }
    return FS_OK;
}

static FsStatus send_part(Upload *upload, FsError *err) {
    if (upload->sent_count == MAX_PARTS) return fs_unsupported(err, "A file of more than 78 GiB on S3");
    Part *part = current_part(upload);
    if (!upload->id) {
        HttpReply reply;
        FS_TRY(query_check_cancelled(upload->query, err));
        S3Request request = {upload->path, {"POST", .is_owed = true}, "uploads="}; /* we need its id to abort it */
        FS_TRY(s3_call(&part->arena, upload->query, &request, &reply, err));
        const char *id = xml_child(xml_parse(&part->arena, reply.body), "UploadId");
        if (!*id) return storage_fail(err, "S3 did not start the upload.");
        upload->id = arena_string(upload->arena, bytes_of(id));
    }
    Remote *remote = upload->query->remote;
    pthread_mutex_lock(&remote->lock);
    transfer_start(remote, &part->transfer);
    pthread_mutex_unlock(&remote->lock);
    upload->sent_count++;
    const MemoryBudget *budget = upload->query->budget;
    return await_parts(upload, budget->used_bytes > budget->limit_bytes / 2 ? 0 : PARTS_UNDER_WAY - 1, err);
}

FsStatus upload_write(Upload *upload, Bytes bytes, FsError *err) {
    upload->size_bytes += bytes.size;
    while (bytes.size > 0) {
        if (current_part(upload)->size == PART_BYTES && send_part(upload, err) != FS_OK)
            return fail_to_write(upload->path, err);
        Part *part = current_part(upload);
        size_t size = FS_MIN(bytes.size, PART_BYTES - part->size);
        FS_TRY(buffer_reserve(&part->arena, &part->buffer, upload->id ? PART_BYTES : part->size + size, err));
        memcpy(part->buffer.data + part->size, bytes.data, size);
        part->size += size;
        bytes = (Bytes){bytes.data + size, bytes.size - size};
    }
    return FS_OK;
}

PendingFiles *pending_find(const QueryContext *query, const char *name) {
    Remote *remote = query->remote;
    pthread_mutex_lock(&remote->lock);
    PendingFiles *draft = remote->drafts;
    while (draft && !strstr(name, draft->id)) draft = draft->next;
    pthread_mutex_unlock(&remote->lock);
    return draft;
}

void pending_add(PendingFiles *pending, const char *path, const char *upload, const char *part_list) {
    Remote *remote = pending->query->remote;
    Arena *arena = &remote->arena;
    pthread_mutex_lock(&remote->lock);
    list_push(arena, &pending->paths, arena_string(arena, bytes_of(path)));
    list_push(arena, &pending->uploads, arena_string(arena, bytes_of(upload)));
    list_push(arena, &pending->part_lists, arena_string(arena, bytes_of(part_list)));
    pthread_mutex_unlock(&remote->lock);
}

static FsStatus send_rest(Upload *upload, HttpReply *reply, FsError *err) {
    PendingFiles *draft = pending_find(upload->query, path_name(upload->path));
    if (!draft && !upload->id) {
        Part *part = current_part(upload);
        S3Request put = {upload->path, {"PUT", .body = {part->buffer.data, part->size}}};
        return s3_call(upload->arena, upload->query, &put, reply, err);
    }
    FS_TRY(send_part(upload, err));
    FS_TRY(await_parts(upload, 0, err));
    if (!draft)
        return complete_upload(upload->arena, upload->query, upload->path, upload->id, text_string(&upload->part_list),
                               reply, err);
    pending_add(draft, upload->path, upload->id, text_string(&upload->part_list));
    return FS_OK;
}

FsStatus upload_finish(Upload *upload, FileInfo *info, FsError *err) {
    HttpReply reply = {0};
    if (send_rest(upload, &reply, err) != FS_OK) return fail_to_write(upload->path, err);
    *info = object_info(upload->path, upload->size_bytes, reply.date_seconds, "");
    upload->is_finished = true;
    end_upload(upload);
    arena_free(upload->arena);
    object_forget(upload->query, upload->path);
    return FS_OK;
}

FsStatus remote_put(Arena *arena, const QueryContext *query, const char *path, Bytes contents, bool *was_taken,
                    FsError *err) {
    FS_TRY(check_writable(path, err));
    FS_TRY(query_check_cancelled(query, err));
    const char *etag = "";
    FsStatus status = was_taken ? s3_put_if(arena, query, path, contents, &etag, err)
                                : s3_call(arena, query, &(S3Request){path, {"PUT", .body = contents, .is_owed = true}},
                                          &(HttpReply){0}, err);
    if (was_taken) *was_taken = !etag;
    object_forget(query, path);
    return status == FS_OK ? FS_OK : fail_to_write(path, err);
}

static FsStatus remove_all(Arena *arena, const QueryContext *query, const char *path, FsError *err) {
    S3EntryList entries;
    if (s3_list(arena, query, arena_printf(arena, "%s/", path), LIST_ALL, &entries, err) != FS_OK)
        return error_is(err, "PATH_NOT_FOUND") ? FS_OK : FS_FAILED;
    NameList inside = {0};
    LIST_EACH (entry, entries) list_push(arena, &inside, entry->info.path);
    LIST_EACH (file, inside) object_forget(query, *file);
    object_forget(query, path);
    FS_TRY(s3_delete(query, inside, err));
    FS_TRY(s3_delete_folders(arena, query, path, inside, (NameList){0}, err));
    return s3_delete(query, (NameList){&path, 1}, err);
}

FsStatus remote_remove(const QueryContext *query, const char *path, FsError *err) {
    FS_TRY(check_writable(path, err));
    Arena arena = arena_make(query->budget);
    FsStatus status = remove_all(&arena, query, path, err);
    arena_free(&arena);
    if (status != FS_OK && !error_is_fatal(err)) error_wrap(err, "TASK_WRITE_FAILED", "Cannot remove %s.", path);
    return status;
}

static FsStatus complete_pending(void *context, size_t index, FsError *err) {
    const PendingFiles *pending = context;
    Arena arena = arena_make(pending->query->budget);
    FsStatus status =
        complete_upload(&arena, pending->query, pending->paths.items[index], pending->uploads.items[index],
                        pending->part_lists.items[index], &(HttpReply){0}, err);
    arena_free(&arena);
    return status;
}

static FsStatus abort_pending(void *context, size_t index, FsError *err) {
    const PendingFiles *pending = context;
    Arena arena = arena_make(pending->query->budget);
    FsStatus status =
        abort_upload(&arena, pending->query, pending->paths.items[index], pending->uploads.items[index], err);
    arena_free(&arena);
    return status;
}

FsStatus pending_complete(PendingFiles *pending, FsError *err) {
    return remote_parallel_for(pending->query, pending->paths.count, complete_pending, pending, err);
}

FsStatus pending_abort(PendingFiles *pending, FsError *err) {
    return remote_parallel_for(pending->query, pending->paths.count, abort_pending, pending, err);
}

static void end_pending(void *resource) {
    PendingFiles *pending = resource;
    Remote *remote = pending->query->remote;
    if (!pending->is_published) (void)!pending_abort(pending, &(FsError){0});
    pthread_mutex_lock(&remote->lock);
    PendingFiles **link = &remote->drafts;
    while (*link != pending) link = &(*link)->next;
    *link = pending->next;
    pthread_mutex_unlock(&remote->lock);
}

PendingFiles *pending_begin(Arena *arena, const QueryContext *query, const char *id) {
    PendingFiles *pending = arena_new(arena, PendingFiles);
    pthread_mutex_lock(&query->remote->lock);
    *pending = (PendingFiles){query->remote->drafts, query, id};
    query->remote->drafts = pending;
    pthread_mutex_unlock(&query->remote->lock);
    arena_defer(arena, end_pending, pending);
    return pending;
}
