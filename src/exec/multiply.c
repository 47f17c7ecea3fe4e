#include "exec/multiply.h"

#include "plan/expr_tools.h"

typedef struct Multiplier {
    Operator op;
    const Plan *plan;
    ExprList input;
} Multiplier;

static FsStatus open_evaluator(Operator *op, void *state, Worker *worker, FsError *err) {
    const Multiplier *multiplier = (Multiplier *)op;
    return worker_evaluator(worker, multiplier->plan->exprs, multiplier->input, state, err);
}

static FsStatus push_expanded(Operator *op, void *state, Worker *worker, Batch *batch, FsError *err) {
    const Plan *plan = ((Multiplier *)op)->plan;
    uint32_t width = plan->defined.count;
    for (uint32_t first = 0; first < plan->exprs.count; first += width) {
        ArenaMark mark = arena_mark(worker->scratch);
        Batch *copy = batch_extend(batch, NULL, batch->row_count, 0),
              *out = batch_extend(copy, NULL, batch->row_count, width);
        for (uint32_t i = 0; i < width; i++)
            FS_TRY(evaluator_run(*(Evaluator **)state, first + i, copy, &out->columns[batch->column_count + i], err));
        FS_TRY(operator_emit(op, worker, out, err));
        arena_rewind(worker->scratch, mark);
    }
    return FS_OK;
}

/* Output rows: the input row and the element of each. */
typedef struct Unnested {
    uint32_t *rows, *elements, count;
    uint64_t *has_element; /* NULL: all do */
} Unnested;

/* Lists the next rows from element `*done` of `*row` on. */
static Unnested next_rows(Arena *arena, const Vector *arrays, bool is_outer, uint32_t *row, uint32_t *done) {
    Unnested next = {arena_array(arena, uint32_t, BATCH_ROWS), arena_array(arena, uint32_t, BATCH_ROWS)};
    while (*row < arrays->length && next.count < BATCH_ROWS) {
        Span span = vector_is_null(arrays, *row) ? (Span){0} : ((const Span *)arrays->values)[*row];
        uint32_t count = FS_MIN(span.length - *done, BATCH_ROWS - next.count);
        if (span.length == 0 && is_outer) {
            if (!next.has_element) next.has_element = bitmap_new(arena, BATCH_ROWS, true);
            bitmap_clear(next.has_element, next.count);
            next.rows[next.count] = *row;
            next.elements[next.count++] = 0;
        }
        for (uint32_t i = 0; i < count; i++, next.count++) {
            next.rows[next.count] = *row;
            next.elements[next.count] = span.offset + *done + i;
        }
        *done += count;
        if (*done < span.length) break;
        *done = 0;
        ++*row;
    }
    return next;
}

static FsStatus emit_elements(Operator *op, Worker *worker, Batch *batch, const Vector *elements, Unnested next,
                              FsError *err) {
    Arena *arena = worker->scratch;
    const Vector *taken = elements->length ? vector_take(arena, elements, next.elements, next.count)
                                           : vector_new_nulls(arena, elements->type, next.count);
    Vector structs = *taken;
    structs.validity = bitmap_and(arena, structs.validity, next.has_element, next.count);
    Batch *out = batch_extend(batch, next.rows, next.count, elements->type->field_count);
    for (uint32_t i = 0; i < elements->type->field_count; i++)
        out->columns[batch->column_count + i] = vector_field(arena, &structs, i);
    return operator_emit(op, worker, out, err);
}

static FsStatus push_generated(Operator *op, void *state, Worker *worker, Batch *batch, FsError *err) {
    Evaluator *evaluator = *(Evaluator **)state;
    const Vector *arrays;
    evaluator_start_morsel(evaluator, worker->partition);
    FS_TRY(evaluator_run(evaluator, 0, batch, &arrays, err));
    arrays = vector_flatten(worker->scratch, arrays);
    for (uint32_t row = 0, done = 0; row < batch->row_count && worker_is_needed(worker);) {
        FS_TRY(query_check_cancelled(worker->execution->query, err));
        ArenaMark mark = arena_mark(worker->scratch);
        Unnested next = next_rows(worker->scratch, arrays, ((Multiplier *)op)->plan->is_outer, &row, &done);
        FS_TRY(emit_elements(op, worker, batch, arrays->children[0], next, err));
        arena_rewind(worker->scratch, mark);
    }
    return FS_OK;
}

void stream_multiply(Stream *stream, const Plan *plan) {
    static const OperatorOps expand_ops = {sizeof(Evaluator *), open_evaluator, push_expanded};
    static const OperatorOps generate_ops = {sizeof(Evaluator *), open_evaluator, push_generated};
    Arena *arena = stream->execution->arena;
    Multiplier *multiplier = arena_new(arena, Multiplier);
    *multiplier = (Multiplier){.plan = plan, .input = stream->columns};
    stream_append(stream, &multiplier->op, plan->kind == PLAN_EXPAND ? &expand_ops : &generate_ops);
    stream->columns = exprs_concatenate(arena, stream->columns, plan->defined);
}
