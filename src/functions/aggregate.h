/* What an aggregate's author needs. */
#pragma once

#include "functions/kernel.h"

/* Adds the value at `index` of `values` to a state. */
typedef void AggregateStep(void *state, const void *values, size_t index);

static FS_ALWAYS_INLINE void step_loop(const AggregateCall *call, AggregateStep *step, size_t state_bytes,
                                       const Vector *source, const uint32_t *codes, bool has_codes, bool has_nulls) {
    const uint32_t *groups = call->groups;
    const uint64_t *validity = source->validity;
    const void *values = source->values;
    char *states = call->states;
    size_t count = call->row_count;
    if (groups) {
#pragma GCC unroll 4
        for (size_t row = 0; row < count; row++) {
            size_t index = has_codes ? codes[row] : row;
            if (!has_nulls || bitmap_get(validity, index)) step(states + groups[row] * state_bytes, values, index);
        }
        return;
    }
    /* A copy that nothing else can point to stays in registers. */
    _Alignas(16) char state[48];
    memcpy(state, states, state_bytes);
    for (size_t row = 0; row < count; row++) {
        size_t index = has_codes ? codes[row] : row;
        if (!has_nulls || bitmap_get(validity, index)) step(state, values, index);
    }
    memcpy(states, state, state_bytes);
}

/* Steps through the first argument's values that are not null, in row order. Reads a dictionary in place, so it suits
 * `takes_encoded`. `step` is FS_ALWAYS_INLINE, and the state is a `may_alias` type of at most 48 bytes. */
static FS_ALWAYS_INLINE FsStatus each_value(const AggregateCall *call, AggregateStep *step, size_t state_bytes) {
    const Vector *arg = call->args[0];
    if (arg->encoding == ENCODING_CONSTANT) arg = vector_flatten(call->arena, arg);
    if (arg->encoding == ENCODING_FLAT && !arg->validity)
        step_loop(call, step, state_bytes, arg, NULL, false, false);
    else if (arg->encoding == ENCODING_FLAT)
        step_loop(call, step, state_bytes, arg, NULL, false, true);
    else if (!arg->dictionary->validity)
        step_loop(call, step, state_bytes, arg->dictionary, arg->codes, true, false);
    else
        step_loop(call, step, state_bytes, arg->dictionary, arg->codes, true, true);
    return FS_OK;
}

/* The state that an input row goes to. */
static inline void *aggregate_state(const AggregateCall *call, uint32_t row) {
    return (char *)call->states + (call->groups ? call->groups[row] : 0) * call->function->aggregate->state_bytes;
}

/* The `save` of a state without pointers: a column of the states' bytes. */
FS_MUST_CHECK FsStatus save_plain_states(const AggregateCall *call, const Vector **out, FsError *err);

/* Its `merge`, by `combine`. */
FS_MUST_CHECK FsStatus merge_plain_states(const AggregateCall *call, FsError *err);

/* All the ops of a state without pointers. */
#define PLAIN_AGGREGATE(State, takes_encoded, update, finish, combine) \
    { sizeof(State), takes_encoded, update, save_plain_states, merge_plain_states, finish, combine }

/* The rows in which no argument is null, or NULL if that is all of them. */
uint64_t *aggregate_valid_rows(const AggregateCall *call);

/* The value of a constant argument as `bound->arg_types` has it. Fails if it is null. */
FS_MUST_CHECK FsStatus aggregate_parameter(Arena *arena, const Argument *args, uint32_t index,
                                           const BoundFunction *bound, const Vector **out, FsError *err);

/* Computes one row of `call->result` from a state, with the helpers of a scalar rule. */
typedef FsStatus FinishRule(const Call *call, uint32_t row, const void *state, FsError *err);
FS_MUST_CHECK FsStatus finish_each(const AggregateCall *call, FinishRule *rule, const Vector **out, FsError *err);
/* The same for a result of another type. */
FS_MUST_CHECK FsStatus save_each(const AggregateCall *call, const Type *type, FinishRule *rule, const Vector **out,
                                 FsError *err);

/* Defines a `finish` from its rule. */
#define FINISH_BY_RULE(name, rule)                                                      \
    static FsStatus name(const AggregateCall *call, const Vector **out, FsError *err) { \
        return finish_each(call, rule, out, err);                                       \
    }

/* Flat numbers, dates, times or intervals as the doubles that Spark's statistics work on, and one of those as the
 * nearest such value. */
const double *values_as_doubles(Arena *arena, const Vector *values);
void value_set_from_double(Vector *values, uint32_t row, double value);

/* Bytes that grow, inside a state. */
typedef struct StateBuffer {
    void *data;
    size_t size, capacity;
} StateBuffer;

FS_MUST_CHECK FsStatus state_buffer_grow(StateBuffer *buffer, Arena *arena, size_t extra_bytes, FsError *err);

FS_MUST_CHECK static FS_ALWAYS_INLINE FsStatus state_buffer_append(StateBuffer *buffer, Arena *arena, const void *bytes,
                                                                   size_t size, FsError *err) {
    if (size == 0) return FS_OK;
    if (FS_UNLIKELY(size > buffer->capacity - buffer->size)) FS_TRY(state_buffer_grow(buffer, arena, size, err));
    memcpy((char *)buffer->data + buffer->size, bytes, size);
    buffer->size += size;
    return FS_OK;
}

static inline Bytes state_buffer_bytes(const StateBuffer *buffer) { return (Bytes){buffer->data, buffer->size}; }

/* The `save` of a state that is, or starts with, a StateBuffer: a binary column. */
FS_MUST_CHECK FsStatus save_buffer_states(const AggregateCall *call, const Vector **out, FsError *err);

/* WITHIN GROUP (ORDER BY ...) reaches a function as arguments. `mode` and the percentiles get the key first and whether
 * it descends last. `listagg` gets its own two, a binary with a byte of these flags for each key, and the keys. */
enum { ORDER_DESCENDING = 1, ORDER_NULLS_FIRST = 2, ORDERED_FIRST_KEY = 3 };
