/* Rows that are computed once and read in several places. */
#include "optimize/lowering.h"

static bool reads_previous_step(const Plan *plan, const Plan *recursion) {
    if (plan->kind == PLAN_REREAD) {
        const Plan *source = plan->reread.source;
        return source->kind == PLAN_RECURSION ? source != recursion : source->shared.varies;
    }
    LIST_EACH (input, plan->inputs)
        if (reads_previous_step(*input, recursion)) return true;
    return false;
}

/* Only aggregates and recursions are shared. They hold their rows anyway, and little could be pushed into them. */
bool is_worth_sharing(const Lowering *lowering, const Plan *analyzed) {
    if (analyzed->kind != PLAN_AGGREGATE && analyzed->kind != PLAN_RECURSION) return false;
    return node_note(&lowering->visits, analyzed) == lowering && !plan_is_correlated(analyzed) &&
           !reads_previous_step(analyzed, analyzed->kind == PLAN_RECURSION ? analyzed->recursion.self : NULL);
}

static bool visit_subquery(const Expr *expr, const void *lowering) {
    if (expr->kind == EXPR_SUBQUERY) count_visits((Lowering *)lowering, expr->subquery->plan);
    return false;
}

/* A node is marked with itself when first reached, and with `lowering` from then on. */
void count_visits(Lowering *lowering, const Plan *analyzed) {
    const void *mark = node_note(&lowering->visits, analyzed);
    node_note_put(&lowering->visits, analyzed, mark ? (const void *)lowering : analyzed);
    if (mark == lowering || is_worth_sharing(lowering, analyzed)) return;
    LIST_EACH (input, analyzed->inputs) count_visits(lowering, *input);
    node_has(analyzed, visit_subquery, lowering);
}

const Plan *source_for(const Lowering *lowering, const Plan *analyzed) {
    return node_note(&lowering->sources, analyzed);
}

void set_source(Lowering *lowering, const Plan *analyzed, const Plan *source) {
    node_note_put(&lowering->sources, analyzed, source);
}

Plan *reread_of(Arena *arena, const Plan *source) {
    Plan *reread = plan_new(arena, PLAN_REREAD, NULL);
    reread->reread.source = source;
    reread->reread.columns = source->kind == PLAN_RECURSION ? source->defined : source->output;
    reread->output = fresh_columns(arena, reread->reread.columns);
    return reread;
}

const Plan *share(Lowering *lowering, Plan **plan) {
    Arena *arena = lowering->typer->arena;
    Plan *shared = node_over(arena, PLAN_SHARED, *plan);
    shared->shared.number = lowering->shared.count;
    shared->shared.varies = reads_previous_step(*plan, NULL);
    list_push(arena, &lowering->shared, shared);
    *plan = reread_of(arena, shared);
    (*plan)->output = (ExprList){shared->output.items, shared->output.count};
    return shared;
}
