/* Python functions of every kind; plan/python_kinds.h says what becomes of each. */
#pragma once

#include "analyze/analyzer.h"
#include "plan/python_kinds.h"

/* python_calls.c */
/* The unresolved EXPR_PYTHON_UDF that a call is or names, or NULL. A registered function hides a built-in one. */
FS_MUST_CHECK FsStatus find_python_call(Analyzer *analyzer, const Expr *call, const Expr **out);
/* Resolves the arguments of `call`, and gives the function their keywords. */
FS_MUST_CHECK FsStatus resolve_python_arguments(Analyzer *analyzer, const Scope *scope, const Expr *call,
                                                PythonFunction *function, ExprList *args);
/* `function` lives in the analyzer's arena. */
Expr *python_call_of(Analyzer *analyzer, const PythonFunction *function, ExprList args, const Type *type);
/* `*out` is NULL unless the function of the EXPR_OVER is a Python aggregate. */
FS_MUST_CHECK FsStatus resolve_python_window(Analyzer *analyzer, const Scope *scope, const Expr *over,
                                             const Expr **out);
/* Computes the Python aggregates among `exprs` right above the window node that lists their frames. The frames overlap,
 * and a step that copied them would need quadratic memory. */
void extract_python_windows(Analyzer *analyzer, Plan **window, ExprList *exprs);
/* `named` has been restated over `aggregate`. Python aggregates stand alone, and as in Spark they give no row for no
 * input, for which `*having` may gain a condition. */
FS_MUST_CHECK FsStatus check_python_aggregates(Analyzer *analyzer, const Plan *aggregate, ExprList named,
                                               const Expr **having);
/* A struct of the values. Its fields have their names, or with `by_position` are _0, _1 and so on. */
FS_MUST_CHECK FsStatus python_row_of(Analyzer *analyzer, ExprList values, bool by_position, const Expr **out);

/* python_tables.c. For these two, `*out` is NULL unless the table function is a Python one. */
FS_MUST_CHECK FsStatus analyze_python_table(Analyzer *analyzer, const Expr *call, Plan **out);
/* `view` is a PLAN_LATERAL_VIEW, and `condition` is unresolved or NULL. */
FS_MUST_CHECK FsStatus join_python_table(Analyzer *analyzer, const Plan *view, const Expr *condition, Plan *left,
                                         Plan **out);

/* python_maps.c */
FS_MUST_CHECK FsStatus check_returns_rows(Analyzer *analyzer, const PythonFunction *function);
NodeAnalysis analyze_python_map, analyze_group_map;
/* A PLAN_PYTHON whose output is only the fields of the call's type. */
Plan *python_node_above(Analyzer *analyzer, Plan *input, const Expr *call);
