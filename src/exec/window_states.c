#include "exec/window_states.h"

#include "data/builder.h"

/* A node of level 0 holds LEAF_ROWS rows, and any other FANOUT nodes. Only whole nodes exist. */
enum { LEAF_ROWS = 1024, FANOUT = 16, MAX_LEVELS = 8, MIN_TREE_RUN = 4 * LEAF_ROWS };

/* Each vector holds the saved states of FANOUT nodes. */
typedef struct StateTree {
    const Vector **levels[MAX_LEVELS];
} StateTree;

Feeder feeder_make(const WindowCall *call, Arena *arena, Arena *scratch, uint32_t state_count) {
    void *states = arena_zalloc(arena, state_count * call->function->aggregate->state_bytes);
    return (Feeder){call,
                    {call->function, scratch, arena, states},
                    arena_array(scratch, uint32_t, BATCH_ROWS),
                    arena_array(scratch, uint32_t, BATCH_ROWS)};
}

FsStatus feeder_flush(Feeder *feeder, FsError *err) {
    if (feeder->count == 0) return FS_OK;
    AggregateCall update = feeder->states;
    ArenaMark mark = arena_mark(update.arena);
    const Vector **args = arena_array(update.arena, const Vector *, update.function->arg_count);
    for (uint32_t i = 0; i < update.function->arg_count; i++)
        args[i] =
            vector_flatten(update.arena, vector_take(update.arena, feeder->call->args[i], feeder->rows, feeder->count));
    update.args = args;
    update.groups = feeder->groups;
    update.row_count = feeder->count;
    feeder->count = 0;
    FS_TRY(update.function->aggregate->update(&update, err));
    arena_rewind(update.arena, mark);
    FS_TRY(query_check_cancelled(feeder->call->rows->execution->query, err));
    return arena_check(update.state_arena, err);
}

static FsStatus merge_saved(const Feeder *feeder, uint32_t state, const Vector *saved, FsError *err) {
    AggregateCall merge = feeder->states;
    merge.states = feeder_state(feeder, state);
    merge.args = &saved;
    merge.row_count = saved->length;
    FS_TRY(merge.function->aggregate->merge(&merge, err));
    return query_check_cancelled(feeder->call->rows->execution->query, err);
}

FsStatus feeder_merge(Feeder *feeder, uint32_t state, uint32_t later, FsError *err) {
    AggregateCall save = feeder->states;
    ArenaMark mark = arena_mark(save.arena);
    save.states = feeder_state(feeder, later);
    save.row_count = 1;
    const Vector *saved;
    FS_TRY(save.function->aggregate->save(&save, &saved, err));
    FS_TRY(merge_saved(feeder, state, saved, err));
    arena_rewind(save.arena, mark);
    return FS_OK;
}

static FsStatus add_rows(Feeder *feeder, uint32_t state, Extent positions, FsError *err) {
    while (positions.first < positions.end) {
        if (feeder->count == BATCH_ROWS) FS_TRY(feeder_flush(feeder, err));
        uint32_t end = FS_MIN(positions.end, positions.first + (BATCH_ROWS - feeder->count));
        feeder_queue(feeder, state, (Extent){positions.first, end});
        positions.first = end;
    }
    return FS_OK;
}

/* Nodes of one level with one parent. */
static FsStatus add_siblings(const Feeder *feeder, uint32_t state, int level, Extent nodes, FsError *err) {
    if (nodes.first == nodes.end) return FS_OK;
    const Vector *all = feeder->call->tree->levels[level][nodes.first / FANOUT];
    return merge_saved(feeder, state,
                       vector_slice(feeder->states.arena, all, nodes.first % FANOUT, nodes.end - nodes.first), err);
}

/* The whole groups of `size` within a range, or an empty range at the boundary or end that comes first. */
static Extent whole_groups(Extent range, uint32_t size) {
    uint32_t first = FS_MIN((range.first + size - 1) / size * size, range.end);
    return (Extent){first, FS_MAX(range.end / size * size, first)};
}

