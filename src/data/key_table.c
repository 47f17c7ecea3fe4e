/* Open addressing with linear probing. A first pass trusts 32 bits of hash, a second compares the keys a column at a
 * time, and the rare row that was wrong takes a slow path. */
#include "data/key_table.h"

#include "data/compare.h"

enum { PREFETCH_ROWS = 16, CACHED_SLOTS = 1 << 15 };

typedef struct KeySlot {
    uint32_t tag;
    uint32_t number_plus_one; /* 0: empty */
} KeySlot;

/* Callers partition by the top bits and slots use the bottom ones. */
static uint32_t tag_of(uint64_t hash) { return (uint32_t)(hash >> 26); }

KeyTable *key_table_new(Arena *arena, const Type *const *types, uint32_t column_count) {
    KeyTable *table = arena_new(arena, KeyTable);
    *table = (KeyTable){arena, column_count, .keys = arena_array(arena, VectorBuilder *, column_count),
                        .slots = arena_new(arena, KeySlot), .slot_count = 1};
    for (uint32_t i = 0; i < column_count; i++) table->keys[i] = builder_new(arena, types[i]);
    return table;
}

FsStatus key_table_reserve(KeyTable *table, size_t key_count, FsError *err) {
    if (key_count <= table->hash_capacity) return FS_OK;
    if (key_count > INT32_MAX) return fs_fail(err, "SIZE_LIMIT_EXCEEDED", "A hash table has too many distinct keys.");
    size_t slot_count = next_power_of_two(key_count * 2), capacity = slot_count / 2;
    FS_TRY(arena_try_grow(table->arena, &table->hashes, table->hash_capacity * sizeof(uint64_t),
                          capacity * sizeof(uint64_t), err));
    KeySlot *slots;
    FS_TRY(arena_try_alloc(table->arena, slot_count * sizeof(KeySlot), &slots, err));
    arena_release(table->arena, table->slots, table->slot_count * sizeof(KeySlot));
    memset(slots, 0, slot_count * sizeof(KeySlot));
    for (uint32_t number = 0; number < table->count; number++) {
        size_t slot = table->hashes[number] & (slot_count - 1);
        while (slots[slot].number_plus_one) slot = (slot + 1) & (slot_count - 1);
        slots[slot] = (KeySlot){tag_of(table->hashes[number]), number + 1};
    }
    table->slots = slots;
    table->slot_count = slot_count;
    table->hash_capacity = (uint32_t)capacity;
    return FS_OK;
}

/* The first slot that is empty or has the hash's tag. */
static FS_ALWAYS_INLINE KeySlot *probe(KeySlot *slots, size_t mask, uint64_t hash) {
    size_t slot = hash & mask;
    while (slots[slot].number_plus_one && slots[slot].tag != tag_of(hash)) slot = (slot + 1) & mask;
    return &slots[slot];
}

/* The first slot that is empty or holds exactly this key. */
static KeySlot *probe_exactly(const KeyTable *table, const Vector *const *keys, uint32_t row, uint64_t hash) {
    for (size_t slot = hash;; slot++) {
        KeySlot *candidate = &table->slots[slot & (table->slot_count - 1)];
        if (!candidate->number_plus_one) return candidate;
        uint32_t number = candidate->number_plus_one - 1;
        bool equal = table->hashes[number] == hash;
        for (uint32_t i = 0; equal && i < table->column_count; i++)
            equal = value_equal(keys[i], row, &table->keys[i]->vector, number);
        if (equal) return candidate;
    }
}

static const uint64_t *hash_rows(const KeyTable *table, Arena *scratch, const Vector *const *keys, uint32_t row_count) {
    uint64_t *hashes = arena_array(scratch, uint64_t, row_count);
    vectors_hash(scratch, keys, table->column_count, row_count, hashes);
    return hashes;
}

static const uint8_t *verify(const KeyTable *table, Arena *scratch, const Vector *const *keys, const uint32_t *rows,
                             const uint32_t *numbers, uint32_t count) {
    uint8_t *equal = memset(arena_alloc(scratch, count), 1, count);
    for (uint32_t i = 0; i < table->column_count; i++)
        vectors_match(scratch, keys[i], rows, &table->keys[i]->vector, numbers, count, equal);
    return equal;
}

static FsStatus append_keys(KeyTable *table, const Vector *const *keys, const uint32_t *rows, uint32_t count,
                            FsError *err) {
    for (uint32_t i = 0; i < table->column_count; i++)
        FS_TRY(builder_append_rows(table->keys[i], keys[i], rows, count, err));
    return FS_OK;
}

FsStatus key_table_insert(KeyTable *table, Arena *scratch, const Vector *const *keys, const uint64_t *hashes,
                          uint32_t row_count, uint32_t *numbers, FsError *err) {
    if (!hashes) hashes = hash_rows(table, scratch, keys, row_count);
    FS_TRY(key_table_reserve(table, (size_t)table->count + row_count, err));
    uint32_t *new_rows = arena_array(scratch, uint32_t, row_count);
    uint32_t count = table->count, first_new = count;
    KeySlot *slots = table->slots;
    size_t mask = table->slot_count - 1;
    for (uint32_t row = 0; row < row_count; row++) {
        if (mask >= CACHED_SLOTS && row + PREFETCH_ROWS < row_count)
            __builtin_prefetch(&slots[hashes[row + PREFETCH_ROWS] & mask]);
        KeySlot *slot = probe(slots, mask, hashes[row]);
        if (!slot->number_plus_one) {
            new_rows[count - first_new] = row;
            table->hashes[count] = hashes[row];
            *slot = (KeySlot){tag_of(hashes[row]), ++count};
        }
        numbers[row] = slot->number_plus_one - 1;
    }
    table->count = count;
    FS_TRY(append_keys(table, keys, new_rows, count - first_new, err));
    if (count - first_new == row_count) return FS_OK;

    const uint8_t *equal = verify(table, scratch, keys, NULL, numbers, row_count);
    for (const uint8_t *wrong = equal; (wrong = memchr(wrong, 0, (size_t)(equal + row_count - wrong))); wrong++) {
        uint32_t row = (uint32_t)(wrong - equal);
        KeySlot *slot = probe_exactly(table, keys, row, hashes[row]);
        if (!slot->number_plus_one) {
            FS_TRY(append_keys(table, keys, &row, 1, err));
            table->hashes[table->count] = hashes[row];
            *slot = (KeySlot){tag_of(hashes[row]), ++table->count};
        }
        numbers[row] = slot->number_plus_one - 1;
    }
    return FS_OK;
}

void key_table_find(const KeyTable *table, Arena *scratch, const Vector *const *keys, uint32_t row_count,
                    uint32_t *numbers) {
    const uint64_t *hashes = hash_rows(table, scratch, keys, row_count);
    uint32_t *rows = arena_array(scratch, uint32_t, row_count), *candidates = arena_array(scratch, uint32_t, row_count);
    uint32_t count = 0;
    for (uint32_t row = 0; row < row_count; row++) {
        numbers[row] = candidates[count] = probe(table->slots, table->slot_count - 1, hashes[row])->number_plus_one - 1;
        rows[count] = row;
        count += numbers[row] != KEY_NOT_FOUND;
    }
    const uint8_t *equal = verify(table, scratch, keys, rows, candidates, count);
    for (uint32_t i = 0; i < count; i++)
        if (!equal[i]) numbers[rows[i]] = probe_exactly(table, keys, rows[i], hashes[rows[i]])->number_plus_one - 1;
}
