/* Lets a filter or sort use what the nodes below it do not pass on: a dropped column, the hidden key of a USING join,
 * or an aggregate that nobody selected. The path down to it is copied with one more column. */
#include "analyze/analyzer.h"
#include "plan/column_map.h"

const Plan *plan_seen_through(const Plan *plan) {
    switch (plan->kind) {
    case PLAN_PROJECT: return plan->renumbers ? NULL : plan->inputs.items[0];
    case PLAN_ALIAS: return plan->name ? NULL : plan->inputs.items[0];
    case PLAN_FILTER:
    case PLAN_SORT:
    case PLAN_LIMIT:
    case PLAN_HINT:
    case PLAN_REPARTITION: return plan->inputs.items[0];
    default: return NULL;
    }
}

const Plan *aggregate_below(const Plan *plan) {
    while (plan && plan->kind != PLAN_AGGREGATE) plan = plan_seen_through(plan);
    return plan;
}

typedef struct Restating {
    Analyzer *analyzer;
    Plan *aggregate;
} Restating;

static const Expr *find_equal(Arena *arena, ExprList named, const Expr *expr) {
    LIST_EACH (item, named)
        if (expr_equal(*item, expr)) return expr_reference(arena, *item);
    return NULL;
}

static const Expr *restate(void *context, const Expr *expr) {
    const Restating *restating = context;
    Analyzer *analyzer = restating->analyzer;
    Plan *aggregate = restating->aggregate;
    if (expr->constant) return expr;
    if (expr->kind == EXPR_ALIAS || expr->kind == EXPR_SORT_KEY) return NULL;
    const Expr *found =
        find_equal(analyzer->arena, expr->kind == EXPR_AGGREGATE ? aggregate->exprs : aggregate->keys, expr);
    if (found) return expr->kind == EXPR_COLUMN && found->id == expr->id ? expr : found;
    if (expr->kind != EXPR_AGGREGATE) return NULL;
    const Expr *alias = expr_alias(analyzer->arena, expr, name_of(analyzer, expr));
    found = expr_reference(analyzer->arena, alias);
    list_push(analyzer->arena, &aggregate->exprs, alias);
    list_push(analyzer->arena, &aggregate->output, found);
    return found;
}

FsStatus restate_over_groups(Analyzer *analyzer, Plan *aggregate, ExprList *exprs) {
    ExprList restated = {0};
    LIST_EACH (expr, *exprs) {
        const Expr *item = expr_rewrite(analyzer->arena, *expr, restate, &(Restating){analyzer, aggregate});
        bool lost_name = (*expr)->kind == EXPR_COLUMN && item->id != (*expr)->id;
        list_push(analyzer->arena, &restated, lost_name ? expr_alias(analyzer->arena, item, (*expr)->name) : item);
    }
    *exprs = restated;
    /* The new aggregates' arguments may be hidden columns. */
    ExprList args = {0};
    LIST_EACH (result, aggregate->exprs) args = exprs_concatenate(analyzer->arena, args, expr_unaliased(*result)->args);
    return reach(analyzer, &aggregate->inputs.items[0], &args);
}

static ExprList columns_lacking(Analyzer *analyzer, const Plan *plan, ExprList exprs) {
    ExprList read = {0}, lacking = {0};
    LIST_EACH (expr, exprs) {
        /* Wide projections mostly pass their input through in order, which is quick to see. */
        size_t position = (size_t)(expr - exprs.items);
        if (position >= plan->output.count || *expr != plan->output.items[position])
            expr_collect_columns(analyzer->arena, *expr, &read);
    }
    LIST_EACH (column, read)
        if (columns_find(plan->output, (*column)->id) < 0) list_push(analyzer->arena, &lacking, *column);
    return lacking;
}

/* `grouping`, if set, replaces the aggregate that the path ends in. */
static FsStatus widen(Analyzer *analyzer, Plan **plan, ExprList wanted, Plan *grouping) {
    ExprList lacking = columns_lacking(analyzer, *plan, wanted);
    if (lacking.count == 0) return FS_OK;
    if ((*plan)->kind == PLAN_AGGREGATE && grouping) {
        *plan = grouping;
        return widen(analyzer, plan, lacking, NULL);
    }
    if (!plan_seen_through(*plan) && (*plan)->kind != PLAN_JOIN)
        return fail_unresolved(analyzer, (NameList){(const char **)&lacking.items[0]->name, 1}, (*plan)->output);
    Plan *wider = *plan = plan_copy(analyzer->arena, *plan);
    LIST_EACH (column, lacking) {
        Plan **input = &wider->inputs.items[0];
        if (wider->kind == PLAN_JOIN && columns_find((*input)->hidden, (*column)->id) < 0) input++;
        FS_TRY(widen(analyzer, input, wider->kind == PLAN_JOIN ? (ExprList){column, 1} : lacking, grouping));
        list_push(analyzer->arena, &wider->output, *column);
        if (wider->kind == PLAN_PROJECT) list_push(analyzer->arena, &wider->exprs, *column);
    }
    return FS_OK;
}

FsStatus reach(Analyzer *analyzer, Plan **plan, ExprList *exprs) {
    bool has_aggregate = false;
    LIST_EACH (expr, *exprs) has_aggregate |= expr_contains(*expr, EXPR_AGGREGATE);
    if (!has_aggregate && columns_lacking(analyzer, *plan, *exprs).count == 0) return FS_OK;
    const Plan *below = aggregate_below(*plan);
    Plan *grouping = below ? plan_copy(analyzer->arena, below) : NULL;
    if (grouping) FS_TRY(restate_over_groups(analyzer, grouping, exprs));
    return widen(analyzer, plan, *exprs, grouping);
}
