/* Reads of remote files. A segment is the bytes of one request, and all the threads of a query share it. */
#pragma once

#include "io/remote/context.h"

/* As the calls in file.h. */
FS_MUST_CHECK FsStatus remote_open(const QueryContext *query, const char *path, File *out, FsError *err);
void remote_close(struct RemoteFile *file);
FS_MUST_CHECK FsStatus remote_read_at(const struct RemoteFile *file, uint64_t offset, char *buffer, size_t size_bytes,
                                      FsError *err);

/* Frees the segments that nobody holds, oldest first, down to this size. */
void segments_trim(Remote *remote, size_t kept_bytes);
