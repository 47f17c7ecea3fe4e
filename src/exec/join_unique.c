#include "exec/join_unique.h"

#include "base/cpu.h"
#include "data/compare.h"
#include "data/move.h"
#include "exec/partition.h"

enum { PREFETCH_ROWS = 24 };

/* A direct table holds each key's row plus one. A slot holds that too, below its tag. Both are 0 where empty. */
static uint64_t slot_of(uint64_t hash, uint32_t row) { return hash << 32 | (row + 1); }
static bool has_tag(uint64_t slot, uint64_t hash) { return slot >> 32 == (uint32_t)hash; }
static uint32_t home_of(const JoinTable *table, uint64_t hash) {
    return (uint32_t)(hash >> 32) & (table->bucket_count - 1);
}

static bool keys_equal(const JoinTable *table, const Vector *const *keys, uint32_t row, uint32_t build_row) {
    for (uint32_t i = 0; i < table->key_count; i++)
        if (!value_equal(keys[i], row, table->keys[i], build_row)) return false;
    return true;
}

/* The rows that can match at all, or NULL for all. */
static const uint64_t *matchable(const JoinTable *table, Arena *scratch, const Vector *const *keys) {
    uint64_t *validity = NULL;
    for (uint32_t i = 0; i < table->key_count; i++)
        if (!table->null_safe[i])
            validity = bitmap_and(scratch, validity, vector_validity(scratch, keys[i]), keys[i]->length);
    return validity;
}

typedef struct Build {
    JoinTable *table;
    MemoryBudget *budget;
    atomic_bool has_repeat;
    _Atomic uint32_t key_count; /* of a direct table: those that were put in, less those that are there */
} Build;

