/* The worker leads: it asks for rows when its function does, and sends results when it yields. The operator answers
 * one request for each batch that it is pushed, so it prepares the next while Python computes.
 *
 * Unless the function is a map, a result starts with the position in the morsel of the row that it belongs to. The
 * input's columns that are still needed wait here, and never travel. */
#include "exec/python.h"

#include <stdlib.h>

#include "exec/project.h"
#include "plan/python_kinds.h"
#include "udf/python_function.h"

typedef struct PythonOperator {
    Operator op;
    const Expr *call;
    const Branch *first_branch; /* of its input */
    uint32_t first_partition;
    const Type *schema; /* of the worker's results */
    bool has_positions;
    uint32_t carried_count; /* the batches have these columns, then the arguments */
} PythonOperator;

typedef struct Waiting {
    struct Waiting *next;
    Arena arena;
    Batch *rows;
    int64_t first;
} Waiting;

typedef struct PythonState {
    PythonCaller *caller;
    bool is_started, is_done;
    uint32_t morsel;
    int64_t row_count;
    Waiting *oldest, *newest;
} PythonState;

static void drop_oldest(PythonState *state) {
    Waiting *oldest = state->oldest;
    state->oldest = oldest->next;
    arena_free(&oldest->arena);
    free(oldest);
}

static void drop_all(void *context) {
    PythonState *state = context;
    while (state->oldest) drop_oldest(state);
}

static FsStatus keep(const PythonOperator *python, PythonState *state, Batch *batch, FsError *err) {
    Batch *carried = batch_new(batch->arena, batch->row_count, python->carried_count);
    for (uint32_t i = 0; i < carried->column_count; i++) carried->columns[i] = batch_column(batch, i);
    Waiting *waiting = malloc(sizeof(Waiting));
    if (!waiting) return fs_fail(err, "UNABLE_TO_ACQUIRE_MEMORY", "No memory is left for the rows of a function.");
    *waiting = (Waiting){.arena = arena_make(batch->arena->budget), .first = state->row_count};
    *(state->oldest ? &state->newest->next : &state->oldest) = waiting;
    state->newest = waiting;
    state->row_count += batch->row_count;
    FS_TRY(batch_copy(&waiting->arena, carried, &waiting->rows, err));
    return arena_check(&waiting->arena, err);
}

/* The waiting rows of as many of the `*count` positions as lie in one batch, with room for the results. */
static FsStatus find_carried(const PythonOperator *python, PythonState *state, Arena *arena, const int64_t *positions,
                             uint32_t *count, Batch **out, FsError *err) {
    while (state->oldest && positions[0] >= state->oldest->first + state->oldest->rows->row_count) drop_oldest(state);
    const Waiting *waiting = state->oldest;
    uint32_t *rows = arena_array(arena, uint32_t, *count), found = 0;
    for (; waiting && found < *count; found++) {
        uint64_t row = (uint64_t)positions[found] - (uint64_t)waiting->first;
        if (row >= waiting->rows->row_count) break;
        rows[found] = (uint32_t)row;
    }
    if (found == 0) return fs_fail(err, "PYTHON_EXCEPTION", "A Python worker returned rows out of order.");
    *out = batch_extend(batch_slice(arena, waiting->rows, 0, waiting->rows->row_count), rows, *count = found,
                        python->schema->field_count - 1);
    return FS_OK;
}

static FsStatus emit(PythonOperator *python, PythonState *state, Worker *worker, Batch *results, FsError *err) {
    Arena *arena = worker->scratch;
    uint32_t width = results->column_count - python->has_positions;
    for (uint32_t first = 0, count; first < results->row_count && worker_is_needed(worker); first += count) {
        ArenaMark mark = arena_mark(arena);
        count = FS_MIN(results->row_count - first, BATCH_ROWS);
        Batch *out = batch_new(arena, count, width);
        if (python->carried_count > 0)
            FS_TRY(find_carried(python, state, arena, (const int64_t *)results->columns[0]->values + first, &count,
                                &out, err));
        for (uint32_t i = 0; i < width; i++)
            out->columns[python->carried_count + i] =
                vector_slice(arena, results->columns[python->has_positions + i], first, count);
        FS_TRY(operator_emit(&python->op, worker, out, err));
        FS_TRY(arena_check(arena, err));
        arena_rewind(arena, mark);
    }
    return FS_OK;
}

