/* Guesses how many rows each node yields. */
#include "optimize/rules.h"

static double selectivity(const Expr *condition) {
    if (!condition) return 1;
    if (condition->kind != EXPR_AND && condition->kind != EXPR_OR) {
        if (expr_calls(condition, "=") || expr_calls(condition, "==")) return 0.1;
        return expr_calls(condition, "isnotnull") || expr_calls(condition, "!=") ? 0.9 : 0.4;
    }
    double product = 1;
    LIST_EACH (operand, condition->args)
        product *= condition->kind == EXPR_AND ? selectivity(*operand) : 1 - selectivity(*operand);
    return condition->kind == EXPR_AND ? product : 1 - product;
}

static double unfiltered_rows(const Plan *plan) {
    double rows = 0;
    LIST_EACH (input, plan->inputs) rows += (*input)->estimated_rows;
    switch (plan->kind) {
    case PLAN_SCAN: return (double)plan->scan.source->estimated_rows;
    case PLAN_RANGE: return (double)range_row_count(plan->range.start, plan->range.end, plan->range.step);
    case PLAN_VALUES:
        LIST_EACH (batch, plan->values.batches) rows += (*batch)->row_count;
        return rows;
    case PLAN_REREAD: return plan->reread.source->estimated_rows;
    case PLAN_LIMIT:
    case PLAN_TAIL: return FS_MIN(rows, (double)plan->limit);
    case PLAN_AGGREGATE: return plan->keys.count ? rows / 10 : 1;
    case PLAN_JOIN: {
        double left = plan->inputs.items[0]->estimated_rows, right = plan->inputs.items[1]->estimated_rows;
        return plan->join.type > JOIN_FULL ? left : plan->join.left_keys.count ? FS_MAX(left, right) : left * right;
    }
    default: return rows;
    }
}

static FsStatus estimate_node(const Typer *typer, Plan **plan) {
    double rows = unfiltered_rows(*plan) * selectivity((*plan)->condition);
    (*plan)->estimated_rows = FS_MAX(FS_MIN(rows, 1e30), 1);
    return FS_OK;
}

FsStatus estimate_plan(const Typer *typer, Plan **plan) { return plan_transform_up(typer, plan, estimate_node); }
