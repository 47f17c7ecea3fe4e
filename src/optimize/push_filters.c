/* Moves each condition as near to the scans as it can go. As in Spark, a deterministic condition may then run on rows
 * that a later join would have removed. Conditions keep their order, so an earlier one still guards a later one. */
#include "base/nesting.h"
#include "eval/typed_window.h"
#include "optimize/rules.h"
#include "plan/python_kinds.h"

/* Substituting a projection's expressions can double a condition at each step. */
enum { MAX_CONDITION_NODES = 500 };

static FsStatus push_down(const Typer *typer, Plan **slot, ExprList conjuncts);

/* Whether the expression is null whenever all of `columns` are. */
static bool follows_nulls(const Expr *expr, ExprList columns) {
    if (expr->kind == EXPR_COLUMN) return columns_find(columns, expr->id) >= 0;
    if (expr->kind == EXPR_FIELD || expr->kind == EXPR_IN) return follows_nulls(expr->args.items[0], columns);
    const BoundFunction *function = expr_function(expr);
    for (uint32_t i = 0; function && !(function->flags & FN_SEES_NULLS) && i < expr->args.count; i++)
        if (follows_nulls(expr->args.items[i], columns)) return true;
    return false;
}

static bool rejects_nulls(const Expr *condition, ExprList columns) {
    if (condition->kind != EXPR_AND && condition->kind != EXPR_OR)
        return follows_nulls(expr_calls(condition, "isnotnull") ? condition->args.items[0] : condition, columns);
    bool is_and = condition->kind == EXPR_AND;
    LIST_EACH (operand, condition->args)
        if (rejects_nulls(*operand, columns) == is_and) return is_and;
    return !is_and;
}

/* An outer join whose padded rows are all filtered out need not make them. */
static JoinType narrowed_type(const Plan *join, ExprList conjuncts) {
    JoinType type = join->join.type;
    if (type > JOIN_FULL) return type;
    bool pads_left = type == JOIN_RIGHT || type == JOIN_FULL, pads_right = type == JOIN_LEFT || type == JOIN_FULL;
    LIST_EACH (conjunct, conjuncts) {
        pads_left = pads_left && !rejects_nulls(*conjunct, join->inputs.items[0]->output);
        pads_right = pads_right && !rejects_nulls(*conjunct, join->inputs.items[1]->output);
    }
    return pads_left ? pads_right ? JOIN_FULL : JOIN_RIGHT : pads_right ? JOIN_LEFT : JOIN_INNER;
}

static FsStatus push_into_join(const Typer *typer, Plan *join, ExprList conjuncts, ExprList *kept) {
    Arena *arena = typer->arena;
    JoinType type = join->join.type = narrowed_type(join, conjuncts);
    ExprList left_columns = join->inputs.items[0]->output, right_columns = join->inputs.items[1]->output;
    ExprList own = {0}, left = {0}, right = {0}, remaining = {0};
    expr_split_conjuncts(arena, join->condition, &own);
    /* The join's own condition may filter a side whose unmatched rows are dropped; one from above, a side that is not
     * padded. */
    bool drops_left = type == JOIN_INNER || type == JOIN_RIGHT || type == JOIN_SEMI;
    bool drops_right = type != JOIN_RIGHT && type != JOIN_FULL;
    LIST_EACH (conjunct, own)
        list_push(arena,
                  drops_left && expr_reads_only(*conjunct, left_columns)     ? &left
                  : drops_right && expr_reads_only(*conjunct, right_columns) ? &right
                                                                             : &remaining,
                  *conjunct);
    bool pads_left = type == JOIN_RIGHT || type == JOIN_FULL, pads_right = type != JOIN_INNER && type != JOIN_RIGHT;
    LIST_EACH (conjunct, conjuncts)
        list_push(arena,
                  !pads_left && expr_reads_only(*conjunct, left_columns)     ? &left
                  : !pads_right && expr_reads_only(*conjunct, right_columns) ? &right
                  : type == JOIN_INNER                                       ? &remaining
                                                                             : kept,
                  *conjunct);
    join->condition = expr_conjunction(arena, remaining);
    if (drops_left) infer_filters(arena, remaining, join->inputs.items[1], right, join->inputs.items[0], &left);
    if (drops_right) infer_filters(arena, remaining, join->inputs.items[0], left, join->inputs.items[1], &right);
    FS_TRY(push_down(typer, &join->inputs.items[0], left));
    return push_down(typer, &join->inputs.items[1], right);
}

