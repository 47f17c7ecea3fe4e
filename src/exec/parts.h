/* The output of an operator that has spilled. Each part is a morsel: the worker that takes it loads a bucket, and runs
 * the operator on that as if it had never spilled. */
#pragma once

#include "exec/buckets.h"

/* What it makes lives in the inner execution's arena. Called by many workers at once. */
typedef FsStatus PartOpener(void *context, Execution *inner, uint32_t part, Stream **out, FsError *err);

/* Whether a bucket that cannot be divided is too large for memory even when it runs alone. */
bool bucket_is_giant(const QueryContext *query, const Bucket *bucket);

/* For working on all of a bucket at once: a child of the execution's arena, on disk if the bucket is a giant. */
FS_MUST_CHECK FsStatus bucket_arena(Execution *inner, const Bucket *bucket, Arena **out, FsError *err);

/* A part for each bucket. One that needs much memory runs alone, on all cores. The openers' streams have `columns`, in
 * that order. */
Stream *stream_of_parts(Execution *execution, BucketList buckets, PartOpener *open, void *context, ExprList columns,
                        Arena *held);
