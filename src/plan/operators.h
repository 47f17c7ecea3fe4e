/* The lines of a printed plan. One node of a plan may be several operators, and two nodes may be one. */
#pragma once

#include "plan/plan_print.h"

typedef struct OperatorFact {
    const char *label, *text;
} OperatorFact;

typedef struct Operator {
    const char *name;
    const char *arguments;       /* may be empty */
    bool is_call;                /* the arguments stand in brackets right after the name */
    const char *variety;         /* what a bare tree shows after the name, or NULL */
    LIST_OF(OperatorFact) facts; /* after the arguments */
} Operator;

enum { MAX_OPERATORS = 4 };

/* From the top down. The node's figures belong to the first. */
typedef struct OperatorChain {
    Operator items[MAX_OPERATORS];
    uint32_t count;
} OperatorChain;

typedef struct Describer {
    Arena *arena;
    PlanStyle style;
    OperatorChain chain;
} Describer;

/* These add to the describer's chain. */
void describe_physical(Describer *describer, const Plan *plan);
void describe_logical(Describer *describer, const Plan *plan);
void describe_file_scan(Describer *describer, const Plan *plan);
/* For the kinds that both vocabularies write alike. */
void describe_plain(Describer *describer, const Plan *plan);

/* The node's input, if its physical operators stand for that too; otherwise NULL. */
const Plan *absorbed_input(const Plan *plan);

const char *join_type_name(const Plan *join);
/* "parquet" */
const char *source_format_word(Arena *arena, const Source *source);

Operator *operator_add(Describer *describer, const char *name, const char *format, ...) FS_PRINTF(3, 4);

static inline const char *described_list(const Describer *describer, ExprList exprs) {
    return exprs_text(describer->arena, exprs, describer->style.exprs);
}

static inline const char *described(const Describer *describer, const Expr *expr) {
    return expr_text(describer->arena, expr, describer->style.exprs);
}