/* A computed column that a pushed condition holds equal to a constant need not be computed again. */
static void pin_column(Arena *arena, Plan *project, const Expr *conjunct) {
    if (!expr_is_equality(conjunct)) return;
    const Expr *column = conjunct->args.items[0], *value = conjunct->args.items[1];
    const Type *type = column->type;
    bool has_one_form = type_is_integral(type) || type->kind == TYPE_DATE || type_equal(type, &type_string);
    if (column->kind != EXPR_COLUMN || !value->constant || !has_one_form || !type_equal(type, value->type)) return;
    int32_t position = columns_find(project->output, column->id);
    if (expr_unaliased(project->exprs.items[position])->kind == EXPR_COLUMN) return;
    project->exprs = exprs_concatenate(arena, project->exprs, (ExprList){0});
    project->exprs.items[position] = expr_with_args(arena, project->exprs.items[position], exprs_of(arena, value));
}

/* Through a projection, or through an aggregate if the condition reads only keys. */
static FsStatus push_through(const Typer *typer, Plan *plan, ExprList named, ExprList conjuncts, ExprList *kept) {
    Arena *arena = typer->arena;
    ExprList pushed = {0};
    bool is_barrier = plan->kind == PLAN_AGGREGATE && named.count == 0;
    for (uint32_t i = 0; conjuncts.count > 0 && i < named.count; i++)
        is_barrier |= !expr_is_deterministic(named.items[i]);
    ColumnMap values = column_map_of(arena, conjuncts.count > 0 ? named : (ExprList){0});
    LIST_EACH (conjunct, conjuncts) {
        const Expr *below = expr_substitute(&values, *conjunct);
        bool moves =
            !is_barrier && expr_reads_only(*conjunct, named) && !(kept->count > 0 && expr_can_fail(*conjunct)) &&
            (below == *conjunct ||
             (expr_node_count(below, MAX_CONDITION_NODES) <= MAX_CONDITION_NODES && !expr_is_interpreted(below)));
        list_push(arena, moves ? &pushed : kept, moves ? below : *conjunct);
        if (moves && plan->kind == PLAN_PROJECT) pin_column(arena, plan, *conjunct);
    }
    return push_down(typer, &plan->inputs.items[0], pushed);
}

/* Below a node that adds columns to its input's rows, if the condition reads only `columns`. */
static FsStatus push_past(const Typer *typer, Plan *plan, ExprList columns, ExprList conjuncts, ExprList *kept) {
    ExprList pushed = {0};
    LIST_EACH (conjunct, conjuncts) {
        /* A generator may drop the rows on which the condition would fail. */
        bool is_guarded = expr_can_fail(*conjunct) && (kept->count > 0 || plan->kind != PLAN_WINDOW);
        list_push(typer->arena, !is_guarded && expr_reads_only(*conjunct, columns) ? &pushed : kept, *conjunct);
    }
    return push_down(typer, &plan->inputs.items[0], pushed);
}

/* Dropping whole partitions changes no other. */
static ExprList partition_columns(Arena *arena, const Plan *window) {
    ExprList keys = window_partition(expr_unaliased(window->exprs.items[0])), columns = {0};
    LIST_EACH (key, keys)
        if ((*key)->kind == EXPR_COLUMN) list_push(arena, &columns, *key);
    return columns;
}

static FsStatus push_into_union(const Typer *typer, Plan *plan, ExprList conjuncts) {
    LIST_EACH (input, plan->inputs) {
        ColumnMap columns =
            column_map_pairs(typer->arena, conjuncts.count > 0 ? plan->output : (ExprList){0}, (*input)->output);
        FS_TRY(push_down(typer, input, exprs_substitute(&columns, conjuncts)));
    }
    return FS_OK;
}

/* The shared rows' `exprs` gather what each reader wants. */
static void note_wanted(Arena *arena, const Plan *reread, ExprList conjuncts) {
    Plan *source = (Plan *)reread->reread.source;
    if (source->kind != PLAN_SHARED) return;
    ColumnMap columns = column_map_pairs(arena, reread->output, reread->reread.columns);
    const Expr *wanted = expr_substitute(&columns, expr_conjunction(arena, conjuncts));
    list_push(arena, &source->exprs, wanted ? wanted : typed_integer(arena, &type_boolean, true));
}

