/* Combines the groups of all morsels, so that the result does not depend on which thread read what.
 *
 * Each morsel is aggregated by itself into partials, which are partitioned by hash. Each partition then merges the
 * partials in morsel order. Every group's additions thus happen in an order that the input alone decides, and
 * floating-point sums have the same bits on any number of threads.
 *
 * Partials are merged early only where that frees memory. Otherwise a partition's table is built when its results are
 * read, and lives only that long. When memory runs short, everything goes to disk, in that same order. */
#pragma once

#include "exec/group_table.h"
#include "exec/pipeline.h"

typedef struct GroupMerge GroupMerge;

/* One worker's state for its current morsel. */
typedef struct MorselGroups {
    Arena *arena;
    GroupTable *table;
    uint32_t previous_count;
    uint32_t row_count, trial_count; /* that the table has seen; and its groups after the first of them */
    bool lists_rows;                 /* rather than grouping them */
    Batch *listed;
    VectorBuilder **builders;
} MorselGroups;

GroupMerge *group_merge_new(Execution *execution, Arena *arena, const GroupShape *shape);

/* Starts a pipeline. Several may feed the same groups, one after another. Without `feed`, rows are never listed. */
FS_MUST_CHECK FsStatus group_merge_begin(GroupMerge *merge, uint32_t morsel_count, const RowFeed *feed, FsError *err);
FS_MUST_CHECK FsStatus group_merge_end(GroupMerge *merge, FsError *err);

/* The table for the worker's next rows. NULL if its keys hardly repeat, and the rows are to be listed. */
FS_MUST_CHECK FsStatus group_merge_table(GroupMerge *merge, MorselGroups *groups, Worker *worker, uint32_t row_count,
                                         GroupTable **out, FsError *err);
/* `rows` has the keys and then the feed's arguments. */
FS_MUST_CHECK FsStatus group_merge_list(GroupMerge *merge, MorselGroups *groups, Worker *worker, Batch *rows,
                                        FsError *err);
FS_MUST_CHECK FsStatus group_merge_end_morsel(GroupMerge *merge, MorselGroups *groups, Worker *worker, FsError *err);

/* Keys and final values, as `columns`. The stream takes over the arena given to `group_merge_new`. A small result is in
 * order of first appearance. */
FS_MUST_CHECK FsStatus group_merge_results(GroupMerge *merge, ExprList columns, Stream **out, FsError *err);
