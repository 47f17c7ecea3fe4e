#include "exec/join_index.h"

#include "data/builder.h"
#include "exec/join_range.h"

struct JoinIndex {
    ExprList values; /* each alternative's keys in turn; or the range's low and high, if it has them */
    LIST_OF(JoinTable *) alternatives; /* or else: */
    const RangeIndex *range;
    bool has_low, has_high; /* of the probe rows */
};

/* One alternative's pairs that have been found and not yet taken. */
typedef struct Member {
    JoinProbe probe;
    JoinPairs pairs;
    uint32_t taken;
} Member;

struct Candidates {
    JoinProbe *probe;
    const RangeIndex *range;
    const uint64_t *lows;
    LIST_OF(Member) members;
};

ExprList join_index_values(const JoinIndex *index) { return index->values; }

static FsStatus compute_column(const QueryContext *query, Arena *arena, const Batch *rows, ExprList columns,
                               const Expr *expr, const Vector **out, FsError *err) {
    Arena *scratch = arena_child(arena);
    Evaluator *evaluator;
    FS_TRY(evaluator_new(arena, query, exprs_of(arena, expr), columns, &evaluator, err));
    VectorBuilder *builder = builder_new(arena, expr->type);
    for (uint32_t first = 0, count; first < rows->row_count; first += count, arena_reset(scratch)) {
        count = FS_MIN(rows->row_count - first, (uint32_t)BATCH_ROWS);
        FS_TRY(evaluator_run(evaluator, 0, batch_slice(scratch, (Batch *)rows, first, count), out, err));
        FS_TRY(builder_append_range(builder, *out, 0, count, err));
    }
    *out = &builder->vector;
    return FS_OK;
}

static FsStatus build_index(const QueryContext *query, Arena *arena, const JoinSearch *search, int side,
                            const Batch *rows, ExprList columns, JoinTable *table, JoinIndex *index, FsError *err) {
    LIST_EACH (pairs, search->alternatives) {
        ExprList own = pairs->sides[side];
        const Vector **keys = arena_array(arena, const Vector *, own.count);
        for (uint32_t i = 0; i < own.count; i++)
            FS_TRY(compute_column(query, arena, rows, columns, own.items[i], &keys[i], err));
        JoinTable *alternative;
        FS_TRY(join_table_build(query, arena, keys, pairs->null_safe.items, own.count, rows->row_count, 0, &alternative,
                                err));
        list_push(arena, &index->alternatives, alternative);
        index->values = exprs_concatenate(arena, index->values, pairs->sides[!side]);
    }
    if (search->alternatives.count > 0) return FS_OK;
    const Vector *low = NULL, *high = NULL;
    if ((index->has_low = search->low[!side])) {
        list_push(arena, &index->values, search->low[!side]);
        FS_TRY(compute_column(query, arena, rows, columns, search->high[side], &high, err));
    }
    if ((index->has_high = search->high[!side])) {
        list_push(arena, &index->values, search->high[!side]);
        FS_TRY(compute_column(query, arena, rows, columns, search->low[side], &low, err));
    }
    return range_index_build(query, arena, table, low, high, &index->range, err);
}

/* A value that cannot be computed is left for the condition to meet, which may guard against it. */
static FsStatus unless_fatal(const FsError *err) { return error_is_fatal(err) ? FS_FAILED : FS_OK; }

FsStatus join_index_build(const QueryContext *query, Arena *arena, const JoinSearch *search, bool builds_left,
                          const Batch *rows, ExprList columns, JoinTable *table, const JoinIndex **out, FsError *err) {
    *out = NULL;
    if (search->alternatives.count == 0 && !search_has_range(search)) return FS_OK;
    JoinIndex *index = arena_new(arena, JoinIndex);
    if (build_index(query, arena, search, !builds_left, rows, columns, table, index, err) != FS_OK)
        return unless_fatal(err);
    *out = index;
    return FS_OK;
}

