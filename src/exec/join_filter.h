/* Lets the keys of a join's build side narrow the other side where it is read: partitions, files, row groups and pages
 * are skipped, and rows are dropped before the operators in between see them. */
#pragma once

#include "exec/pipeline.h"

/* Adds filters to `execution->join_filters` for the leaves of `probe`, of which only rows are wanted whose `key` is
 * among the first `count` of the flat `keys`. What they need lives in `arena`. */
FS_MUST_CHECK FsStatus join_filter_add(Execution *execution, Arena *arena, const Vector *keys, uint32_t count,
                                       const Plan *probe, const Expr *key, FsError *err);

/* For a ScanRequest. */
ExprList join_filter_hints(const Execution *execution, const Plan *scan);

void stream_apply_join_filters(Stream *stream, const Plan *leaf);
