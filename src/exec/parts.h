/* The output of an operator that has spilled. Each part is a morsel: the worker that takes it loads a bucket, and runs
 * the operator on that as if it had never spilled. */
#pragma once

#include "exec/buckets.h"

/* What it makes lives in the inner execution's arena. Called by many workers at once. */
typedef FsStatus PartOpener(void *context, Execution *inner, uint32_t part, Stream **out, FsError *err);

/* A part for each bucket. One that needs much memory runs alone, on all cores. The openers' streams have `columns`, in
 * that order. */
Stream *stream_of_parts(Execution *execution, BucketList buckets, PartOpener *open, void *context, ExprList columns,
                        Arena *held);