static FsStatus add_nodes(const Feeder *feeder, uint32_t state, int level, Extent nodes, FsError *err) {
    Extent inner = whole_groups(nodes, FANOUT);
    FS_TRY(add_siblings(feeder, state, level, (Extent){nodes.first, inner.first}, err));
    if (inner.first < inner.end)
        FS_TRY(add_nodes(feeder, state, level + 1, (Extent){inner.first / FANOUT, inner.end / FANOUT}, err));
    return add_siblings(feeder, state, level, (Extent){inner.end, nodes.end}, err);
}

FsStatus feeder_add_long(Feeder *feeder, uint32_t state, Extent positions, FsError *err) {
    if (!feeder->call->tree || positions.end - positions.first <= MIN_TREE_RUN)
        return add_rows(feeder, state, positions, err);
    Extent inner = whole_groups(positions, LEAF_ROWS);
    FS_TRY(add_rows(feeder, state, (Extent){positions.first, inner.first}, err));
    FS_TRY(feeder_flush(feeder, err));
    FS_TRY(add_nodes(feeder, state, 0, (Extent){inner.first / LEAF_ROWS, inner.end / LEAF_ROWS}, err));
    return add_rows(feeder, state, (Extent){inner.end, positions.end}, err);
}

typedef struct LevelJob {
    const WindowCall *call;
    int level;
    uint32_t node_count, node_rows;
} LevelJob;

/* No frame reads a node that spans partitions, so that stays empty. */
static FsStatus fill_nodes(const LevelJob *job, Feeder *feeder, Extent nodes, FsError *err) {
    for (uint32_t node = nodes.first; node < nodes.end; node++) {
        Extent positions = {node * job->node_rows, (node + 1) * job->node_rows};
        if (marks_around(&job->call->rows->partitions, positions.first).end < positions.end) continue;
        Extent children = {node * FANOUT, (node + 1) * FANOUT};
        FS_TRY(job->level == 0 ? add_rows(feeder, node - nodes.first, positions, err)
                               : add_siblings(feeder, node - nodes.first, job->level - 1, children, err));
    }
    return feeder_flush(feeder, err);
}

static FsStatus build_siblings(void *context, size_t index, FsError *err) {
    const LevelJob *job = context;
    const WindowRows *rows = job->call->rows;
    Extent nodes = {(uint32_t)index * FANOUT, FS_MIN((uint32_t)index * FANOUT + FANOUT, job->node_count)};
    Arena arena = arena_make(rows->execution->query->budget);
    Feeder feeder = feeder_make(job->call, arena_child(&arena), &arena, FANOUT);
    feeder.states.row_count = nodes.end - nodes.first;
    const Vector *saved;
    FsStatus status = fill_nodes(job, &feeder, nodes, err);
    if (status == FS_OK) status = job->call->function->aggregate->save(&feeder.states, &saved, err);
    if (status == FS_OK)
        status = vector_copy(execution_child_arena(rows->execution, rows->sorted.arena), saved,
                             &job->call->tree->levels[job->level][index], err);
    arena_free(&arena);
    return status;
}

FsStatus state_tree_build(WindowCall *call, FsError *err) {
    const SortedRows *sorted = &call->rows->sorted;
    uint32_t limit = window_frame_limit(call);
    if (limit <= MIN_TREE_RUN) return FS_OK;
    call->tree = arena_new(sorted->arena, StateTree);
    int level = 0;
    for (uint64_t node_rows = LEAF_ROWS; node_rows <= limit; node_rows *= FANOUT, level++) {
        LevelJob job = {call, level, (uint32_t)(sorted->count / node_rows), (uint32_t)node_rows};
        size_t vector_count = (job.node_count + FANOUT - 1) / FANOUT;
        call->tree->levels[level] = arena_array(sorted->arena, const Vector *, vector_count);
        FS_TRY(query_parallel_for(call->rows->execution->query, vector_count, build_siblings, &job, err));
    }
    return FS_OK;
}