FsStatus candidates_start(const JoinIndex *index, Evaluator *evaluator, Arena *scratch, Batch *batch, JoinProbe *probe,
                          Candidates **out, FsError *err) {
    Candidates *candidates = *out = arena_new(scratch, Candidates);
    candidates->probe = probe;
    if (!index) return FS_OK;
    const Vector **values = arena_array(scratch, const Vector *, index->values.count);
    for (uint32_t i = 0; i < index->values.count; i++) {
        if (evaluator_run(evaluator, i, batch, &values[i], err) != FS_OK) return unless_fatal(err);
        FS_TRY(vector_copy(scratch, values[i], &values[i], err));
    }
    if ((candidates->range = index->range))
        candidates->lows = range_probe_start(index->range, probe, scratch, index->has_low ? values[0] : NULL,
                                             index->has_high ? values[index->has_low] : NULL);
    LIST_EACH (table, index->alternatives) {
        JoinPairs room = {arena_array(scratch, uint32_t, BATCH_ROWS), arena_array(scratch, uint32_t, BATCH_ROWS)};
        list_push(scratch, &candidates->members,
                  (Member){join_probe_start(*table, scratch, values, batch->row_count), room});
        values += (*table)->key_count;
    }
    return FS_OK;
}

bool candidates_done(const Candidates *candidates) {
    LIST_EACH (member, candidates->members)
        if (member->taken < member->pairs.count || !join_probe_done(&member->probe)) return false;
    return candidates->members.count > 0 || join_probe_done(candidates->probe);
}

/* Its next pair as one word, or UINT64_MAX at its end. */
static uint64_t peek(Member *member, Arena *scratch) {
    while (FS_UNLIKELY(member->taken == member->pairs.count)) {
        if (join_probe_done(&member->probe)) return UINT64_MAX;
        ArenaMark mark = arena_mark(scratch);
        JoinPairs found = join_probe_next(&member->probe, scratch);
        memcpy(member->pairs.probe_rows, found.probe_rows, found.count * sizeof(uint32_t));
        memcpy(member->pairs.build_rows, found.build_rows, found.count * sizeof(uint32_t));
        member->pairs.count = found.count;
        member->taken = 0;
        arena_rewind(scratch, mark);
    }
    return (uint64_t)member->pairs.probe_rows[member->taken] << 32 | member->pairs.build_rows[member->taken];
}

/* Each alternative's pairs are in order, so a merge finds those that several have, and keeps a nested loop's order. */
static JoinPairs merge_members(Candidates *candidates, Arena *scratch) {
    JoinPairs pairs = {arena_array(scratch, uint32_t, BATCH_ROWS), arena_array(scratch, uint32_t, BATCH_ROWS)};
    for (; pairs.count < BATCH_ROWS; pairs.count++) {
        uint64_t least = UINT64_MAX;
        LIST_EACH (member, candidates->members) {
            uint64_t own = peek(member, scratch);
            least = FS_MIN(least, own);
        }
        if (least == UINT64_MAX) break;
        LIST_EACH (member, candidates->members) member->taken += peek(member, scratch) == least;
        pairs.probe_rows[pairs.count] = (uint32_t)(least >> 32);
        pairs.build_rows[pairs.count] = (uint32_t)least;
    }
    return pairs;
}

JoinPairs candidates_next(Candidates *candidates, Arena *scratch) {
    if (candidates->members.count > 0) return merge_members(candidates, scratch);
    return candidates->lows ? range_probe_next(candidates->range, candidates->probe, candidates->lows, scratch)
                            : join_probe_next(candidates->probe, scratch);
}

void candidates_skip_row(Candidates *candidates, uint32_t probe_row) {
    join_probe_skip_row(candidates->probe, probe_row);
    LIST_EACH (member, candidates->members) {
        while (member->taken < member->pairs.count && member->pairs.probe_rows[member->taken] == probe_row)
            member->taken++;
        join_probe_skip_row(&member->probe, probe_row);
    }
}
