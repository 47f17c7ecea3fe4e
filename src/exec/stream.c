/* Putting pipelines together. */
#include "base/clock.h"
#include "exec/pipeline.h"

Arena *execution_child_arena(Execution *execution, Arena *parent) {
    pthread_mutex_lock(&execution->arena_lock);
    Arena *child = arena_child(parent);
    pthread_mutex_unlock(&execution->arena_lock);
    return child;
}

const Plan *execution_enter(Execution *execution, const Plan *node) {
    const Plan *previous = execution->node;
    int64_t now = clock_nanos();
    if (previous && !execution->is_inner) previous->measures->nanos += (uint64_t)(now - execution->since_nanos);
    execution->since_nanos = now;
    execution->node = node;
    if (node) node->measures->has_started = true;
    return previous;
}

Stream *stream_new(Execution *execution, Scan *scan, ExprList columns, Arena *held) {
    Arena *arena = execution->arena;
    Stream *stream = arena_new(arena, Stream);
    *stream = (Stream){execution,
                       {columns.items, columns.count},
                       .first_partition = execution->first_partition,
                       .estimated_rows = (double)scan->row_count};
    Branch *branch = arena_new(arena, Branch);
    *branch = (Branch){scan, .measures = execution->node->measures};
    list_push(arena, &stream->branches, branch);
    list_push(arena, &stream->open_ends, &branch->first);
    if (held) stream_hold(stream, held);
    return stream;
}

void stream_append(Stream *stream, Operator *op, const OperatorOps *ops) {
    *op = (Operator){.ops = ops, .measures = stream->execution->node->measures};
    stream->operator_count++;
    LIST_EACH (end, stream->open_ends) **end = op;
    stream->open_ends.count = 0;
    list_push(stream->execution->arena, &stream->open_ends, &op->next);
}

static FsStatus count_batch(Operator *op, void *state, Worker *worker, Batch *batch, FsError *err) {
    *(uint64_t *)state += batch->row_count;
    return operator_emit(op, worker, batch, err);
}

static FsStatus add_count(Operator *op, void *state, Worker *worker, FsError *err) {
    if (*(uint64_t *)state) op->measures->rows += *(uint64_t *)state;
    *(uint64_t *)state = 0;
    return FS_OK;
}

void stream_count_rows(Stream *stream) {
    static const OperatorOps ops = {sizeof(uint64_t), .push = count_batch, .end_morsel = add_count, .is_meter = true};
    stream_append(stream, arena_new(stream->execution->arena, Operator), &ops);
}

void stream_hold(Stream *stream, Arena *arena) { list_push(stream->execution->arena, &stream->arenas, arena); }

void stream_concatenate(Stream *stream, Stream *later) {
    Arena *arena = stream->execution->arena;
    LIST_EACH (branch, later->branches) list_push(arena, &stream->branches, *branch);
    LIST_EACH (end, later->open_ends) list_push(arena, &stream->open_ends, *end);
    LIST_EACH (held, later->arenas) stream_hold(stream, *held);
    stream->lookups.count = 0;
    stream->operator_count += later->operator_count;
    stream->estimated_rows += later->estimated_rows;
}

void stream_slice(Stream *stream, const PartitionSlice *slice) {
    stream->first_partition = slice->first_partition;
    stream->partition_shift = 0;
    if (slice->morsel_count == 0) return;
    Branch *branch = stream->branches.items[0];
    branch->skipped_morsels = slice->first_morsel;
    branch->scan->row_count = branch->scan->row_count / branch->scan->morsel_count * slice->morsel_count;
    branch->scan->morsel_count = slice->morsel_count;
    stream->estimated_rows = (double)branch->scan->row_count;
}

uint32_t stream_morsel_count(const Stream *stream) {
    uint32_t count = 0;
    LIST_EACH (branch, stream->branches) count += (*branch)->scan->morsel_count;
    return count;
}

uint64_t stream_scanned_rows(const Stream *stream) {
    uint64_t count = 0;
    LIST_EACH (branch, stream->branches) count += (*branch)->scan->row_count;
    return count;
}

FsStatus worker_evaluator(Worker *worker, ExprList exprs, ExprList columns, Evaluator **out, FsError *err) {
    return evaluator_new(worker->arena, worker->execution->query, exprs, columns, out, err);
}
