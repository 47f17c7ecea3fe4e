/* S3's requests. Errors give a bare cause. */
#pragma once

#include "io/remote/bucket.h"
#include "io/remote/http.h"

typedef struct S3Request {
    const char *path;
    HttpRequest http;       /* without a URL */
    const char *parameters; /* escaped and sorted: "partNumber=1&uploadId=a%2Bb". May be NULL */
    const char *put_id;     /* stored with the object, or NULL */
} S3Request;

/* Adds the URL and, by Signature Version 4, the headers. `time` is as "20240131T235959Z". */
HttpRequest s3_sign(Arena *arena, const Bucket *bucket, const char *region, const S3Request *request, const char *time);

/* A reply of any status is a success. */
FS_MUST_CHECK FsStatus s3_send(Arena *arena, const QueryContext *query, const S3Request *request, HttpReply *out,
                               FsError *err);
/* Fails unless the reply is a success. */
FS_MUST_CHECK FsStatus s3_check(Arena *arena, const QueryContext *query, const char *path, const HttpReply *reply,
                                FsError *err);
/* Both steps. */
FS_MUST_CHECK FsStatus s3_call(Arena *arena, const QueryContext *query, const S3Request *request, HttpReply *out,
                               FsError *err);

/* "name=value", escaped. */
const char *s3_parameter(Arena *arena, const char *name, const char *value);

/* `*etag` is what the object must be now: "" for absent. It becomes the new one, or NULL if that did not hold. */
FS_MUST_CHECK FsStatus s3_put_if(Arena *arena, const QueryContext *query, const char *path, Bytes contents,
                                 const char **etag, FsError *err);

/* Deletes the objects, many at once, even if the query is cancelled. They need not exist. */
FS_MUST_CHECK FsStatus s3_delete(const QueryContext *query, NameList paths, FsError *err);

/* Deletes the markers of the folders below `top` that held `deleted` and hold none of `kept`. Some stores keep an empty
 * folder until then, and a thousand of those make SeaweedFS's listings end early. */
FS_MUST_CHECK FsStatus s3_delete_folders(Arena *arena, const QueryContext *query, const char *top, NameList deleted,
                                         NameList kept, FsError *err);

typedef struct S3Entry {
    FileInfo info; /* a folder's path ends in a slash */
    const char *etag;
} S3Entry;

typedef LIST_OF(S3Entry) S3EntryList;

typedef enum ListDepth { LIST_ALL, LIST_CHILDREN, LIST_FIRST_TWO } ListDepth;

/* What has a path that starts with `prefix`, ordered by path. A bucket that does not exist gives PATH_NOT_FOUND. */
FS_MUST_CHECK FsStatus s3_list(Arena *arena, const QueryContext *query, const char *prefix, ListDepth depth,
                               S3EntryList *out, FsError *err);

/* Appends the entries of one page. `*token` leads to the next, or is NULL. It and what else is parsed are in `scratch`.
 */
FS_MUST_CHECK FsStatus s3_parse_page(Arena *arena, Arena *scratch, const char *prefix, Bytes page, S3EntryList *entries,
                                     const char **token, FsError *err);

FileInfo object_info(const char *path, uint64_t size_bytes, int64_t modified_seconds, const char *etag);
