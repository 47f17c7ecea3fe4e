#include "exec/materialize.h"

#include "data/builder.h"

typedef struct Collector {
    Operator op;
    Arena *kept, *temporary;
    BatchList *morsels;
} Collector;

/* String bytes stay where they are first copied to; everything else is copied once more, end to end. */
typedef struct CollectorState {
    Arena *kept, *temporary;
} CollectorState;

static FsStatus open_collector(Operator *op, void *state, Worker *worker, FsError *err) {
    const Collector *collector = (Collector *)op;
    *(CollectorState *)state = (CollectorState){execution_child_arena(worker->execution, collector->kept),
                                                execution_child_arena(worker->execution, collector->temporary)};
    return FS_OK;
}

static FsStatus push(Operator *op, void *context, Worker *worker, Batch *batch, FsError *err) {
    const CollectorState *state = context;
    Batch *copy = batch_new(state->temporary, batch->row_count, batch->column_count);
    for (uint32_t i = 0; i < batch->column_count; i++) {
        const Vector *column = batch_column(batch, i);
        Arena *arena = column->type->layout == LAYOUT_STRING ? state->kept : state->temporary;
        FS_TRY(vector_copy(arena, column, &copy->columns[i], err));
    }
    list_push(state->temporary, &((Collector *)op)->morsels[worker->morsel], copy);
    return arena_check(state->temporary, err);
}

FsStatus stream_materialize(Stream *stream, Arena *arena, bool null_row, Batch **out, FsError *err) {
    static const OperatorOps ops = {sizeof(CollectorState), open_collector, push};
    uint32_t morsel_count = stream_morsel_count(stream);
    Arena *temporary = arena_child(arena);
    Collector collector = {
        .kept = arena, .temporary = temporary, .morsels = arena_new_array(temporary, BatchList, morsel_count)};
    FS_TRY(stream_run(stream, &collector.op, &ops, err));
    BatchList batches = {0};
    for (uint32_t morsel = 0; morsel < morsel_count; morsel++)
        LIST_EACH (batch, collector.morsels[morsel]) list_push(temporary, &batches, *batch);
    FS_TRY(batches_concatenate(stream->execution, arena, batches, stream->columns, null_row, out, err));
    arena_free(temporary);
    return FS_OK;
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
