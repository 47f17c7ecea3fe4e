/* HTTP requests with retries, over connections that all queries share. No error quotes a URL, a header or a body. */
#pragma once

#include "base/text_buffer.h"
#include "io/remote/context.h"

enum {
    HTTP_OK = 200,
    HTTP_PARTIAL = 206,
    HTTP_MOVED = 300, /* and up: not a success */
    HTTP_FORBIDDEN = 403,
    HTTP_NOT_FOUND = 404,
    HTTP_PRECONDITION_FAILED = 412,
    HTTP_BAD_RANGE = 416,
};

enum { DEFAULT_RETRY_LIMIT = 10 };

typedef struct HttpRequest {
    const char *method, *url;
    NameList headers; /* "Name: value" */
    Bytes body;
    uint64_t begin, end; /* a range of bytes, unless `end` is 0 */
    char *into;          /* where that range goes. NULL: the arena */
    const char *ca_file; /* NULL: the system's */
    uint32_t retry_limit;
    bool is_s3;   /* follows no redirect, and retries the errors that S3 puts in a reply's body */
    bool is_owed; /* is sent even if the query is cancelled */
    const atomic_bool *is_abandoned;
} HttpRequest;

typedef struct HttpReply {
    long status;
    Bytes body;
    const char *etag, *bucket_region, *put_id; /* "" if absent */
    int64_t modified_seconds, date_seconds;    /* 0 if absent */
    uint64_t begin, total_bytes;               /* of the resource that the body is part of */
} HttpReply;

#define PUT_ID_HEADER "x-amz-meta-firesteel-put"

/* A reply of any status is a success. Gives up the thread's core meanwhile. */
FS_MUST_CHECK FsStatus http_send(Arena *arena, const QueryContext *query, const HttpRequest *request, HttpReply *out,
                                 FsError *err);

/* Sleeps for a random time that doubles with `attempt`. */
FS_MUST_CHECK FsStatus http_back_off(const QueryContext *query, uint32_t attempt, FsError *err);

/* Without its quotes, which listings may leave out. */
const char *etag_bare(Arena *arena, Bytes etag);
