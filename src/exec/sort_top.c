/* A sort of which only the first rows are wanted. */
#include "data/builder.h"
#include "exec/sort.h"
#include "exec/sources.h"
#include "plan/syntax.h"

/* A candidate takes several copies of its row. */
enum { MAX_TOP_ROWS = 1 << 20, GUESSED_ROW_BYTES = 2048 };

/* One worker's candidates. When they are many, it keeps the best and turns away rows that lose on their first key. */
typedef struct Candidates {
    Arena *arena, *next_arena;
    VectorBuilder **builders;
    Batch *rows;
    uint64_t worst_word;
    uint32_t morsel;
    int64_t next_arrival;
} Candidates;

typedef struct TopSink {
    Operator op;
    Routing by;       /* with the place as the last key */
    ExprList columns; /* the stream's, then each row's place in the input */
    uint32_t limit;
    Arena *arena;
    LIST_OF(Candidates *) all;
} TopSink;

static void start_candidates(const TopSink *sink, Candidates *candidates) {
    candidates->builders = arena_array(candidates->arena, VectorBuilder *, sink->columns.count);
    candidates->rows = batch_new(candidates->arena, 0, sink->columns.count);
    for (uint32_t i = 0; i < sink->columns.count; i++) {
        candidates->builders[i] = builder_new(candidates->arena, sink->columns.items[i]->type);
        candidates->rows->columns[i] = &candidates->builders[i]->vector;
    }
}

static FsStatus open_top(Operator *op, void *state, Worker *worker, FsError *err) {
    TopSink *sink = (TopSink *)op;
    pthread_mutex_lock(&worker->execution->arena_lock);
    Candidates *candidates = *(Candidates **)state = arena_new(sink->arena, Candidates);
    *candidates = (Candidates){arena_child(sink->arena), arena_child(sink->arena), .worst_word = UINT64_MAX,
                               .morsel = UINT32_MAX};
    list_push(sink->arena, &sink->all, candidates);
    pthread_mutex_unlock(&worker->execution->arena_lock);
    start_candidates(sink, candidates);
    return FS_OK;
}

static FsStatus add_candidates(Candidates *candidates, Batch *batch, FsError *err) {
    for (uint32_t i = 0; i < batch->column_count; i++)
        FS_TRY(builder_append_range(candidates->builders[i], batch_column(batch, i), 0, batch->row_count, err));
    candidates->rows->row_count += batch->row_count;
    return FS_OK;
}

static const uint64_t *leading_words(const TopSink *sink, Batch *batch, Arena *arena) {
    const Expr *key = sink->by.sort_keys.items[0];
    const Vector *values = vector_flatten(arena, batch_column(batch, sink->by.positions.items[0]));
    uint64_t *words = arena_array(arena, uint64_t, batch->row_count);
    sort_leading_words((SortColumn){values, key->descending, key->nulls_first}, words);
    return words;
}

static FsStatus keep_best(const TopSink *sink, Candidates *candidates, const QueryContext *query, FsError *err) {
    Arena *old = candidates->arena;
    SortedRows sorted = {old, candidates->rows};
    FS_TRY(sort_rows(query, &sink->by, &sorted, err));
    candidates->worst_word = *leading_words(sink, batch_select(sorted.rows, &sorted.order[sink->limit - 1], 1), old);
    candidates->arena = candidates->next_arena;
    candidates->next_arena = old;
    start_candidates(sink, candidates);
    FS_TRY(add_candidates(candidates, batch_select(sorted.rows, sorted.order, sink->limit), err));
    arena_reset(old);
    return FS_OK;
}

static FsStatus push_top(Operator *op, void *state, Worker *worker, Batch *batch, FsError *err) {
    const TopSink *sink = (TopSink *)op;
    Candidates *candidates = *(Candidates **)state;
    uint32_t count = batch->row_count;
    const uint64_t *words = leading_words(sink, batch, worker->scratch);
    uint8_t *may_win = arena_alloc(worker->scratch, count);
    for (uint32_t row = 0; row < count; row++) may_win[row] = words[row] <= candidates->worst_word;
    const uint32_t *rows = rows_where(worker->scratch, may_win, &count);
    if (count == 0) return FS_OK;

    if (candidates->morsel != worker->morsel) candidates->next_arrival = (int64_t)worker->morsel << 38;
    candidates->morsel = worker->morsel;
    Vector *arrivals = vector_new(worker->scratch, &type_long, count);
    for (uint32_t i = 0; i < count; i++) ((int64_t *)arrivals->values)[i] = candidates->next_arrival++;
    batch = batch_extend(batch, rows, count, 1);
    batch->columns[batch->column_count - 1] = arrivals;
    FS_TRY(add_candidates(candidates, batch, err));
    if (candidates->rows->row_count < sink->limit + FS_MAX(sink->limit, BATCH_ROWS / 4)) return FS_OK;
    return keep_best(sink, candidates, worker->execution->query, err);
}

FsStatus stream_sort_first(Stream *input, ExprList columns, ExprList keys, int64_t limit, Stream **out, FsError *err) {
    static const OperatorOps ops = {sizeof(Candidates *), open_top, push_top};
    Execution *execution = input->execution;
    Arena *arena = execution->arena;
    size_t most_rows = budget_free_bytes(arena->budget) / pool_core_count(execution->query->pool) / GUESSED_ROW_BYTES;
    if (limit <= 0 || limit > MAX_TOP_ROWS || (size_t)limit > FS_MAX(most_rows, BATCH_ROWS) || keys.count == 0)
        return stream_sort(input, &(SortRequest){columns, keys, keys.count}, out, err);

    TopSink sink = {
        .by = stream_prepare_sort(input, columns, keys), .limit = (uint32_t)limit, .arena = arena_child(arena)};
    const Expr *arrival = expr_new_column(arena, "arrival", &type_long, false);
    sink.columns = exprs_concatenate(arena, input->columns, ARGS(arrival));
    sink.by.sort_keys = exprs_concatenate(arena, keys, ARGS(syntax_ascending(arena, arrival)));
    list_push(arena, &sink.by.positions, input->columns.count);
    FS_TRY(stream_run(input, &sink.op, &ops, err));
    BatchList batches = {0};
    LIST_EACH (candidates, sink.all) list_push(arena, &batches, (*candidates)->rows);
    SortedRows sorted = {sink.arena};
    FS_TRY(batches_concatenate(execution, sink.arena, batches, sink.columns, false, &sorted.rows, err));
    FS_TRY(sort_rows(execution->query, &sink.by, &sorted, err));
    Scan *scan = scan_rows(arena, sorted.rows, sorted.order, FS_MIN(sorted.count, sink.limit));
    *out = stream_new(execution, scan, sink.columns, sink.arena);
    return FS_OK;
}
