/* The one mechanism that lets every kernel take constants, dictionaries and nulls. */
#include "eval/node.h"
#include "plan/expr_tools.h"

static FsStatus run_kernel(Call call, const Vector **out, FsError *err) {
    call.result = vector_new(call.arena, call.function->result_type, call.row_count);
    *out = call.result;
    return call.function->kernel(&call, err);
}

static const Vector **copy_args(Call *call) {
    const Vector **args = arena_copy(call->arena, call->args, call->arg_count * sizeof(const Vector *));
    call->args = args;
    return args;
}

static FsStatus run_over_nulls(Call call, uint64_t *validity, const Vector **out, FsError *err) {
    const Vector **args = copy_args(&call);
    for (uint32_t i = 0; i < call.arg_count; i++) {
        if (!args[i]->validity) continue;
        Vector *exposed = arena_copy(call.arena, args[i], sizeof(Vector));
        exposed->validity = NULL;
        exposed->bounds.known = false; /* they did not cover the null rows */
        args[i] = exposed;
    }
    FS_TRY(run_kernel(call, out, err));
    Vector *result = arena_copy(call.arena, vector_flatten(call.arena, *out), sizeof(Vector));
    result->validity = bitmap_and(call.arena, result->validity, validity, call.row_count);
    result->dictionary_id = 0;
    *out = result;
    return FS_OK;
}

static FsStatus run_without_nulls(Call call, const uint64_t *validity, const Vector **out, FsError *err) {
    uint32_t length = call.row_count, *rows = arena_array(call.arena, uint32_t, length);
    call.row_count = bitmap_to_rows(rows, validity, length);
    const Vector **args = copy_args(&call);
    for (uint32_t i = 0; i < call.arg_count; i++) args[i] = vector_take(call.arena, args[i], rows, call.row_count);
    VectorPiece piece = {.rows = rows};
    if (call.row_count > 0) FS_TRY(run_kernel(call, &piece.values, err));
    return vector_assemble(call.arena, call.function->result_type, length, &piece, call.row_count > 0, out, err);
}

static FsStatus run_on_rows(Call call, bool keeps_constants, const Vector **out, FsError *err) {
    const Vector **args = copy_args(&call);
    uint64_t *validity = NULL;
    for (uint32_t i = 0; i < call.arg_count; i++) {
        if (args[i]->encoding == ENCODING_CONSTANT && keeps_constants) continue;
        args[i] = vector_flatten(call.arena, args[i]);
        validity = bitmap_and(call.arena, validity, args[i]->validity, call.row_count);
    }
    if (!validity || call.function->flags & FN_SEES_NULLS) return run_kernel(call, out, err);
    if (call.function->flags & FN_CHEAP) {
        if (run_over_nulls(call, validity, out, err) == FS_OK) return FS_OK;
        if (error_is_fatal(err)) return FS_FAILED;
    }
    return run_without_nulls(call, validity, out, err);
}

/* Runs once for each entry of dictionaries that share their codes, or just once if all arguments are constant. */
static FsStatus run_on_entries(Call call, const Vector *coded, const Vector **out, FsError *err) {
    uint32_t length = call.row_count;
    call.row_count = coded ? coded->dictionary->length : 1;
    const Vector **args = copy_args(&call);
    for (uint32_t i = 0; i < call.arg_count; i++)
        args[i] = args[i]->codes ? args[i]->dictionary : vector_constant(call.arena, args[i], 0, call.row_count);
    FS_TRY(run_on_rows(call, coded && call.function->flags & FN_TAKES_CONSTANTS, out, err));
    *out = coded ? vector_dictionary(call.arena, vector_flatten(call.arena, *out), coded->codes, length)
                 : vector_constant(call.arena, *out, 0, length);
    return FS_OK;
}

static FsStatus dispatch(Call call, const Vector **out, FsError *err) {
    const Vector *coded = NULL;
    bool any_varies = false, by_entry = !(call.function->flags & FN_NONDETERMINISTIC);
    for (uint32_t i = 0; i < call.arg_count; i++) {
        const Vector *arg = call.args[i];
        if (arg->encoding == ENCODING_CONSTANT) continue;
        any_varies = true;
        coded = coded ? coded : arg;
        by_entry &= arg->codes && arg->codes == coded->codes && arg->dictionary->length < call.row_count &&
                    arg->dictionary->length == coded->dictionary->length;
    }
    if (by_entry) {
        if (run_on_entries(call, coded, out, err) == FS_OK) return FS_OK;
        if (!coded || error_is_fatal(err)) return FS_FAILED; /* otherwise an unused entry may be to blame */
    }
    return run_on_rows(call, any_varies && call.function->flags & FN_TAKES_CONSTANTS, out, err);
}

FsStatus call_evaluate(Evaluator *evaluator, Node *node, Batch *batch, const Vector **out, FsError *err) {
    const BoundFunction *function = expr_function(node->expr);
    const Vector **args = arena_array(batch->arena, const Vector *, node->arg_count);
    for (uint32_t i = 0; i < node->arg_count; i++) {
        FS_TRY(node_evaluate(evaluator, &node->args[i], batch, &args[i], err));
        if (args[i]->encoding == ENCODING_CONSTANT && vector_is_null(args[i], 0) &&
            !(function->flags & FN_SEES_NULLS)) {
            const Vector *null = vector_new_nulls(batch->arena, function->result_type, 1);
            *out = vector_constant(batch->arena, null, 0, batch->row_count);
            return FS_OK;
        }
    }
    Call call = {.function = function,
                 .query = evaluator->query,
                 .arena = batch->arena,
                 .row_count = batch->row_count,
                 .arg_count = node->arg_count,
                 .args = args,
                 .state = &node->state,
                 .state_arena = evaluator->arena,
                 .morsel = evaluator->morsel};
    return dispatch(call, out, err);
}
