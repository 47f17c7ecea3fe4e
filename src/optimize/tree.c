/* Walking and building plan trees. */
#include "base/nesting.h"
#include "eval/typed_window.h"
#include "optimize/rules.h"

FsStatus node_transform_exprs(const Typer *typer, Plan *plan, ExprPass *pass) {
    ExprList *lists[MAX_EXPR_LISTS];
    for (uint32_t i = node_expr_lists(plan, lists); i-- > 0;) {
        *lists[i] = exprs_concatenate(typer->arena, *lists[i], (ExprList){0});
        LIST_EACH (expr, *lists[i]) FS_TRY(pass(typer, expr));
    }
    return plan->condition ? pass(typer, &plan->condition) : FS_OK;
}

void node_add_reads(ColumnMap *columns, const Plan *plan) {
    ExprList *lists[MAX_EXPR_LISTS];
    for (uint32_t i = node_expr_lists((Plan *)plan, lists); i-- > 0;)
        LIST_EACH (expr, *lists[i]) column_map_add_reads(columns, *expr);
    column_map_add_reads(columns, plan->condition);
}

FsStatus plan_transform_up(const Typer *typer, Plan **plan, Pass *pass) {
    FS_TRY(nesting_check(0, typer->err));
    LIST_EACH (input, (*plan)->inputs) FS_TRY(plan_transform_up(typer, input, pass));
    return pass(typer, plan);
}

static bool is_parameter(const Expr *expr, const void *unused) { return expr->kind == EXPR_OUTER; }

bool plan_is_correlated(const Plan *plan) {
    if (node_has(plan, is_parameter, NULL)) return true;
    LIST_EACH (input, plan->inputs)
        if (plan_is_correlated(*input)) return true;
    return false;
}

ExprList fresh_columns(Arena *arena, ExprList like) {
    ExprList columns = {0};
    LIST_EACH (column, like)
        list_push(arena, &columns, expr_new_column(arena, (*column)->name, (*column)->type, (*column)->nullable));
    return columns;
}

Plan *node_over(Arena *arena, PlanKind kind, Plan *input) {
    Plan *plan = plan_new(arena, kind, input);
    plan->output = (ExprList){input->output.items, input->output.count};
    return plan;
}

Plan *limit_above(Arena *arena, Plan *input, int64_t limit) {
    Plan *plan = node_over(arena, PLAN_LIMIT, input);
    plan->limit = limit;
    return plan;
}

FsStatus number_rows(const Typer *typer, Plan **plan, ExprList partition, ExprList order, const Expr **number) {
    FS_TRY(typed_row_number(typer, partition, order, number));
    *plan = node_over(typer->arena, PLAN_WINDOW, *plan);
    (*plan)->exprs = exprs_of(typer->arena, expr_alias(typer->arena, *number, "row_number"));
    *number = expr_reference(typer->arena, (*plan)->exprs.items[0]);
    list_push(typer->arena, &(*plan)->output, *number);
    return FS_OK;
}

FsStatus compare_pairs(const Typer *typer, const char *comparison, ExprList a, ExprList b, ExprList *out) {
    for (uint32_t i = 0; i < a.count; i++) {
        const Expr *test;
        FS_TRY(typed_call(typer, comparison, ARGS(a.items[i], b.items[i]), &test));
        list_push(typer->arena, out, test);
    }
    return FS_OK;
}

Plan *filter_above(Arena *arena, Plan *input, ExprList conjuncts) {
    if (conjuncts.count == 0) return input;
    Plan *filter = node_over(arena, PLAN_FILTER, input);
    filter->condition = expr_conjunction(arena, conjuncts);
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
