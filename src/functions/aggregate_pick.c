/* Aggregates that pick one of their input values: min, max, first, last and any_value. */
#include "data/builder.h"
#include "data/compare.h"
#include "functions/aggregate.h"
#include "functions/families.h"

typedef enum Pick { PICK_MIN, PICK_MAX, PICK_FIRST, PICK_LAST } Pick;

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

static FsStatus extreme_finish(const AggregateCall *call, const Vector **out, FsError *err) {
    return finish_each(call, extreme_result, out, err);
}

static const AggregateOps extreme_ops = {sizeof(Extreme), true,           extreme_update,
                                         extreme_finish,  extreme_update, extreme_finish};

/* A value of any type. Within a batch, a state only notes its best row, so each batch copies at most one value. */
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
    return pick == PICK_MIN ? order < 0 : order > 0;
}

/* Offers the flat `values` in the rows that `offered` marks, or in all if it is NULL. */
static FsStatus offer(const AggregateCall *call, const Vector *values, const uint64_t *offered, FsError *err) {
    Pick pick = call->function->def->variant;
    for (uint32_t row = 0; row < call->row_count; row++) {
        if (offered && !bitmap_get(offered, row)) continue;
        Held *held = aggregate_state(call, row);
        if (!held->candidate || replaces(pick, values, row, values, held->candidate - 1)) held->candidate = row + 1;
    }
    for (uint32_t row = 0; row < call->row_count; row++) {
        Held *held = aggregate_state(call, row);
        if (held->candidate != row + 1) continue;
        held->candidate = 0;
        Vector current = held->is_set && !held->is_null ? held_vector(values->type, held) : (Vector){0};
        if (!held->is_set || replaces(pick, values, row, &current, 0))
            FS_TRY(hold(call->state_arena, held, values, row, err));
    }
    return FS_OK;
}

static FsStatus held_update(const AggregateCall *call, FsError *err) {
    const bool *skips_nulls = call->function->data;
    return offer(call, call->args[0], *skips_nulls ? call->args[0]->validity : NULL, err);
}

static FsStatus held_finish(const AggregateCall *call, const Vector **out, FsError *err) {
    const Type *type = call->function->result_type;
    VectorBuilder *builder = builder_new(call->arena, type);
    for (Held *held = call->states, *end = held + call->row_count; held < end; held++) {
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

/* A struct around the value, since a state that has seen no row differs from one that holds a null. */
static FsStatus held_save(const AggregateCall *call, const Vector **out, FsError *err) {
    Field *field = arena_new(call->arena, Field);
    *field = (Field){"value", call->function->result_type, true};
    Vector *saved = vector_new(call->arena, type_struct(call->arena, field, 1), call->row_count);
    for (uint32_t row = 0; row < call->row_count; row++)
        if (!((const Held *)call->states)[row].is_set) vector_set_null(call->arena, saved, row);
    *out = saved;
    return held_finish(call, &saved->children[0], err);
}

static FsStatus held_merge(const AggregateCall *call, FsError *err) {
    return offer(call, call->args[0]->children[0], call->args[0]->validity, err);
}

static const AggregateOps held_ops = {sizeof(Held), false, held_update, held_save, held_merge, held_finish};

static FsStatus bind_pick(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    Layout layout = bound->result_type->layout;
    bool is_extreme = bound->def->variant <= PICK_MAX;
    bool is_plain = layout == LAYOUT_INT32 || layout == LAYOUT_INT64 || layout == LAYOUT_DOUBLE;
    bool skips_nulls = is_extreme || (bound->arg_count > 1 && !vector_is_null(args[1].constant, 0) &&
                                      vector_integer_at(args[1].constant, 0));
    bound->aggregate = is_extreme && is_plain ? &extreme_ops : &held_ops;
    bound->data = arena_copy(arena, &skips_nulls, sizeof(skips_nulls));
    bound->display = arena_printf(arena, "%s($1)", bound->def->name);
    return FS_OK;
}

static const char BY_POSITION[] = "any, [const exact boolean] -> $1";

/* clang-format off */
const FunctionDef pick_aggregates[] = {
    {"min", "orderable -> $1", FN_ALWAYS_NULLABLE, .bind = bind_pick, .variant = PICK_MIN, .is_aggregate = true,
     .summary = "The least value."},
    {"max", "orderable -> $1", FN_ALWAYS_NULLABLE, .bind = bind_pick, .variant = PICK_MAX, .is_aggregate = true,
     .summary = "The greatest value."},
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
