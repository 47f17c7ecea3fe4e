/* An arena whose large blocks lie in a mapped spill file. It is the last resort, for rows that must all be addressable
 * at once and do not fit in memory. It is quick only where they are visited more or less in order. */
#pragma once

#include "base/query_context.h"

/* A child of `parent`, with room for several times `expected_bytes`. `*spill_bytes` counts what it takes. */
FS_MUST_CHECK FsStatus disk_arena_new(Arena *parent, const QueryContext *query, uint64_t expected_bytes,
                                      _Atomic uint64_t *spill_bytes, Arena **out, FsError *err);
