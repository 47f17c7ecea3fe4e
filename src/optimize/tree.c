/* Walking and building plan trees. */
#include "base/nesting.h"
#include "optimize/rules.h"

enum { MAX_EXPR_LISTS = 3 };

static uint32_t expr_lists(Plan *plan, ExprList *lists[MAX_EXPR_LISTS]) {
    uint32_t count = 0;
    lists[count++] = &plan->exprs;
    if (plan->kind == PLAN_AGGREGATE) lists[count++] = &plan->keys;
    if (plan->kind == PLAN_JOIN) {
        lists[count++] = &plan->join.left_keys;
        lists[count++] = &plan->join.right_keys;
    }
    return count;
}

FsStatus node_transform_exprs(const Typer *typer, Plan *plan, ExprPass *pass) {
    ExprList *lists[MAX_EXPR_LISTS];
    for (uint32_t i = expr_lists(plan, lists); i-- > 0;) {
        *lists[i] = exprs_concatenate(typer->arena, *lists[i], (ExprList){0});
        LIST_EACH (expr, *lists[i]) FS_TRY(pass(typer, expr));
    }
    return plan->condition ? pass(typer, &plan->condition) : FS_OK;
}

void node_add_reads(ColumnMap *columns, const Plan *plan) {
    ExprList *lists[MAX_EXPR_LISTS];
    for (uint32_t i = expr_lists((Plan *)plan, lists); i-- > 0;)
        LIST_EACH (expr, *lists[i]) column_map_add_reads(columns, *expr);
    column_map_add_reads(columns, plan->condition);
}

FsStatus plan_transform_up(const Typer *typer, Plan **plan, Pass *pass) {
    FS_TRY(nesting_check(0, typer->err));
    LIST_EACH (input, (*plan)->inputs) FS_TRY(plan_transform_up(typer, input, pass));
    return pass(typer, plan);
}

Plan *filter_above(Arena *arena, Plan *input, ExprList conjuncts) {
    if (conjuncts.count == 0) return input;
    Plan *filter = plan_new(arena, PLAN_FILTER, input);
    filter->condition = expr_conjunction(arena, conjuncts);
    filter->output = (ExprList){input->output.items, input->output.count};
    return filter;
}

Plan *project_above(Arena *arena, Plan *input, ExprList named) {
    Plan *project = plan_new(arena, PLAN_PROJECT, input);
    project->exprs = (ExprList){named.items, named.count};
    project->output = exprs_references(arena, named);
    return project;
}

Plan *join_above(Arena *arena, JoinType type, Plan *left, Plan *right, const Expr *condition) {
    Plan *join = plan_new(arena, PLAN_JOIN, left);
    list_push(arena, &join->inputs, right);
    join->join.type = type;
    join->condition = condition;
    bool keeps_right = type != JOIN_SEMI && type != JOIN_ANTI && type != JOIN_MARK;
    join->output = exprs_concatenate(arena, left->output, keeps_right ? right->output : (ExprList){0});
    return join;
}
