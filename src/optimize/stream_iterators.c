/* A Python function that takes an iterator sees a partition in one call, so it moves from its expression into a node
 * below. In a join's condition it stays, and each batch is a partition to it. */
#include "optimize/rules.h"
#include "plan/python_kinds.h"

typedef struct Extraction {
    Arena *arena;
    Plan **input;
} Extraction;

static bool takes_iterator(const Expr *expr, const void *unused) { return expr_is_python(expr, PYTHON_ITERATOR); }

static const Expr *extract(void *context, const Expr *expr) {
    if (!takes_iterator(expr, NULL)) return NULL;
    const Extraction *job = context;
    const Expr *call = expr_with_args(job->arena, expr, exprs_rewrite(job->arena, expr->args, extract, context));
    const Expr *column = expr_new_column(job->arena, expr->python->name, expr->type, true);
    Plan *node = *job->input = node_over(job->arena, PLAN_PYTHON, *job->input);
    node->exprs = exprs_of(job->arena, call);
    node->defined = exprs_of(job->arena, column);
    list_push(job->arena, &node->output, column);
    return column;
}

static FsStatus extract_from(const Typer *typer, Plan **slot) {
    Plan *plan = *slot;
    if (plan->inputs.count != 1 || !node_has(plan, takes_iterator, NULL)) return FS_OK;
    Extraction job = {typer->arena, &plan->inputs.items[0]};
    ExprList *lists[MAX_EXPR_LISTS];
    for (uint32_t i = node_expr_lists(plan, lists); i-- > 0;)
        *lists[i] = exprs_rewrite(typer->arena, *lists[i], extract, &job);
    if (plan->condition) plan->condition = expr_rewrite(typer->arena, plan->condition, extract, &job);
    return FS_OK;
}

FsStatus stream_iterators(const Typer *typer, Plan **plan) { return plan_transform_up(typer, plan, extract_from); }
