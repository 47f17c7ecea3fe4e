#include "exec/materialize.h"

#include "data/builder.h"
#include "exec/sources.h"

typedef struct Collector {
    Operator op;
    Execution *execution;
    const Routing *routing;
    Arena *arena, *kept, *temporary;
    pthread_mutex_t lock; /* of `morsels`, and of starting to spill */
    BatchList *morsels;
    uint32_t morsel_count;
    size_t held_bytes;
    uint64_t row_count;
    _Atomic(Spool *) spool;
} Collector;

/* String bytes stay where they are first copied to; everything else is copied once more, end to end. */
typedef struct CollectorState {
    Arena *kept, *temporary;
    SpoolWriter *writer;
} CollectorState;

/* A morsel's rows from before the spill go before the others. */
static uint64_t place_of(size_t morsel, bool was_held) { return 2 * morsel + !was_held; }

static FsStatus open_collector(Operator *op, void *state, Worker *worker, FsError *err) {
    const Collector *collector = (Collector *)op;
    *(CollectorState *)state = (CollectorState){execution_child_arena(worker->execution, collector->kept),
                                                execution_child_arena(worker->execution, collector->temporary)};
    return FS_OK;
}

static BatchList held_batches(const Collector *collector, Arena *arena) {
    BatchList batches = {0};
    for (uint32_t morsel = 0; morsel < collector->morsel_count; morsel++)
        LIST_EACH (batch, collector->morsels[morsel]) list_push(arena, &batches, *batch);
    return batches;
}

/* The sample of a range is only of the first rows. Where it misleads, the large buckets are divided again. */
static FsStatus start_spilling(Collector *collector, Arena *scratch, FsError *err) {
    const QueryContext *query = collector->execution->query;
    Routing routing = *collector->routing;
    if (routing.count == 0) routing.count = spool_usual_bucket_count(query);
    Batch *sample = routing.sample;
    const Router *router;
    Spool *spool;
    if (routing.method == ROUTE_BY_RANGE && !sample)
        FS_TRY(batches_sample(scratch, held_batches(collector, scratch), routing_sample_rows(&routing), &sample, err));
    FS_TRY(router_new(query, collector->arena, &routing, sample, &router, err));
    FS_TRY(spool_new(collector->execution, collector->arena, NULL, router, &spool, err));
    collector->spool = spool;
    return FS_OK;
}

static bool must_spill(const Collector *collector) {
    if (!collector->routing || collector->spool) return false;
    size_t bytes = collector->held_bytes + collector->row_count * collector->routing->extra_row_bytes / 2;
    return collector->row_count > INT32_MAX / 2 || budget_is_tight(collector->arena->budget, bytes);
}

static FsStatus hold(Collector *collector, const CollectorState *state, Worker *worker, Batch *batch, FsError *err) {
    size_t held_before = state->kept->held_bytes + state->temporary->held_bytes;
    Batch *copy = batch_new(state->temporary, batch->row_count, batch->column_count);
    for (uint32_t i = 0; i < batch->column_count; i++) {
        const Vector *column = batch_column(batch, i);
        Arena *arena = column->type->layout == LAYOUT_STRING ? state->kept : state->temporary;
        FS_TRY(vector_copy(arena, column, &copy->columns[i], err));
    }
    pthread_mutex_lock(&collector->lock);
    list_push(state->temporary, &collector->morsels[worker->morsel], copy);
    collector->held_bytes += state->kept->held_bytes + state->temporary->held_bytes - held_before;
    collector->row_count += batch->row_count;
    FsStatus status = must_spill(collector) ? start_spilling(collector, worker->scratch, err) : FS_OK;
    pthread_mutex_unlock(&collector->lock);
    return status == FS_OK ? arena_check(state->temporary, err) : status;
}

static FsStatus push(Operator *op, void *context, Worker *worker, Batch *batch, FsError *err) {
    Collector *collector = (Collector *)op;
    CollectorState *state = context;
    if (!collector->spool) return hold(collector, state, worker, batch, err);
    if (!state->writer) state->writer = spool_writer_new(worker->arena, collector->spool);
    return spool_add(state->writer, batch, place_of(worker->morsel, false), err);
}

static FsStatus end_morsel(Operator *op, void *context, Worker *worker, FsError *err) {
    const CollectorState *state = context;
    return state->writer ? spool_flush(state->writer, err) : FS_OK;
}

