/* Running a pipeline: handing morsels to workers and pushing their batches. */
#include "exec/pipeline.h"

#include "base/clock.h"

/* Consecutive morsels of one branch that a worker will read in order, unless an idle worker steals the later half. */
typedef struct Claim {
    const Branch *branch;
    uint32_t base; /* the number of the branch's first morsel */
    uint32_t next, end;
} Claim;

typedef struct Run {
    Stream *stream;
    Operator *sink;
    pthread_mutex_t lock;
    uint32_t next_branch, end_branch;
    Claim unclaimed; /* the rest of the current branch */
    Claim *claims;   /* one for each worker */
    uint32_t worker_count, most_workers;
    _Atomic uint32_t end_morsel; /* lowered by a failure, and by a sink that has enough */
    bool stopped, failed;
    FsError *err;
} Run;

/* A worker's time in one operator, which is added to the shared measures after each morsel. */
typedef struct Tally {
    int64_t nanos;
} Tally;

/* Returns the tally that was running. */
static Tally *switch_tally(Worker *worker, Tally *next) {
    Tally *previous = worker->running;
    int64_t now = clock_nanos();
    previous->nanos += now - worker->since_nanos;
    worker->since_nanos = now;
    worker->running = next;
    return previous;
}

bool worker_is_needed(const Worker *worker) {
    return worker->morsel < atomic_load_explicit(&worker->run->end_morsel, memory_order_relaxed);
}

void worker_stop_pipeline(Worker *worker) {
    Run *run = worker->run;
    pthread_mutex_lock(&run->lock);
    run->stopped = true;
    run->end_morsel = 0;
    pthread_mutex_unlock(&run->lock);
}

static FsStatus state_of(Operator *op, Worker *worker, void **out, FsError *err) {
    void **state = &worker->states[op->index];
    bool is_new = !*state;
    if (is_new) *state = arena_zalloc(worker->arena, op->ops->state_bytes);
    *out = *state;
    return is_new && op->ops->open ? op->ops->open(op, *state, worker, err) : FS_OK;
}

static FsStatus push(Operator *op, Worker *worker, Batch *batch, FsError *err) {
    if (batch->row_count == 0) return FS_OK;
    void *state;
    FS_TRY(state_of(op, worker, &state, err));
    if (op->ops->is_meter) return op->ops->push(op, state, worker, batch, err);
    Tally *caller = switch_tally(worker, &worker->tallies[op->index]);
    FsStatus status = op->ops->push(op, state, worker, batch, err);
    switch_tally(worker, caller);
    return status;
}

FsStatus operator_emit(Operator *op, Worker *worker, Batch *batch, FsError *err) {
    return push(op->next, worker, batch, err);
}

static bool claim_unclaimed(Run *run, Claim *own) {
    Claim *rest = &run->unclaimed;
    while (rest->next == rest->end) {
        if (run->next_branch == run->end_branch) return false;
        Branch *branch = run->stream->branches.items[run->next_branch++];
        branch->first_morsel = rest->end;
        *rest = (Claim){branch, rest->end, rest->end, rest->end + branch->scan->morsel_count};
    }
    const bool *continues = rest->branch->scan->continues_previous;
    *own = *rest;
    do rest->next++;
    while (continues && rest->next < rest->end && continues[rest->next - rest->base]);
    own->end = rest->next;
    return true;
}

static bool steal(Run *run, Claim *own) {
    Claim *victim = own;
    for (Claim *claim = run->claims; claim < run->claims + run->worker_count; claim++)
        if (claim->end - claim->next > victim->end - victim->next) victim = claim;
    if (victim == own) return false;
    *own = *victim;
    own->next = victim->end -= (victim->end - victim->next + 1) / 2;
    return true;
}

static bool next_morsel(Run *run, Claim *own, uint32_t *morsel) {
    pthread_mutex_lock(&run->lock);
    bool found = own->next < own->end || claim_unclaimed(run, own) || steal(run, own);
    if (found) *morsel = own->next++;
    pthread_mutex_unlock(&run->lock);
    return found && *morsel < run->end_morsel;
}

/* A worker's position in the scan that it last read. */
typedef struct Reader {
    Arena arena;
    Scan *scan;
    void *cursor;
    uint64_t row_count; /* of the morsel */
} Reader;

static FsStatus run_morsel(Worker *worker, Reader *reader, const Claim *claim, FsError *err) {
    Scan *scan = claim->branch->scan;
    if (reader->scan != scan) {
        arena_reset(&reader->arena);
        reader->scan = scan;
        FS_TRY(scan->ops->open_cursor(scan, &reader->arena, &reader->cursor, err));
    }
    FS_TRY(scan->ops->start_morsel(reader->cursor, worker->morsel - claim->base + claim->branch->skipped_morsels, err));
    for (uint32_t count = 1;; count++) {
        Batch *batch;
        /* A morsel can be long: a file that cannot be split, or a share of a vast range. */
        if (count % (2 * MORSEL_ROWS / BATCH_ROWS) == 0) pool_yield_core(worker->execution->query->pool);
        FS_TRY(query_check_cancelled(worker->execution->query, err));
        FS_TRY(arena_check(worker->scratch, err));
        FS_TRY(arena_check(worker->arena, err));
        if (!worker_is_needed(worker)) return FS_OK;
        arena_reset(worker->scratch);
        FS_TRY(scan->ops->next_batch(reader->cursor, worker->scratch, &batch, err));
        if (!batch) break;
        reader->row_count += batch->row_count;
        FS_TRY(push(claim->branch->first, worker, batch, err));
    }
    for (Operator *op = claim->branch->first; op; op = op->next) {
        void *state;
        if (op->ops->end_morsel || !op->next) FS_TRY(state_of(op, worker, &state, err));
        if (op->ops->end_morsel && !op->ops->is_meter) switch_tally(worker, &worker->tallies[op->index]);
        if (op->ops->end_morsel) FS_TRY(op->ops->end_morsel(op, worker->states[op->index], worker, err));
    }
    return FS_OK;
}

