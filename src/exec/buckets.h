/* Working through spilled rows: dividing buckets until they fit in memory, and reading them as streams. */
#pragma once

#include "exec/spool.h"

/* The most that a bucket should need, if every core is to work on one. */
size_t bucket_limit_bytes(const QueryContext *query);

/* Into how many to divide it; 1 if it is small enough or cannot be divided. */
uint32_t bucket_share_count(const QueryContext *query, const Bucket *bucket);

/* The same way again, into `count` buckets. */
Routing routing_refined(const Bucket *bucket, uint32_t count);

/* The buckets live in `arena`. */
FS_MUST_CHECK FsStatus bucket_divide(Execution *execution, Arena *arena, const Bucket *bucket, const Routing *routing,
                                     BucketList *out, FsError *err);

/* Drops the empty buckets, and divides those that are too large. */
FS_MUST_CHECK FsStatus buckets_refine(Execution *execution, Arena *arena, BucketList *buckets, FsError *err);

/* Spreads `count` rows evenly over the batches, which have all their columns set. */
FS_MUST_CHECK FsStatus batches_sample(Arena *arena, BatchList batches, uint32_t count, Batch **out, FsError *err);
FS_MUST_CHECK FsStatus bucket_sample(Arena *arena, const Bucket *bucket, uint32_t count, Batch **out, FsError *err);
uint32_t routing_sample_rows(const Routing *routing);

/* The rows of the buckets in order; with `is_partitioned`, a morsel for each bucket. */
Scan *scan_buckets(Arena *arena, BucketList buckets, bool is_partitioned);
static inline Scan *scan_bucket(Arena *arena, const Bucket *bucket) {
    return scan_buckets(arena, (BucketList){(Bucket *)bucket, 1}, false);
}
