/* Groups on disk: keys and saved states, divided by hash and merged a bucket at a time. */
#pragma once

#include "exec/group_table.h"
#include "exec/spool.h"

FS_MUST_CHECK FsStatus group_spool_new(Execution *execution, Arena *arena, const GroupShape *shape, Spool **out,
                                       FsError *err);

/* The table is not updated again. */
FS_MUST_CHECK FsStatus group_table_spill(const GroupTable *table, Spool *spool, uint64_t place, FsError *err);

/* Keys and final values, as `columns`. The stream takes over `arena`. */
FS_MUST_CHECK FsStatus group_spool_results(Execution *execution, Arena *arena, const GroupShape *shape, Spool *spool,
                                           ExprList columns, Stream **out, FsError *err);
