#include "exec/key_set.h"

#include "data/compare.h"
#include "data/move.h"

enum {
    BLOOM_BITS_A_KEY = 16,
    DENSE_BITS_A_KEY = 64,
    ALWAYS_DENSE_BITS = 1 << 23,
    SPARSE_BITS_A_KEY = 4,
    CACHED_SPAN = 1 << 15,
    TRIAL_ROWS = BATCH_ROWS / 2,
    UNTESTED_BATCHES = 16
};

struct KeySet {
    bool is_dense;
    int64_t base;       /* dense: the key of bit 0 */
    uint64_t bit_count; /* a clear bit follows; a power of two for a Bloom filter */
    uint64_t *bits;
};

static uint64_t bloom_mask(uint64_t hash) {
    return UINT64_C(1) << (hash & 63) | UINT64_C(1) << (hash >> 6 & 63) | UINT64_C(1) << (hash >> 12 & 63);
}

static uint64_t *bloom_word(const KeySet *set, uint64_t hash) {
    return &set->bits[hash >> 32 & (set->bit_count / 64 - 1)];
}

static FS_ALWAYS_INLINE uint64_t dense_bit(const KeySet *set, Layout layout, const void *values, uint32_t row) {
    uint64_t bit = (uint64_t)integer_load(layout, values, row) - (uint64_t)set->base;
    return FS_MIN(bit, set->bit_count);
}

static Int128 span_of(Bounds bounds) { return (Int128)bounds.max - bounds.min + 1; }

static bool is_dense(Bounds bounds, uint32_t key_count) {
    return bounds.known && span_of(bounds) <= FS_MAX((Int128)key_count * DENSE_BITS_A_KEY, ALWAYS_DENSE_BITS);
}

bool key_set_beats_probe(const Vector *keys) {
    Bounds bounds = vector_bounds(keys);
    return is_dense(bounds, keys->length) &&
           span_of(bounds) > FS_MAX((Int128)keys->length * SPARSE_BITS_A_KEY, CACHED_SPAN);
}

FsStatus key_set_new(Arena *arena, const Vector *keys, const KeySet **out, FsError *err) {
    KeySet *set = arena_new(arena, KeySet);
    *out = set;
    Bounds bounds = vector_bounds(keys);
    set->is_dense = is_dense(bounds, keys->length);
    set->base = bounds.min;
    set->bit_count =
        set->is_dense ? (uint64_t)span_of(bounds) : next_power_of_two((uint64_t)keys->length * BLOOM_BITS_A_KEY + 64);
    size_t size = bitmap_words(set->bit_count + 1) * sizeof(uint64_t);
    FS_TRY(arena_try_alloc(arena, size, &set->bits, err));
    memset(set->bits, 0, size);
    for (uint32_t row = 0; set->is_dense && row < keys->length; row++)
        if (!keys->validity || bitmap_get(keys->validity, row))
            bitmap_set(set->bits, dense_bit(set, keys->type->layout, keys->values, row));
    for (uint32_t first = 0, count; !set->is_dense && first < keys->length; first += count) {
        count = FS_MIN(keys->length - first, (uint32_t)BATCH_ROWS);
        ArenaMark mark = arena_mark(arena);
        const Vector *slice = vector_slice(arena, keys, first, count);
        uint64_t *hashes = arena_array(arena, uint64_t, count);
        vectors_hash(arena, &slice, 1, count, hashes);
        for (uint32_t row = 0; row < count; row++) *bloom_word(set, hashes[row]) |= bloom_mask(hashes[row]);
        arena_rewind(arena, mark);
    }
    return FS_OK;
}

static FS_ALWAYS_INLINE void test_dense(KeySet set, Layout layout, const Vector *values, uint8_t *restrict flags) {
    const void *numbers = values->values;
    for (uint32_t row = 0, count = values->length; row < count; row++)
        flags[row] = bitmap_get(set.bits, dense_bit(&set, layout, numbers, row));
}

