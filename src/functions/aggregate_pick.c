/* Aggregates that pick one of their input values: min, max, first, last and their kin. */
#include "data/builder.h"
#include "data/compare.h"
#include "functions/aggregate.h"
#include "functions/families.h"
#include "functions/window.h"

typedef enum Pick { PICK_MIN, PICK_MAX, PICK_MIN_BY, PICK_MAX_BY, PICK_FIRST, PICK_LAST } Pick;

/* min and max of numbers of up to 64 bits. */
typedef struct __attribute__((may_alias)) Extreme {
    union {
        int64_t integer;
        double floating;
    };
    bool is_set;
} Extreme;

static FS_ALWAYS_INLINE void keep_integer(Extreme *state, int64_t value, Pick pick) {
    bool wins = (!state->is_set) | (pick == PICK_MIN ? value < state->integer : value > state->integer);
    state->integer = wins ? value : state->integer;
    state->is_set = true;
}

static FS_ALWAYS_INLINE void keep_double(Extreme *state, double value, Pick pick) {
    if (!state->is_set || double_compare(value, state->floating) == (pick == PICK_MIN ? -1 : 1))
        state->floating = value;
    state->is_set = true;
}

static FS_ALWAYS_INLINE void min_int(void *state, const void *values, size_t index) {
    keep_integer(state, ((const int32_t *)values)[index], PICK_MIN);
}
static FS_ALWAYS_INLINE void max_int(void *state, const void *values, size_t index) {
    keep_integer(state, ((const int32_t *)values)[index], PICK_MAX);
}
static FS_ALWAYS_INLINE void min_long(void *state, const void *values, size_t index) {
    keep_integer(state, ((const int64_t *)values)[index], PICK_MIN);
}
static FS_ALWAYS_INLINE void max_long(void *state, const void *values, size_t index) {
    keep_integer(state, ((const int64_t *)values)[index], PICK_MAX);
}
static FS_ALWAYS_INLINE void min_double(void *state, const void *values, size_t index) {
    keep_double(state, ((const double *)values)[index], PICK_MIN);
}
static FS_ALWAYS_INLINE void max_double(void *state, const void *values, size_t index) {
    keep_double(state, ((const double *)values)[index], PICK_MAX);
}

static FsStatus extreme_update(const AggregateCall *call, FsError *err) {
    bool is_min = call->function->def->variant == PICK_MIN;
    switch (call->args[0]->type->layout) {
    case LAYOUT_INT32:
        return is_min ? each_value(call, min_int, sizeof(Extreme)) : each_value(call, max_int, sizeof(Extreme));
    case LAYOUT_INT64:
        return is_min ? each_value(call, min_long, sizeof(Extreme)) : each_value(call, max_long, sizeof(Extreme));
    default:
        return is_min ? each_value(call, min_double, sizeof(Extreme)) : each_value(call, max_double, sizeof(Extreme));
    }
}

static FsStatus extreme_result(const Call *call, uint32_t row, const void *state, FsError *err) {
    const Extreme *extreme = state;
    if (!extreme->is_set) return put_null(call, row);
    return call->result->type->layout == LAYOUT_DOUBLE ? put_double(call, row, extreme->floating)
                                                       : put_integer(call, row, extreme->integer);
}

FINISH_BY_RULE(extreme_finish, extreme_result)

static void extreme_combine(const BoundFunction *function, void *state, const void *later) {
    const Extreme *other = later;
    if (!other->is_set) return;
    if (function->result_type->layout == LAYOUT_DOUBLE)
        keep_double(state, other->floating, function->def->variant);
    else
        keep_integer(state, other->integer, function->def->variant);
}

static const AggregateOps extreme_ops = {sizeof(Extreme), true,           extreme_update, extreme_finish,
                                         extreme_update,  extreme_finish, extreme_combine};

/* A value of any type. Within a batch, a state only notes its best row, so each batch copies at most one value.
 * The state of `min_by` and `max_by` is two of these: the key, then the value. */
typedef struct Held {
    union {
        char fixed[16];
        StringView string;
        const Vector *nested;
    };
    char *buffer;       /* for a long string; reused while it is large enough */
    uint32_t candidate; /* a row of this batch, plus one */
    uint8_t buffer_bits;
    bool is_set, is_null;
} Held;

static Vector held_vector(const Type *type, Held *held) {
    return type_is_nested(type) ? *held->nested : (Vector){.type = type, .length = 1, .values = held->fixed};
}

