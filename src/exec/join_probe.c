/* Build columns come out as dictionaries over the build side, so no value is copied, and a later function or group key
 * on them works once a build row. Probe rows keep their order. */
#include "exec/join_probe.h"

#include "data/move.h"
#include "plan/expr_tools.h"

/* The join of a probe key's dictionary, for when each entry has at most one match. Build columns then share the key's
 * codes, and a batch costs nothing a row. */
typedef struct EntryJoin {
    uint64_t dictionary_id;
    size_t rows_seen;
    bool tried, all_match;
    Arena *arena;
    uint8_t *matches;       /* for each entry; NULL if the dictionary cannot be used */
    const Vector **columns; /* the build columns, by entry */
} EntryJoin;

typedef struct ProbeState {
    Evaluator *keys, *condition, *index_values;
    EntryJoin entries;
} ProbeState;

static bool yields_pairs(ProbeOutput output) { return output <= PROBE_SINGLE_OR_NULL; }

static FsStatus open_probe(Operator *op, void *context, Worker *worker, FsError *err) {
    const JoinOperator *join = (JoinOperator *)op;
    ProbeState *state = context;
    state->entries.arena = arena_child(worker->arena);
    if (join->condition)
        FS_TRY(worker_evaluator(worker, exprs_of(worker->arena, join->condition), join->pair_columns, &state->condition,
                                err));
    if (join->index)
        FS_TRY(
            worker_evaluator(worker, join_index_values(join->index), join->probe_columns, &state->index_values, err));
    return worker_evaluator(worker, join->keys, join->probe_columns, &state->keys, err);
}

/* Emits each probe row or not, or marks it, by whether it has a match. */
static FsStatus emit_by_match(JoinOperator *join, Worker *worker, Batch *batch, uint8_t *matched, FsError *err) {
    uint32_t count = batch->row_count;
    if (join->output == PROBE_MARKED) {
        Vector *mark = vector_new(worker->scratch, &type_boolean, 0);
        mark->length = count;
        mark->values = matched;
        batch = batch_extend(batch, NULL, count, 1);
        batch->columns[batch->column_count - 1] = mark;
        return operator_emit(&join->op, worker, batch, err);
    }
    if (join->output == PROBE_IF_UNMATCHED)
        for (uint32_t row = 0; row < count; row++) matched[row] ^= 1;
    const uint32_t *rows = rows_where(worker->scratch, matched, &count);
    return operator_emit(&join->op, worker, batch_select(batch, rows, count), err);
}

static void join_entries(const JoinOperator *join, EntryJoin *entries, const Vector *dictionary) {
    Arena *arena = entries->arena;
    arena_reset(arena);
    uint32_t count = dictionary->length, match_count = 0, *build_rows = arena_array(arena, uint32_t, count);
    uint32_t unmatched_row = join->output == PROBE_PAIRS ? 0 : join->build->row_count;
    values_fill(build_rows, &unmatched_row, sizeof(unmatched_row), count);
    uint8_t *matches = arena_zalloc(arena, count);
    for (JoinProbe probe = join_probe_start(join->table, arena, &dictionary, count); !join_probe_done(&probe);) {
        JoinPairs pairs = join_probe_next(&probe, arena);
        for (uint32_t i = 0; i < pairs.count; i++) {
            uint32_t entry = pairs.probe_rows[i];
            if (matches[entry]) return;
            matches[entry] = 1;
            match_count++;
            build_rows[entry] = pairs.build_rows[i];
        }
    }
    if (match_count == 0) return;
    entries->matches = matches;
    entries->all_match = match_count == count;
    entries->columns = arena_array(arena, const Vector *, join->build->column_count);
    for (uint32_t i = 0; yields_pairs(join->output) && i < join->build->column_count; i++) {
        Vector *column = (Vector *)vector_take(arena, join->build->columns[i], build_rows, count);
        column->dictionary_id = vector_new_dictionary_id();
        entries->columns[i] = column;
    }
}

