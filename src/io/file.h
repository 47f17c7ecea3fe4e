/* Files and folders. Everything above this layer reaches storage through these calls, with paths from `path_resolve`.
 * On a remote path they give up the thread's core while they wait, so the caller holds no lock that others wait for. */
#pragma once

#include "base/list.h"
#include "base/query_context.h"

typedef struct FileInfo {
    const char *path;
    uint64_t size_bytes;
    int64_t modified_nanos;
    bool is_folder;
    uint64_t version; /* a hash of a remote file's ETag */
} FileInfo;

typedef LIST_OF(FileInfo) FileInfoList;

void files_sort_by_path(FileInfoList files);

/* All zeros is a closed file. */
typedef struct File {
    FileInfo info; /* as it was when opened */
    int descriptor;
    bool is_open;
    struct RemoteFile *remote;    /* NULL for a local file */
    _Atomic uint64_t *bytes_read; /* counts them, unless it is NULL */
} File;

/* An absolute path with no `.`, `..` or doubled slash, from a path or a `file:` URI; or an S3 or HTTP URL
 * with nothing secret in it. Other schemes are refused. */
FS_MUST_CHECK FsStatus path_resolve(Arena *arena, const char *text, const char **out, FsError *err);
static inline bool path_is_local(const char *path) { return path[0] == '/'; }
/* Also for text that is not yet resolved. */
bool path_is_http(const char *path);
const char *path_join(Arena *arena, const char *folder, const char *name);
/* As Spark shows it: "file:/data/a". */
const char *path_uri(Arena *arena, const char *path);
/* What that puts before the path. */
static inline const char *path_scheme(const char *path) { return path_is_local(path) ? "file:" : ""; }
/* Above a bucket or a host is "/". */
const char *folder_of(Arena *arena, const char *path);
/* As a well-formed URI: "file:///data/a%20b". */
const char *path_escaped_uri(Arena *arena, const char *path);
static inline const char *path_name(const char *path) { return strrchr(path, '/') + 1; }

/* Fails with PATH_NOT_FOUND if nothing is there. */
FS_MUST_CHECK FsStatus file_stat(const QueryContext *query, const char *path, FileInfo *out, FsError *err);

/* The files and folders in a folder, ordered by name. */
FS_MUST_CHECK FsStatus folder_list(Arena *arena, const QueryContext *query, const char *path, FileInfoList *entries,
                                   FsError *err);

/* These fail with FAILED_READ_FILE and a bare cause: the caller knows best how to name the place. */

FS_MUST_CHECK FsStatus file_open(const QueryContext *query, const char *path, File *out, FsError *err);
/* Another handle on an open local file, which may since have lost its path. */
FS_MUST_CHECK FsStatus file_open_again(const File *file, const char *path, File *out, FsError *err);
void file_close(File *file);
/* Reads exactly `size_bytes`. Any number of threads may read one file. */
FS_MUST_CHECK FsStatus file_read_at(const File *file, uint64_t offset, void *buffer, size_t size_bytes, FsError *err);
/* Fails if the open file is no longer the version that `expected` describes. */
FS_MUST_CHECK FsStatus file_check_unchanged(const File *file, const FileInfo *expected, FsError *err);

/* The whole of a small file. An error names it. */
FS_MUST_CHECK FsStatus file_read_all(Arena *arena, const QueryContext *query, const char *path, Bytes *out,
                                     FsError *err);

FS_MUST_CHECK FsStatus fail_path_missing(const char *path, FsError *err);
/* With a bare cause. */
FS_MUST_CHECK FsStatus fail_file_missing(FsError *err);

#define read_fail(err, ...) fs_fail(err, "FAILED_READ_FILE.NO_HINT", __VA_ARGS__)
