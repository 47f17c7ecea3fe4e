/* Narrows the candidates of a join that its keys alone would leave with very many: one on ranges, or on an OR of
 * equalities. It only ever drops pairs that the join's condition would drop. */
#pragma once

#include "exec/join_table.h"
#include "plan/join_search.h"

typedef struct JoinIndex JoinIndex;

/* `*out` is NULL if the search offers nothing. `rows` is flat and has `columns`. It may reorder the table's buckets. */
FS_MUST_CHECK FsStatus join_index_build(const QueryContext *query, Arena *arena, const JoinSearch *search,
                                        bool builds_left, const Batch *rows, ExprList columns, JoinTable *table,
                                        const JoinIndex **out, FsError *err);

/* What it needs computed for the probe rows. */
ExprList join_index_values(const JoinIndex *index);

/* The pairs for one batch, by probe row. They behave as a JoinProbe's do. */
typedef struct Candidates Candidates;

/* `index` may be NULL. `values` evaluates its values, and `probe` has just started. */
FS_MUST_CHECK FsStatus candidates_start(const JoinIndex *index, Evaluator *values, Arena *scratch, Batch *batch,
                                        JoinProbe *probe, Candidates **out, FsError *err);
bool candidates_done(const Candidates *candidates);
JoinPairs candidates_next(Candidates *candidates, Arena *scratch);
void candidates_skip_row(Candidates *candidates, uint32_t probe_row);
