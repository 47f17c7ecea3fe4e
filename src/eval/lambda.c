/* Calls that take lambdas. A body runs over a batch with a row for each element. Its variables are columns after the
 * input's, which are gathered only if the body reads them. */
#include "eval/node.h"
#include "functions/collections/higher_order.h"

typedef struct Closure {
    Lambdas interface;
    Evaluator *evaluator;
    Node *lambdas;
    Batch *batch;
} Closure;

static FsStatus run_body(const Closure *closure, Node *lambda, Arena *arena, const uint32_t *rows,
                         const Vector *const *parameters, Span part, const Vector **out, FsError *err) {
    FS_TRY(query_check_cancelled(closure->evaluator->query, err));
    FS_TRY(arena_check(arena, err));
    uint32_t width = closure->batch->column_count;
    for (uint32_t i = 1; i < lambda->arg_count; i++) width = FS_MAX(width, (uint32_t)lambda->args[i].column + 1);
    Batch *elements = batch_new(arena, part.length, width);
    elements->parent = closure->batch;
    elements->selection = rows + part.offset;
    for (uint32_t i = 1; i < lambda->arg_count; i++)
        elements->columns[lambda->args[i].column] = vector_slice(arena, parameters[i - 1], part.offset, part.length);
    return node_evaluate(closure->evaluator, &lambda->args[0], elements, out, err);
}

static FsStatus apply(const Lambdas *self, uint32_t index, Arena *arena, const uint32_t *rows,
                      const Vector *const *parameters, const Vector **out, FsError *err) {
    const Closure *closure = (const Closure *)self;
    Node *lambda = &closure->lambdas[index];
    uint32_t count = parameters[0]->length;
    if (count > 0 && count <= BATCH_ROWS) {
        FS_TRY(run_body(closure, lambda, arena, rows, parameters, (Span){0, count}, out, err));
        *out = vector_flatten(arena, *out);
        return FS_OK;
    }
    /* A piece at a time, so that what the body computes on the way stays in the cache and does not pile up. */
    VectorBuilder *answers = builder_new(arena, lambda->expr->type);
    Arena *scratch = arena_child(arena);
    FS_TRY(builder_reserve(answers, count, err));
    for (uint32_t start = 0; start < count; start += BATCH_ROWS) {
        Span part = {start, FS_MIN(count - start, BATCH_ROWS)};
        FS_TRY(run_body(closure, lambda, scratch, rows, parameters, part, out, err));
        FS_TRY(builder_append_range(answers, *out, 0, part.length, err));
        arena_reset(scratch);
    }
    arena_free(scratch);
    *out = &answers->vector;
    return FS_OK;
}

FsStatus higher_order_evaluate(Evaluator *evaluator, Node *node, Batch *batch, const Vector **out, FsError *err) {
    const BoundFunction *function = node->expr->function;
    uint32_t value_count = function->def->higher_order->value_count;
    const Vector **values = arena_array(batch->arena, const Vector *, value_count);
    for (uint32_t i = 0; i < value_count; i++) {
        FS_TRY(node_evaluate(evaluator, &node->args[i], batch, &values[i], err));
        values[i] = vector_flatten(batch->arena, values[i]);
    }
    Closure closure = {{apply}, evaluator, node->args + value_count, batch};
    Call call = call_on(evaluator, node, batch, values);
    call.arg_count = value_count;
    call.lambdas = &closure.interface;
    *out = call.result = vector_new(batch->arena, function->result_type, batch->row_count);
    return function->kernel(&call, err);
}
