#include "data/grouper.h"

#include "base/cpu.h"

enum {
    MAX_COMBINATIONS = 1 << 19,
    MAX_FRESH_COMBINATIONS_A_ROW = 8, /* above this, clearing the cache pays only if later batches can use it too */
};

/* How one key's values map to 0 .. size - 1. The cache holds for as long as every axis stays the same. */
typedef struct Axis {
    enum { AXIS_NONE, AXIS_FOLLOWS, AXIS_DICTIONARY, AXIS_RANGE } kind;
    uint32_t size;   /* 1 for a constant, and for a key that follows the codes of an earlier one */
    uint32_t leader; /* that earlier key */
    uint64_t dictionary_id;
    int64_t base;
} Axis;

Grouper *grouper_new(Arena *arena, const Type *const *key_types, uint32_t key_count) {
    Grouper *grouper = arena_new(arena, Grouper);
    grouper->table = key_table_new(arena, key_types, key_count);
    grouper->axes = arena_new_array(arena, Axis, key_count);
    return grouper;
}

/* A range axis keeps its last position for null, and has room around the batch's values so that it lasts. */
static Axis range_axis(const Vector *key, Axis previous) {
    Bounds bounds = vector_bounds(key);
    if (!bounds.known || (Int128)bounds.max - bounds.min >= MAX_COMBINATIONS / 2) return (Axis){0};
    if (previous.kind == AXIS_RANGE && bounds.min >= previous.base &&
        (Int128)bounds.max - previous.base < previous.size - 1)
        return previous;
    int64_t span = bounds.max - bounds.min + 1, margin = bounds.min < INT64_MIN + span ? 0 : span / 8;
    return (Axis){AXIS_RANGE, (uint32_t)(span + 2 * margin + 1), .base = bounds.min - margin};
}

static Axis choose_axis(const Vector *const *keys, uint32_t index, Axis previous) {
    const Vector *key = keys[index];
    if (key->encoding != ENCODING_DICTIONARY) {
        bool is_all_null = key->encoding == ENCODING_CONSTANT && vector_is_null(key, 0);
        if (key->type->layout <= LAYOUT_INT64 && !is_all_null) return range_axis(key, previous);
        return (Axis){AXIS_FOLLOWS, key->encoding == ENCODING_CONSTANT};
    }
    for (uint32_t leader = 0; leader < index; leader++)
        if (keys[leader]->codes == key->codes) return (Axis){AXIS_FOLLOWS, 1, leader, key->dictionary->dictionary_id};
    return (Axis){AXIS_DICTIONARY, key->dictionary->length, .dictionary_id = key->dictionary->dictionary_id};
}

/* Updates the axes. Returns the number of combinations, or 0 if the cache should not be used for this batch. */
static size_t choose_axes(Grouper *grouper, const Vector *const *keys, uint32_t row_count) {
    size_t combinations = 1;
    bool unchanged = true;
    for (uint32_t i = 0; i < grouper->table->column_count && combinations > 0; i++) {
        Axis previous = grouper->axes[i], axis = grouper->axes[i] = choose_axis(keys, i, previous);
        unchanged &= axis.kind == previous.kind && axis.size == previous.size && axis.leader == previous.leader &&
                     (axis.kind == AXIS_RANGE ? axis.base == previous.base
                                              : axis.dictionary_id && axis.dictionary_id == previous.dictionary_id);
        combinations = combinations * axis.size <= MAX_COMBINATIONS ? combinations * axis.size : 0;
    }
    grouper->cache_is_current &= unchanged && combinations > 0;
    return unchanged || combinations <= (size_t)row_count * MAX_FRESH_COMBINATIONS_A_ROW ? combinations : 0;
}

static FS_ALWAYS_INLINE void add_range_loop(Layout layout, uint32_t *restrict slots, const Vector *key, Axis axis) {
    const void *values = key->values;
    for (size_t row = 0, count = key->length; row < count; row++)
        slots[row] = slots[row] * axis.size + ((uint32_t)integer_load(layout, values, row) - (uint32_t)axis.base);
}

