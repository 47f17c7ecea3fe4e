/* Works out between which values an expression must lie, from the ranges of the columns that it reads. */
#pragma once

#include "plan/expr_tools.h"

/* Flat vectors of one row. Both are null where the value is always null; otherwise it is never null. All zeros is a
 * value of which nothing is known. */
typedef struct Interval {
    const Vector *low, *high;
    bool has_one_width; /* of text: every value is as long as these */
} Interval;

typedef struct IntervalScope {
    Arena *arena;
    const QueryContext *query;
    ExprList columns;
    const Interval *intervals; /* for each column */
} IntervalScope;

Interval expr_interval(const IntervalScope *scope, const Expr *expr);

/* The least interval that holds both. */
Interval intervals_hull(Interval a, Interval b);

/* For the interval of a condition. A null is not true. */
bool interval_may_be(Interval truth, bool value);
