#include "exec/parts.h"

#include "exec/deliver.h"
#include "exec/sources.h"
#include "io/disk_arena.h"

typedef struct Parts {
    Operator op;
    PartOpener *open;
    void *context;
} Parts;

typedef struct Outlet {
    Operator *op;
    Worker *worker;
    bool is_closed;
} Outlet;

bool bucket_is_giant(const QueryContext *query, const Bucket *bucket) {
    return bucket->needed_bytes > FS_MAX(budget_free_bytes(query->budget) / 2, query->budget->limit_bytes / 8);
}

FsStatus bucket_arena(Execution *inner, const Bucket *bucket, Arena **out, FsError *err) {
    *out = arena_child(inner->arena);
    if (!bucket_is_giant(inner->query, bucket)) return FS_OK;
    return disk_arena_new(inner->arena, inner->query, bucket->needed_bytes, &inner->node->measures->spill_bytes, out,
                          err);
}

static FsStatus pass_on(void *context, Batch *inner, FsError *err) {
    Outlet *outlet = context;
    Worker *worker = outlet->worker;
    outlet->is_closed = !worker_is_needed(worker);
    if (outlet->is_closed) return fs_fail(err, "OPERATION_CANCELED", "The rows are no longer needed.");
    ArenaMark mark = arena_mark(worker->scratch);
    Batch *batch = batch_new(worker->scratch, inner->row_count, inner->column_count);
    batch->parent = inner;
    FS_TRY(operator_emit(outlet->op, worker, batch, err));
    FS_TRY(arena_check(worker->scratch, err));
    arena_rewind(worker->scratch, mark);
    return arena_check(worker->arena, err);
}

static FsStatus run_part(Operator *op, void *state, Worker *worker, Batch *number, FsError *err) {
    const Parts *parts = (Parts *)op;
    const QueryContext *query = worker->execution->query;
    Arena arena = arena_make(query->budget);
    Execution inner = {query, &arena, PTHREAD_MUTEX_INITIALIZER, .node = &(Plan){.measures = op->measures},
                       .is_inner = true};
    Outlet outlet = {op, worker};
    Stream *stream;
    FsStatus status =
        parts->open(parts->context, &inner, (uint32_t)vector_integer_at(number->columns[0], 0), &stream, err);
    if (status == FS_OK) status = stream_deliver(stream, 0, NO_LIMIT, pass_on, &outlet, err);
    arena_free(&arena);
    return outlet.is_closed ? FS_OK : status;
}

Stream *stream_of_parts(Execution *execution, BucketList buckets, PartOpener *open, void *context, ExprList columns,
                        Arena *held) {
    static const OperatorOps ops = {.push = run_part};
    Arena *arena = execution->arena;
    size_t limit = bucket_limit_bytes(execution->query) * 5 / 4;
    Stream *stream = stream_new(execution, scan_batches(arena, (BatchList){0}), columns, held);
    for (uint32_t first = 0, end; first < buckets.count; first = end) {
        uint64_t row_count = buckets.items[first].row_count;
        for (end = first + 1;
             end < buckets.count && FS_MAX(buckets.items[first].needed_bytes, buckets.items[end].needed_bytes) <= limit;
             end++)
            row_count += buckets.items[end].row_count;
        Scan *numbers = scan_range(arena, first, end, 1, end - first);
        numbers->row_count = row_count;
        Stream *run = stream_new(execution, numbers, columns, NULL);
        run->branches.items[0]->waits = true;
        stream_concatenate(stream, run);
    }
    stream->branches.items[0]->waits = true; /* nor does a part run beside those of another input of a union */
    Parts *parts = arena_new(arena, Parts);
    *parts = (Parts){.open = open, .context = context};
    stream_append(stream, &parts->op, &ops);
    return stream;
}
