#include "functions/aggregate.h"

FsStatus save_plain_states(const AggregateCall *call, const Vector **out, FsError *err) {
    size_t state_bytes = call->function->aggregate->state_bytes;
    Vector *saved = vector_new(call->arena, &type_binary, call->row_count);
    for (uint32_t row = 0; row < call->row_count; row++)
        ((StringView *)saved->values)[row] = string_borrow((const char *)call->states + row * state_bytes, state_bytes);
    *out = saved;
    return FS_OK;
}

FsStatus finish_each(const AggregateCall *call, FinishRule *rule, const Vector **out, FsError *err) {
    const BoundFunction *function = call->function;
    Call scalar = {.function = function,
                   .arena = call->arena,
                   .row_count = call->row_count,
                   .result = vector_new(call->arena, function->result_type, call->row_count)};
    for (uint32_t row = 0; row < call->row_count; row++)
        FS_TRY(rule(&scalar, row, (const char *)call->states + row * function->aggregate->state_bytes, err));
    *out = scalar.result;
    return FS_OK;
}