static FsStatus hold(Arena *arena, Held *held, const Vector *values, uint32_t row, FsError *err) {
    held->is_set = true;
    held->is_null = vector_is_null(values, row);
    if (held->is_null) return FS_OK;
    if (type_is_nested(values->type)) {
        VectorBuilder *builder = builder_new(arena, values->type);
        held->nested = &builder->vector;
        return builder_append_range(builder, values, row, 1, err);
    }
    size_t width = layout_width(values->type->layout);
    memcpy(held->fixed, (const char *)values->values + row * width, width);
    if (values->type->layout != LAYOUT_STRING || held->string.size <= STRING_INLINE_BYTES) return FS_OK;
    if (held->string.size > UINT64_C(1) << held->buffer_bits) {
        uint64_t capacity = next_power_of_two(held->string.size);
        FS_TRY(arena_try_alloc(arena, capacity, &held->buffer, err));
        held->buffer_bits = (uint8_t)__builtin_ctzll(capacity);
    }
    held->string.pointer = memcpy(held->buffer, held->string.pointer, held->string.size);
    return FS_OK;
}

/* Whether a later value replaces an earlier one. */
static bool replaces(Pick pick, const Vector *later, uint32_t later_row, const Vector *earlier, uint32_t earlier_row) {
    if (pick >= PICK_FIRST) return pick == PICK_LAST;
    int order = value_compare(later, later_row, earlier, earlier_row);
    if (order == 0) return pick >= PICK_MIN_BY;
    return (order < 0) == (pick == PICK_MIN || pick == PICK_MIN_BY);
}

static bool replaces_held(Pick pick, const Vector *later, uint32_t later_row, Held *held) {
    if (!held->is_set) return true;
    if (pick >= PICK_FIRST) return pick == PICK_LAST;
    Vector current = held_vector(later->type, held);
    return replaces(pick, later, later_row, &current, 0);
}

/* Notes each state's best row. Rows that lose to what it holds are turned away at once. */
static void nominate_strings(const AggregateCall *call, const StringView *views, const uint64_t *offered, int sign) {
    Held *states = call->states;
    for (uint32_t row = 0; row < call->row_count; row++) {
        if (offered && !bitmap_get(offered, row)) continue;
        Held *held = &states[call->groups ? call->groups[row] : 0];
        const StringView *best = held->candidate ? &views[held->candidate - 1] : held->is_set ? &held->string : NULL;
        bool is_same = best && (views[row].words[0] == best->words[0]) & (views[row].words[1] == best->words[1]);
        if (!best || (!is_same && string_compare(&views[row], best) * sign > 0)) held->candidate = row + 1;
    }
}

/* Offers the flat `values` in the rows that `offered` marks, or in all if it is NULL. `carried` may be NULL. */
static FsStatus offer(const AggregateCall *call, const Vector *values, const Vector *carried, const uint64_t *offered,
                      FsError *err) {
    Pick pick = call->function->def->variant;
    uint32_t end = call->row_count;
    bool is_plain_text = !carried && values->type->layout == LAYOUT_STRING && !values->type->collation &&
                         (pick == PICK_MIN || pick == PICK_MAX);
    if (is_plain_text) nominate_strings(call, values->values, offered, pick == PICK_MIN ? -1 : 1);
    for (uint32_t row = 0; !is_plain_text && row < end; row++) {
        if (offered && !bitmap_get(offered, row)) continue;
        Held *held = aggregate_state(call, row);
        if (!held->candidate || replaces(pick, values, row, values, held->candidate - 1)) held->candidate = row + 1;
    }
    for (uint32_t row = 0; row < end; row++) {
        Held *held = aggregate_state(call, row);
        if (held->candidate != row + 1) continue;
        held->candidate = 0;
        if (!replaces_held(pick, values, row, held)) continue;
        FS_TRY(hold(call->state_arena, held, values, row, err));
        if (carried) FS_TRY(hold(call->state_arena, held + 1, carried, row, err));
    }
    return FS_OK;
}

static uint32_t held_count(const BoundFunction *function) { return function->aggregate->state_bytes / sizeof(Held); }

static const Type *held_type(const BoundFunction *function, uint32_t index) {
    return function->arg_types[held_count(function) - 1 - index];
}

static FsStatus held_update(const AggregateCall *call, FsError *err) {
    if (held_count(call->function) == 2) return offer(call, call->args[1], call->args[0], call->args[1]->validity, err);
    const WindowRule *rule = call->function->window_rule;
    return offer(call, call->args[0], NULL, !rule || rule->skips_nulls ? call->args[0]->validity : NULL, err);
}

static FsStatus read_held(const AggregateCall *call, uint32_t index, const Vector **out, FsError *err) {
    const Type *type = held_type(call->function, index);
    VectorBuilder *builder = builder_new(call->arena, type);
    for (size_t row = 0, count = held_count(call->function); row < call->row_count; row++) {
        Held *held = (Held *)call->states + row * count + index;
        if (!held->is_set || held->is_null) {
            FS_TRY(builder_append_nulls(builder, 1, err));
        } else {
            Vector value = held_vector(type, held);
            FS_TRY(builder_append_range(builder, &value, 0, 1, err));
        }
    }
    *out = &builder->vector;
    return FS_OK;
}

static FsStatus held_finish(const AggregateCall *call, const Vector **out, FsError *err) {
    return read_held(call, held_count(call->function) - 1, out, err);
}

