/* Packs the first keys of a sort into one word, by the ranges of their values. Most rows are then in order after one
 * pass, where each further key would have to be fetched row by row. */
#pragma once

#include "exec/sort_order.h"

/* Replaces the columns by others that give the same order, if that pays. They live in `arena`. */
FS_MUST_CHECK FsStatus sort_pack_keys(const QueryContext *query, Arena *arena, uint32_t row_count,
                                      const SortColumn **columns, uint32_t *column_count, FsError *err);
