/* Sorts and top-N. */
#pragma once

#include "exec/pipeline.h"
#include "exec/sort_order.h"

/* The rows of a stream, in memory and in order. */
typedef struct SortedRows {
    Arena *arena;
    Batch *rows; /* unsorted: the columns that were asked for, then any other keys */
    ExprList columns;
    const SortColumn *keys;
    uint32_t *order;
    uint32_t count;
} SortedRows;

/* `keys` are EXPR_SORT_KEY. Only the first `limit` rows are kept, in memory that is proportional to that. */
FS_MUST_CHECK FsStatus sort_run(Stream *input, ExprList columns, ExprList keys, int64_t limit, SortedRows *out,
                                FsError *err);
