/* Combines the groups of all morsels, so that the result does not depend on which thread read what.
 *
 * Each morsel is aggregated by itself into a partial: keys and saved states, partitioned by hash. Each partition then
 * merges the partials in morsel order. Every group's additions thus happen in an order that the input alone decides,
 * and floating-point sums have the same bits on any number of threads.
 *
 * When memory runs short, the merged groups and all later partials go to disk, in that same order. */
#pragma once

#include "exec/group_table.h"
#include "exec/pipeline.h"

typedef struct GroupMerge GroupMerge;

/* One worker's table for its current morsel. */
typedef struct MorselGroups {
    Arena *arena;
    GroupTable *table;
    uint32_t previous_count;
} MorselGroups;

GroupMerge *group_merge_new(Execution *execution, Arena *arena, const GroupShape *shape);

/* Brackets one pipeline. Several may feed the same groups, one after another. */
void group_merge_begin(GroupMerge *merge, uint32_t morsel_count);
FS_MUST_CHECK FsStatus group_merge_end(GroupMerge *merge, FsError *err);

/* The table for the worker's next batch. */
FS_MUST_CHECK FsStatus group_merge_table(GroupMerge *merge, MorselGroups *groups, Worker *worker, GroupTable **out,
                                         FsError *err);
FS_MUST_CHECK FsStatus group_merge_end_morsel(GroupMerge *merge, MorselGroups *groups, Worker *worker, FsError *err);

/* Keys and final values, as `columns`. The stream takes over the arena given to `group_merge_new`. A small result is in
 * order of first appearance. */
FS_MUST_CHECK FsStatus group_merge_results(GroupMerge *merge, ExprList columns, Stream **out, FsError *err);
