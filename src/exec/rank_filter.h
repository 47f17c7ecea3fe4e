/* Drops rows that cannot be among the first of their window partition, before they are sorted. */
#pragma once

#include "exec/pipeline.h"

/* `window` is an EXPR_WINDOW of row_number, rank or dense_rank. Every row that it puts at `limit` or below stays. */
void stream_filter_ranks(Stream *stream, const Expr *window, int64_t limit);
