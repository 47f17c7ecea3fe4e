/* Finds the build rows whose range overlaps a probe row's. A bucket's rows are sorted by their low ends, so a binary
 * search cuts off those that begin too late. A tree of the highest high ends steps over those that end too early.
 * Values are compared by their leading sort words, which may let too many through but never too few. */
#pragma once

#include "exec/join_table.h"

typedef struct RangeIndex RangeIndex;

/* `low` and `high` are flat, with a value for each build row. One may be NULL. */
FS_MUST_CHECK FsStatus range_index_build(const QueryContext *query, Arena *arena, JoinTable *table, const Vector *low,
                                         const Vector *high, const RangeIndex **out, FsError *err);

/* Narrows a probe that has just started. It has a `high` if the build rows have a `low`, and the other way round.
 * Returns what `range_probe_next` takes, or NULL if `join_probe_next` will do. */
const uint64_t *range_probe_start(const RangeIndex *index, JoinProbe *probe, Arena *scratch, const Vector *low,
                                  const Vector *high);
JoinPairs range_probe_next(const RangeIndex *index, JoinProbe *probe, const uint64_t *lows, Arena *scratch);
