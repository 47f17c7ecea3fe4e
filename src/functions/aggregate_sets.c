/* Aggregates over distinct values: collect_set and mode. */
#include <math.h>

#include "data/compare.h"
#include "functions/families.h"
#include "functions/value_list.h"

typedef enum SetUse { COLLECT, MODE } SetUse;
/* Which of several modes is taken. */
typedef enum Tie { TIE_FIRST_SEEN, TIE_LEAST, TIE_GREATEST } Tie;

typedef struct Slot {
    uint32_t hash, item; /* plus one; 0 is a free slot */
} Slot;

typedef struct ValueSet {
    StateBuffer values; /* in the order in which they came */
    StateBuffer counts; /* for `mode` */
    Slot *slots;
    uint32_t count, slot_mask;
} ValueSet;

static FsStatus grow_slots(ValueSet *set, Arena *arena, FsError *err) {
    size_t old_count = set->slots ? (size_t)set->slot_mask + 1 : 0, count = FS_MAX(2 * old_count, 4);
    Slot *old = set->slots;
    FS_TRY(arena_try_alloc(arena, count * sizeof(Slot), &set->slots, err));
    memset(set->slots, 0, count * sizeof(Slot));
    set->slot_mask = (uint32_t)(count - 1);
    for (size_t i = 0; i < old_count; i++) {
        if (!old[i].item) continue;
        uint32_t place = old[i].hash & set->slot_mask;
        while (set->slots[place].item) place = (place + 1) & set->slot_mask;
        set->slots[place] = old[i];
    }
    if (old) arena_release(arena, old, old_count * sizeof(Slot));
    return FS_OK;
}

/* Values on their way into sets. */
typedef struct Offer {
    const AggregateCall *call;
    const Vector *values;
    VectorBuilder *kept; /* the nested values that were new */
} Offer;

static FsStatus append_new(Offer *offer, ValueSet *set, uint32_t row, FsError *err) {
    Arena *arena = offer->call->state_arena;
    set->count++;
    if (!type_is_nested(offer->values->type))
        return value_list_append(&set->values, arena, offer->values, (Span){row, 1}, err);
    if (!offer->kept) offer->kept = builder_new(arena, offer->values->type);
    FS_TRY(builder_append_range(offer->kept, offer->values, row, 1, err));
    return value_list_append(&set->values, arena, &offer->kept->vector, (Span){offer->kept->vector.length - 1, 1}, err);
}

static FsStatus add_value(Offer *offer, ValueSet *set, uint32_t row, uint32_t hash, int64_t times, FsError *err) {
    const Vector *values = offer->values;
    bool counts = offer->call->function->def->variant == MODE;
    if (type_is_floating(values->type)) {
        double value = vector_floating_at(values, row);
        if (!counts && isnan(value)) return append_new(offer, set, row, err); /* Spark's set keeps every NaN */
        if (counts && value == 0) hash ^= signbit(value) != 0;                /* and its `mode` tells the zeros apart */
    }
    if (set->count >= set->slot_mask - set->slot_mask / 4) FS_TRY(grow_slots(set, offer->call->state_arena, err));
    uint32_t place = hash & set->slot_mask;
    for (Slot slot; (slot = set->slots[place]).item; place = (place + 1) & set->slot_mask) {
        if (slot.hash != hash || value_list_compare(&set->values, slot.item - 1, values, row) != 0) continue;
        if (counts) ((int64_t *)set->counts.data)[slot.item - 1] += times;
        return FS_OK;
    }
    set->slots[place] = (Slot){hash, set->count + 1};
    if (counts) FS_TRY(state_buffer_append(&set->counts, offer->call->state_arena, &times, sizeof(times), err));
    return append_new(offer, set, row, err);
}

static FsStatus set_update(const AggregateCall *call, FsError *err) {
    Offer offer = {call, call->args[0]};
    uint64_t *hashes = arena_array(call->arena, uint64_t, call->row_count);
    vectors_hash(call->arena, call->args, 1, call->row_count, hashes);
    for (uint32_t row = 0; row < call->row_count; row++)
        if (!vector_is_null(offer.values, row))
            FS_TRY(add_value(&offer, aggregate_state(call, row), row, (uint32_t)hashes[row], 1, err));
    return FS_OK;
}

/* Saved as an array of the values, or a map from them to their counts. */
static FsStatus set_merge(const AggregateCall *call, FsError *err) {
    const Vector *saved = call->args[0];
    const int64_t *counts = saved->type->kind == TYPE_MAP ? saved->children[1]->values : NULL;
    Offer offer = {call, saved->children[0]};
    for (uint32_t row = 0; row < call->row_count; row++) {
        Span span = ((const Span *)saved->values)[row];
        if (span.length == 0) continue;
        ArenaMark mark = arena_mark(call->arena);
        const Vector *part = vector_slice(call->arena, offer.values, span.offset, span.length);
        uint64_t *hashes = arena_array(call->arena, uint64_t, span.length);
        vectors_hash(call->arena, &part, 1, span.length, hashes);
        for (uint32_t i = 0; i < span.length; i++)
            FS_TRY(add_value(&offer, aggregate_state(call, row), span.offset + i, (uint32_t)hashes[i],
                             counts ? counts[span.offset + i] : 1, err));
        arena_rewind(call->arena, mark);
    }
    return FS_OK;
}