/* Its readers have all been seen. */
static FsStatus push_into_shared(const Typer *typer, Plan *shared) {
    ExprList common = shared->exprs.count ? infer_common_filters(typer->arena, shared->exprs) : (ExprList){0};
    shared->exprs = (ExprList){0};
    return push_down(typer, &shared->inputs.items[0], common);
}

/* A filter's conditions move on up to the first that must stay: one that is random, or calls Python. */
static FsStatus dissolve_filter(const Typer *typer, Plan **plan, ExprList conjuncts) {
    Arena *arena = typer->arena;
    ExprList own = {0}, moving = {0}, staying = {0};
    expr_split_conjuncts(arena, (*plan)->condition, &own);
    bool blocks = false;
    for (uint32_t i = 0; i < own.count + conjuncts.count; i++) {
        const Expr *conjunct = i < own.count ? own.items[i] : conjuncts.items[i - own.count];
        blocks |= !expr_is_deterministic(conjunct);
        bool stays = blocks || expr_is_interpreted(conjunct) || (staying.count > 0 && expr_can_fail(conjunct));
        if (!expr_is_true(conjunct)) list_push(arena, stays ? &staying : &moving, conjunct);
    }
    *plan = (*plan)->inputs.items[0];
    FS_TRY(push_down(typer, plan, moving));
    *plan = filter_above(arena, *plan, staying);
    return FS_OK;
}

/* `conjuncts` are deterministic, and hold of the node's output. */
static FsStatus push_down(const Typer *typer, Plan **slot, ExprList conjuncts) {
    FS_TRY(nesting_check(0, typer->err));
    Plan *plan = *slot;
    ExprList kept = {0};
    switch (plan->kind) {
    case PLAN_FILTER: return dissolve_filter(typer, slot, conjuncts);
    case PLAN_REPARTITION:
    case PLAN_SORT: return push_down(typer, &plan->inputs.items[0], conjuncts);
    case PLAN_SHARED: return push_into_shared(typer, plan);
    case PLAN_SET: return push_into_union(typer, plan, conjuncts);
    case PLAN_PROJECT: FS_TRY(push_through(typer, plan, plan->exprs, conjuncts, &kept)); break;
    case PLAN_AGGREGATE: FS_TRY(push_through(typer, plan, plan->keys, conjuncts, &kept)); break;
    case PLAN_WINDOW: FS_TRY(push_past(typer, plan, partition_columns(typer->arena, plan), conjuncts, &kept)); break;
    case PLAN_GENERATE: FS_TRY(push_past(typer, plan, plan->inputs.items[0]->output, conjuncts, &kept)); break;
    case PLAN_PYTHON: {
        bool is_open = node_calls_for_each_row(plan) && expr_is_deterministic(plan->exprs.items[0]);
        FS_TRY(is_open ? push_past(typer, plan, plan->inputs.items[0]->output, conjuncts, &kept)
                       : push_down(typer, &plan->inputs.items[0], (ExprList){0}));
        if (!is_open) kept = conjuncts;
        break;
    }
    case PLAN_JOIN: FS_TRY(push_into_join(typer, plan, conjuncts, &kept)); break;
    case PLAN_SCAN: {
        ExprList own = {0};
        LIST_EACH (conjunct, conjuncts)
            if (expr_contains(*conjunct, EXPR_PYTHON_UDF))
                note_rewrite(typer, "PushFilters",
                             "Moved a filter on a compiled function's result to the scan of its input.", *conjunct,
                             NULL);
        expr_split_conjuncts(typer->arena, plan->condition, &own);
        plan->condition = expr_conjunction(typer->arena, exprs_concatenate(typer->arena, own, conjuncts));
        break;
    }
    default:
        kept = conjuncts;
        if (plan->kind == PLAN_REREAD) note_wanted(typer->arena, plan, conjuncts);
        for (uint32_t i = plan->inputs.count; i-- > 0;) FS_TRY(push_down(typer, &plan->inputs.items[i], (ExprList){0}));
    }
    *slot = filter_above(typer->arena, plan, kept);
    return FS_OK;
}

FsStatus push_filters(const Typer *typer, Plan **plan) { return push_down(typer, plan, (ExprList){0}); }
