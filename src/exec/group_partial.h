/* What a piece of a morsel adds to the groups, partitioned by hash: saved groups, or plain rows where they hardly
 * repeat. */
#pragma once

#include "exec/group_table.h"

enum { PARTITION_BITS = 6, PARTITION_COUNT = 1 << PARTITION_BITS, ALL_PARTITIONS = PARTITION_COUNT };

static inline uint32_t partition_of(uint64_t hash) { return (uint32_t)(hash >> (64 - PARTITION_BITS)); }

typedef struct Partial {
    struct Partial *next; /* of the same morsel */
    Arena arena;
    Batch *rows;
    const RowFeed *feed; /* NULL for saved groups */
    uint32_t key_count;
    const uint64_t *hashes; /* or NULL */
    const uint32_t *order;  /* the rows by partition, or NULL if they are stored that way */
    uint32_t starts[PARTITION_COUNT + 1];
    _Atomic uint32_t readers;
} Partial;

/* Copies flat rows into the partial's arena. `hashes` is NULL without keys. */
FS_MUST_CHECK FsStatus partial_fill(Partial *partial, Arena *scratch, Batch *rows, const uint64_t *hashes,
                                    FsError *err);

/* Of a batch that starts with the partial's keys, which are set. */
const uint64_t *partial_hashes(const Partial *partial, Arena *scratch, const Batch *rows);

static inline uint32_t partial_size(const Partial *partial, uint32_t partition) {
    return partition == ALL_PARTITIONS ? partial->rows->row_count
                                       : partial->starts[partition + 1] - partial->starts[partition];
}

FS_MUST_CHECK FsStatus partial_merge(const Partial *partial, uint32_t partition, GroupTable *table, Arena *scratch,
                                     FsError *err);
