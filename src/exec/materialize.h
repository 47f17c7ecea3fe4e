/* The sink that keeps all rows: in memory while they fit, and otherwise on disk. */
#pragma once

#include "exec/buckets.h"

typedef struct Materialized {
    Batch *rows; /* flat and in order; NULL if they were spilled */
    BucketList buckets;
} Materialized;

/* The result lives in `arena`. Without a routing, rows that do not fit are an error. With `null_row`, each column of a
 * batch has a null after its last row. */
FS_MUST_CHECK FsStatus stream_materialize(Stream *stream, Arena *arena, const Routing *routing, bool null_row,
                                          Materialized *out, FsError *err);

/* The same, but to disk whatever their size. Not for a range. */
FS_MUST_CHECK FsStatus stream_spill(Stream *stream, Arena *arena, const Routing *routing, Materialized *out,
                                    FsError *err);

/* The rows again; spilled ones bucket by bucket. */
Scan *scan_materialized(Arena *arena, const Materialized *materialized);

/* One flat batch of all the rows. It may borrow string bytes from them. */
FS_MUST_CHECK FsStatus batches_concatenate(Execution *execution, Arena *arena, BatchList batches, ExprList columns,
                                           bool null_row, Batch **out, FsError *err);
