/* Folders on S3 are the common starts of keys. An HTTP server has none. These are as the calls in file.h and draft.h.
 */
#pragma once

#include "io/remote/s3.h"

FS_MUST_CHECK FsStatus remote_stat(const QueryContext *query, const char *path, FileInfo *out, FsError *err);
/* Only the entries whose names start with `start`. */
FS_MUST_CHECK FsStatus remote_list(Arena *arena, const QueryContext *query, const char *path, const char *start,
                                   FileInfoList *entries, FsError *err);

/* Takes one listing of every path that starts with `prefix`, with all or none of each write. Until `arena` is freed,
 * it answers the two calls above. */
FS_MUST_CHECK FsStatus remote_hold(Arena *arena, const QueryContext *query, const char *prefix, FsError *err);
