/* Puts together a join whose build side is in memory. */
#include "data/key_table.h"
#include "exec/join_sides.h"
#include "exec/lookup.h"
#include "exec/project.h"
#include "exec/sources.h"

enum { READS_A_ROW = 4, MANY_MATCHES = 32, FEW_MORSELS = 16, MAX_SPREAD_MORSELS = 256 };

ProbeOutput probe_output(JoinType type, bool probes_left) {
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

bool revisits_build_rows(JoinType type, bool builds_left) {
    return type == JOIN_FULL || (builds_left ? type != JOIN_INNER && type != JOIN_RIGHT : type == JOIN_RIGHT);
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
    matched->length = build->all.rows->row_count;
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

/* A few probe rows with very many matches each, as of a hot key, would keep only a few cores busy. */
static FsStatus spread_probe(Stream **stream, ExprList columns, double matches_a_row, FsError *err) {
    Execution *execution = (*stream)->execution;
    double pairs = (double)stream_scanned_rows(*stream) * matches_a_row;
    if (execution->is_inner || stream_morsel_count(*stream) > FEW_MORSELS || pairs < (double)FEW_MORSELS * MORSEL_ROWS)
        return FS_OK;
    Arena *arena = arena_child(execution->arena);
    Materialized all;
    stream_project(*stream, columns);
    FS_TRY(stream_materialize(*stream, arena, &(Routing){ROUTE_TOGETHER}, false, &all, err));
    Scan *scan = scan_materialized(arena, &all);
    if (all.rows) {
        uint32_t row_count = all.rows->row_count, count = FS_MIN(row_count, (uint32_t)MAX_SPREAD_MORSELS);
        count = (uint32_t)FS_MIN(count, row_count * matches_a_row / MORSEL_ROWS + 1);
        uint32_t *starts = arena_new_array(arena, uint32_t, count + 1);
        for (uint64_t i = 1; i <= count; i++) starts[i] = (uint32_t)(i * row_count / count);
        scan = scan_partitions(arena, all.rows, NULL, starts, count);
    }
    *stream = stream_new(execution, scan, (*stream)->columns, arena);
    return FS_OK;
}

/* Labels, such as a country, then cost later functions and group keys only once for each label. `*out` stays NULL if
 * there are many. */
static FsStatus code_labels(Arena *arena, const Vector *column, const Vector **out, FsError *err) {
    enum { MAX_LABELS = BATCH_ROWS / 4 };
    if (column->type->layout != LAYOUT_STRING || column->type->collation || column->length < BATCH_ROWS) return FS_OK;
    Arena *own = arena_child(arena), *scratch = arena_child(arena);
    KeyTable *labels = key_table_new(own, &column->type, 1);
    uint32_t *codes;
    FS_TRY(arena_try_alloc(own, column->length * sizeof(uint32_t), &codes, err));
    for (uint32_t first = 0, count; first < column->length && labels->count <= MAX_LABELS;
         first += count, arena_reset(scratch)) {
        count = FS_MIN(column->length - first, (uint32_t)BATCH_ROWS / 2);
        const Vector *slice = vector_slice(scratch, column, first, count);
        FS_TRY(key_table_insert(labels, scratch, &slice, NULL, count, codes + first, err));
    }
    labels->keys[0]->vector.dictionary_id = vector_new_dictionary_id();
    if (labels->count <= MAX_LABELS) *out = vector_dictionary(own, &labels->keys[0]->vector, codes, column->length);
    if (!*out) arena_free(own);
    arena_free(scratch);
    return FS_OK;
}

FsStatus join_in_memory(const Plan *plan, const Side *build, const Side *probe, Stream **out, FsError *err) {
    Execution *execution = probe->stream->execution;
    Arena *arena = execution->arena;
    JoinType type = plan->join.type;
    Batch *rows = build->all.rows;
    const Vector **keys = arena_array(arena, const Vector *, build->keys.count);
    for (uint32_t i = 0; i < build->keys.count; i++) keys[i] = rows->columns[build->routing.positions.items[i]];
    JoinTable *table;
    FS_TRY(join_table_build(execution->query, build->arena, keys, plan->join.null_safe.items, build->keys.count,
                            rows->row_count, (uint64_t)FS_MIN(probe->stream->estimated_rows, UINT32_MAX), &table, err));
    JoinOperator *join = arena_new(arena, JoinOperator);
    *join = (JoinOperator){.output = probe_output(type, probe->is_left),
                           .table = table,
                           .build = arena_copy(arena, rows, sizeof(Batch)),
                           .keys = probe->keys,
                           .condition = plan->condition};
    join->build->column_count = build->columns.count;
    join->coded = arena_new_array(arena, const Vector *, build->columns.count);
    bool is_read_often =
        join->output <= PROBE_SINGLE_OR_NULL && plan->estimated_rows > (double)rows->row_count * READS_A_ROW;
    for (uint32_t i = 0; is_read_often && !execution->is_inner && i < build->columns.count; i++)
        FS_TRY(code_labels(build->arena, rows->columns[i], &join->coded[i], err));

    *out = probe->stream;
    double matches_a_row = join_table_matches_a_row(table);
    if (matches_a_row >= MANY_MATCHES && (join->output <= PROBE_PAIRS_OR_NULL || join->condition)) {
        JoinSearch search = join_search(arena, plan);
        FS_TRY(join_index_build(execution->query, build->arena, &search, build->is_left, join->build, build->columns,
                                table, &join->index, err));
        FS_TRY(spread_probe(out, probe->stored.count ? probe->stored : probe->columns, matches_a_row, err));
    }
    Stream *stream = *out;
    join->probe_columns = stream->columns;
    join->pair_columns = exprs_concatenate(arena, stream->columns, build->columns);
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
