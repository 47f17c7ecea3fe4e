/* Sorts and top-N. */
#pragma once

#include "exec/materialize.h"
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

/* Makes the stream's batches hold `columns` and then the other keys, which are EXPR_SORT_KEY. The result says where the
 * keys are, as columns too, and how to divide rows by them. */
Routing stream_prepare_sort(Stream *input, ExprList columns, ExprList keys);

/* Finds the order of `sorted->rows`, in its arena. */
FS_MUST_CHECK FsStatus sort_rows(const QueryContext *query, const Routing *by, SortedRows *sorted, FsError *err);

/* Makes a stream of sorted rows, which it takes over. */
typedef FsStatus SortedReader(const void *context, Execution *execution, const SortedRows *sorted, Stream **out,
                              FsError *err);

typedef struct SortRequest {
    ExprList columns, keys;
    /* Rows that do not fit in memory are sorted and read a part at a time. Those that are equal in so many of the first
     * keys are always in one part. */
    uint32_t whole_key_count;
    SortedReader *read; /* NULL: the rows as they are */
    const void *context;
    ExprList added_columns;   /* by `read` */
    uint32_t extra_row_bytes; /* that `read` needs */
} SortRequest;

FS_MUST_CHECK FsStatus stream_sort(Stream *input, const SortRequest *request, Stream **out, FsError *err);

/* The stream may end after `limit` rows. A small limit needs memory only in proportion to it. */
FS_MUST_CHECK FsStatus stream_sort_first(Stream *input, ExprList columns, ExprList keys, int64_t limit, Stream **out,
                                         FsError *err);
