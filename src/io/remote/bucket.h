/* How to reach a bucket, from the session's `fs.s3a.*` settings, the AWS variables and the shared files. */
#pragma once

#include "io/remote/context.h"

typedef struct Credentials {
    const char *key_id; /* NULL: anonymous */
    const char *secret, *token;
} Credentials;

typedef struct Bucket {
    struct Bucket *next;
    const char *name;
    Credentials credentials;
    _Atomic(const char *) region; /* the store may correct it */
    const char *scheme;
    const char *host; /* NULL: that of AWS for the region */
    const char *base; /* what the endpoint has after its host */
    bool is_in_path;  /* else the name is part of the host's */
    const char *ca_file;
    uint32_t retry_limit;
} Bucket;

/* The bucket of an S3 path. It lives as long as the query. */
FS_MUST_CHECK FsStatus bucket_find(const QueryContext *query, const char *path, Bucket **out, FsError *err);
/* Takes the region that a reply names. False if that changes nothing. */
bool bucket_move(const QueryContext *query, Bucket *bucket, const char *signed_region, const char *region);
const char *bucket_host(Arena *arena, const Bucket *bucket, const char *region);

/* A key of a section in the text of one of AWS's shared files, or NULL. A NULL key finds the section, as "". */
const char *profile_value(Arena *arena, Bytes file, const char *section, const char *key);

/* The file of certificates that the environment names for any HTTPS server, or NULL. */
const char *default_ca_file(void);
