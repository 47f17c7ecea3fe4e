/* The version of each remote file that a query reads. A listing tells it, so opening a listed file costs no request. */
#pragma once

#include "io/remote/s3.h"

typedef struct RemoteObject {
    FileInfo info;
    const char *etag;
    Bytes whole;                        /* from a server that does not serve ranges, or else NULL */
    LIST_OF(struct Segment *) segments; /* by offset */
} RemoteObject;

/* The caller holds the lock. NULL if the query has not seen it. */
RemoteObject *object_find(Remote *remote, const char *path);
void objects_remember(const QueryContext *query, S3EntryList entries);
void object_forget(const QueryContext *query, const char *path);

/* These fail with a bare cause. */

/* `*out` is NULL if it does not exist. */
FS_MUST_CHECK FsStatus object_look_up(const QueryContext *query, const char *path, bool asks_again, RemoteObject **out,
                                      FsError *err);
/* Sends a request for a range, and fails if the reply is of another version. */
FS_MUST_CHECK FsStatus object_fetch(Arena *arena, const QueryContext *query, const RemoteObject *object,
                                    HttpRequest request, FsError *err);
/* As it is now, in one request. */
FS_MUST_CHECK FsStatus object_read_all(Arena *arena, const QueryContext *query, const char *path, Bytes *out,
                                       FsError *err);
