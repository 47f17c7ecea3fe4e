/* What a file format implements to be written. A file is a header, blocks and a footer. Blocks are encoded apart from
 * one another, on any core, before their place in a file is known. Folders, names, order and commits are shared. */
#pragma once

#include "data/settings.h"
#include "plan/plan.h"

/* A row group, or a run of lines that is compressed by itself. */
typedef struct EncodedBlock {
    uint64_t row_count;
    uint64_t offset;     /* in its file; known only by the time of the footer */
    const void *summary; /* what the footer needs of it */
} EncodedBlock;

typedef LIST_OF(EncodedBlock) EncodedBlockList;

/* One worker's memory. */
typedef struct EncoderWorker {
    Arena *arena;   /* lives as long as the worker */
    Arena *scratch; /* reset after each block, once its bytes have been written or copied */
    Arena *kept;    /* for summaries; lives until the write ends */
    void *state;    /* the format's own; NULL at first */
} EncoderWorker;

/* Immutable, and shared by all workers. A format extends it. */
typedef struct Encoder {
    const Type *schema;
    const char *extension; /* as Spark names its files: ".snappy.parquet", ".csv.gz" */
    /* A block has at least this many rows if the input has them and memory allows, and under twice as many or one batch
     * more. At 1 each batch is a block, and no row is copied. */
    uint32_t block_rows;
    Bytes header;
    /* The batches have the schema's columns, in any encoding, and at least one row. */
    FsStatus (*encode)(const struct Encoder *encoder, EncoderWorker *worker, BatchList rows, Bytes *bytes,
                       const void **summary, FsError *err);
    /* NULL if there is no footer. There may be no blocks. */
    FsStatus (*finish)(const struct Encoder *encoder, Arena *arena, EncodedBlockList blocks, Bytes *footer,
                       FsError *err);
} Encoder;

/* Refuses the types and options that the format cannot write. `settings` has the zone of the `timeZone` option, and
 * `options` has the `spark.*` settings that the session has set. */
typedef FsStatus EncoderOpen(Arena *arena, const Type *schema, OptionList options, const SqlSettings *settings,
                             const Encoder **out, FsError *err);
