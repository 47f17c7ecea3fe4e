/* Stable partitioning of row numbers, the first step of large sorts and join tables. */
#pragma once

#include "base/query_context.h"

enum { MAX_PARTITIONS = 256 };

/* Fills `order` with 0 .. count - 1, grouped by `partitions[i]`. Partition p is `order[starts[p] .. starts[p + 1])`. */
FS_MUST_CHECK FsStatus rows_partition(const QueryContext *query, const uint8_t *partitions, uint32_t count,
                                      uint32_t *order, uint32_t starts[MAX_PARTITIONS + 1], FsError *err);

typedef FsStatus ChunkTask(void *context, uint32_t first, uint32_t count, FsError *err);

/* Runs `task` over 0 .. count - 1 in chunks, on all cores. */
FS_MUST_CHECK FsStatus rows_parallel_for(const QueryContext *query, uint32_t count, ChunkTask *task, void *context,
                                         FsError *err);
