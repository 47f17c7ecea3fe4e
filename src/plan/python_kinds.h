/* The kinds of Python function, and how each stands in an analysed plan.
 *
 *  - A scalar one is an EXPR_PYTHON_UDF. The optimizer moves those that take an iterator into a PLAN_PYTHON.
 *  - One that takes groups is an EXPR_PYTHON_UDF too. Its last arguments are arrays with a struct for each row of the
 *    group, and a grouped map has the keys before them and gives such an array.
 *  - A partition map or a table function is a PLAN_PYTHON. The keywords of a map are the names of its columns. */
#pragma once

#include "plan/plan.h"

/* PySpark's numbers for them. */
enum {
    EVAL_PLAIN = 100,
    EVAL_ARROW_OPTIMIZED = 101,
    EVAL_PANDAS = 200,
    EVAL_PANDAS_GROUPS = 201,
    EVAL_PANDAS_AGGREGATE = 202,
    EVAL_PANDAS_ITERATOR = 204,
    EVAL_PANDAS_MAP = 205,
    EVAL_PANDAS_COGROUPS = 206,
    EVAL_ARROW_MAP = 207,
    EVAL_ARROW_GROUPS = 209,
    EVAL_ARROW_COGROUPS = 210,
    EVAL_ARROW_GROUPS_ITERATOR = 215,
    EVAL_PANDAS_GROUPS_ITERATOR = 216,
    EVAL_PANDAS_AGGREGATE_ITERATOR = 217,
    EVAL_ARROW = 250,
    EVAL_ARROW_ITERATOR = 251,
    EVAL_ARROW_AGGREGATE = 252,
    EVAL_ARROW_AGGREGATE_ITERATOR = 254,
    EVAL_TABLE = 300,
    EVAL_TABLE_ARROW_OPTIMIZED = 301,
    EVAL_TABLE_ARROW = 302,
};

typedef enum PythonKind {
    PYTHON_UNKNOWN,
    PYTHON_ROW,
    PYTHON_BATCH,
    PYTHON_ITERATOR,
    PYTHON_AGGREGATE,
    PYTHON_GROUPS,
    PYTHON_COGROUPS,
    PYTHON_MAP,
    PYTHON_TABLE,
} PythonKind;

/* A key is not passed on: a change in it starts a new partition of the table. */
typedef enum ArgumentRole { ROLE_VALUE = 'v', ROLE_CONSTANT = 'c', ROLE_TABLE = 't', ROLE_KEY = 'k' } ArgumentRole;

PythonKind python_kind(const PythonFunction *function);

/* Whether it calls such a function anywhere. */
bool expr_has_python(const Expr *expr, PythonKind kind);

/* Whether it is a table function of single rows without a table argument, which acts as a generator does. */
bool node_calls_for_each_row(const Plan *plan);

static inline bool expr_is_python(const Expr *expr, PythonKind kind) {
    return expr->kind == EXPR_PYTHON_UDF && python_kind(expr->python) == kind;
}