/* A dictionary is joined once it has served as many rows as it has entries. */
static bool can_join_by_entry(const JoinOperator *join, EntryJoin *entries, const Vector *key) {
    if (!key->codes || !key->dictionary->dictionary_id) return false;
    if (entries->dictionary_id != key->dictionary->dictionary_id)
        *entries = (EntryJoin){key->dictionary->dictionary_id, .arena = entries->arena};
    entries->rows_seen += key->length;
    if (!entries->tried && entries->rows_seen >= key->dictionary->length) {
        entries->tried = true;
        join_entries(join, entries, key->dictionary);
    }
    return entries->matches != NULL;
}

static FsStatus push_by_entry(JoinOperator *join, const EntryJoin *entries, Worker *worker, Batch *batch,
                              const Vector *key, FsError *err) {
    uint32_t count = batch->row_count;
    uint8_t *matched = NULL;
    if (!yields_pairs(join->output) || (join->output == PROBE_PAIRS && !entries->all_match)) {
        matched = arena_alloc(worker->scratch, count);
        values_gather(matched, entries->matches, 1, key->codes, count);
    }
    if (!yields_pairs(join->output)) return emit_by_match(join, worker, batch, matched, err);
    Batch *pairs = batch_extend(batch, NULL, count, join->build->column_count);
    for (uint32_t i = 0; i < join->build->column_count; i++)
        pairs->columns[batch->column_count + i] =
            vector_dictionary(worker->scratch, entries->columns[i], key->codes, count);
    for (uint32_t i = 0; i < batch->column_count; i++) pairs->columns[i] = batch->columns[i];
    const uint32_t *rows = matched ? rows_where(worker->scratch, matched, &count) : NULL;
    return operator_emit(&join->op, worker, batch_select(pairs, rows, count), err);
}

static Batch *pair_batch(const JoinOperator *join, Batch *batch, JoinPairs pairs) {
    uint32_t differences = pairs.count ^ batch->row_count;
    for (uint32_t i = 0; i < pairs.count; i++) differences |= pairs.probe_rows[i] ^ i;
    Batch *result = batch_extend(batch, differences ? pairs.probe_rows : NULL, pairs.count, join->build->column_count);
    for (uint32_t i = 0; i < join->build->column_count; i++)
        result->columns[batch->column_count + i] =
            join->coded[i] ? vector_take(batch->arena, join->coded[i], pairs.build_rows, pairs.count)
                           : vector_dictionary(batch->arena, join->build->columns[i], pairs.build_rows, pairs.count);
    return result;
}

static FsStatus apply_condition(const JoinOperator *join, Evaluator *condition, Batch *batch, JoinPairs *pairs,
                                FsError *err) {
    const uint32_t *kept;
    FS_TRY(evaluator_select(condition, 0, pair_batch(join, batch, *pairs), &kept, &pairs->count, err));
    for (uint32_t i = 0; kept && i < pairs->count; i++) {
        pairs->probe_rows[i] = pairs->probe_rows[kept[i]];
        pairs->build_rows[i] = pairs->build_rows[kept[i]];
    }
    return FS_OK;
}

/* Emits the pairs, with the unmatched rows from `*next_row` up to `end_row` in their places. */
static FsStatus emit_with_unmatched(JoinOperator *join, Worker *worker, Batch *batch, JoinPairs pairs,
                                    uint32_t *next_row, uint32_t end_row, FsError *err) {
    size_t capacity = (size_t)pairs.count + batch->row_count;
    JoinPairs all = {arena_array(worker->scratch, uint32_t, capacity),
                     arena_array(worker->scratch, uint32_t, capacity)};
    for (uint32_t i = 0; i <= pairs.count; i++) {
        uint32_t row = i < pairs.count ? pairs.probe_rows[i] : end_row;
        for (; *next_row < row; all.count++) {
            all.probe_rows[all.count] = (*next_row)++;
            all.build_rows[all.count] = join->build->row_count;
        }
        if (i == pairs.count) break;
        if (*next_row > row && join->output == PROBE_SINGLE_OR_NULL)
            return fs_fail(err, "SCALAR_SUBQUERY_TOO_MANY_ROWS",
                           "A subquery used as an expression returned more than one row.");
        *next_row = row + 1;
        all.probe_rows[all.count] = row;
        all.build_rows[all.count++] = pairs.build_rows[i];
    }
    for (uint32_t done = 0; done < all.count; done += BATCH_ROWS) {
        JoinPairs part = {all.probe_rows + done, all.build_rows + done, FS_MIN(all.count - done, BATCH_ROWS)};
        FS_TRY(operator_emit(&join->op, worker, pair_batch(join, batch, part), err));
    }
    return FS_OK;
}