static FsStatus set_finish(const AggregateCall *call, const Vector **out, FsError *err) {
    return value_lists_read(call, call->function->result_type, out, err);
}

static const AggregateOps set_ops = {sizeof(ValueSet), false, set_update, set_finish, set_merge, set_finish};

static FsStatus bind_set(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    if (type_contains(args[0].type, TYPE_MAP))
        return fs_fail(err, "DATATYPE_MISMATCH.UNSUPPORTED_INPUT_TYPE", "The input of `collect_set` can't be \"MAP\".");
    bound->result_type = type_array(arena, args[0].type, false);
    return FS_OK;
}

static FsStatus mode_save(const AggregateCall *call, const Vector **out, FsError *err) {
    VectorBuilder *maps = builder_new(call->arena, call->function->saved_type);
    for (const ValueSet *set = call->states, *end = set + call->row_count; set < end; set++) {
        FS_TRY(value_list_copy(&set->values, &maps->children[0], err));
        FS_TRY(value_list_copy(&set->counts, &maps->children[1], err));
        FS_TRY(builder_close_row(maps, err));
    }
    *out = &maps->vector;
    return FS_OK;
}

static uint32_t find_mode(const Vector *maps, Span span, Tie tie) {
    const Vector *values = maps->children[0];
    const int64_t *counts = maps->children[1]->values;
    uint32_t best = span.offset;
    for (uint32_t i = best + 1; i < span.offset + span.length; i++) {
        bool wins = counts[i] > counts[best];
        if (counts[i] == counts[best] && tie != TIE_FIRST_SEEN)
            wins = value_compare_directed(values, i, values, best, tie == TIE_GREATEST, true) < 0;
        if (wins) best = i;
    }
    return best;
}

static FsStatus mode_finish(const AggregateCall *call, const Vector **out, FsError *err) {
    const Vector *maps;
    FS_TRY(mode_save(call, &maps, err));
    VectorBuilder *modes = builder_new(call->arena, call->function->result_type);
    for (uint32_t row = 0; row < call->row_count; row++) {
        Span span = ((const Span *)maps->values)[row];
        FS_TRY(span.length == 0
                   ? builder_append_nulls(modes, 1, err)
                   : builder_append_range(modes, maps->children[0],
                                          find_mode(maps, span, *(const Tie *)call->function->data), 1, err));
    }
    *out = &modes->vector;
    return FS_OK;
}

static const AggregateOps mode_ops = {sizeof(ValueSet), false, set_update, mode_save, set_merge, mode_finish};

static FsStatus bind_mode(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    Tie *tie = arena_new(arena, Tie);
    bound->data = tie;
    bound->saved_type = type_map(arena, bound->result_type, &type_long, false);
    bound->display = "mode($1)";
    if (bound->arg_count == 1) return FS_OK;
    if (!args[1].constant)
        return fs_fail(err, "NON_FOLDABLE_ARGUMENT", "The function `mode` requires `deterministic` to be a constant.");
    const Vector *is_deterministic;
    FS_TRY(aggregate_parameter(arena, args, 1, bound, &is_deterministic, err));
    if (args[1].type->kind != TYPE_BOOLEAN)
        return fs_fail(err, "UNEXPECTED_INPUT_TYPE", "The function `mode` requires `deterministic` to be \"BOOLEAN\".");
    if (!vector_integer_at(is_deterministic, 0)) return FS_OK;
    *tie = bound->arg_count > 2 && vector_integer_at(args[2].constant, 0) ? TIE_GREATEST : TIE_LEAST;
    /* Spark's name has the direction the wrong way round. */
    bound->display = *tie == TIE_LEAST ? "mode() WITHIN GROUP (ORDER BY $1 DESC)" : "mode() WITHIN GROUP (ORDER BY $1)";
    return FS_OK;
}

/* clang-format off */
const FunctionDef set_aggregates[] = {
    {"collect_set", "any -> ?", FN_NEVER_NULL, .is_aggregate = true, .aggregate = &set_ops, .bind = bind_set,
     .variant = COLLECT, .summary = "An array of the distinct values that are not null."},
    {"mode", "any, [any], [const boolean] -> $1", FN_ALWAYS_NULLABLE, .is_aggregate = true, .aggregate = &mode_ops,
     .bind = bind_mode, .variant = MODE,
     .summary = "The most frequent value; with `true`, the least of those. It takes WITHIN GROUP."},
    {0},
};
/* clang-format on */
