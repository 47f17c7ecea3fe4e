/* What the layers above must know of S3 and HTTP, beyond the calls in file.h. */
#pragma once

#include "io/file.h"
#include "text/options.h"

/* A session's setting, or NULL. Called from any thread. */
typedef const char *SettingLookup(void *context, Arena *arena, const char *key);

/* Sets `query->remote`, which costs nothing until it is used. Every file is closed before `remote_end`. */
void remote_begin(Arena *arena, QueryContext *query, SettingLookup *lookup, void *context);
void remote_end(QueryContext *query);

/* Spark would take a reader's or a writer's `fs.s3a.*` options as settings. */
FS_MUST_CHECK FsStatus refuse_storage_options(const char *path, OptionList options, FsError *err);

/* How many tasks on files like this one can run at once: more than there are cores, if they wait for the network. */
uint32_t storage_width(const QueryContext *query, const char *path);
/* As `query_parallel_for`, that many at once. */
FS_MUST_CHECK FsStatus storage_parallel_for(const QueryContext *query, const char *path, size_t count,
                                            ParallelTask *task, void *context, FsError *err);

typedef struct RemoteSpan {
    const char *path;
    uint64_t begin, end;
} RemoteSpan;

typedef LIST_OF(RemoteSpan) RemoteSpanList;

/* Parts of remote files that are fetched in the background and kept for `file_read_at`. */
typedef struct Prefetch Prefetch;

/* `arena` is freed before the query ends. */
Prefetch *prefetch_new(Arena *arena, const QueryContext *query);
/* Replaces what is kept. The files have been opened in this query. Earlier spans come first, and spans that follow one
 * another closely share a request. */
void prefetch_set(Prefetch *prefetch, RemoteSpanList spans);

/* Says that a remote file is being read in order, now at `offset`, and at most up to `end`. */
void file_read_ahead(const File *file, uint64_t offset, uint64_t end);
