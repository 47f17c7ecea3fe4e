/* Guesses how many rows nodes yield, from the sizes of tables and the ranges of their columns. */
#pragma once

#include "optimize/rules.h"

typedef struct Estimator {
    const Typer *typer;
    ColumnMap facts;
    bool reads_statistics; /* they only pay where there is a join to plan */
} Estimator;

Estimator estimator_make(const Typer *typer, const Plan *root);

/* Sets `estimated_rows`. The node's inputs have theirs. */
FS_MUST_CHECK FsStatus estimate_node(Estimator *estimator, Plan *plan);

/* How many combinations of values the columns can have by their ranges; 0 if one has none. */
double estimate_combinations(const Estimator *estimator, ExprList columns);

/* The rows of an inner join on these conjuncts. */
double estimate_join(const Estimator *estimator, const Plan *left, const Plan *right, ExprList conjuncts);
