#include "exec/join.h"

#include "exec/lookup.h"
#include "exec/materialize.h"
#include "exec/project.h"
#include "exec/sources.h"
#include "plan/join_search.h"

enum { SWAP_SIDES_RATIO = 4 };

typedef struct Side {
    Stream *stream;
    ExprList columns, keys;
    bool is_left;
    Arena *arena;
    Batch *rows; /* once materialised: the columns, then the keys that are not among them */
    ExprList stored;
} Side;

static ProbeOutput probe_output(JoinType type, bool probes_left) {
    switch (type) {
    case JOIN_INNER: return PROBE_PAIRS;
    case JOIN_LEFT: return probes_left ? PROBE_PAIRS_OR_NULL : PROBE_PAIRS;
    case JOIN_RIGHT: return probes_left ? PROBE_PAIRS : PROBE_PAIRS_OR_NULL;
    case JOIN_FULL: return PROBE_PAIRS_OR_NULL;
    case JOIN_SEMI: return probes_left ? PROBE_IF_MATCHED : PROBE_NOTHING;
    case JOIN_ANTI: return probes_left ? PROBE_IF_UNMATCHED : PROBE_NOTHING;
    case JOIN_MARK: return probes_left ? PROBE_MARKED : PROBE_NOTHING;
    default: return PROBE_SINGLE_OR_NULL;
    }
}

/* Whether some build rows come out after the probe, by whether they matched. */
static bool revisits_build_rows(JoinType type, bool builds_left) {
    return type == JOIN_FULL || (builds_left ? type != JOIN_INNER && type != JOIN_RIGHT : type == JOIN_RIGHT);
}

static FsStatus materialize(Side *side, JoinType type, FsError *err) {
    Arena *arena = side->stream->execution->arena;
    ExprList stored = {side->columns.items, side->columns.count}, keys = {0};
    LIST_EACH (key, side->keys) {
        bool is_stored = (*key)->kind == EXPR_COLUMN && columns_find(stored, (*key)->id) >= 0;
        if (!is_stored) list_push(arena, &stored, expr_alias(arena, *key, "key"));
        list_push(arena, &keys, is_stored ? *key : expr_reference(arena, stored.items[stored.count - 1]));
    }
    stream_project(side->stream, stored);
    side->stored = side->stream->columns;
    side->keys = keys;
    side->arena = arena_child(arena);
    ProbeOutput output = probe_output(type, !side->is_left);
    bool null_row = output == PROBE_PAIRS_OR_NULL || output == PROBE_SINGLE_OR_NULL;
    return stream_materialize(side->stream, side->arena, null_row, &side->rows, err);
}

static Stream *replay(const Side *side) {
    Execution *execution = side->stream->execution;
    Scan *scan = scan_rows(execution->arena, side->rows, NULL, side->rows->row_count);
    return stream_new(execution, scan, side->stored, side->arena);
}

/* Passes on the build rows that the probe left in the wanted state. */
typedef struct Revisit {
    Operator op;
    JoinType type;
    ExprList probe_columns; /* null in the output of an outer join */
} Revisit;

static FsStatus push_revisited(Operator *op, void *state, Worker *worker, Batch *batch, FsError *err) {
    const Revisit *revisit = (Revisit *)op;
    if (revisit->type == JOIN_MARK) return operator_emit(op, worker, batch, err);
    uint32_t count = batch->row_count, build_count = batch->column_count - 1, null_count = revisit->probe_columns.count;
    const uint8_t *matched = batch_column(batch, build_count)->values;
    uint8_t *wanted = arena_alloc(worker->scratch, count);
    for (uint32_t row = 0; row < count; row++) wanted[row] = matched[row] == (revisit->type == JOIN_SEMI);

    Batch *out = batch_new(worker->scratch, count, null_count + build_count);
    for (uint32_t i = 0; i < null_count; i++) {
        const Vector *null = vector_new_nulls(worker->scratch, revisit->probe_columns.items[i]->type, 1);
        out->columns[i] = vector_constant(worker->scratch, null, 0, count);
    }
    for (uint32_t i = 0; i < build_count; i++) out->columns[null_count + i] = batch_column(batch, i);
    const uint32_t *rows = rows_where(worker->scratch, wanted, &count);
    return operator_emit(op, worker, batch_select(out, rows, count), err);
}

