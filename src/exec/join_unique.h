/* The table of a join whose build keys do not repeat, as a foreign key's target has them. A probe takes one step: to an
 * array for dense integers, and otherwise to a slot with the row and a tag. */
#pragma once

#include "exec/join_table.h"

/* The table has its keys and buckets chosen. Sets `is_unique`, or leaves it as it was if some key repeats. */
FS_MUST_CHECK FsStatus unique_table_build(const QueryContext *query, Arena *arena, JoinTable *table, uint32_t row_count,
                                          FsError *err);

JoinPairs unique_table_probe(const JoinTable *table, Arena *scratch, const Vector *const *keys, uint32_t row_count);
