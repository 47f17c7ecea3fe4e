/* Checkpoints: all the actions that hold at one version, as a row each. The caller holds a core. */
#pragma once

#include "formats/delta/snapshot.h"

/* Visits the actions of the parts, and of the sidecars that they name. */
FS_MUST_CHECK FsStatus checkpoint_read(Arena *scratch, const QueryContext *query, FileInfoList parts,
                                       const SqlSettings *settings, ActionVisitor *visit, void *context, FsError *err);

/* Writes one Parquet file, and points `_last_checkpoint` to it. */
FS_MUST_CHECK FsStatus checkpoint_write(Arena *scratch, const QueryContext *query, const Snapshot *snapshot,
                                        const SqlSettings *settings, FsError *err);