static void report_time(Measures *measures, Tally *tally, const Run *run) {
    if (tally->nanos) measures->nanos += (uint64_t)tally->nanos / run->most_workers;
    tally->nanos = 0;
}

static FsStatus run_measured_morsel(Worker *worker, Reader *reader, const Claim *claim, FsError *err) {
    const Run *run = worker->run;
    const Execution *execution = worker->execution;
    Tally *scan_tally = worker->running = &worker->tallies[run->stream->operator_count];
    int64_t start = worker->since_nanos = clock_nanos();
    reader->row_count = 0;
    worker->partition = stream_first_partition(run->stream) + worker->morsel;
    FsStatus status = run_morsel(worker, reader, claim, err);
    if (execution->is_inner) return status;
    switch_tally(worker, scan_tally);
    report_time(claim->branch->measures, scan_tally, run);
    bool was_cut_short = status != FS_OK || !worker_is_needed(worker);
    for (Operator *op = claim->branch->first; op; op = op->next) {
        report_time(op->measures, &worker->tallies[op->index], run);
        if (was_cut_short && op->ops->is_meter && worker->states[op->index])
            FS_TRY(op->ops->end_morsel(op, worker->states[op->index], worker, err));
    }
    MorselRun morsel = {execution->node, execution->pipeline_count, (uint32_t)(claim - run->claims),
                        start,           worker->since_nanos,       reader->row_count};
    for (Watcher *watcher = execution->query->watchers; watcher; watcher = watcher->next)
        if (watcher->morsel_ended) watcher->morsel_ended(watcher, &morsel);
    if (execution->query->progress) execution->query->progress->morsels_done++;
    return status;
}

static void record_failure(Run *run, uint32_t morsel, const FsError *err) {
    pthread_mutex_lock(&run->lock);
    if (morsel < run->end_morsel) {
        run->end_morsel = morsel;
        run->failed = true;
        *run->err = *err;
    }
    pthread_mutex_unlock(&run->lock);
}

static void work(void *context) {
    Run *run = context;
    const QueryContext *query = run->stream->execution->query;
    pthread_mutex_lock(&run->lock);
    Claim *claim = &run->claims[run->worker_count++];
    *claim = (Claim){0};
    pthread_mutex_unlock(&run->lock);

    Arena arena = arena_make(query->budget), scratch = arena_make(query->budget);
    Reader reader = {arena_make(query->budget)};
    Worker worker = {run->stream->execution,
                     &arena,
                     &scratch,
                     .states = arena_new_array(&arena, void *, run->stream->operator_count),
                     .run = run,
                     .tallies = arena_new_array(&arena, Tally, run->stream->operator_count + 1)};
    FsError err;
    for (; next_morsel(run, claim, &worker.morsel); pool_yield_core(query->pool)) {
        if (run_measured_morsel(&worker, &reader, claim, &err) != FS_OK) {
            record_failure(run, worker.morsel, &err);
            break;
        }
    }
    arena_free(&scratch);
    arena_free(&reader.arena);
    arena_free(&arena);
}

/* Gives each operator a place among a worker's states. Branches merge, so a numbered operator ends the walk. */
static void number_operators(const Stream *stream) {
    uint32_t count = 0;
    const Operator *sink = NULL;
    LIST_EACH (branch, stream->branches) {
        for (Operator *op = (*branch)->first; op && op != sink && op->index == 0; op = op->next) {
            if (op->next)
                op->index = ++count;
            else
                sink = op;
        }
    }
}

static void note_start(const Stream *stream) {
    Execution *execution = stream->execution;
    execution_enter(execution, execution->node);
    execution->pipeline_count++;
    if (!execution->is_inner) progress_start(execution->query->progress, stream_morsel_count(stream));
}

FsStatus stream_run(Stream *stream, Operator *sink, const OperatorOps *ops, FsError *err) {
    ThreadPool *pool = stream->execution->query->pool;
    stream_append(stream, sink, ops);
    number_operators(stream);
    note_start(stream);
    Run run = {stream,
               sink,
               PTHREAD_MUTEX_INITIALIZER,
               .end_morsel = UINT32_MAX,
               .err = err,
               .claims = arena_array(stream->execution->arena, Claim, pool_core_count(pool))};
    while (run.end_branch < stream->branches.count && run.end_morsel == UINT32_MAX) {
        uint32_t morsel_count = 0;
        do morsel_count += stream->branches.items[run.end_branch++]->scan->morsel_count;
        while (run.end_branch < stream->branches.count && !stream->branches.items[run.end_branch]->waits);
        run.worker_count = 0;
        run.most_workers = FS_MIN(morsel_count, pool_core_count(pool));
        pool_run(pool, morsel_count, work, &run);
    }
    LIST_EACH (held, stream->arenas) arena_free(*held);
    stream->execution->since_nanos = clock_nanos();
    return run.failed && !run.stopped ? FS_FAILED : FS_OK;
}
