/* Makes and removes files. Errors name the path. */
#pragma once

#include "io/file.h"

/* A new file that is written from front to back, by one thread at a time. It holds no descriptor between calls, so any
 * number can be under way. */
typedef struct OutputFile OutputFile;

/* Makes the folders above it. Unless it is finished, the file is removed when `arena` is freed. */
FS_MUST_CHECK FsStatus output_create(Arena *arena, const QueryContext *query, const char *path, OutputFile **out,
                                     FsError *err);
FS_MUST_CHECK FsStatus output_write(OutputFile *file, Bytes bytes, FsError *err);
/* After this the file survives a power cut. */
FS_MUST_CHECK FsStatus output_finish(OutputFile *file, FileInfo *info, FsError *err);

/* Makes a small file appear whole or not at all, with the folders above it. With `was_taken` it never replaces a file,
 * and of several callers in any processes exactly one succeeds. */
FS_MUST_CHECK FsStatus file_put(const QueryContext *query, const char *path, Bytes contents, bool *was_taken,
                                FsError *err);

/* For local paths. Makes the folders above `to`, and syncs none. */
FS_MUST_CHECK FsStatus file_move(const QueryContext *query, const char *from, const char *to, FsError *err);

FS_MUST_CHECK FsStatus folder_make(const QueryContext *query, const char *path, FsError *err);

/* A file, or a folder with all that it holds. It need not exist. Links are removed, not followed. */
FS_MUST_CHECK FsStatus path_remove(const QueryContext *query, const char *path, FsError *err);

bool path_is_link(const char *path);

/* A random UUID, for the names of files. */
const char *unique_name(Arena *arena);

/* For local paths. `output_fail` gives the cause in `errno`. */
FS_MUST_CHECK FsStatus path_sync(const char *path, FsError *err);
FS_MUST_CHECK FsStatus output_fail(const char *action, const char *path, FsError *err);

#define write_fail(err, ...) fs_fail(err, "TASK_WRITE_FAILED", __VA_ARGS__)