static FsStatus push_by_row(JoinOperator *join, ProbeState *state, Worker *worker, Batch *input,
                            const Vector *const *keys, FsError *err) {
    Arena *scratch = worker->scratch;
    uint8_t *matched = yields_pairs(join->output) ? NULL : arena_zalloc(scratch, input->row_count);
    uint32_t next_row = 0;
    JoinProbe probe = join_probe_start(join->table, scratch, keys, input->row_count);
    /* Where only the existence of a match counts, repeated keys must not multiply the work. */
    if (!yields_pairs(join->output) && !join->condition) {
        join_probe_seek_matches(&probe, scratch);
        if (join->output != PROBE_NOTHING) {
            for (uint32_t i = 0; i < probe.count; i++) matched[probe.rows[i]] = 1;
            return emit_by_match(join, worker, input, matched, err);
        }
        join_probe_drop_seen(&probe, join->matched);
    }
    Candidates *candidates;
    FS_TRY(candidates_start(join->index, state->index_values, scratch, input, &probe, &candidates, err));
    do {
        FS_TRY(query_check_cancelled(worker->execution->query, err));
        ArenaMark mark = arena_mark(scratch);
        Batch *batch = batch_extend(input, NULL, input->row_count, 0); /* what it gathers goes with the mark */
        JoinPairs pairs = candidates_next(candidates, scratch);
        if (join->condition) FS_TRY(apply_condition(join, state->condition, batch, &pairs, err));
        for (uint32_t i = 0; join->matched && i < pairs.count; i++)
            atomic_store_explicit(&join->matched[pairs.build_rows[i]], 1, memory_order_relaxed);
        if (join->output == PROBE_PAIRS) {
            FS_TRY(operator_emit(&join->op, worker, pair_batch(join, batch, pairs), err));
        } else if (yields_pairs(join->output)) {
            uint32_t end_row = candidates_done(candidates) ? input->row_count : 0;
            FS_TRY(emit_with_unmatched(join, worker, batch, pairs, &next_row, end_row, err));
        } else if (join->output != PROBE_NOTHING && pairs.count > 0) {
            for (uint32_t i = 0; i < pairs.count; i++) matched[pairs.probe_rows[i]] = 1;
            candidates_skip_row(candidates, pairs.probe_rows[pairs.count - 1]);
        }
        arena_rewind(scratch, mark);
    } while (!candidates_done(candidates) && worker_is_needed(worker));
    if (yields_pairs(join->output) || join->output == PROBE_NOTHING) return FS_OK;
    return emit_by_match(join, worker, input, matched, err);
}

static FsStatus push(Operator *op, void *context, Worker *worker, Batch *batch, FsError *err) {
    JoinOperator *join = (JoinOperator *)op;
    ProbeState *state = context;
    const Vector **keys = arena_array(worker->scratch, const Vector *, join->keys.count);
    for (uint32_t i = 0; i < join->keys.count; i++) FS_TRY(evaluator_run(state->keys, i, batch, &keys[i], err));
    if (join->keys.count == 1 && !join->condition && !join->matched &&
        can_join_by_entry(join, &state->entries, keys[0]))
        return push_by_entry(join, &state->entries, worker, batch, keys[0], err);
    return push_by_row(join, state, worker, batch, keys, err);
}

const OperatorOps join_probe_ops = {sizeof(ProbeState), open_probe, push};