/* A struct around the values, since a state that has seen no row differs from one that holds a null. */
static FsStatus held_save(const AggregateCall *call, const Vector **out, FsError *err) {
    uint32_t count = held_count(call->function);
    Vector *saved = vector_new(call->arena, call->function->saved_type, call->row_count);
    for (size_t row = 0; row < call->row_count; row++)
        if (!((const Held *)call->states)[row * count].is_set) vector_set_null(call->arena, saved, (uint32_t)row);
    for (uint32_t i = 0; i < count; i++) FS_TRY(read_held(call, i, &saved->children[i], err));
    *out = saved;
    return FS_OK;
}

static FsStatus held_merge(const AggregateCall *call, FsError *err) {
    const Vector *saved = call->args[0];
    return offer(call, saved->children[0], saved->type->field_count == 2 ? saved->children[1] : NULL, saved->validity,
                 err);
}

static void held_combine(const BoundFunction *function, void *state, const void *later) {
    Held other = *(const Held *)later;
    if (!other.is_set) return;
    Vector value = other.is_null ? (Vector){.type = &type_null} : held_vector(held_type(function, 0), &other);
    if (replaces_held(function->def->variant, &value, 0, state)) memcpy(state, later, function->aggregate->state_bytes);
}

static const AggregateOps held_ops = {sizeof(Held), false,       held_update, held_save,
                                      held_merge,   held_finish, held_combine};
static const AggregateOps keyed_ops = {2 * sizeof(Held), false,       held_update, held_save,
                                       held_merge,       held_finish, held_combine};

static FsStatus bind_held(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    bound->aggregate = bound->def->aggregate ? bound->def->aggregate : &held_ops;
    uint32_t count = held_count(bound);
    Field *fields = arena_array(arena, Field, count);
    for (uint32_t i = 0; i < count; i++) fields[i] = (Field){"held", held_type(bound, i), true};
    bound->saved_type = type_struct(arena, fields, count);
    return FS_OK;
}

static FsStatus bind_extreme(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    Layout layout = bound->result_type->layout;
    if (layout != LAYOUT_INT32 && layout != LAYOUT_INT64 && layout != LAYOUT_DOUBLE)
        return bind_held(arena, args, bound, err);
    bound->aggregate = &extreme_ops;
    return FS_OK;
}

static FsStatus bind_pick(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    if (bound->arg_count > 1 && vector_is_null(args[1].constant, 0))
        return fs_fail(err, "_LEGACY_ERROR_TEMP_1210", "The second argument of `%s` must not be null.",
                       bound->def->name);
    bool skips_nulls = bound->arg_count > 1 && vector_integer_at(args[1].constant, 0);
    bound->display = arena_printf(arena, "%s($1)", bound->def->name);
    bind_window_rule(arena, bound,
                     (WindowRule){bound->def->variant == PICK_LAST ? WINDOW_LAST : WINDOW_NTH, 1, skips_nulls});
    return bind_held(arena, args, bound, err);
}

static const char BY_POSITION[] = "any, [const exact boolean] -> $1";

/* clang-format off */
const FunctionDef pick_aggregates[] = {
    {"min", "orderable -> $1", FN_ALWAYS_NULLABLE, .bind = bind_extreme, .variant = PICK_MIN, .is_aggregate = true,
     .summary = "The least value."},
    {"max", "orderable -> $1", FN_ALWAYS_NULLABLE, .bind = bind_extreme, .variant = PICK_MAX, .is_aggregate = true,
     .summary = "The greatest value."},
    {"min_by", "any, orderable -> $1", FN_ALWAYS_NULLABLE, .aggregate = &keyed_ops, .bind = bind_held,
     .variant = PICK_MIN_BY, .is_aggregate = true, .summary = "The value that goes with the least key."},
    {"max_by", "any, orderable -> $1", FN_ALWAYS_NULLABLE, .aggregate = &keyed_ops, .bind = bind_held,
     .variant = PICK_MAX_BY, .is_aggregate = true, .summary = "The value that goes with the greatest key."},
    {"first", BY_POSITION, FN_ALWAYS_NULLABLE, .bind = bind_pick, .variant = PICK_FIRST, .is_aggregate = true,
     .summary = "The first value; with `true`, the first that is not null."},
    {"first_value", BY_POSITION, FN_ALWAYS_NULLABLE, .bind = bind_pick, .variant = PICK_FIRST, .is_aggregate = true,
     .summary = "The same as `first`."},
    {"any_value", BY_POSITION, FN_ALWAYS_NULLABLE, .bind = bind_pick, .variant = PICK_FIRST, .is_aggregate = true,
     .summary = "The same as `first`."},
    {"last", BY_POSITION, FN_ALWAYS_NULLABLE, .bind = bind_pick, .variant = PICK_LAST, .is_aggregate = true,
     .summary = "The last value; with `true`, the last that is not null."},
    {"last_value", BY_POSITION, FN_ALWAYS_NULLABLE, .bind = bind_pick, .variant = PICK_LAST, .is_aggregate = true,
     .summary = "The same as `last`."},
    {0},
};
/* clang-format on */
