/* How an optimised join finds the candidates for a row, short of trying every pair. */
#pragma once

#include "plan/plan.h"

typedef struct KeyPairs {
    ExprList sides[2]; /* the left values, and the right ones that they must equal */
    LIST_OF(bool) null_safe;
} KeyPairs;

/* These follow from the join's `condition`, which is still tested on each candidate. */
typedef struct JoinSearch {
    /* For a join without keys whose condition is an OR: a pair can only match by one of these. */
    LIST_OF(KeyPairs) alternatives;
    /* For each side, a range. A pair can only match if they overlap: neither side's `low` is above the other's `high`.
     * `low[i]` is NULL exactly if `high[!i]` is. */
    const Expr *low[2], *high[2];
} JoinSearch;

JoinSearch join_search(Arena *arena, const Plan *join);

static inline bool search_has_range(const JoinSearch *search) { return search->low[0] || search->high[0]; }

/* Recognises an equality of a value from each side. */
bool match_join_key(const Expr *conjunct, const Plan *left, const Plan *right, const Expr *keys[2]);

/* Whether a join of so many rows builds its table from the left ones. The executor asks again with true sizes. */
bool join_builds_left(JoinType type, double left_rows, double right_rows);