static uint8_t *test_values(const KeySet *set, Arena *arena, const Vector *values) {
    uint32_t count = values->length;
    uint8_t *flags = arena_alloc(arena, count);
    if (!set->is_dense) {
        uint64_t *hashes = arena_array(arena, uint64_t, count);
        vectors_hash(arena, &values, 1, count, hashes);
        for (uint32_t row = 0; row < count; row++)
            flags[row] = !(bloom_mask(hashes[row]) & ~*bloom_word(set, hashes[row]));
        return flags;
    }
    values = vector_flatten(arena, values);
    switch (values->type->layout) {
    case LAYOUT_INT32: test_dense(*set, LAYOUT_INT32, values, flags); break;
    case LAYOUT_INT64: test_dense(*set, LAYOUT_INT64, values, flags); break;
    default: test_dense(*set, values->type->layout, values, flags);
    }
    for (uint32_t row = 0; values->validity && row < count; row++) flags[row] &= bitmap_get(values->validity, row);
    return flags;
}

typedef struct KeyFilter {
    Operator op;
    const KeySet *keys;
    ExprList value, input;
} KeyFilter;

typedef struct FilterState {
    Evaluator *evaluator;
    uint32_t tested, passed, batches_to_skip;
    uint64_t dictionary_id, dictionary_rows;
    Arena *arena;
    const uint8_t *entry_flags; /* NULL until the dictionary has served as many rows as it has entries */
} FilterState;

static FsStatus open_filter(Operator *op, void *context, Worker *worker, FsError *err) {
    const KeyFilter *filter = (KeyFilter *)op;
    FilterState *state = context;
    state->arena = arena_child(worker->arena);
    return worker_evaluator(worker, filter->value, filter->input, &state->evaluator, err);
}

static const uint8_t *test_rows(const KeySet *keys, FilterState *state, Arena *scratch, const Vector *values) {
    if (!values->codes || !values->dictionary->dictionary_id) return test_values(keys, scratch, values);
    if (state->dictionary_id != values->dictionary->dictionary_id) {
        state->dictionary_id = values->dictionary->dictionary_id;
        state->dictionary_rows = 0;
        state->entry_flags = NULL;
        arena_reset(state->arena);
    }
    if ((state->dictionary_rows += values->length) < values->dictionary->length)
        return test_values(keys, scratch, values);
    if (!state->entry_flags) state->entry_flags = test_values(keys, state->arena, values->dictionary);
    uint8_t *flags = arena_alloc(scratch, values->length);
    values_gather(flags, state->entry_flags, 1, values->codes, values->length);
    return flags;
}

static FsStatus push(Operator *op, void *context, Worker *worker, Batch *batch, FsError *err) {
    FilterState *state = context;
    if (state->batches_to_skip > 0) {
        state->batches_to_skip--;
        return operator_emit(op, worker, batch, err);
    }
    const Vector *values;
    FS_TRY(evaluator_run(state->evaluator, 0, batch, &values, err));
    uint32_t count = batch->row_count;
    const uint32_t *rows =
        rows_where(worker->scratch, test_rows(((KeyFilter *)op)->keys, state, worker->scratch, values), &count);
    state->passed += count;
    if ((state->tested += batch->row_count) >= TRIAL_ROWS) {
        if (state->passed > state->tested / 3 * 2) state->batches_to_skip = UNTESTED_BATCHES;
        state->tested = state->passed = 0;
    }
    return operator_emit(op, worker, batch_select(batch, rows, count), err);
}

/* Each morsel decides for itself, so that its batches do not depend on which worker has it. */
static FsStatus end_morsel(Operator *op, void *context, Worker *worker, FsError *err) {
    FilterState *state = context;
    state->tested = state->passed = state->batches_to_skip = 0;
    return FS_OK;
}

void stream_filter_by_keys(Stream *stream, const Expr *value, const KeySet *keys) {
    static const OperatorOps ops = {sizeof(FilterState), open_filter, push, end_morsel};
    Arena *arena = stream->execution->arena;
    KeyFilter *filter = arena_new(arena, KeyFilter);
    *filter = (KeyFilter){.keys = keys, .value = exprs_of(arena, value), .input = stream->columns};
    stream_append(stream, &filter->op, &ops);
}
