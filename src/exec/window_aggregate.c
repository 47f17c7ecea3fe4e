/* Any aggregate over any frames, in a few steps a frame whatever its width.
 *
 * Frames move forward, so a run of them shares a pivot: the start of the last. Each frame is the rows before the pivot,
 * which are added up from right to left, and the rows from it on, which are added up from left to right.
 *
 *     frame 0   [ l0  l1 | r0 ]               Each row is fed to one piece. Then l1 is added to l0,
 *     frame 1       [ l1 | r0  r1 ]           r0 gathers r1 and r2 in turn,
 *     frame 2            | r0  r1  r2 ]       and each l takes r0 as it stands.
 *
 * A narrow frame is simply added up row by row, which also rounds as Spark does. */
#include "data/builder.h"
#include "exec/materialize.h"
#include "exec/window_states.h"

enum {
    NARROW_ROWS = 16,
    NARROW_ROWS_WITHOUT_COMBINE = 64,
    /* Where states grow with their rows, only so many frames are worked on at a time. */
    MIN_FRAMES_AT_ONCE = 32,
    MAX_ROWS_AT_ONCE = 1 << 21,
    TASK_ROWS = 1 << 15,
};

static uint32_t run_end(const Extent *frames, uint32_t first, uint32_t count, uint32_t narrow_rows) {
    uint32_t end = first + 1;
    if (frames[first].end - frames[first].first <= narrow_rows) return end;
    while (end < count && frames[end].first < frames[first].end) end++;
    return end;
}

static FS_ALWAYS_INLINE FsStatus add_state(Feeder *feeder, uint32_t state, uint32_t later, FsError *err) {
    const BoundFunction *function = feeder->states.function;
    if (!function->aggregate->combine) return feeder_merge(feeder, state, later, err);
    function->aggregate->combine(function, feeder_state(feeder, state), feeder_state(feeder, later));
    return FS_OK;
}

/* State i is the left piece of frame i and in the end its result. State `count + i` is its right piece. */
static FsStatus feed_pieces(Feeder *feeder, const Extent *frames, Extent run, uint32_t count, FsError *err) {
    if (run.end - run.first == 1) return feeder_add(feeder, run.first, frames[run.first], err);
    for (uint32_t i = run.first; i + 1 < run.end; i++)
        FS_TRY(feeder_add(feeder, i, (Extent){frames[i].first, frames[i + 1].first}, err));
    for (uint32_t i = run.first, start = frames[run.end - 1].first; i < run.end; start = frames[i++].end)
        FS_TRY(feeder_add(feeder, count + i, (Extent){start, frames[i].end}, err));
    return FS_OK;
}

static FsStatus join_pieces(Feeder *feeder, const Extent *frames, Extent run, uint32_t count, FsError *err) {
    uint32_t pivot = frames[run.end - 1].first, right = count + run.first;
    for (uint32_t i = run.end - 1; i > run.first; i--)
        if (frames[i].first < pivot) FS_TRY(add_state(feeder, i - 1, i, err));
    for (uint32_t i = run.first; i < run.end; i++) {
        if (i > run.first) FS_TRY(add_state(feeder, right, count + i, err));
        FS_TRY(add_state(feeder, i, right, err));
    }
    return FS_OK;
}

/* The result borrows from `arena` and `scratch`. */
static FsStatus aggregate_frames(const WindowCall *call, Arena *arena, Arena *scratch, const Extent *frames,
                                 uint32_t count, const Vector **out, FsError *err) {
    const AggregateOps *ops = call->function->aggregate;
    uint32_t narrow_rows = ops->combine ? NARROW_ROWS : NARROW_ROWS_WITHOUT_COMBINE;
    Feeder feeder = feeder_make(call, arena, scratch, 2 * count);
    for (Extent run = {0}; run.first < count; run.first = run.end) {
        run.end = run_end(frames, run.first, count, narrow_rows);
        FS_TRY(feed_pieces(&feeder, frames, run, count, err));
    }
    FS_TRY(feeder_flush(&feeder, err));
    for (Extent run = {0}; run.first < count; run.first = run.end) {
        run.end = run_end(frames, run.first, count, narrow_rows);
        if (run.end - run.first > 1) FS_TRY(join_pieces(&feeder, frames, run, count, err));
    }
    feeder.states.row_count = count;
    return ops->finish(&feeder.states, out, err);
}

