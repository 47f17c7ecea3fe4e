/* Copies the analysed plan, whose nodes may be shared, into a tree with fresh column ids. On the way it drops what
 * only mattered to names (aliases, renames, hints) and turns set operations into joins. */
#include "base/nesting.h"
#include "optimize/rules.h"

typedef struct Lowering {
    const Typer *typer;
    ColumnMap current; /* analysed ids to the columns that now stand for them */
} Lowering;

static const Expr *lower_node(void *context, const Expr *expr) {
    Lowering *lowering = context;
    if (expr->constant) return expr->kind == EXPR_LITERAL ? expr : expr_literal(lowering->typer->arena, expr->constant);
    if (expr->kind == EXPR_COLUMN) return column_map_get(&lowering->current, expr->id);
    if (expr->kind != EXPR_ALIAS && (expr->kind != EXPR_COALESCE || expr->args.count > 1)) return NULL;
    return expr_rewrite(lowering->typer->arena, expr->args.items[0], lower_node, lowering);
}

static const Expr *lower_expr(Lowering *lowering, const Expr *expr) {
    return expr_rewrite(lowering->typer->arena, expr, lower_node, lowering);
}

static ExprList lower_exprs(Lowering *lowering, ExprList exprs) {
    return exprs_rewrite(lowering->typer->arena, exprs, lower_node, lowering);
}

/* A renamed column becomes the column itself; anything else gets a new alias. */
static ExprList lower_named(Lowering *lowering, ExprList named) {
    ExprList lowered = exprs_concatenate(lowering->typer->arena, lower_exprs(lowering, named), (ExprList){0});
    for (uint32_t i = 0; i < named.count; i++)
        if (lowered.items[i]->kind != EXPR_COLUMN)
            lowered.items[i] = expr_alias(lowering->typer->arena, lowered.items[i], named.items[i]->name);
    return lowered;
}

static void stand_for(Lowering *lowering, ExprList analyzed, ExprList lowered) {
    for (uint32_t i = 0; i < analyzed.count; i++)
        column_map_put(&lowering->current, analyzed.items[i]->id, lowered.items[i]);
}

static ExprList fresh_columns(Arena *arena, ExprList like) {
    ExprList columns = {0};
    LIST_EACH (column, like)
        list_push(arena, &columns, expr_new_column(arena, (*column)->name, (*column)->type, (*column)->nullable));
    return columns;
}

/* The analyzer has put a distinct above, so these need only keep or drop the left rows. */
static FsStatus set_as_join(const Typer *typer, Plan **plan) {
    Plan *left = (*plan)->inputs.items[0], *right = (*plan)->inputs.items[1];
    ExprList equalities = {0};
    for (uint32_t i = 0; i < left->output.count; i++) {
        const Expr *equality;
        FS_TRY(typed_call(typer, "<=>", ARGS(left->output.items[i], right->output.items[i]), &equality));
        list_push(typer->arena, &equalities, equality);
    }
    *plan = join_above(typer->arena, (*plan)->set.op == SET_INTERSECT ? JOIN_SEMI : JOIN_ANTI, left, right,
                       expr_conjunction(typer->arena, equalities));
    return FS_OK;
}

static void flatten_union(Arena *arena, Plan *plan) {
    Plan *first = plan->inputs.items[0];
    if (first->kind != PLAN_SET) return;
    for (uint32_t i = 1; i < plan->inputs.count; i++) list_push(arena, &first->inputs, plan->inputs.items[i]);
    plan->inputs = first->inputs;
}

/* An outer join pads columns with nulls, which rules above it must know. */
static ExprList with_nullability(Arena *arena, ExprList columns, ExprList like) {
    ExprList adjusted = {0};
    for (uint32_t i = 0; i < columns.count; i++) {
        Expr *column = expr_copy(arena, columns.items[i]);
        column->nullable = like.items[i]->nullable;
        list_push(arena, &adjusted, column);
    }
    return adjusted;
}

static FsStatus lower(Lowering *lowering, const Plan *analyzed, Plan **out) {
    const Typer *typer = lowering->typer;
    Arena *arena = typer->arena;
    FS_TRY(nesting_check(0, typer->err));
    FS_TRY(arena_check(arena, typer->err));
    FS_TRY(query_check_cancelled(typer->query, typer->err));
    Plan *plan = *out = plan_copy(arena, analyzed);
    for (uint32_t i = 0; i < plan->inputs.count; i++)
        FS_TRY(lower(lowering, analyzed->inputs.items[i], &plan->inputs.items[i]));
    /* A later input may have reused ids that an earlier one yields. */
    for (uint32_t i = 0; i + 1 < plan->inputs.count; i++)
        stand_for(lowering, analyzed->inputs.items[i]->output, plan->inputs.items[i]->output);

    plan->condition = lower_expr(lowering, plan->condition);
    switch (plan->kind) {
    case PLAN_ALIAS:
    case PLAN_HINT:
    case PLAN_REPARTITION: *out = plan->inputs.items[0]; return FS_OK;
    case PLAN_PROJECT:
        plan->exprs = lower_named(lowering, plan->exprs);
        plan->output = exprs_references(arena, plan->exprs);
        break;
    case PLAN_AGGREGATE:
        plan->keys = lower_named(lowering, plan->keys);
        plan->exprs = lower_named(lowering, plan->exprs);
        plan->output = exprs_references(arena, exprs_concatenate(arena, plan->keys, plan->exprs));
        break;
    case PLAN_JOIN: plan->output = with_nullability(arena, lower_exprs(lowering, plan->output), plan->output); break;
    case PLAN_SET:
        if (plan->set.op != SET_UNION) {
            FS_TRY(set_as_join(typer, out));
            break;
        }
        flatten_union(arena, plan);
        plan->output = fresh_columns(arena, plan->output);
        break;
    default:
        plan->exprs = lower_exprs(lowering, plan->exprs);
        bool defines_columns = plan->inputs.count == 0 || plan->kind == PLAN_SHOW;
        plan->output = defines_columns ? fresh_columns(arena, plan->output) : lower_exprs(lowering, plan->output);
        break;
    }
    stand_for(lowering, analyzed->output, (*out)->output);
    return FS_OK;
}

FsStatus lower_plan(const Typer *typer, Plan **plan) {
    return lower(&(Lowering){typer, column_map_make(typer->arena)}, *plan, plan);
}
