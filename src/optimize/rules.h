/* The optimizer's passes. They work in place on a tree of their own, in which no node is shared and no column id is
 * defined twice. A node's `output` is what it promises; the executor may carry more. */
#pragma once

#include "optimize/optimize.h"
#include "plan/column_map.h"

typedef FsStatus Pass(const Typer *typer, Plan **plan);

/* These always run: they leave only nodes that the executor knows. */
Pass lower_plan, find_join_keys, estimate_plan;

/* These change no result, and each can be switched off. */
Pass simplify_expressions, push_filters, push_limits, prune_columns;

/* tree.c */
typedef FsStatus ExprPass(const Typer *typer, const Expr **expr);
/* Applies `pass` to each expression of one node. */
FS_MUST_CHECK FsStatus node_transform_exprs(const Typer *typer, Plan *plan, ExprPass *pass);
/* Applies `pass` to every node, inputs first. */
FS_MUST_CHECK FsStatus plan_transform_up(const Typer *typer, Plan **plan, Pass *pass);
/* Adds every column that the node's own expressions read. */
void node_add_reads(ColumnMap *columns, const Plan *plan);
Plan *filter_above(Arena *arena, Plan *input, ExprList conjuncts);
Plan *project_above(Arena *arena, Plan *input, ExprList named);
Plan *join_above(Arena *arena, JoinType type, Plan *left, Plan *right, const Expr *condition);
