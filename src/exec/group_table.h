/* Groups with their aggregate states. */
#pragma once

#include "data/batch.h"
#include "data/grouper.h"
#include "functions/function.h"

typedef struct GroupShape {
    uint32_t key_count, aggregate_count;
    const Type **key_types;
    const BoundFunction **aggregates;
    bool has_sets; /* grouping sets, for which grouping pays whatever the first rows suggest */
} GroupShape;

typedef struct GroupTable {
    Arena *arena;
    const GroupShape *shape;
    Grouper *grouper;
    uint32_t count, capacity; /* without keys there is always one group */
    void **states;            /* an array for each aggregate */
} GroupTable;

FS_MUST_CHECK FsStatus group_table_new(Arena *arena, const GroupShape *shape, uint32_t expected_groups,
                                       GroupTable **out, FsError *err);

/* Finds or adds each row's group. `*groups` is NULL without keys. `hashes` may be NULL. */
FS_MUST_CHECK FsStatus group_table_assign(GroupTable *table, Arena *scratch, const Vector *const *keys,
                                          const uint64_t *hashes, uint32_t row_count, const uint32_t **groups,
                                          FsError *err);

/* Updates one aggregate from its arguments, in any encoding. */
FS_MUST_CHECK FsStatus group_table_update(GroupTable *table, uint32_t aggregate, Arena *scratch, const Vector **args,
                                          const uint32_t *groups, uint32_t row_count, FsError *err);

/* Merges rows of keys and saved states, as `group_table_read` gives them. */
FS_MUST_CHECK FsStatus group_table_merge(GroupTable *table, Batch *saved, const uint64_t *hashes, FsError *err);

/* Some aggregates, whose arguments follow the keys in a batch of plain rows. Constant arguments are left out of it. */
typedef struct RowFeed {
    IndexList aggregates;
    LIST_OF(const Vector *) constants; /* for each of their arguments: its value, or NULL */
} RowFeed;

FS_MUST_CHECK FsStatus group_table_add_rows(GroupTable *table, const RowFeed *feed, Batch *rows, const uint64_t *hashes,
                                            FsError *err);

/* Keys and saved states in `rows->arena`, as if each row were a group. */
FS_MUST_CHECK FsStatus rows_as_groups(const GroupShape *shape, const RowFeed *feed, Batch *rows, Batch **out,
                                      FsError *err);

/* A row for each group: the keys, then each aggregate's saved state or final value. It borrows from the table. */
FS_MUST_CHECK FsStatus group_table_read(const GroupTable *table, Arena *arena, bool final, Batch **out, FsError *err);
