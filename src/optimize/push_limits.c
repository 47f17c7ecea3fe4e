/* Moves a limit below projections, so that they run on its rows only and it can meet a sort, which makes a top-N. */
#include "optimize/rules.h"

static bool is_deterministic(const Plan *project) {
    LIST_EACH (expr, project->exprs)
        if (!expr_is_deterministic(*expr)) return false;
    return true;
}

static FsStatus push_limit(const Typer *typer, Plan **slot) {
    Plan *limit = *slot;
    if (limit->kind != PLAN_LIMIT) return FS_OK;
    for (Plan *input;;) {
        input = limit->inputs.items[0];
        if (input->kind == PLAN_LIMIT) {
            int64_t left = input->limit == NO_LIMIT ? NO_LIMIT : FS_MAX(input->limit - limit->offset, 0);
            limit->limit = FS_MIN(limit->limit, left);
            limit->offset += input->offset;
            limit->inputs.items[0] = input->inputs.items[0];
        } else if (input->kind == PLAN_PROJECT && is_deterministic(input)) {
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
