#include "functions/aggregate.h"

#include "functions/cast.h"
#include "text/number_text.h"

FsStatus save_plain_states(const AggregateCall *call, const Vector **out, FsError *err) {
    size_t state_bytes = call->function->aggregate->state_bytes;
    if (state_bytes == sizeof(CalendarInterval)) { /* the commonest size needs no copy */
        *out = arena_copy(call->arena,
                          &(Vector){&type_calendar_interval, .length = call->row_count, .values = call->states},
                          sizeof(Vector));
        return FS_OK;
    }
    Vector *saved = vector_new(call->arena, &type_binary, call->row_count);
    for (uint32_t row = 0; row < call->row_count; row++)
        ((StringView *)saved->values)[row] = string_borrow((const char *)call->states + row * state_bytes, state_bytes);
    *out = saved;
    return FS_OK;
}

FsStatus merge_plain_states(const AggregateCall *call, FsError *err) {
    const AggregateOps *ops = call->function->aggregate;
    void *saved = arena_alloc(call->arena, ops->state_bytes); /* aligned, as the saved bytes may not be */
    for (uint32_t row = 0; row < call->row_count; row++) {
        const void *value = (const StringView *)call->args[0]->values + row;
        if (ops->state_bytes == sizeof(CalendarInterval))
            memcpy(saved, value, sizeof(CalendarInterval));
        else
            memcpy(saved, string_data(value), ops->state_bytes);
        ops->combine(call->function, aggregate_state(call, row), saved);
    }
    return FS_OK;
}

uint64_t *aggregate_valid_rows(const AggregateCall *call) {
    uint64_t *validity = NULL;
    for (uint32_t i = 0; i < call->function->arg_count; i++)
        if (vector_may_have_nulls(call->args[i]))
            validity = bitmap_and(call->arena, validity, vector_validity(call->arena, call->args[i]), call->row_count);
    return validity;
}

FsStatus aggregate_parameter(Arena *arena, const Argument *args, uint32_t index, const BoundFunction *bound,
                             const Vector **out, FsError *err) {
    FS_TRY(cast_vector(arena, args[index].constant, bound->arg_types[index], &bound->settings, out, err));
    if (!vector_is_null(*out, 0)) return FS_OK;
    return fs_fail(err, "DATATYPE_MISMATCH.UNEXPECTED_NULL", "Argument %u of `%s` must not be null.", index + 1,
                   bound->def->name);
}

const double *values_as_doubles(Arena *arena, const Vector *values) {
    const Type *type = values->type;
    if (type->layout == LAYOUT_DOUBLE) return values->values;
    double *doubles = arena_array(arena, double, values->length);
    for (uint32_t row = 0; row < values->length; row++)
        doubles[row] = type->kind == TYPE_DECIMAL
                           ? decimal_to_double((Decimal){vector_integer_at(values, row), type->scale})
                       : type->kind == TYPE_FLOAT ? ((const float *)values->values)[row]
                                                  : (double)integer_load(type->layout, values->values, row);
    return doubles;
}

void value_set_from_double(Vector *values, uint32_t row, double value) {
    const Type *type = values->type;
    if (type_is_floating(type)) {
        put_floating(&(Call){.result = values}, row, value);
    } else if (type->kind == TYPE_DECIMAL) {
        /* The double of the type's greatest value may lie just past it. */
        Int128 unscaled, limit = powers_of_ten[type->precision] - 1;
        if (!decimal_rescale(decimal_from_double(value), type->scale, ROUND_HALF_UP, &unscaled) ||
            !decimal_fits(unscaled, type->precision))
            unscaled = value < 0 ? -limit : limit;
        vector_set_integer(values, row, unscaled);
    } else {
        vector_set_integer(values, row, saturate(value, type->layout));
    }
}

FsStatus state_buffer_grow(StateBuffer *buffer, Arena *arena, size_t extra_bytes, FsError *err) {
    enum { FIRST_CAPACITY = 32 };
    size_t capacity = FS_MAX(FS_MAX(2 * buffer->capacity, buffer->size + extra_bytes), FIRST_CAPACITY);
    FS_TRY(arena_try_grow(arena, &buffer->data, buffer->capacity, capacity, err));
    buffer->capacity = capacity;
    return FS_OK;
}

static FsStatus put_buffer(const Call *call, uint32_t row, const void *state, FsError *err) {
    Bytes bytes = state_buffer_bytes(state);
    if (bytes.size <= STRING_MAX_BYTES) return put_borrowed(call, row, bytes);
    return fs_fail(err, "SIZE_LIMIT_EXCEEDED", "The state of `%s` is larger than 2 GiB.", call->function->def->name);
}

FsStatus save_buffer_states(const AggregateCall *call, const Vector **out, FsError *err) {
    return save_each(call, &type_binary, put_buffer, out, err);
}

FsStatus finish_each(const AggregateCall *call, FinishRule *rule, const Vector **out, FsError *err) {
    return save_each(call, call->function->result_type, rule, out, err);
}

FsStatus save_each(const AggregateCall *call, const Type *type, FinishRule *rule, const Vector **out, FsError *err) {
    const BoundFunction *function = call->function;
    Call scalar = {.function = function,
                   .arena = call->arena,
                   .row_count = call->row_count,
                   .result = vector_new(call->arena, type, call->row_count)};
    for (uint32_t row = 0; row < call->row_count; row++)
        FS_TRY(rule(&scalar, row, (const char *)call->states + row * function->aggregate->state_bytes, err));
    *out = scalar.result;
    return FS_OK;
}
