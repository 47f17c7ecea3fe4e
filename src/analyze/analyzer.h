/* What the analyzer's files share. */
#pragma once

#include "analyze/analyze.h"
#include "plan/expr_print.h"

typedef struct Analyzer {
    const AnalysisContext *context;
    const Typer *typer;
    Arena *arena;
    const SqlSettings *settings;
    FsError *err;
    uint32_t depth;
    ExprList variables; /* of the lambdas around the expression at hand, outermost first */
} Analyzer;

/* Where an expression's names are looked up. */
typedef struct Scope {
    const Plan *inputs[2]; /* the second only for a join's condition; neither for a constant */
    bool sees_dropped;     /* filters and sorts also find columns that the nodes below them dropped */
} Scope;

/* plans.c */
FS_MUST_CHECK FsStatus analyze_plan(Analyzer *analyzer, const Plan *node, Plan **out);
/* A node above `input` with the same output. */
Plan *node_above(Analyzer *analyzer, PlanKind kind, Plan *input);
/* `named` are columns and aliases that `input` can supply as it is. */
Plan *project_of(Analyzer *analyzer, Plan *input, ExprList named);
/* Gives all columns new ids, so that a plan can meet itself. */
Plan *renumbered(Analyzer *analyzer, Plan *input);

/* names.c */
bool names_equal(const Analyzer *analyzer, const char *a, const char *b);
const char *quoted_name(Analyzer *analyzer, NameList parts);
/* Looks a name up among columns, descending into structs. `*out` is NULL if there is none. */
FS_MUST_CHECK FsStatus find_column(Analyzer *analyzer, ExprList columns, NameList parts, const Expr **out);
/* The same among a node's output, and then its hidden columns. */
FS_MUST_CHECK FsStatus find_in_plan(Analyzer *analyzer, const Plan *plan, NameList parts, const Expr **out);
FS_MUST_CHECK FsStatus fail_unresolved(Analyzer *analyzer, NameList parts, ExprList candidates);
ExprList scope_columns(Analyzer *analyzer, const Scope *scope);
FS_MUST_CHECK FsStatus resolve_name(Analyzer *analyzer, const Scope *scope, const Expr *name, const Expr **out);
FS_MUST_CHECK FsStatus expand_star(Analyzer *analyzer, const Scope *scope, const Expr *star, ExprList *out);

/* frame_columns.c: `df.x`, `df["*"]`. `*out` is NULL if the frame is there but its column is not. */
FS_MUST_CHECK FsStatus find_frame_column(Analyzer *analyzer, const Scope *scope, const Expr *name, const Expr **out);
FS_MUST_CHECK FsStatus expand_frame_star(Analyzer *analyzer, const Scope *scope, FrameTag tag, ExprList *out);

/* expressions.c */
FS_MUST_CHECK FsStatus resolve(Analyzer *analyzer, const Scope *scope, const Expr *expr, const Expr **out);
/* Appends to `out`, expanding stars. */
FS_MUST_CHECK FsStatus resolve_all(Analyzer *analyzer, const Scope *scope, ExprList exprs, ExprList *out);
/* As `resolve_all`, and every item is a column or an alias. */
FS_MUST_CHECK FsStatus resolve_named(Analyzer *analyzer, const Scope *scope, ExprList exprs, ExprList *out);
const Expr *shown_as(Analyzer *analyzer, const Expr *expr, const char *text);
static inline const char *name_of(Analyzer *analyzer, const Expr *expr) {
    return expr_name(analyzer->arena, expr, analyzer->settings);
}

/* lambdas.c */
/* `*out` is NULL if no lambda around has such a variable. */
FS_MUST_CHECK FsStatus find_variable(Analyzer *analyzer, const Expr *name, const Expr **out);
FS_MUST_CHECK FsStatus resolve_higher_order(Analyzer *analyzer, const Scope *scope, const FunctionDef *def,
                                            const Expr *call, const Expr **out);

/* extract.c */
FS_MUST_CHECK FsStatus extract_value(Analyzer *analyzer, const Expr *value, const Expr *key, const Expr **out);

/* calls.c */
FS_MUST_CHECK FsStatus resolve_function(Analyzer *analyzer, const Scope *scope, const Expr *call, const Expr **out);
FS_MUST_CHECK FsStatus resolve_python_call(Analyzer *analyzer, const Scope *scope, const Expr *call, const Expr **out);

/* reach.c */
/* The input of a node that lets filters and sorts above it see through, or NULL. */
const Plan *plan_seen_through(const Plan *plan);
/* The aggregate that such a chain of nodes ends in, or NULL. */
const Plan *aggregate_below(const Plan *plan);
/* Restates expressions over the keys and results of `aggregate`, adding results as needed. */
FS_MUST_CHECK FsStatus restate_over_groups(Analyzer *analyzer, Plan *aggregate, ExprList *exprs);
/* Makes `*plan` supply the hidden or dropped columns, and the aggregates, that the expressions use. */
FS_MUST_CHECK FsStatus reach(Analyzer *analyzer, Plan **plan, ExprList *exprs);

/* One function for each kind of node, given its analysed inputs. */
typedef FsStatus NodeAnalysis(Analyzer *analyzer, const Plan *node, Plan **inputs, Plan **out);
NodeAnalysis analyze_project, analyze_aggregate, analyze_filter, analyze_sort, analyze_deduplicate; /* select.c */
NodeAnalysis analyze_with_columns, analyze_rename, analyze_to_df, analyze_drop;                     /* columns.c */
NodeAnalysis analyze_join;                                                                          /* joins.c */
NodeAnalysis analyze_set;                                                                           /* sets.c */

/* select.c */
/* Computes resolved columns and aliases over `input`, with whatever nodes they need. */
FS_MUST_CHECK FsStatus select_from(Analyzer *analyzer, Plan *input, ExprList named, Plan **out);
FS_MUST_CHECK FsStatus distinct_of(Analyzer *analyzer, Plan *input, ExprList keys, Plan **out);
