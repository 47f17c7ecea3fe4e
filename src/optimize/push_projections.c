/* Computes a value on the small side of a join, if it needs nothing else: once for each row there, not for each match.
 */
#include "base/nesting.h"
#include "optimize/rules.h"

enum { MATCHES_A_ROW = 4 };

/* Whether a scan has computed it for every row that it yields, so that it can fail on none. */
static bool is_tested_by(Arena *arena, const Plan *plan, const Expr *value) {
    ExprList conjuncts = {0};
    if (plan->kind == PLAN_SCAN) expr_split_conjuncts(arena, plan->condition, &conjuncts);
    LIST_EACH (test, conjuncts)
        if (((*test)->kind == EXPR_CALL || (*test)->kind == EXPR_IN) && (*test)->args.count > 0 &&
            expr_equal((*test)->args.items[0], value))
            return true;
    return false;
}

/* Adds the alias's column to the output of a join, or of a projection above one. */
static bool sink(const Typer *typer, Plan *plan, const Expr *alias) {
    Arena *arena = typer->arena;
    if (stack_is_low()) return false;
    if (plan->kind == PLAN_PROJECT && !node_is_random(plan) && expr_reads_only(alias, plan->inputs.items[0]->output)) {
        if (!sink(typer, plan->inputs.items[0], alias)) return false;
        plan->exprs = exprs_concatenate(arena, plan->exprs, ARGS(expr_reference(arena, alias)));
        plan->output = exprs_references(arena, plan->exprs);
        return true;
    }
    if (plan->kind != PLAN_JOIN || plan->join.type != JOIN_INNER) return false;
    LIST_EACH (input, plan->inputs) {
        if (!expr_reads_only(alias, (*input)->output)) continue;
        double rows = (*input)->estimated_rows;
        if (rows * MATCHES_A_ROW <= plan->estimated_rows) {
            if (expr_can_fail(alias) && !is_tested_by(arena, *input, expr_unaliased(alias))) return false;
            *input = project_above(arena, *input, exprs_concatenate(arena, (*input)->output, ARGS(alias)));
            (*input)->estimated_rows = rows;
        } else if (!sink(typer, *input, alias)) {
            return false;
        }
        plan->output = exprs_concatenate(arena, plan->output, ARGS(expr_reference(arena, alias)));
        return true;
    }
    return false;
}

static FsStatus push_projection(const Typer *typer, Plan **plan) {
    enum { MAX_STEPS = 8 };
    const Plan *join = *plan;
    for (int step = 0; step < MAX_STEPS && join->kind == PLAN_PROJECT; step++) join = join->inputs.items[0];
    if (join == *plan || join->kind != PLAN_JOIN || join->estimated_rows < BATCH_ROWS * MATCHES_A_ROW) return FS_OK;
    (*plan)->exprs = exprs_concatenate(typer->arena, (*plan)->exprs, (ExprList){0});
    LIST_EACH (named, (*plan)->exprs) {
        bool may_move = (*named)->kind == EXPR_ALIAS && expr_contains(*named, EXPR_COLUMN) &&
                        expr_is_deterministic(*named) && !expr_is_interpreted(*named);
        if (!may_move || !sink(typer, (*plan)->inputs.items[0], *named)) continue;
        note_rewrite(typer, "PushProjections",
                     "Computed a value on the small side of a join, before its rows are repeated.",
                     expr_unaliased(*named), NULL);
        *named = expr_reference(typer->arena, *named);
    }
    return FS_OK;
}

FsStatus push_projections(const Typer *typer, Plan **plan) { return plan_transform_up(typer, plan, push_projection); }
