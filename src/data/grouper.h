/* Finds each row's group. Where the keys are dictionary codes or small integers, an array in front of the hash table
 * remembers the group of each combination, so only the first row of a combination is hashed. */
#pragma once

#include "data/key_table.h"

typedef struct Grouper {
    KeyTable *table;
    struct Axis *axes; /* one for each key */
    uint32_t *cache;   /* group + 1 for each combination, or 0 */
    size_t cache_capacity;
    bool cache_is_current;
} Grouper;

Grouper *grouper_new(Arena *arena, const Type *const *key_types, uint32_t key_count);

FS_MUST_CHECK FsStatus grouper_assign(Grouper *grouper, Arena *scratch, const Vector *const *keys, uint32_t row_count,
                                      uint32_t *groups, FsError *err);
