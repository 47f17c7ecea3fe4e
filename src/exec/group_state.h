/* What the files of a group merge share. */
#pragma once

#include "exec/group_merge.h"
#include "exec/group_partial.h"
#include "exec/spool.h"

typedef struct MorselPartials {
    Partial *first, *last;
    atomic_bool ended;
} MorselPartials;

typedef struct Partition {
    pthread_mutex_t lock;
    uint32_t next_morsel;
    Arena *arena;
    GroupTable *table;
} Partition;

struct GroupMerge {
    Execution *execution;
    Arena *arena;
    const GroupShape *shape;
    const RowFeed *feed;
    MorselPartials *morsels;
    uint32_t morsel_count;
    atomic_size_t partial_rows, unmerged_rows, unmerged_bytes, merged_bytes;
    atomic_size_t expected_groups, first_table_bytes; /* by the first partition, which is merged ahead of the others */
    _Atomic(Spool *) spool;                           /* once it is set, nothing more is merged in memory */
    uint64_t first_place;                             /* in the spool, of the pipeline's morsels */
    uint32_t partition_count; /* 0 until the first pipeline has ended, and PARTITION_COUNT for any merge before that */
    bool is_being_read;
    Partition partitions[PARTITION_COUNT];
};

/* The merged groups have place 0. A morsel's partials from before the spill go before its others. */
static inline uint64_t spool_place(const GroupMerge *merge, size_t morsel, bool was_held) {
    return merge->first_place + 2 * morsel + !was_held;
}

/* group_merge.c. Merges the morsels that have ended into one partition, up to the first that has not. */
FS_MUST_CHECK FsStatus group_merge_catch_up(void *merge, size_t partition, FsError *err);

/* group_spill.c */
FS_MUST_CHECK FsStatus group_spill_if_tight(GroupMerge *merge, FsError *err);
/* Saved groups, or plain rows for a `feed`. */
FS_MUST_CHECK FsStatus group_spill(GroupMerge *merge, Batch *rows, const RowFeed *feed, uint64_t place, FsError *err);
/* After a pipeline: writes what is still in memory. */
FS_MUST_CHECK FsStatus group_spill_held(GroupMerge *merge, FsError *err);
FS_MUST_CHECK FsStatus group_spill_results(GroupMerge *merge, ExprList columns, Stream **out, FsError *err);
