/* Turns each plan node into a stream. A node that needs all of an input runs it on the spot, so the nodes above it are
 * planned with its true size. */
#include "exec/execute.h"

#include "base/nesting.h"
#include "exec/aggregate.h"
#include "exec/join.h"
#include "exec/join_filter.h"
#include "exec/materialize.h"
#include "exec/multiply.h"
#include "exec/project.h"
#include "exec/python.h"
#include "exec/repartition.h"
#include "exec/reread.h"
#include "exec/show.h"
#include "exec/sort.h"
#include "exec/sources.h"
#include "exec/window.h"
#include "exec/write.h"
#include "formats/source.h"
#include "plan/expr_tools.h"

/* The stream may end after `wanted_rows`. */
static FsStatus open_first_rows(Execution *execution, const Plan *plan, int64_t wanted_rows, Stream **out,
                                FsError *err);

FsStatus execute_stream(Execution *execution, const Plan *plan, Stream **out, FsError *err) {
    return open_first_rows(execution, plan, NO_LIMIT, out, err);
}

FsStatus execute_open(Execution *execution, const Plan *plan, ExprList columns, Stream **out, FsError *err) {
    FS_TRY(execute_stream(execution, plan, out, err));
    stream_project(*out, columns);
    return FS_OK;
}

static FsStatus open_scan(Execution *execution, const Plan *plan, Stream **out, FsError *err) {
    Arena *held = arena_child(execution->arena);
    ScanRequest request = {
        plan->scan.fields,      plan->output,    plan->condition, plan->measures, join_filter_hints(execution, plan),
        plan->scan.tested_only, plan->scan.cache};
    Scan *scan;
    FS_TRY(source_scan(held, execution->query, plan->scan.source, &request, &scan, err));
    *out = stream_new(execution, scan, plan->output, held);
    (*out)->estimated_rows = FS_MIN((*out)->estimated_rows, plan->estimated_rows);
    return FS_OK;
}

static FsStatus open_sort(Execution *execution, const Plan *plan, int64_t limit, Stream **out, FsError *err) {
    FS_TRY(execute_stream(execution, plan->inputs.items[0], out, err));
    return stream_sort_first(*out, plan->output, plan->exprs, limit, out, err);
}

/* Delivers rows `offset` to `offset + limit` of a plan. */
static FsStatus deliver_part(Execution *execution, const Plan *plan, ExprList columns, int64_t offset, int64_t limit,
                             BatchConsumer *consume, void *context, FsError *err) {
    if (limit == 0) return FS_OK;
    Stream *stream;
    int64_t end = limit > NO_LIMIT - offset ? NO_LIMIT : offset + limit;
    FS_TRY(open_first_rows(execution, plan, end, &stream, err));
    stream_project(stream, columns);
    return stream_deliver(stream, offset, limit, consume, context, err);
}

typedef struct CountedConsumer {
    BatchConsumer *consume;
    void *context;
    Measures *measures;
} CountedConsumer;

static FsStatus consume_counted(void *context, Batch *batch, FsError *err) {
    const CountedConsumer *counted = context;
    counted->measures->rows += batch->row_count;
    return counted->consume(counted->context, batch, err);
}

/* A limit at the top needs no stream of its own. */
static FsStatus deliver(Execution *execution, const Plan *plan, BatchConsumer *consume, void *context, FsError *err) {
    if (plan->kind != PLAN_LIMIT)
        return deliver_part(execution, plan, plan->output, 0, NO_LIMIT, consume, context, err);
    CountedConsumer counted = {consume, context, plan->measures};
    const Plan *parent = execution_enter(execution, plan);
    FsStatus status = deliver_part(execution, plan->inputs.items[0], plan->output, plan->offset, plan->limit,
                                   consume_counted, &counted, err);
    execution_enter(execution, parent);
    return status;
}

typedef struct Kept {
    Arena *arena;
    BatchList batches;
} Kept;

static FsStatus keep_batch(void *context, Batch *batch, FsError *err) {
    Kept *kept = context;
    FS_TRY(batch_copy(kept->arena, batch, &batch, err));
    list_push(kept->arena, &kept->batches, batch);
    return FS_OK;
}

/* The first rows of a plan as one batch. */
static FsStatus collect(Execution *execution, const Plan *plan, Arena *arena, Batch **out, FsError *err) {
    Kept kept = {arena};
    FS_TRY(plan == execution->node ? deliver_part(execution, plan->inputs.items[0], plan->output, plan->offset,
                                                  plan->limit, keep_batch, &kept, err)
                                   : deliver(execution, plan, keep_batch, &kept, err));
    return batches_concatenate(execution, arena, kept.batches, plan->output, false, out, err);
}

static FsStatus open_collected(Execution *execution, const Plan *plan, Stream **out, FsError *err) {
    Arena *held = arena_child(execution->arena);
    Batch *rows;
    FS_TRY(collect(execution, plan->kind == PLAN_LIMIT ? plan : plan->inputs.items[0], held, &rows, err));
    if (plan->kind == PLAN_TAIL) {
        uint32_t count = (uint32_t)FS_MIN(plan->limit, rows->row_count);
        rows = batch_slice(held, rows, rows->row_count - count, count);
    } else if (plan->kind == PLAN_SHOW) {
        const Vector *text = show_format(held, plan, rows);
        rows = batch_new(held, 1, 1);
        rows->columns[0] = text;
    }
    ExprList columns = plan->kind == PLAN_TAIL ? plan->inputs.items[0]->output : plan->output;
    *out = stream_new(execution, scan_rows(held, rows, NULL, rows->row_count), columns, held);
    return arena_check(held, err);
}

