/* Moves a limit below projections, so that they run on its rows only and it can meet a sort, which makes a top-N. A
 * bound on a rank becomes a limit for each partition of its window. */
#include "functions/window.h"
#include "optimize/rules.h"
#include "plan/python_kinds.h"

/* A limit copies its rows, and those below a Python aggregate can each hold a whole partition. */
static bool lets_limit_pass(const Plan *project) {
    LIST_EACH (expr, project->exprs)
        if (!expr_is_deterministic(*expr) || expr_has_python(*expr, PYTHON_AGGREGATE)) return false;
    return true;
}

static bool only_ranks(const Plan *window) {
    LIST_EACH (alias, window->exprs) {
        const WindowRule *rule = expr_unaliased(*alias)->function->window_rule;
        if (!rule || rule->method > WINDOW_DENSE_RANK) return false;
    }
    return true;
}

static void limit_ranks(const Typer *typer, const Expr *condition, Plan *window) {
    Arena *arena = typer->arena;
    ExprList conjuncts = {0};
    expr_split_conjuncts(arena, condition, &conjuncts);
    LIST_EACH (conjunct, conjuncts) {
        const Expr *rank;
        Comparison comparison;
        const Vector *bound;
        if (!expr_match_comparison(*conjunct, &rank, &comparison, &bound) || comparison > COMPARE_LE ||
            rank->kind != EXPR_COLUMN || vector_is_null(bound, 0))
            continue;
        int32_t position = columns_find(window->exprs, rank->id);
        if (position < 0) continue;
        window->exprs = exprs_concatenate(arena, window->exprs, (ExprList){0});
        const Expr *bounded = window->exprs.items[position];
        window->exprs.items[position] = window->exprs.items[0];
        window->exprs.items[0] = bounded;
        window->limit = (int64_t)FS_MAX(vector_integer_at(bound, 0) - (comparison == COMPARE_LT), 1);
        note_rewrite(typer, "PushLimits", "Kept only the first rows of each group, rather than ranking them all.",
                     *conjunct, NULL);
        return;
    }
}

static FsStatus push_limit(const Typer *typer, Plan **slot) {
    Plan *limit = *slot;
    if (limit->kind == PLAN_FILTER && limit->inputs.items[0]->kind == PLAN_WINDOW && only_ranks(limit->inputs.items[0]))
        limit_ranks(typer, limit->condition, limit->inputs.items[0]);
    if (limit->kind != PLAN_LIMIT) return FS_OK;
    for (Plan *input;;) {
        input = limit->inputs.items[0];
        if (input->kind == PLAN_LIMIT) {
            int64_t left = input->limit == NO_LIMIT ? NO_LIMIT : FS_MAX(input->limit - limit->offset, 0);
            limit->limit = FS_MIN(limit->limit, left);
            limit->offset += input->offset;
            limit->inputs.items[0] = input->inputs.items[0];
        } else if (input->kind == PLAN_PROJECT && lets_limit_pass(input)) {
            limit->inputs.items[0] = input->inputs.items[0];
            limit->output = input->inputs.items[0]->output;
            input->inputs.items[0] = limit;
            *slot = input;
            slot = &input->inputs.items[0];
        } else {
            return FS_OK;
        }
    }
}

FsStatus push_limits(const Typer *typer, Plan **plan) { return plan_transform_up(typer, plan, push_limit); }
