/* Writes to S3. Unless they say otherwise, these are as the calls in output.h. */
#pragma once

#include "io/output.h"
#include "io/remote/s3.h"

typedef struct Upload Upload;

FS_MUST_CHECK FsStatus upload_create(Arena *arena, const QueryContext *query, const char *path, Upload **out,
                                     FsError *err);
FS_MUST_CHECK FsStatus upload_write(Upload *upload, Bytes bytes, FsError *err);
FS_MUST_CHECK FsStatus upload_finish(Upload *upload, FileInfo *info, FsError *err);

FS_MUST_CHECK FsStatus remote_put(Arena *arena, const QueryContext *query, const char *path, Bytes contents,
                                  bool *was_taken, FsError *err);
FS_MUST_CHECK FsStatus remote_remove(const QueryContext *query, const char *path, FsError *err);

FS_MUST_CHECK FsStatus check_writable(const char *path, FsError *err);
/* Restates a bare cause. */
FS_MUST_CHECK FsStatus fail_to_write(const char *path, FsError *err);

/* While a draft lasts, the files with its id in their names are uploaded but left incomplete, so nobody sees them. */
typedef struct PendingFiles {
    struct PendingFiles *next;
    const QueryContext *query;
    const char *id;
    NameList paths, uploads, part_lists;
    bool is_published; /* else they are aborted when the arena is freed */
} PendingFiles;

PendingFiles *pending_begin(Arena *arena, const QueryContext *query, const char *id);
/* The one whose id is part of the name, or NULL. */
PendingFiles *pending_find(const QueryContext *query, const char *name);
void pending_add(PendingFiles *pending, const char *path, const char *upload, const char *part_list);
/* Makes them appear, one by one. */
FS_MUST_CHECK FsStatus pending_complete(PendingFiles *pending, FsError *err);
/* Aborts those that are still incomplete, even if the query is cancelled. */
FS_MUST_CHECK FsStatus pending_abort(PendingFiles *pending, FsError *err);
