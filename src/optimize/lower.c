/* Copies the analysed plan, whose nodes may be shared, into a tree with fresh column ids. On the way it drops what
 * only mattered to names (aliases, renames, hints) and turns set operations and subqueries into joins. */
#include "base/nesting.h"
#include "optimize/lowering.h"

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
    Arena *arena = lowering->typer->arena;
    ExprList lowered = {arena_array(arena, const Expr *, named.count), named.count};
    for (uint32_t i = 0; i < named.count; i++) {
        const Expr *value = lower_expr(lowering, named.items[i]);
        lowered.items[i] = value->kind == EXPR_COLUMN ? value : expr_alias(arena, value, named.items[i]->name);
    }
    return lowered;
}

static void stand_for(Lowering *lowering, ExprList analyzed, ExprList lowered) {
    for (uint32_t i = 0; i < analyzed.count; i++)
        column_map_put(&lowering->current, analyzed.items[i]->id, lowered.items[i]);
}

/* Without ALL, the analyzer has put a distinct above, so the join need only keep or drop the left rows. With it, the
 * nth copy of a row on the left meets the nth on the right. */
static FsStatus set_as_join(const Typer *typer, Plan **plan) {
    Plan *set = *plan, **sides = set->inputs.items;
    ExprList columns[2] = {sides[0]->output, sides[1]->output}, equalities = {0};
    FS_TRY(compare_pairs(typer, "<=>", columns[0], columns[1], &equalities));
    if (set->set.all) {
        const Expr *copies[2];
        for (int side = 0; side < 2; side++)
            FS_TRY(number_rows(typer, &sides[side], columns[side], (ExprList){0}, &copies[side]));
        FS_TRY(compare_pairs(typer, "=", ARGS(copies[0]), ARGS(copies[1]), &equalities));
    }
    *plan = join_above(typer->arena, set->set.op == SET_INTERSECT ? JOIN_SEMI : JOIN_ANTI, sides[0], sides[1],
                       expr_conjunction(typer->arena, equalities));
    (*plan)->output = columns[0];
    if (!set->set.all) return FS_OK;
    /* Spark groups the copies, which turns -0.0 into 0.0. */
    ExprList named = exprs_concatenate(typer->arena, columns[0], (ExprList){0});
    LIST_EACH (column, named) {
        if (!type_is_floating((*column)->type)) continue;
        const Expr *sum, *zero = expr_literal(typer->arena, vector_of_floating(typer->arena, (*column)->type, 0));
        FS_TRY(typed_call(typer, "+", ARGS(*column, zero), &sum));
        *column = expr_alias(typer->arena, sum, (*column)->name);
    }
    *plan = project_above(typer->arena, *plan, named);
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

static FsStatus lower_join(Lowering *lowering, const Plan *analyzed, Plan **out) {
    Plan *join = *out;
    join->exprs = lower_exprs(lowering, join->exprs);
    if (join->join.parameters.count > 0) {
        ExprList right_columns;
        FS_TRY(join_laterally(lowering, out, &right_columns));
        stand_for(lowering, analyzed->inputs.items[1]->output, right_columns);
    }
    ExprList output =
        with_nullability(lowering->typer->arena, lower_exprs(lowering, analyzed->output), analyzed->output);
    if (*out == join)
        join->output = output;
    else
        *out = project_above(lowering->typer->arena, *out, output);
    return FS_OK;
}

/* A LIMIT ends a recursion that would not end by itself. */
static void limit_recursion(const Plan *limit) {
    Plan *below = limit->inputs.items[0];
    while (below->kind == PLAN_PROJECT) below = below->inputs.items[0];
    if (below->kind == PLAN_RECURSION) below->recursion.row_limit = limit->limit + limit->offset;
}

/* `*out` is the node's copy, with lowered inputs. */
static FsStatus lower_own_part(Lowering *lowering, const Plan *analyzed, Plan **out) {
    Arena *arena = lowering->typer->arena;
    Plan *plan = *out;
    plan->condition = lower_expr(lowering, plan->condition);
    if (plan->kind == PLAN_LIMIT && plan->limit != NO_LIMIT) limit_recursion(plan);
    switch (plan->kind == PLAN_REPARTITION && plan_is_correlated(plan) ? PLAN_HINT : plan->kind) {
    case PLAN_ALIAS:
    case PLAN_HINT:
    case PLAN_OBSERVE: *out = plan->inputs.items[0]; break;
    case PLAN_PROJECT:
        plan->exprs = lower_named(lowering, plan->exprs);
        plan->output = exprs_references(arena, plan->exprs);
        break;
    case PLAN_AGGREGATE:
        plan->keys = lower_named(lowering, plan->keys);
        plan->exprs = lower_named(lowering, plan->exprs);
        plan->output = exprs_references(arena, exprs_concatenate(arena, plan->keys, plan->exprs));
        break;
    case PLAN_WINDOW:
        plan->exprs = lower_named(lowering, plan->exprs);
        stand_for(lowering, analyzed->exprs, exprs_references(arena, plan->exprs));
        plan->output = lower_exprs(lowering, plan->output);
        break;
    case PLAN_JOIN: return lower_join(lowering, analyzed, out);
    case PLAN_RECURSION: plan->output = plan->defined; break;
    case PLAN_REREAD: *out = reread_of(arena, source_for(lowering, analyzed->reread.source)); break;
    case PLAN_SET:
        if (plan->set.op != SET_UNION) return set_as_join(lowering->typer, out);
        flatten_union(arena, plan);
        plan->output = fresh_columns(arena, plan->output);
        break;
    default:
        plan->exprs = lower_exprs(lowering, plan->exprs);
        plan->defined = fresh_columns(arena, plan->defined);
        stand_for(lowering, analyzed->defined, plan->defined);
        bool defines_columns = plan->inputs.count == 0 || plan->kind == PLAN_SHOW;
        plan->output = defines_columns ? fresh_columns(arena, plan->output) : lower_exprs(lowering, plan->output);
    }
    return FS_OK;
}

static FsStatus lower(Lowering *lowering, const Plan *analyzed, Plan **out);

static FsStatus lower_anew(Lowering *lowering, const Plan *analyzed, Plan **out) {
    Plan *plan = *out = plan_copy(lowering->typer->arena, analyzed);
    const Typer *typer = lowering->typer;
    if (plan->kind == PLAN_SCAN)
        FS_TRY(delta_source_update(typer->arena, typer->query, &lowering->snapshots, &plan->scan.source, typer->err));
    if (plan->kind == PLAN_RECURSION) {
        plan->defined = fresh_columns(lowering->typer->arena, plan->output);
        set_source(lowering, analyzed->recursion.self, plan);
        plan->recursion.self = plan;
    }
    for (uint32_t i = 0; i < plan->inputs.count; i++)
        FS_TRY(lower(lowering, analyzed->inputs.items[i], &plan->inputs.items[i]));
    /* A later input may have reused ids that an earlier one yields. */
    for (uint32_t i = 0; i + 1 < plan->inputs.count; i++)
        stand_for(lowering, analyzed->inputs.items[i]->output, plan->inputs.items[i]->output);
    FS_TRY(lower_own_part(lowering, analyzed, out));
    return *out == plan ? join_subqueries(lowering, out) : FS_OK;
}

static FsStatus lower(Lowering *lowering, const Plan *analyzed, Plan **out) {
    const Typer *typer = lowering->typer;
    FS_TRY(nesting_check(0, typer->err));
    FS_TRY(arena_check(typer->arena, typer->err));
    FS_TRY(query_check_cancelled(typer->query, typer->err));
    const Plan *source = source_for(lowering, analyzed);
    if (source && source->kind == PLAN_SHARED) {
        *out = reread_of(typer->arena, source);
        note_rewrite(typer, "ShareSubplans", "Computed a subplan once, where the query has it several times.", NULL,
                     NULL);
    } else {
        FS_TRY(lower_anew(lowering, analyzed, out));
        if (is_worth_sharing(lowering, analyzed)) set_source(lowering, analyzed, share(lowering, out));
    }
    stand_for(lowering, analyzed->output, (*out)->output);
    return FS_OK;
}

FsStatus lower_subquery(Lowering *lowering, const Plan *analyzed, Plan **out) {
    ColumnMap outer = lowering->current;
    lowering->current = column_map_make(lowering->typer->arena);
    FsStatus status = lower(lowering, analyzed, out);
    lowering->current = outer;
    return status;
}

FsStatus lower_plan(const Typer *typer, Plan **plan) {
    ColumnMap empty = column_map_make(typer->arena);
    Lowering lowering = {typer, empty, empty, empty, empty, empty};
    count_visits(&lowering, *plan);
    FS_TRY(lower(&lowering, *plan, plan));
    *plan = root_above(typer->arena, lowering.shared, *plan);
    return FS_OK;
}