static FsStatus spill_held_morsel(void *context, size_t morsel, FsError *err) {
    const Collector *collector = context;
    return spool_write(collector->spool, collector->morsels[morsel], place_of(morsel, true), err);
}

static FsStatus collect(Stream *stream, Arena *arena, const Routing *routing, bool spills, bool null_row,
                        Materialized *out, FsError *err) {
    static const OperatorOps ops = {sizeof(CollectorState), open_collector, push, end_morsel};
    Execution *execution = stream->execution;
    Collector collector = {.execution = execution,
                           .routing = routing,
                           .arena = arena,
                           .kept = arena_child(arena),
                           .temporary = arena_child(arena),
                           .lock = PTHREAD_MUTEX_INITIALIZER,
                           .morsel_count = stream_morsel_count(stream)};
    collector.morsels = arena_new_array(collector.temporary, BatchList, collector.morsel_count);
    if (spills) FS_TRY(start_spilling(&collector, collector.temporary, err));
    FS_TRY(stream_run(stream, &collector.op, &ops, err));
    measure_at_least(&execution->node->measures->memory_bytes, collector.held_bytes);
    *out = (Materialized){0};
    if (collector.spool) {
        FS_TRY(query_parallel_for(execution->query, collector.morsel_count, spill_held_morsel, &collector, err));
        out->buckets = spool_finish(collector.spool);
        arena_free(collector.kept);
    } else {
        FS_TRY(batches_concatenate(execution, arena, held_batches(&collector, collector.temporary), stream->columns,
                                   null_row, &out->rows, err));
    }
    arena_free(collector.temporary);
    return FS_OK;
}

FsStatus stream_materialize(Stream *stream, Arena *arena, const Routing *routing, bool null_row, Materialized *out,
                            FsError *err) {
    return collect(stream, arena, routing, false, null_row, out, err);
}

FsStatus stream_spill(Stream *stream, Arena *arena, const Routing *routing, Materialized *out, FsError *err) {
    return collect(stream, arena, routing, true, false, out, err);
}

Scan *scan_materialized(Arena *arena, const Materialized *materialized) {
    Batch *rows = materialized->rows;
    return rows ? scan_rows(arena, rows, NULL, rows->row_count) : scan_buckets(arena, materialized->buckets, false);
}

typedef struct Concatenation {
    Execution *execution;
    Arena *arena;
    BatchList batches;
    ExprList columns;
    bool null_row;
    Batch *result;
} Concatenation;

static FsStatus concatenate_column(void *context, size_t index, FsError *err) {
    const Concatenation *job = context;
    const Type *type = job->columns.items[index]->type;
    /* Appended as plain 16-byte values, string views keep pointing at their bytes. */
    const Type *stored = type->layout == LAYOUT_STRING ? &type_calendar_interval : type;
    VectorBuilder *builder = builder_new(execution_child_arena(job->execution, job->arena), stored);
    FS_TRY(builder_reserve(builder, (size_t)job->result->row_count + job->null_row, err));
    LIST_EACH (batch, job->batches)
        FS_TRY(builder_append_range(builder, (*batch)->columns[index], 0, (*batch)->row_count, err));
    FS_TRY(builder_append_nulls(builder, job->null_row, err));
    builder->vector.type = type;
    builder->vector.dictionary_id = vector_new_dictionary_id();
    job->result->columns[index] = &builder->vector;
    return FS_OK;
}

FsStatus batches_concatenate(Execution *execution, Arena *arena, BatchList batches, ExprList columns, bool null_row,
                             Batch **out, FsError *err) {
    size_t row_count = 0;
    LIST_EACH (batch, batches) row_count += (*batch)->row_count;
    if (row_count >= INT32_MAX)
        return fs_fail(err, "SIZE_LIMIT_EXCEEDED", "A sort or join cannot hold %zu rows; the limit is %d.", row_count,
                       INT32_MAX - 1);
    *out = batch_new(arena, (uint32_t)row_count, columns.count);
    Concatenation job = {execution, arena, batches, columns, null_row, *out};
    if (row_count > BATCH_ROWS)
        return query_parallel_for(execution->query, columns.count, concatenate_column, &job, err);
    for (uint32_t i = 0; i < columns.count; i++) FS_TRY(concatenate_column(&job, i, err));
    return FS_OK;
}
