/* A semi join against few rows is a strong filter. It goes below inner joins, to the table that it tests. */
#include "optimize/rules.h"

static const double FEW_ROWS_SHARE = 0.5;

static FsStatus sink(const Typer *typer, Plan **slot) {
    Plan *semi = *slot;
    if (semi->kind != PLAN_JOIN || semi->join.type != JOIN_SEMI || !semi->condition) return FS_OK;
    Plan *right = semi->inputs.items[1], *top = semi->inputs.items[0], **place = &top;
    for (Plan **before = NULL; place != before && (*place)->kind == PLAN_JOIN && (*place)->join.type == JOIN_INNER;) {
        before = place;
        LIST_EACH (side, (*before)->inputs)
            if (expr_reads_only(semi->condition, exprs_concatenate(typer->arena, (*side)->output, right->output)))
                place = side;
    }
    if (place == &top || right->estimated_rows > (*place)->estimated_rows * FEW_ROWS_SHARE) return FS_OK;
    *place = join_above(typer->arena, JOIN_SEMI, *place, right, semi->condition);
    (*place)->estimated_rows = right->estimated_rows;
    top->output = semi->output;
    *slot = top;
    return FS_OK;
}

FsStatus sink_semi_joins(const Typer *typer, Plan **plan) {
    FS_TRY(estimate_plan(typer, plan));
    return plan_transform_up(typer, plan, sink);
}