FS_KERNEL(void, add_axis, (uint32_t *restrict slots, const Vector *key, Axis axis), (slots, key, axis)) {
    size_t count = key->length;
    if (axis.kind == AXIS_DICTIONARY) {
        const uint32_t *codes = key->codes;
        for (size_t row = 0; row < count; row++) slots[row] = slots[row] * axis.size + codes[row];
    } else if (key->encoding == ENCODING_CONSTANT) {
        uint32_t position = (uint32_t)vector_integer_at(key, 0) - (uint32_t)axis.base;
        for (size_t row = 0; row < count; row++) slots[row] = slots[row] * axis.size + position;
    } else if (key->validity) {
        for (size_t row = 0; row < count; row++) {
            uint32_t position = (uint32_t)integer_load(key->type->layout, key->values, row) - (uint32_t)axis.base;
            slots[row] = slots[row] * axis.size + (bitmap_get(key->validity, row) ? position : axis.size - 1);
        }
    } else if (key->type->layout == LAYOUT_INT64) {
        add_range_loop(LAYOUT_INT64, slots, key, axis);
    } else if (key->type->layout == LAYOUT_INT32) {
        add_range_loop(LAYOUT_INT32, slots, key, axis);
    } else {
        add_range_loop(key->type->layout, slots, key, axis);
    }
}

/* Lists the first row of each combination, without a branch. The cache is all zeros, and small. */
static uint32_t find_first_rows(Arena *scratch, uint32_t *restrict cache, size_t combinations, const uint32_t *slots,
                                uint32_t row_count, uint32_t *out) {
#pragma GCC unroll 4
    for (size_t row = row_count; row > 0; row--) cache[slots[row - 1]] = (uint32_t)row;
    uint8_t *is_first = arena_zalloc(scratch, row_count + 1);
    for (size_t slot = 0; slot < combinations; slot++) is_first[cache[slot]] = 1;
    uint64_t *bits = arena_array(scratch, uint64_t, bitmap_words(row_count));
    bitmap_from_bytes(bits, is_first + 1, row_count);
    return bitmap_to_rows(out, bits, row_count);
}

static uint32_t find_missed_rows(uint32_t *restrict cache, const uint32_t *slots, uint32_t row_count,
                                 uint32_t *restrict out) {
    uint32_t count = 0;
    for (uint32_t row = 0; row < row_count; row++) {
        if (FS_LIKELY(cache[slots[row]])) continue;
        cache[slots[row]] = 1;
        out[count++] = row;
    }
    return count;
}

/* Hashes the first row of each combination that the cache lacks. */
static FsStatus fill_cache(Grouper *grouper, Arena *scratch, const Vector *const *keys, const uint32_t *slots,
                           uint32_t row_count, size_t combinations, FsError *err) {
    uint32_t *cache = grouper->cache, *missed = arena_array(scratch, uint32_t, row_count);
    if (!grouper->cache_is_current) memset(cache, 0, combinations * sizeof(uint32_t));
    uint32_t count = !grouper->cache_is_current && combinations <= row_count
                         ? find_first_rows(scratch, cache, combinations, slots, row_count, missed)
                         : find_missed_rows(cache, slots, row_count, missed);
    grouper->cache_is_current = true;
    if (count == 0) return FS_OK;
    const Vector **missed_keys = arena_array(scratch, const Vector *, grouper->table->column_count);
    for (uint32_t i = 0; i < grouper->table->column_count; i++)
        missed_keys[i] = vector_take(scratch, keys[i], missed, count);
    uint32_t *groups = arena_array(scratch, uint32_t, count);
    FS_TRY(key_table_insert(grouper->table, scratch, missed_keys, NULL, count, groups, err));
    for (uint32_t i = 0; i < count; i++) cache[slots[missed[i]]] = groups[i] + 1;
    return FS_OK;
}

FsStatus grouper_assign(Grouper *grouper, Arena *scratch, const Vector *const *keys, uint32_t row_count,
                        uint32_t *groups, FsError *err) {
    size_t combinations = choose_axes(grouper, keys, row_count);
    if (combinations == 0) return key_table_insert(grouper->table, scratch, keys, NULL, row_count, groups, err);
    if (combinations > grouper->cache_capacity) {
        size_t capacity = next_power_of_two(combinations);
        FS_TRY(arena_try_grow(grouper->table->arena, &grouper->cache, grouper->cache_capacity * sizeof(uint32_t),
                              capacity * sizeof(uint32_t), err));
        grouper->cache_capacity = capacity;
    }
    uint32_t *slots = memset(groups, 0, row_count * sizeof(uint32_t));
    for (uint32_t i = 0; i < grouper->table->column_count; i++)
        if (grouper->axes[i].kind != AXIS_FOLLOWS) add_axis(slots, keys[i], grouper->axes[i]);
    FS_TRY(fill_cache(grouper, scratch, keys, slots, row_count, combinations, err));
    const uint32_t *restrict cache = grouper->cache;
#pragma GCC unroll 4
    for (size_t row = 0; row < row_count; row++) groups[row] = cache[slots[row]] - 1;
    return FS_OK;
}
