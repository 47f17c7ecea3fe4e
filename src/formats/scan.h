/* The start of a pipeline: input cut into morsels that workers read independently.
 *
 * Morsels are numbered in row order. Their boundaries, and those of their batches, depend on the input alone, never on
 * the number of threads or on timing: that is what makes results repeat. */
#pragma once

#include "base/query_context.h"
#include "data/batch.h"

/* The size to aim for: large enough to pay for a partial aggregate, small enough to balance the cores. */
enum { MORSEL_ROWS = 32 * BATCH_ROWS };

typedef struct Scan Scan;

typedef struct ScanOps {
    /* Makes one worker's reading state in `arena`, which is freed when the worker ends. */
    FsStatus (*open_cursor)(Scan *scan, Arena *arena, void **cursor, FsError *err);
    /* Morsels come in any order, and the previous one may not have been read to its end. */
    FsStatus (*start_morsel)(void *cursor, uint32_t morsel, FsError *err);
    /* Yields at most BATCH_ROWS rows, perhaps none, or NULL at the morsel's end. The batch is valid until the next
     * call, before which `scratch` is reset. */
    FsStatus (*next_batch)(void *cursor, Arena *scratch, Batch **out, FsError *err);
} ScanOps;

struct Scan {
    const ScanOps *ops;
    uint32_t morsel_count;
    /* Marks the morsels that are cheaper for the worker that read the one before, as within a Parquet row group. Such a
     * run is split only when a worker would otherwise be idle. NULL: none. */
    const bool *continues_previous;
    uint64_t row_count; /* before any filter; an estimate for text files */
};
