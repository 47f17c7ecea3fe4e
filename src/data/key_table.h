/* Numbers distinct rows of key columns from 0, a batch at a time. Keys are equal as in compare.h. */
#pragma once

#include "data/builder.h"

#define KEY_NOT_FOUND UINT32_MAX

typedef struct KeyTable {
    Arena *arena;
    uint32_t column_count, count;
    VectorBuilder **keys; /* row i holds key i */
    uint64_t *hashes;     /* of each key */
    uint32_t hash_capacity;
    struct KeySlot *slots;
    size_t slot_count;
} KeyTable;

KeyTable *key_table_new(Arena *arena, const Type *const *types, uint32_t column_count);
FS_MUST_CHECK FsStatus key_table_reserve(KeyTable *table, size_t key_count, FsError *err);

/* `hashes` are from `vectors_hash`, or NULL to have them computed. */
FS_MUST_CHECK FsStatus key_table_insert(KeyTable *table, Arena *scratch, const Vector *const *keys,
                                        const uint64_t *hashes, uint32_t row_count, uint32_t *numbers, FsError *err);
void key_table_find(const KeyTable *table, Arena *scratch, const Vector *const *keys, uint32_t row_count,
                    uint32_t *numbers);