static bool insert_hashed(const JoinTable *table, Arena *scratch, uint32_t first, uint32_t count) {
    const Vector **keys = arena_array(scratch, const Vector *, table->key_count);
    for (uint32_t i = 0; i < table->key_count; i++) keys[i] = vector_slice(scratch, table->keys[i], first, count);
    const uint64_t *validity = matchable(table, scratch, keys);
    uint64_t *hashes = arena_array(scratch, uint64_t, count);
    vectors_hash(scratch, keys, table->key_count, count, hashes);
    for (uint32_t row = 0; row < count; row++) {
        if (row + PREFETCH_ROWS < count)
            __builtin_prefetch(&table->slots[home_of(table, hashes[row + PREFETCH_ROWS])], 1);
        if (validity && !bitmap_get(validity, row)) continue;
        for (uint32_t place = home_of(table, hashes[row]);; place = (place + 1) & (table->bucket_count - 1)) {
            uint64_t seen = __atomic_load_n(&table->slots[place], __ATOMIC_RELAXED);
            if (!seen && __atomic_compare_exchange_n(&table->slots[place], &seen, slot_of(hashes[row], first + row),
                                                     false, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
                break;
            if (has_tag(seen, hashes[row]) && keys_equal(table, keys, row, (uint32_t)seen - 1)) return false;
        }
    }
    return true;
}

/* Two workers may miss each other's repeat, so the keys are counted afterwards. */
static bool insert_direct(Build *build, uint32_t first, uint32_t count) {
    const Vector *key = build->table->keys[0];
    uint32_t *rows = build->table->rows, taken = 0, inserted = 0;
    for (uint32_t row = first; row < first + count; row++) {
        if (key->validity && !bitmap_get(key->validity, row)) continue;
        uint32_t *place =
            &rows[(uint64_t)integer_load(key->type->layout, key->values, row) - (uint64_t)build->table->base];
        taken |= __atomic_load_n(place, __ATOMIC_RELAXED);
        __atomic_store_n(place, row + 1, __ATOMIC_RELAXED);
        inserted++;
    }
    build->key_count += inserted;
    return !taken;
}

static FsStatus insert_chunk(void *context, uint32_t first, uint32_t count, FsError *err) {
    Build *build = context;
    Arena scratch = arena_make(build->budget);
    for (uint32_t end = first + count; first < end && !build->has_repeat; first += count, arena_reset(&scratch)) {
        count = FS_MIN(end - first, (uint32_t)BATCH_ROWS);
        if (!(build->table->is_direct ? insert_direct(build, first, count)
                                      : insert_hashed(build->table, &scratch, first, count)))
            build->has_repeat = true;
    }
    arena_free(&scratch);
    return FS_OK;
}

static FsStatus clear_chunk(void *context, uint32_t first, uint32_t count, FsError *err) {
    const JoinTable *table = ((Build *)context)->table;
    if (table->is_direct)
        memset(table->rows + first, 0, count * sizeof(*table->rows));
    else
        memset(table->slots + first, 0, count * sizeof(*table->slots));
    return FS_OK;
}

static FsStatus count_chunk(void *context, uint32_t first, uint32_t count, FsError *err) {
    Build *build = context;
    const uint32_t *rows = build->table->rows + first;
    uint32_t found = 0;
    for (size_t i = 0; i < count; i++) found += rows[i] != 0;
    build->key_count -= found;
    return FS_OK;
}

FsStatus unique_table_build(const QueryContext *query, Arena *arena, JoinTable *table, uint32_t row_count,
                            FsError *err) {
    if (table->key_count == 0 || (row_count > table->bucket_count && !table->keys[0]->validity)) return FS_OK;
    Build build = {table, query->budget};
    uint32_t place_count = table->bucket_count + table->is_direct; /* the last is for keys out of range */
    size_t size = place_count * (table->is_direct ? sizeof(*table->rows) : sizeof(*table->slots));
    void *places;
    FS_TRY(arena_try_alloc(arena, size, &places, err));
    table->rows = table->is_direct ? places : NULL;
    table->slots = table->is_direct ? NULL : places;
    FS_TRY(rows_parallel_for(query, place_count, clear_chunk, &build, err));
    FS_TRY(rows_parallel_for(query, row_count, insert_chunk, &build, err));
    if (table->is_direct && !build.has_repeat) FS_TRY(rows_parallel_for(query, place_count, count_chunk, &build, err));
    table->is_unique = !build.has_repeat && build.key_count == 0;
    if (!table->is_unique) arena_release(arena, places, size);
    return FS_OK;
}

static FS_ALWAYS_INLINE void look_up_loop(const JoinTable *table, Layout layout, const Vector *key,
                                          uint32_t *restrict found) {
    const uint32_t *rows = table->rows;
    const void *values = key->values;
    uint64_t base = (uint64_t)table->base, last = table->bucket_count;
    for (size_t row = 0, count = key->length; row < count; row++) {
        uint64_t offset = (uint64_t)integer_load(layout, values, row) - base;
        found[row] = (uint32_t)FS_MIN(offset, last);
    }
    for (size_t row = 0, count = key->length; row < count; row++) found[row] = rows[found[row]];
}

FS_KERNEL(void, look_up, (const JoinTable *table, const Vector *key, uint32_t *restrict found), (table, key, found)) {
    switch (key->type->layout) {
    case LAYOUT_INT32: look_up_loop(table, LAYOUT_INT32, key, found); break;
    case LAYOUT_INT64: look_up_loop(table, LAYOUT_INT64, key, found); break;
    default: look_up_loop(table, key->type->layout, key, found);
    }
}

FS_KERNEL(void, step_back, (uint32_t *restrict found, uint8_t *restrict is_found, size_t count),
          (found, is_found, count)) {
    for (size_t row = 0; row < count; row++) is_found[row] = found[row]-- != 0;
}

/* The first row with the hash's tag, plus one; with `keys`, the first that has those keys. */
static FS_ALWAYS_INLINE uint32_t search(const JoinTable *table, uint64_t hash, const Vector *const *keys,
                                        uint32_t row) {
    for (uint32_t place = home_of(table, hash);; place = (place + 1) & (table->bucket_count - 1)) {
        uint64_t slot = table->slots[place];
        if (!slot || (has_tag(slot, hash) && (!keys || keys_equal(table, keys, row, (uint32_t)slot - 1))))
            return (uint32_t)slot;
    }
}

static JoinPairs pairs_found(Arena *scratch, uint32_t *found, const uint64_t *validity, uint32_t count) {
    uint8_t *is_found = arena_alloc(scratch, count);
    step_back(found, is_found, count);
    for (uint32_t row = 0; validity && row < count; row++) is_found[row] &= bitmap_get(validity, row);
    JoinPairs pairs = {.build_rows = found, .count = count};
    if ((pairs.probe_rows = (uint32_t *)rows_where(scratch, is_found, &pairs.count))) {
        pairs.build_rows = arena_array(scratch, uint32_t, pairs.count);
        values_gather(pairs.build_rows, found, sizeof(*found), pairs.probe_rows, pairs.count);
    } else {
        rows_fill_sequence(pairs.probe_rows = arena_array(scratch, uint32_t, count), 0, count);
    }
    return pairs;
}

JoinPairs unique_table_probe(const JoinTable *table, Arena *scratch, const Vector *const *keys, uint32_t row_count) {
    uint32_t *found = arena_array(scratch, uint32_t, row_count);
    const uint64_t *validity = matchable(table, scratch, keys);
    if (table->is_direct) {
        look_up(table, vector_flatten(scratch, keys[0]), found);
        return pairs_found(scratch, found, validity, row_count);
    }
    uint64_t *hashes = arena_array(scratch, uint64_t, row_count);
    vectors_hash(scratch, keys, table->key_count, row_count, hashes);
    for (uint32_t row = 0; row < row_count; row++) {
        if (row + PREFETCH_ROWS < row_count)
            __builtin_prefetch(&table->slots[home_of(table, hashes[row + PREFETCH_ROWS])]);
        found[row] = search(table, hashes[row], NULL, row);
    }
    JoinPairs pairs = pairs_found(scratch, found, validity, row_count);
    uint8_t *equal = memset(arena_alloc(scratch, pairs.count), 1, pairs.count);
    for (uint32_t i = 0; i < table->key_count; i++)
        vectors_match(scratch, keys[i], pairs.probe_rows, table->keys[i], pairs.build_rows, pairs.count, equal);
    if (!memchr(equal, 0, pairs.count)) return pairs;
    for (uint32_t row = 0; row < row_count; row++) found[row] = search(table, hashes[row], keys, row);
    return pairs_found(scratch, found, validity, row_count);
}