/* Hands on results until the function asks for rows or ends. */
static FsStatus drain(PythonOperator *python, PythonState *state, Worker *worker, FsError *err) {
    for (FrameKind kind = FRAME_RESULT; !state->is_done && kind != FRAME_WANT;) {
        ArrowTable results;
        FS_TRY(python_partition_wait(state->caller, python->schema, &kind, &results, err));
        LIST_EACH (batch, results.batches) FS_TRY(emit(python, state, worker, *batch, err));
        state->is_done = kind == FRAME_DONE;
        pool_yield_core(worker->execution->query->pool);
    }
    /* A table function has then answered for all its rows. What it yields at the end goes with the last. */
    while (expr_is_python(python->call, PYTHON_TABLE) && state->oldest && state->oldest->next) drop_oldest(state);
    return FS_OK;
}

static FsStatus open_python(Operator *op, void *context, Worker *worker, FsError *err) {
    PythonState *state = context;
    arena_defer(worker->arena, drop_all, state);
    return python_function_open(worker->arena, worker->execution->query, ((PythonOperator *)op)->call, &state->caller,
                                err);
}

static bool is_needed(const void *worker) { return worker_is_needed(worker); }

static bool has_started(const PythonState *state, const Worker *worker) {
    return state->is_started && state->morsel == worker->morsel;
}

static FsStatus start(const PythonOperator *python, PythonState *state, Worker *worker, FsError *err) {
    if (has_started(state, worker)) return FS_OK;
    drop_all(state);
    *state = (PythonState){state->caller, .is_started = true, .morsel = worker->morsel};
    uint32_t input_partition = python->first_partition + worker->morsel - python->first_branch->first_morsel;
    return python_partition_start(state->caller, worker->partition, input_partition, is_needed, worker, err);
}

static FsStatus push(Operator *op, void *context, Worker *worker, Batch *batch, FsError *err) {
    PythonOperator *python = (PythonOperator *)op;
    PythonState *state = context;
    FS_TRY(start(python, state, worker, err));
    Batch *args = batch_new(batch->arena, batch->row_count, batch->column_count - python->carried_count);
    for (uint32_t i = 0; i < args->column_count; i++) args->columns[i] = batch_column(batch, python->carried_count + i);
    for (uint32_t row = 0; row < batch->row_count;) {
        FS_TRY(drain(python, state, worker, err));
        if (state->is_done) break;
        if (row == 0 && python->carried_count > 0) FS_TRY(keep(python, state, batch, err));
        FS_TRY(python_partition_feed(state->caller, args, &row, err));
    }
    return FS_OK;
}

static FsStatus end_morsel(Operator *op, void *context, Worker *worker, FsError *err) {
    PythonOperator *python = (PythonOperator *)op;
    PythonState *state = context;
    if (python->has_positions && !has_started(state, worker)) return FS_OK;
    FS_TRY(start(python, state, worker, err));
    for (;;) {
        FS_TRY(drain(python, state, worker, err));
        if (state->is_done) return FS_OK;
        FS_TRY(python_partition_feed(state->caller, NULL, NULL, err));
    }
}

static const Type *result_schema(Arena *arena, const Plan *plan, bool has_positions) {
    FieldList fields = {0};
    if (has_positions) list_push(arena, &fields, (Field){"position", &type_long});
    LIST_EACH (column, plan->defined) list_push(arena, &fields, (Field){"result", (*column)->type, true});
    return type_struct(arena, fields.items, fields.count);
}

void stream_python(Stream *stream, const Plan *plan) {
    static const OperatorOps ops = {sizeof(PythonState), open_python, push, end_morsel};
    Arena *arena = stream->execution->arena;
    const Expr *call = plan->exprs.items[0];
    ExprList carried = {0};
    LIST_EACH (column, plan->output)
        if (columns_find(plan->defined, (*column)->id) < 0) list_push(arena, &carried, *column);
    stream_project(stream, exprs_concatenate(arena, carried, call->args));

    bool has_positions = !expr_is_python(call, PYTHON_MAP);
    PythonOperator *python = arena_new(arena, PythonOperator);
    *python = (PythonOperator){.call = call,
                               .first_branch = stream->branches.items[0],
                               .first_partition = stream_first_partition(stream),
                               .schema = result_schema(arena, plan, has_positions),
                               .has_positions = has_positions,
                               .carried_count = carried.count};
    stream_append(stream, &python->op, &ops);
    stream->columns = exprs_concatenate(arena, carried, plan->defined);
    stream->lookups.count = 0;
}