static FsStatus add_revisit(Stream *stream, JoinOperator *join, const Side *build, JoinType type, FsError *err) {
    static const OperatorOps ops = {.push = push_revisited};
    Arena *arena = stream->execution->arena;
    Vector *matched = vector_new(arena, &type_boolean, 0);
    matched->length = build->rows->row_count;
    FS_TRY(arena_try_alloc(build->arena, matched->length, &matched->values, err));
    join->matched = memset(matched->values, 0, matched->length);

    Batch *rows = batch_new(arena, matched->length, join->build->column_count + 1);
    memcpy(rows->columns, join->build->columns, join->build->column_count * sizeof(const Vector *));
    rows->columns[join->build->column_count] = matched;
    Stream *later = stream_new(stream->execution, scan_rows(arena, rows, NULL, rows->row_count), (ExprList){0}, NULL);
    later->branches.items[0]->waits = true;
    Revisit *revisit = arena_new(arena, Revisit);
    revisit->type = type;
    if (join->output != PROBE_NOTHING) revisit->probe_columns = join->probe_columns;
    stream_append(later, &revisit->op, &ops);
    stream_concatenate(stream, later);
    return FS_OK;
}

static double most_rows(const Stream *stream) {
    double rows = 0;
    LIST_EACH (branch, stream->branches) rows += (double)(*branch)->scan->row_count;
    return FS_MAX(rows, stream->estimated_rows);
}

/* Builds on the side that is estimated to be smaller, and changes its mind if that side turns out far larger. */
static FsStatus choose_sides(Side **build, Side **probe, JoinType type, FsError *err) {
    Side *left = *probe, *right = *build;
    bool may_swap = type != JOIN_SINGLE;
    if (join_builds_left(type, left->stream->estimated_rows, right->stream->estimated_rows)) {
        *build = left;
        *probe = right;
    }
    FS_TRY(materialize(*build, type, err));
    uint32_t row_count = (*build)->rows->row_count;
    if (!may_swap || row_count <= FS_MAX(most_rows((*probe)->stream) * SWAP_SIDES_RATIO, MORSEL_ROWS)) return FS_OK;
    Side *large = *build;
    large->stream = replay(large);
    *build = *probe;
    *probe = large;
    return materialize(*build, type, err);
}

FsStatus join_open(Stream *left, Stream *right, const Plan *plan, Stream **out, FsError *err) {
    Execution *execution = left->execution;
    Arena *arena = execution->arena;
    JoinType type = plan->join.type;
    Side left_side = {left, plan->inputs.items[0]->output, plan->join.left_keys, true};
    Side right_side = {right, plan->inputs.items[1]->output, plan->join.right_keys, false};
    Side *build = &right_side, *probe = &left_side;
    FS_TRY(choose_sides(&build, &probe, type, err));

    plan->measures->build_side = build->is_left ? BUILD_LEFT : BUILD_RIGHT;

    const Vector **keys = arena_array(arena, const Vector *, build->keys.count);
    for (uint32_t i = 0; i < build->keys.count; i++)
        keys[i] = build->rows->columns[columns_find(build->stored, build->keys.items[i]->id)];
    JoinTable *table;
    FS_TRY(join_table_build(execution->query, build->arena, keys, plan->join.null_safe.items, build->keys.count,
                            build->rows->row_count, &table, err));

    Stream *stream = *out = probe->stream;
    JoinOperator *join = arena_new(arena, JoinOperator);
    *join = (JoinOperator){.output = probe_output(type, probe->is_left),
                           .table = table,
                           .build = arena_copy(arena, build->rows, sizeof(Batch)),
                           .keys = probe->keys,
                           .probe_columns = stream->columns,
                           .pair_columns = exprs_concatenate(arena, stream->columns, build->columns),
                           .condition = plan->condition};
    join->build->column_count = build->columns.count;
    stream_append(stream, &join->op, &join_probe_ops);
    stream_hold(stream, build->arena);
    if (revisits_build_rows(type, build->is_left)) FS_TRY(add_revisit(stream, join, build, type, err));

    /* Under an outer join's condition, rows with one key may or may not find their match. */
    if (!join->matched && (join->output == PROBE_PAIRS || (join->output == PROBE_PAIRS_OR_NULL && !join->condition))) {
        Lookup lookup = {join, build->columns, build->keys, build->arena};
        list_push(arena, &stream->lookups, arena_copy(arena, &lookup, sizeof(lookup)));
    }
    if (join->output <= PROBE_SINGLE_OR_NULL) stream->columns = join->pair_columns;
    if (join->output == PROBE_NOTHING) stream->columns = (ExprList){build->columns.items, build->columns.count};
    if (type == JOIN_MARK)
        stream->columns = exprs_concatenate(arena, stream->columns, exprs_of(arena, plan->join.mark));
    return FS_OK;
}