static FsStatus open_union(Execution *execution, const Plan *plan, Stream **out, FsError *err) {
    FS_TRY(execute_open(execution, plan->inputs.items[0], plan->inputs.items[0]->output, out, err));
    for (uint32_t i = 1; i < plan->inputs.count; i++) {
        Stream *later;
        FS_TRY(execute_open(execution, plan->inputs.items[i], plan->inputs.items[i]->output, &later, err));
        stream_concatenate(*out, later);
    }
    (*out)->columns = (ExprList){plan->output.items, plan->output.count};
    if (plan->slice) (*out)->partition_shift += plan->slice->shift;
    return FS_OK;
}

static FsStatus open_unary(Execution *execution, const Plan *plan, Stream **out, FsError *err) {
    FS_TRY(execute_stream(execution, plan->inputs.items[0], out, err));
    Stream *stream = *out;
    stream->estimated_rows = scaled_estimate(plan, 0, stream->estimated_rows);
    switch (plan->kind) {
    case PLAN_PROJECT: stream_compute(stream, plan->exprs); return FS_OK;
    case PLAN_FILTER: stream_filter(stream, plan->condition); return FS_OK;
    case PLAN_WINDOW: return window_run(stream, plan, out, err);
    case PLAN_GENERATE:
    case PLAN_EXPAND: stream_multiply(stream, plan); return FS_OK;
    case PLAN_PYTHON: stream_python(stream, plan); return FS_OK;
    case PLAN_REPARTITION: return repartition_run(stream, plan, out, err);
    case PLAN_AGGREGATE: return aggregate_run(stream, plan, out, err);
    default: return fs_fail(err, "INTERNAL_ERROR", "A plan node of kind %d cannot be executed.", plan->kind);
    }
}

static FsStatus open_node(Execution *execution, const Plan *plan, int64_t wanted_rows, Stream **out, FsError *err) {
    Arena *arena = execution->arena;
    switch (plan->kind) {
    case PLAN_VALUES:
        *out = stream_new(execution, scan_batches(arena, plan->values.batches), plan->output, NULL);
        break;
    case PLAN_EXCHANGE:
        *out =
            stream_new(execution, plan->exchange.scan ? plan->exchange.scan : scan_batches(arena, plan->exchange.rows),
                       plan->output, NULL);
        break;
    case PLAN_RANGE:
        *out = stream_new(execution,
                          scan_range(arena, plan->range.start, plan->range.end, plan->range.step,
                                     (uint32_t)plan->range.partition_count),
                          plan->output, NULL);
        break;
    case PLAN_SCAN: return open_scan(execution, plan, out, err);
    case PLAN_SORT: return open_sort(execution, plan, wanted_rows, out, err);
    case PLAN_LIMIT:
    case PLAN_TAIL:
    case PLAN_SHOW: return open_collected(execution, plan, out, err);
    case PLAN_SET: return open_union(execution, plan, out, err);
    case PLAN_REREAD: return reread_open(execution, plan, out, err);
    case PLAN_RECURSION: return recursion_open(execution, plan, out, err);
    case PLAN_JOIN: return join_open(execution, plan, out, err);
    default: return open_unary(execution, plan, out, err);
    }
    return FS_OK;
}

static FsStatus open_first_rows(Execution *execution, const Plan *plan, int64_t wanted_rows, Stream **out,
                                FsError *err) {
    FS_TRY(nesting_check(0, err));
    FS_TRY(arena_check(execution->arena, err));
    const Plan *parent = execution_enter(execution, plan);
    FsStatus status = open_node(execution, plan, wanted_rows, out, err);
    if (status == FS_OK && plan->slice && plan->kind != PLAN_SET) stream_slice(*out, plan->slice);
    if (status == FS_OK && plan->inputs.count == 0) stream_apply_join_filters(*out, plan);
    if (status == FS_OK) stream_count_rows(*out);
    execution_enter(execution, parent);
    return status;
}

FsStatus execute_write(Execution *execution, const Plan *plan, FsError *err) {
    Stream *stream;
    FS_TRY(execute_open(execution, plan->inputs.items[0], plan->inputs.items[0]->output, &stream, err));
    return stream_write(stream, plan->write.files, plan->write.part_count, err);
}

FsStatus execute(const QueryContext *query, const Plan *plan, BatchConsumer *consume, void *context, FsError *err) {
    Arena arena = arena_make(query->budget);
    Execution execution = {query, &arena, PTHREAD_MUTEX_INITIALIZER};
    if (plan->kind == PLAN_ROOT) plan = plan->inputs.items[plan->inputs.count - 1]; /* the rest run when first read */
    execution_enter(&execution, plan);
    FsStatus status = plan->kind == PLAN_WRITE ? execute_write(&execution, plan, err)
                                               : deliver(&execution, plan, consume, context, err);
    execution_enter(&execution, NULL);
    arena_free(&arena);
    return status;
}

FsStatus execute_count_morsels(const QueryContext *query, const Plan *plan, uint32_t *out, FsError *err) {
    Arena arena = arena_make(query->budget);
    Execution execution = {query, &arena, PTHREAD_MUTEX_INITIALIZER};
    if (plan->kind == PLAN_ROOT) plan = plan->inputs.items[plan->inputs.count - 1];
    Stream *stream;
    FsStatus status = execute_stream(&execution, plan, &stream, err);
    if (status == FS_OK) *out = stream_morsel_count(stream);
    arena_free(&arena);
    return status;
}
