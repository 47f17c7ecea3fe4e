/* Rows on disk, divided into buckets. Each bucket keeps the order of the input, whichever worker wrote what. */
#pragma once

#include "exec/pipeline.h"
#include "exec/router.h"

typedef struct Spool Spool;

/* At most BATCH_ROWS rows. */
typedef struct SpoolBlock {
    uint64_t offset, size_bytes;
    uint32_t row_count, bucket;
    uint64_t place, vector_bytes;
} SpoolBlock;

typedef struct Bucket {
    const Spool *spool;
    const SpoolBlock *blocks;
    size_t block_count;
    uint64_t row_count;
    uint64_t needed_bytes; /* for the operator to work on all of it at once */
    bool is_uniform;       /* its keys are all equal, or nearly so: dividing it again would not help */
} Bucket;

typedef LIST_OF(Bucket) BucketList;

/* How many buckets the memory allows a spool to write well. */
uint32_t spool_usual_bucket_count(const QueryContext *query);

/* It lives in `arena`, which no other thread uses meanwhile, and counts towards the execution's current node. It shares
 * the file of `earlier`, unless that is NULL. */
FS_MUST_CHECK FsStatus spool_new(Execution *execution, Arena *arena, const Spool *earlier, const Router *router,
                                 Spool **out, FsError *err);

/* One thread's way in, which collects rows until the blocks are worth writing. */
typedef struct SpoolWriter SpoolWriter;

SpoolWriter *spool_writer_new(Arena *arena, Spool *spool);
/* Rows are ordered by `place`, and then as they are added. One place has one writer. */
FS_MUST_CHECK FsStatus spool_add(SpoolWriter *writer, Batch *batch, uint64_t place, FsError *err);
FS_MUST_CHECK FsStatus spool_flush(SpoolWriter *writer, FsError *err);
/* Both at once, through a writer of its own. */
FS_MUST_CHECK FsStatus spool_write(Spool *spool, BatchList batches, uint64_t place, FsError *err);

/* Once all writers have flushed: an item for each of the router's buckets. */
BucketList spool_finish(Spool *spool);

/* How it was made. */
const Routing *bucket_routing(const Bucket *bucket);

/* The first blocks of `*rest`, which loses them: at least one, and then as many as fit in `max_rows`. */
Bucket bucket_take(Bucket *rest, uint64_t max_rows);

/* A bucket that has rows, as one flat batch. With `null_row`, each column has a null after its last row. */
FS_MUST_CHECK FsStatus bucket_read(Arena *arena, const Bucket *bucket, bool null_row, Batch **out, FsError *err);
