#include "exec/window.h"

#include "eval/typed_window.h"
#include "exec/rank_filter.h"
#include "exec/sources.h"
#include "exec/window_rows.h"
#include "functions/percentiles.h"
#include "plan/syntax.h"

/* Turns batches of positions into the rows at those positions, with their results. */
typedef struct WindowOperator {
    Operator op;
    WindowRows rows;
    WindowCall *calls;
    uint32_t call_count;
} WindowOperator;

static FsStatus push(Operator *op, void *state, Worker *worker, Batch *batch, FsError *err) {
    const WindowOperator *window = (WindowOperator *)op;
    const SortedRows *sorted = &window->rows.sorted;
    uint32_t first = (uint32_t)vector_integer_at(batch_column(batch, 0), 0), count = batch->row_count;
    Batch *all = batch_slice(batch->arena, sorted->rows, 0, sorted->count);
    Batch *out = batch_extend(all, sorted->order + first, count, window->call_count);
    for (uint32_t i = 0; i < window->call_count; i++) {
        const WindowCall *call = &window->calls[i];
        FS_TRY(call->compute(call, batch->arena, (Extent){first, first + count}, &out->columns[all->column_count + i],
                             err));
    }
    return operator_emit(op, worker, out, err);
}

static int32_t position_of(ExprList columns, const Expr *value) {
    for (uint32_t i = 0; i < columns.count; i++)
        if (expr_equal(columns.items[i], value)) return (int32_t)i;
    return -1;
}

/* The function's arguments, and the keys and values of its edges. */
static ExprList values_read(const Expr *window) {
    return (ExprList){window->args.items,
                      window->args.count - window->window->order_count - window->window->partition_count};
}

/* The input's columns, then what the functions compute from them. */
static ExprList columns_to_keep(Arena *arena, const Plan *plan) {
    ExprList columns = exprs_concatenate(arena, plan->inputs.items[0]->output, (ExprList){0});
    LIST_EACH (alias, plan->exprs) {
        ExprList values = values_read(expr_unaliased(*alias));
        LIST_EACH (value, values)
            if (!(*value)->constant && position_of(columns, *value) < 0)
                list_push(arena, &columns, expr_alias(arena, *value, "argument"));
    }
    return columns;
}

static ExprList sort_keys(Arena *arena, const Expr *window) {
    ExprList keys = {0}, partition = window_partition(window);
    LIST_EACH (value, partition) list_push(arena, &keys, syntax_ascending(arena, expr_unaliased(*value)));
    return exprs_concatenate(arena, keys, window_order(window));
}

static bool reads_peers(const Expr *window) {
    const WindowRule *rule = window->function->window_rule;
    if (rule && rule->method >= WINDOW_RANK && rule->method <= WINDOW_CUME_DIST) return true;
    return window->window->lower.kind >= EDGE_PEERS || window->window->upper.kind >= EDGE_PEERS;
}

static FsStatus choose_method(WindowCall *call, FsError *err) {
    enum { SELECTED_FRAME_ROWS = 64 }; /* a percentile of so few rows is found by looking at them all */
    const BoundFunction *function = call->function;
    if (function->window_rule) {
        call->compute = window_rule_compute;
        return window_rule_prepare(call, err);
    }
    bool moves = call->edges[0].kind != EDGE_PARTITION || call->edges[1].kind != EDGE_PARTITION;
    if (function->is_percentile && !((const Percentiles *)function->data)->has_weights && moves &&
        window_frame_limit(call) > SELECTED_FRAME_ROWS) {
        call->compute = window_percentiles_compute;
        return window_percentiles_prepare(call, err);
    }
    call->compute = window_aggregate_compute;
    return window_aggregate_prepare(call, err);
}

static FsStatus prepare_call(WindowRows *rows, ExprList columns, const Expr *window, WindowCall *call, FsError *err) {
    const SortedRows *sorted = &rows->sorted;
    if (reads_peers(window) && !rows->peers.before)
        FS_TRY(mark_changes(rows, sorted->keys + rows->partition_key_count, window->window->order_count,
                            &rows->partitions, &rows->peers, err));
    ExprList values = values_read(window);
    const Vector **vectors = arena_array(sorted->arena, const Vector *, values.count);
    for (uint32_t i = 0; i < values.count; i++)
        vectors[i] = values.items[i]->constant
                         ? vector_constant(sorted->arena, values.items[i]->constant, 0, sorted->count)
                         : sorted->rows->columns[position_of(columns, values.items[i])];
    *call = (WindowCall){rows, window->function, {window->window->lower, window->window->upper}, vectors};
    vectors += window->function->arg_count;
    for (int side = 0; side < 2; side++) {
        if (call->edges[side].kind != EDGE_VALUE) continue;
        call->edge_keys[side] = *vectors++;
        call->edge_values[side] = *vectors++;
    }
    return choose_method(call, err);
}

typedef struct WindowRequest {
    const Plan *plan;
    ExprList columns, results;
} WindowRequest;

static FsStatus read_windows(const void *context, Execution *execution, const SortedRows *sorted, Stream **out,
                             FsError *err) {
    static const OperatorOps ops = {.push = push};
    const WindowRequest *request = context;
    ExprList exprs = request->plan->exprs;
    Arena *arena = execution->arena;
    WindowOperator *window = arena_new(arena, WindowOperator);
    *window = (WindowOperator){.rows = {execution, *sorted, expr_unaliased(exprs.items[0])->window->partition_count},
                               .calls = arena_array(arena, WindowCall, exprs.count),
                               .call_count = exprs.count};
    WindowRows *rows = &window->rows;
    rows->every_row.count = sorted->count;
    FS_TRY(mark_changes(rows, sorted->keys, rows->partition_key_count, NULL, &rows->partitions, err));
    for (uint32_t i = 0; sorted->count > 0 && i < window->call_count; i++)
        FS_TRY(prepare_call(rows, request->columns, expr_unaliased(exprs.items[i]), &window->calls[i], err));

    ExprList output = exprs_concatenate(arena, sorted->columns, request->results);
    *out = stream_new(execution, scan_range(arena, 0, sorted->count, 1, 0), output, sorted->arena);
    stream_append(*out, &window->op, &ops);
    return FS_OK;
}

FsStatus window_run(Stream *input, const Plan *plan, Stream **out, FsError *err) {
    enum { CALL_ROW_BYTES = 12 };
    Arena *arena = input->execution->arena;
    const Expr *first = expr_unaliased(plan->exprs.items[0]);
    WindowRequest *request = arena_new(arena, WindowRequest);
    *request = (WindowRequest){plan, columns_to_keep(arena, plan), exprs_references(arena, plan->exprs)};
    if (plan->limit) stream_filter_ranks(input, first, plan->limit);
    SortRequest sort = {
        request->columns, sort_keys(arena, first), first->window->partition_count,          read_windows,
        request,          request->results,        CALL_ROW_BYTES * (plan->exprs.count + 1)};
    return stream_sort(input, &sort, out, err);
}
