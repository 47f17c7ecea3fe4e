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
    _Alignas(16) char state[32];
    memcpy(state, states, state_bytes);
    for (size_t row = 0; row < count; row++) {
        size_t index = has_codes ? codes[row] : row;
        if (!has_nulls || bitmap_get(validity, index)) step(state, values, index);
    }
    memcpy(states, state, state_bytes);
}

/* Steps through the first argument's values that are not null, in row order. Reads a dictionary in place, so it suits
 * `takes_encoded`. `step` is FS_ALWAYS_INLINE, and the state is a `may_alias` type of at most 32 bytes. */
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

/* The `save` of a state without pointers: a binary column of the states' bytes. */
FS_MUST_CHECK FsStatus save_plain_states(const AggregateCall *call, const Vector **out, FsError *err);

/* For `merge`: copies out what `save_plain_states` wrote. */
static FS_ALWAYS_INLINE void load_plain_state(const AggregateCall *call, uint32_t row, void *state,
                                              size_t state_bytes) {
    memcpy(state, string_data((const StringView *)call->args[0]->values + row), state_bytes);
}

/* Computes one row of `call->result` from a state, with the helpers of a scalar rule. */
typedef FsStatus FinishRule(const Call *call, uint32_t row, const void *state, FsError *err);
FS_MUST_CHECK FsStatus finish_each(const AggregateCall *call, FinishRule *rule, const Vector **out, FsError *err);
