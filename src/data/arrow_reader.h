/* Reads Arrow IPC streams from outside. Nothing in them is trusted. */
#pragma once

#include "data/batch.h"

typedef struct ArrowTable {
    const Type *schema;
    LIST_OF(Batch *) batches; /* flat, not empty, of any length */
} ArrowTable;

/* Appends a copy of the stream's rows to `table`, which is all zeros or has the same schema.
 *
 * `wanted` is NULL or a schema that lives as long as `arena`. Wherever the data has its structure, it supplies names,
 * nullability, metadata and the units of intervals. The values always keep the types that they were sent in. */
FS_MUST_CHECK FsStatus arrow_read(Arena *arena, Bytes stream, const Type *wanted, ArrowTable *table, FsError *err);
