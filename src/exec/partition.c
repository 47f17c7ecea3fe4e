#include "exec/partition.h"

enum { CHUNK_ROWS = 1 << 16 };

typedef struct ChunkLoop {
    ChunkTask *task;
    void *context;
    uint32_t count;
} ChunkLoop;

static size_t chunk_count(uint32_t row_count) { return ((size_t)row_count + CHUNK_ROWS - 1) / CHUNK_ROWS; }

static FsStatus run_chunk(void *context, size_t index, FsError *err) {
    const ChunkLoop *loop = context;
    uint32_t first = (uint32_t)index * CHUNK_ROWS;
    return loop->task(loop->context, first, FS_MIN(loop->count - first, CHUNK_ROWS), err);
}

FsStatus rows_parallel_for(const QueryContext *query, uint32_t count, ChunkTask *task, void *context, FsError *err) {
    return query_parallel_for(query, chunk_count(count), run_chunk, &(ChunkLoop){task, context, count}, err);
}

typedef struct Partitioning {
    const uint8_t *partitions;
    uint32_t *order;
    uint32_t (*cursors)[MAX_PARTITIONS]; /* for each chunk: first its counts, then where it writes */
} Partitioning;

static FsStatus count_chunk(void *context, uint32_t first, uint32_t count, FsError *err) {
    const Partitioning *job = context;
    uint32_t *counts = memset(job->cursors[first / CHUNK_ROWS], 0, sizeof(*job->cursors));
    for (uint32_t row = first; row < first + count; row++) counts[job->partitions[row]]++;
    return FS_OK;
}

static FsStatus scatter_chunk(void *context, uint32_t first, uint32_t count, FsError *err) {
    const Partitioning *job = context;
    uint32_t *cursors = job->cursors[first / CHUNK_ROWS];
    for (uint32_t row = first; row < first + count; row++) job->order[cursors[job->partitions[row]]++] = row;
    return FS_OK;
}

FsStatus rows_partition(const QueryContext *query, const uint8_t *partitions, uint32_t count, uint32_t *order,
                        uint32_t starts[MAX_PARTITIONS + 1], FsError *err) {
    Arena arena = arena_make(query->budget);
    Partitioning job = {partitions, order, arena_alloc(&arena, chunk_count(count) * sizeof(*job.cursors))};
    FsStatus status = rows_parallel_for(query, count, count_chunk, &job, err);
    uint32_t position = 0;
    for (size_t partition = 0; status == FS_OK && partition < MAX_PARTITIONS; partition++) {
        starts[partition] = position;
        for (size_t chunk = 0; chunk < chunk_count(count); chunk++) {
            uint32_t size = job.cursors[chunk][partition];
            job.cursors[chunk][partition] = position;
            position += size;
        }
    }
    starts[MAX_PARTITIONS] = count;
    if (status == FS_OK) status = rows_parallel_for(query, count, scatter_chunk, &job, err);
    arena_free(&arena);
    return status;
}
