/* Decides from statistics that no row of a block can meet a condition, or that all do. */
#pragma once

#include "plan/expr.h"

/* Answers false only for a value that the block lacks. A format extends it. */
typedef struct ValueFilter {
    bool (*may_contain)(struct ValueFilter *filter, const Vector *value);
} ValueFilter;

/* All zeros says nothing. */
typedef struct ColumnSummary {
    bool has_no_nulls, has_only_nulls;
    const Vector *range; /* two rows, between which every value but NaN lies; or NULL */
    ValueFilter *filter; /* or NULL */
} ColumnSummary;

/* `summaries` has an item for each of `columns`. The condition may read other columns too. */
bool condition_may_hold(const Expr *condition, ExprList columns, const ColumnSummary *summaries);
bool condition_must_hold(const Expr *condition, ExprList columns, const ColumnSummary *summaries);

/* Orders two values of one type, or integers of any widths. */
int compare_bound(const Vector *range, uint32_t row, const Vector *literal, uint32_t literal_row);
