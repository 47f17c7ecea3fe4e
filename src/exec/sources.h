/* Scans over what is not a file. */
#pragma once

#include "exec/pipeline.h"

/* Batches of any length, with all their columns set. */
Scan *scan_batches(Arena *arena, BatchList batches);
/* These rows of one batch, in this order; NULL means `count` rows from the first. */
Scan *scan_rows(Arena *arena, Batch *batch, const uint32_t *rows, uint32_t count);
/* Morsel i is `rows[starts[i] .. starts[i + 1])`. */
Scan *scan_partitions(Arena *arena, Batch *batch, const uint32_t *rows, const uint32_t *starts, uint32_t count);
/* In so many morsels, unless that is 0. */
Scan *scan_range(Arena *arena, int64_t start, int64_t end, int64_t step, uint32_t partition_count);
