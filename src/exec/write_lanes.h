/* The way from rows to files. Each folder has a lane: a queue of blocks in file order. Any worker may encode a block,
 * and whoever completes the front of a queue writes it out. */
#pragma once

#include "data/key_table.h"
#include "data/row_pile.h"
#include "exec/pipeline.h"
#include "formats/written.h"

typedef struct Lane Lane;

typedef struct Block {
    Arena arena;
    Lane *lane;
    RowPile rows;
    struct Block *borrowed; /* a list of those whose rows `rows` has taken over */
    Bytes bytes;
    EncodedBlock encoded; /* has no rows until the block is encoded */
    bool starts_file, is_ready;
    uint32_t part;
    struct Block *next; /* in whichever list holds it */
    struct Block *next_job, *next_made;
} Block;

typedef struct BlockQueue {
    Block *first, *last;
} BlockQueue;

void block_queue_push(BlockQueue *queue, Block *block);

typedef struct Lanes {
    Execution *execution;
    FileWrite *write;
    bool ends_files_by_size;
    size_t max_block_bytes; /* every core may be encoding a block, which takes several times its size */

    pthread_mutex_t lock;
    KeyTable *folders;
    LIST_OF(Lane *) all;
    Block *made, *spare, *first_job, *last_job;
    atomic_size_t unwritten_bytes; /* encoded, and in the lanes' queues */
    uint32_t writing_count;
    pthread_cond_t written;

    /* Only for the worker that has the turn. */
    uint32_t part;
    LIST_OF(Lane *) gathering; /* may have rows that are too few for a block yet */
    size_t gathered_bytes;
    Arena turn_arena;
} Lanes;

Lanes lanes_make(Execution *execution, FileWrite *write, bool ends_files_by_size);
void lanes_free(Lanes *lanes);
EncoderWorker lanes_encoder(Lanes *lanes, Arena *arena);

/* The lane for one row of the partition columns. */
FS_MUST_CHECK FsStatus lanes_find(Lanes *lanes, Arena *scratch, const Vector *const *columns, uint32_t row, Lane **out,
                                  FsError *err);

Block *block_new(Lanes *lanes, Lane *lane);
/* Encodes the block's own rows, or `rows` in their place. */
FS_MUST_CHECK FsStatus block_encode(Lanes *lanes, EncoderWorker *encoder, Block *block, Batch *rows, FsError *err);

/* Takes the next block in row order, encoded or not. The caller has the turn. */
FS_MUST_CHECK FsStatus lanes_accept(Lanes *lanes, Block *block, uint32_t part, FsError *err);
/* Encodes and writes whatever is waiting for that. */
FS_MUST_CHECK FsStatus lanes_work(Lanes *lanes, EncoderWorker *encoder, FsError *err);
/* Writes the last rows, ends the files and lists them in the write. */
FS_MUST_CHECK FsStatus lanes_finish(Lanes *lanes, FsError *err);
