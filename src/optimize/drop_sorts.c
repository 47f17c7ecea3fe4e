/* Drops a sort whose order nothing above it keeps or sees: one below another sort, a join, or aggregates that take
 * their rows in any order. Spark drops the same ones. */
#include "optimize/rules.h"
#include "plan/partitions.h"

static bool ignores_order(const Expr *aggregate) {
    static const char *const names[] = {
        "count",       "sum",        "try_sum",  "avg",      "mean",    "try_avg",
        "min",         "max",        "count_if", "bool_and", "bool_or", "every",
        "any",         "some",       "bit_and",  "bit_or",   "bit_xor", "stddev",
        "stddev_samp", "stddev_pop", "variance", "var_samp", "var_pop", "approx_count_distinct"};
    const FunctionDef *def = aggregate->function->def;
    for (size_t i = 0; def && i < FS_COUNT_OF(names); i++)
        if (strcmp(def->name, names[i]) == 0) return true;
    return false;
}

static bool loses_order(const Plan *plan) {
    if (node_is_random(plan)) return false;
    for (uint32_t i = 0; plan->kind == PLAN_AGGREGATE && i < plan->exprs.count; i++)
        if (!ignores_order(expr_unaliased(plan->exprs.items[i]))) return false;
    return plan->kind == PLAN_AGGREGATE || plan->kind == PLAN_JOIN || (plan->kind == PLAN_SORT && !plan->sort.is_local);
}

static FsStatus drop_below(const Typer *typer, Plan **plan) {
    if (!loses_order(*plan)) return FS_OK;
    LIST_EACH (input, (*plan)->inputs) {
        Plan **slot = input;
        while (((*slot)->kind == PLAN_PROJECT || (*slot)->kind == PLAN_FILTER) && !node_is_random(*slot) &&
               !node_observes_partitions(*slot))
            slot = &(*slot)->inputs.items[0];
        if ((*slot)->kind != PLAN_SORT || (*slot)->exprs.count == 0) continue;
        note_rewrite(typer, "DropSorts", "Dropped a sort, since a later step loses its order.", (*slot)->exprs.items[0],
                     NULL);
        *slot = (*slot)->inputs.items[0];
    }
    return FS_OK;
}

FsStatus drop_sorts(const Typer *typer, Plan **plan) { return plan_transform_up(typer, plan, drop_below); }
