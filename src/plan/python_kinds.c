#include "plan/python_kinds.h"

PythonKind python_kind(const PythonFunction *function) {
    switch (function->eval_type) {
    case EVAL_PLAIN:
    case EVAL_ARROW_OPTIMIZED: return PYTHON_ROW;
    case EVAL_PANDAS:
    case EVAL_ARROW: return PYTHON_BATCH;
    case EVAL_PANDAS_ITERATOR:
    case EVAL_ARROW_ITERATOR: return PYTHON_ITERATOR;
    case EVAL_PANDAS_AGGREGATE:
    case EVAL_PANDAS_AGGREGATE_ITERATOR:
    case EVAL_ARROW_AGGREGATE:
    case EVAL_ARROW_AGGREGATE_ITERATOR: return PYTHON_AGGREGATE;
    case EVAL_PANDAS_GROUPS:
    case EVAL_PANDAS_GROUPS_ITERATOR:
    case EVAL_ARROW_GROUPS:
    case EVAL_ARROW_GROUPS_ITERATOR: return PYTHON_GROUPS;
    case EVAL_PANDAS_COGROUPS:
    case EVAL_ARROW_COGROUPS: return PYTHON_COGROUPS;
    case EVAL_PANDAS_MAP:
    case EVAL_ARROW_MAP: return PYTHON_MAP;
    case EVAL_TABLE:
    case EVAL_TABLE_ARROW_OPTIMIZED:
    case EVAL_TABLE_ARROW: return PYTHON_TABLE;
    default: return PYTHON_UNKNOWN;
    }
}

static bool is_of_kind(const Expr *expr, const void *kind) { return expr_is_python(expr, *(const PythonKind *)kind); }

bool expr_has_python(const Expr *expr, PythonKind kind) { return expr_any(expr, is_of_kind, &kind); }

bool node_calls_for_each_row(const Plan *plan) {
    if (plan->kind != PLAN_PYTHON) return false;
    const PythonFunction *function = plan->exprs.items[0]->python;
    return python_kind(function) == PYTHON_TABLE && function->eval_type != EVAL_TABLE_ARROW &&
           !strchr(function->roles, ROLE_TABLE);
}
