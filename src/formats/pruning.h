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

typedef struct BlockSummary {
    Arena *scratch;
    const QueryContext *query;
    ExprList columns; /* a condition may read others too */
    const ColumnSummary *summaries;
} BlockSummary;

bool condition_may_hold(const BlockSummary *block, const Expr *condition);
bool condition_must_hold(const BlockSummary *block, const Expr *condition);

/* Orders two values of one type, or integers of any widths. */
int compare_bound(const Vector *range, uint32_t row, const Vector *literal, uint32_t literal_row);
