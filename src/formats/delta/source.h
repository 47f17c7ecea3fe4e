/* A Delta table as a source: Parquet files, of which the log tells the partitions, statistics and deleted rows. */
#pragma once

#include "formats/delta/snapshot.h"
#include "formats/format.h"

/* The `partition` of each of its files is the position in `entries`. */
typedef struct DeltaSource {
    FileSource files;
    const Snapshot *snapshot;
    DeltaFileList entries;
    const TableMetadata *columns; /* as they were when it was first opened */
    bool follows_log;             /* a query reads the version that is then the latest */
} DeltaSource;

/* NULL for a source of another kind. */
const DeltaSource *as_delta_source(const Source *source);

FS_MUST_CHECK FsStatus delta_source_open(Arena *arena, const QueryContext *query, const ReadRequest *request,
                                         const SqlSettings *settings, const Source **out, FsError *err);

/* Makes `*out` read just these files, whatever the log comes to say. No cache stands for it, and it does not
 * count as a read of the table's path. */
FS_MUST_CHECK FsStatus delta_source_of_files(Arena *arena, const QueryContext *query, const Snapshot *snapshot,
                                             DeltaFileList files, const SqlSettings *settings, DeltaSource *out,
                                             FsError *err);

typedef LIST_OF(const Snapshot *) SnapshotList;

/* Brings a source that follows a log up to date, with the columns that it had. Any other stays as it is. `latest` has
 * what one query has found so far, so that it sees each table at one version. The caller holds a core. */
FS_MUST_CHECK FsStatus delta_source_update(Arena *arena, const QueryContext *query, SnapshotList *latest,
                                           const Source **source, FsError *err);