static uint32_t frames_at_once(const WindowCall *call, const Extent *frames, uint32_t count) {
    if (call->function->aggregate->combine) return count;
    uint32_t taken = 0;
    for (uint64_t rows = 0; taken < count && (taken < MIN_FRAMES_AT_ONCE || rows < MAX_ROWS_AT_ONCE); taken++)
        rows += frames[taken].end - frames[taken].first;
    return taken;
}

/* A flat vector in `arena` with the results of some units. */
static FsStatus aggregate_units(const WindowCall *call, Arena *arena, Extent units, const Vector **out, FsError *err) {
    uint32_t count = units.end - units.first;
    Arena work = arena_make(arena->budget), *states = arena_child(&work), *scratch = arena_child(&work);
    const Extent *frames = window_frames(call, &work, call->units, units.first, count);
    VectorBuilder *results = builder_new(arena, call->function->result_type);
    FsStatus status = FS_OK;
    for (uint32_t done = 0, size; status == FS_OK && done < count; done += size) {
        size = frames_at_once(call, frames + done, count - done);
        status = aggregate_frames(call, states, scratch, frames + done, size, out, err);
        if (status == FS_OK) status = builder_append_range(results, *out, 0, size, err);
        arena_reset(states);
        arena_reset(scratch);
    }
    arena_free(&work);
    *out = &results->vector;
    return status;
}

typedef struct AheadJob {
    const WindowCall *call;
    IndexList starts; /* each task's first unit, then the end */
    BatchList results;
} AheadJob;

static FsStatus compute_task(void *context, size_t index, FsError *err) {
    const AheadJob *job = context;
    Arena *arena = execution_child_arena(job->call->rows->execution, job->call->rows->sorted.arena);
    Extent units = {job->starts.items[index], job->starts.items[index + 1]};
    return aggregate_units(job->call, arena, units, &job->results.items[index]->columns[0], err);
}

/* A unit that spans many batches is then computed only once. */
static FsStatus compute_ahead(WindowCall *call, FsError *err) {
    Execution *execution = call->rows->execution;
    Arena *arena = call->rows->sorted.arena;
    const Marks *units = call->units;
    AheadJob job = {call};
    for (uint32_t first = 0, end; first < units->count; first = end) {
        uint32_t last_position = FS_MIN(mark_position(units, first) + TASK_ROWS, call->rows->sorted.count) - 1;
        end = FS_MIN(mark_at(units, last_position) + 1, first + BATCH_ROWS);
        list_push(arena, &job.starts, first);
        list_push(arena, &job.results, batch_new(arena, end - first, 1));
    }
    list_push(arena, &job.starts, units->count);
    FS_TRY(query_parallel_for(execution->query, job.results.count, compute_task, &job, err));
    const Expr *column = &(Expr){EXPR_COLUMN, .type = call->function->result_type};
    Batch *all;
    FS_TRY(batches_concatenate(execution, arena, job.results, (ExprList){&column, 1}, false, &all, err));
    call->by_unit = all->columns[0];
    return FS_OK;
}

FsStatus window_aggregate_prepare(WindowCall *call, FsError *err) {
    enum { LARGE_UNIT_ROWS = 256 };
    const WindowRows *rows = call->rows;
    EdgeKind kind = FS_MAX(call->edges[0].kind, call->edges[1].kind);
    call->units = kind == EDGE_PARTITION ? &rows->partitions : kind == EDGE_ROW ? &rows->every_row : &rows->peers;
    FS_TRY(state_tree_build(call, err));
    bool has_large_units =
        kind == EDGE_PARTITION ? call->tree != NULL : call->units->count < rows->sorted.count / LARGE_UNIT_ROWS;
    return has_large_units ? compute_ahead(call, err) : FS_OK;
}

FsStatus window_aggregate_compute(const WindowCall *call, Arena *arena, Extent positions, const Vector **out,
                                  FsError *err) {
    Extent units = {mark_at(call->units, positions.first), mark_at(call->units, positions.end - 1) + 1};
    if (call->by_unit)
        *out = vector_slice(arena, call->by_unit, units.first, units.end - units.first);
    else
        FS_TRY(aggregate_units(call, arena, units, out, err));
    uint32_t count = positions.end - positions.first;
    if ((*out)->length == count) return FS_OK;
    uint32_t *codes = arena_array(arena, uint32_t, count);
    for (uint32_t i = 0; i < count; i++) codes[i] = mark_at(call->units, positions.first + i) - units.first;
    *out = vector_dictionary(arena, *out, codes, count);
    return FS_OK;
}
