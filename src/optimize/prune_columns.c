/* Drops every column that nothing reads. Ids are unique, so one growing set of the columns that are read, filled from
 * the root down, serves the whole tree. */
#include "base/nesting.h"
#include "optimize/rules.h"

static bool is_read(const ColumnMap *read, const Expr *named) { return column_map_get(read, named->id) != NULL; }

static ExprList only_read(const ColumnMap *read, ExprList named) {
    ExprList kept = {named.items}; /* shared up to the first that is dropped */
    while (kept.count < named.count && is_read(read, named.items[kept.count])) kept.count++;
    for (uint32_t i = kept.count; i < named.count; i++)
        if (is_read(read, named.items[i])) list_push(read->arena, &kept, named.items[i]);
    return kept;
}

static void prune_scan(ColumnMap *read, Plan *scan) {
    ExprList tested = {0};
    if (scan->condition) expr_collect_columns(read->arena, scan->condition, &tested);
    LIST_EACH (column, tested)
        if (!is_read(read, *column)) list_push(read->arena, &scan->scan.tested_only, *column);
    column_map_add_reads(read, scan->condition);
    IndexList fields = {0};
    for (uint32_t i = 0; i < scan->output.count; i++)
        if (is_read(read, scan->output.items[i])) list_push(read->arena, &fields, scan->scan.fields.items[i]);
    scan->scan.fields = fields;
    scan->output = only_read(read, scan->output);
}

static void prune_reread(ColumnMap *read, Plan *plan) {
    ExprList columns = {0};
    for (uint32_t i = 0; i < plan->output.count; i++)
        if (is_read(read, plan->output.items[i])) list_push(read->arena, &columns, plan->reread.columns.items[i]);
    plan->output = only_read(read, plan->output);
    plan->reread.columns = columns;
    LIST_EACH (column, columns) column_map_add_reads(read, *column);
}

/* A union takes its inputs' columns by position, so each input is given a projection that fixes them. */
static void prune_union(const ColumnMap *read, Plan *plan) {
    LIST_EACH (input, plan->inputs) {
        ExprList columns = {0};
        for (uint32_t i = 0; i < plan->output.count; i++)
            if (is_read(read, plan->output.items[i])) list_push(read->arena, &columns, (*input)->output.items[i]);
        *input = project_above(read->arena, *input, columns);
        (*input)->estimated_rows = (*input)->inputs.items[0]->estimated_rows;
    }
}

static bool only_passes_columns(const Plan *project) {
    LIST_EACH (expr, project->exprs)
        if ((*expr)->kind != EXPR_COLUMN) return false;
    return true;
}

static bool same_columns(ExprList a, ExprList b) {
    for (uint32_t i = 0; a.count == b.count && i < a.count; i++)
        if (a.items[i]->id != b.items[i]->id) return false;
    return a.count == b.count;
}

/* With `keeps_output`, the parent takes the node's columns by position. With `is_stored`, it may keep them all. */
static FsStatus prune(const Typer *typer, ColumnMap *read, Plan **slot, bool keeps_output, bool is_stored) {
    FS_TRY(nesting_check(0, typer->err));
    Plan *plan = *slot;
    ExprList promised = plan->output;
    for (uint32_t i = 0; keeps_output && i < promised.count; i++) column_map_add_reads(read, promised.items[i]);
    if (plan->kind == PLAN_SET) prune_union(read, plan);
    if (plan->kind == PLAN_PROJECT || plan->kind == PLAN_AGGREGATE || plan->kind == PLAN_WINDOW)
        plan->exprs = only_read(read, plan->exprs);
    if (plan->kind == PLAN_SCAN) {
        ExprList wanted = only_read(read, plan->output);
        prune_scan(read, plan);
        if (plan->scan.tested_only.count > 0 && is_stored) {
            *slot = project_above(typer->arena, plan, wanted);
            (*slot)->estimated_rows = plan->estimated_rows;
        }
    }
    if (plan->kind == PLAN_REREAD) prune_reread(read, plan);
    if (plan->inputs.count > 0 && plan->kind != PLAN_SHOW) plan->output = only_read(read, plan->output);
    node_add_reads(read, plan);
    /* Backwards, since shared rows come before those that read them. */
    for (uint32_t i = plan->inputs.count; i-- > 0;) {
        bool by_position = plan->kind == PLAN_SET || plan->kind == PLAN_SHOW || plan->kind == PLAN_RECURSION ||
                           plan->kind == PLAN_WRITE || (plan->kind == PLAN_ROOT && i + 1 == plan->inputs.count);
        FS_TRY(prune(typer, read, &plan->inputs.items[i], by_position,
                     plan->kind == PLAN_JOIN || plan->kind == PLAN_WINDOW));
    }
    if (plan->kind == PLAN_WINDOW && plan->exprs.count == 0) *slot = plan->inputs.items[0];
    if (plan->kind == PLAN_PROJECT && only_passes_columns(plan) &&
        same_columns(plan->output, plan->inputs.items[0]->output))
        *slot = plan->inputs.items[0];
    return FS_OK;
}

FsStatus prune_columns(const Typer *typer, Plan **plan) {
    ColumnMap read = column_map_make(typer->arena);
    return prune(typer, &read, plan, true, false);
}
