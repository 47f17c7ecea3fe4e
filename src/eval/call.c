/* The one mechanism that lets every kernel take constants, dictionaries and nulls. */
#include "data/elements.h"
#include "data/move.h"
#include "eval/node.h"
#include "functions/kernel.h"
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

/* The same vector with its null rows' values in view. If it has bounds, those rows take a value within them. */
static const Vector *without_validity(Arena *arena, const Vector *arg) {
    Vector *exposed = arena_copy(arena, arg, sizeof(Vector));
    exposed->validity = NULL;
    exposed->dictionary_id = 0;
    if (!arg->bounds.known) return exposed;
    exposed->values = arena_copy(arena, arg->values, arg->length * layout_width(arg->type->layout));
    for (uint32_t start = 0; start < arg->length; start += 64) {
        for (uint64_t nulls = ~arg->validity[start / 64]; nulls; nulls &= nulls - 1) {
            uint32_t row = start + (uint32_t)__builtin_ctzll(nulls);
            if (row < arg->length) integer_store(arg->type->layout, exposed->values, row, arg->bounds.min);
        }
    }
    return exposed;
}

/* A constant or a small dictionary gains a null entry rather than being flattened. */
static const Vector *with_validity(Arena *arena, const Vector *vector, uint64_t *validity) {
    uint32_t length = vector->length, entry_count = vector->codes ? vector->dictionary->length : 1;
    if (vector->encoding == ENCODING_FLAT || entry_count > length / 2) {
        Vector *flat = arena_copy(arena, vector_flatten(arena, vector), sizeof(Vector));
        flat->validity = bitmap_and(arena, flat->validity, validity, length);
        flat->dictionary_id = 0;
        return flat;
    }
    uint32_t *entries = arena_array(arena, uint32_t, entry_count + 1), *codes = arena_array(arena, uint32_t, length);
    rows_fill_sequence(entries, 0, entry_count);
    entries[entry_count] = NO_ROW;
    for (uint32_t row = 0; row < length; row++)
        codes[row] = !bitmap_get(validity, row) ? entry_count : vector->codes ? vector->codes[row] : 0;
    const Vector *dictionary =
        vector_pick(arena, vector->codes ? vector->dictionary : vector, entries, entry_count + 1);
    return vector_dictionary(arena, dictionary, codes, length);
}

static FsStatus run_over_nulls(Call call, uint64_t *validity, const Vector **out, FsError *err) {
    const Vector **args = copy_args(&call);
    for (uint32_t i = 0; i < call.arg_count; i++)
        if (args[i]->validity) args[i] = without_validity(call.arena, args[i]);
    FS_TRY(run_kernel(call, out, err));
    *out = with_validity(call.arena, *out, validity);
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

Call call_on(Evaluator *evaluator, Node *node, const Batch *batch, const Vector *const *args) {
    return (Call){.function = expr_function(node->expr),
                  .query = evaluator->query,
                  .arena = batch->arena,
                  .row_count = batch->row_count,
                  .arg_count = node->arg_count,
                  .args = args,
                  .state = &node->state,
                  .state_arena = evaluator->arena,
                  .morsel = evaluator->morsel};
}

/* Spark skips an argument once an earlier one is null, so no error may come from such rows. */
static FsStatus evaluate_guarded(Evaluator *evaluator, Node *arg, Batch *batch, const Vector **args, uint32_t index,
                                 FsError *err) {
    if (!arg->is_guarded) {
        if (node_evaluate(evaluator, arg, batch, &args[index], err) == FS_OK) return FS_OK;
        if (error_is_fatal(err)) return FS_FAILED;
    }
    uint64_t *needed = NULL;
    for (uint32_t i = 0; i < index; i++)
        needed = bitmap_and(batch->arena, needed, vector_validity(batch->arena, args[i]), batch->row_count);
    if (!needed) return arg->is_guarded ? node_evaluate(evaluator, arg, batch, &args[index], err) : FS_FAILED;
    arg->is_guarded = true;
    uint32_t *rows = arena_array(batch->arena, uint32_t, batch->row_count);
    uint32_t count = bitmap_to_rows(rows, needed, batch->row_count);
    VectorPiece piece = {.rows = rows};
    if (count > 0) FS_TRY(node_evaluate(evaluator, arg, batch_select(batch, rows, count), &piece.values, err));
    return vector_assemble(batch->arena, arg->expr->type, batch->row_count, &piece, count > 0, &args[index], err);
}

FsStatus call_evaluate(Evaluator *evaluator, Node *node, Batch *batch, const Vector **out, FsError *err) {
    const BoundFunction *function = expr_function(node->expr);
    if (node->arg_count > 0 && node->args[node->arg_count - 1].expr->kind == EXPR_LAMBDA)
        return higher_order_evaluate(evaluator, node, batch, out, err);
    const Vector **args = arena_array(batch->arena, const Vector *, node->arg_count);
    for (uint32_t i = 0; i < node->arg_count; i++) {
        if (function->flags & FN_SEES_NULLS) {
            FS_TRY(node_evaluate(evaluator, &node->args[i], batch, &args[i], err));
            continue;
        }
        FS_TRY(evaluate_guarded(evaluator, &node->args[i], batch, args, i, err));
        if (args[i]->encoding == ENCODING_CONSTANT && vector_is_null(args[i], 0)) {
            const Vector *null = vector_new_nulls(batch->arena, function->result_type, 1);
            *out = vector_constant(batch->arena, null, 0, batch->row_count);
            return FS_OK;
        }
    }
    return dispatch(call_on(evaluator, node, batch, args), out, err);
}
