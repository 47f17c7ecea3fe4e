/* The streaming half of a hash join. */
#pragma once

#include "exec/join_index.h"

/* What comes out for each probe row. */
typedef enum ProbeOutput {
    PROBE_PAIRS,          /* its matches */
    PROBE_PAIRS_OR_NULL,  /* its matches, or itself with nulls */
    PROBE_SINGLE_OR_NULL, /* the same, failing on a second match */
    PROBE_IF_MATCHED,
    PROBE_IF_UNMATCHED,
    PROBE_MARKED, /* itself, and whether it has a match */
    PROBE_NOTHING,
} ProbeOutput;

typedef struct JoinOperator {
    Operator op;
    ProbeOutput output;
    const JoinTable *table;
    const JoinIndex *index; /* or NULL */
    Batch *build;           /* followed by a row of nulls, if the output needs one */
    const Vector **coded;   /* for each build column: the same as a small dictionary, or NULL */
    ExprList keys, probe_columns;
    ExprList pair_columns; /* the probe columns, then those of `build` */
    const Expr *condition;
    _Atomic uint8_t *matched; /* a flag for each build row, or NULL */
} JoinOperator;

extern const OperatorOps join_probe_ops;
