/* A Delta table at one version. It is immutable, and any thread may read it. */
#pragma once

#include "formats/delta/log.h"
#include "formats/delta/metadata.h"

typedef struct Snapshot {
    const char *path;
    int64_t version;    /* NO_VERSION if there is no table, and then the rest is empty */
    FileInfo last_file; /* the newest of the log's files that it was made from */
    json_t *protocol;
    TableMetadata metadata;
    json_t *transactions, *domains; /* `txn` actions by `appId`, and `domainMetadata` by `domain` */
    DeltaFileList files, removed;
} Snapshot;

/* The version that a reader's options name, or else the latest. `path` is resolved. The caller holds a core. */
FS_MUST_CHECK FsStatus snapshot_load(Arena *arena, const QueryContext *query, const char *path, OptionList options,
                                     const SqlSettings *settings, const Snapshot **out, FsError *err);

/* Whether it is still the latest version. */
FS_MUST_CHECK FsStatus snapshot_is_current(Arena *arena, const QueryContext *query, const Snapshot *snapshot, bool *out,
                                           FsError *err);

FS_MUST_CHECK FsStatus fail_no_delta_table(Arena *arena, const char *path, FsError *err);
