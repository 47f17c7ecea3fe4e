/* The executor groups and sorts by bytes, so collated strings give way to their keys. */
#include "data/collation.h"
#include "eval/collated.h"
#include "optimize/rules.h"

/* `key` may be a sort key. */
static FsStatus replace_key(const Typer *typer, const Expr **key) {
    if (!type_has_collation((*key)->type)) return FS_OK;
    if ((*key)->kind != EXPR_SORT_KEY) return collated_key(typer, *key, key);
    Expr *copy = expr_copy(typer->arena, *key);
    copy->args = exprs_of(typer->arena, copy->args.items[0]);
    FS_TRY(replace_key(typer, copy->args.items));
    copy->type = copy->args.items[0]->type;
    *key = copy;
    return FS_OK;
}

static FsStatus replace_last_keys(const Typer *typer, ExprList *exprs, uint32_t count) {
    *exprs = exprs_concatenate(typer->arena, *exprs, (ExprList){0});
    for (uint32_t i = exprs->count - count; i < exprs->count; i++) FS_TRY(replace_key(typer, &exprs->items[i]));
    return FS_OK;
}

static FsStatus replace_window_keys(const Typer *typer, const Expr **alias) {
    const Expr *window = expr_unaliased(*alias);
    ExprList args = window->args;
    if (!exprs_have_collation(args)) return FS_OK;
    FS_TRY(replace_last_keys(typer, &args, window->window->order_count + window->window->partition_count));
    *alias = expr_with_args(typer->arena, *alias, exprs_of(typer->arena, expr_with_args(typer->arena, window, args)));
    return FS_OK;
}

/* A group shows the first of its equal strings, under the key's id. */
static FsStatus replace_group_keys(const Typer *typer, Plan **plan) {
    Arena *arena = typer->arena;
    LIST_EACH (alias, (*plan)->exprs) {
        const Expr *call = expr_unaliased(*alias);
        if (call->kind == EXPR_AGGREGATE && (call->is_distinct || call->order_count) &&
            exprs_have_collation(call->args))
            return fs_unsupported(typer->err, "DISTINCT or WITHIN GROUP on a collated string");
    }
    if (!exprs_have_collation((*plan)->keys)) return FS_OK;
    Plan *grouping = plan_copy(arena, *plan);
    grouping->keys = exprs_concatenate(arena, grouping->keys, (ExprList){0});
    LIST_EACH (key, grouping->keys) {
        if (!type_has_collation((*key)->type)) continue;
        if (grouping->sets.count > 0) return fs_unsupported(typer->err, "A collated string in grouping sets");
        const Expr *value = expr_unaliased(*key), *first, *bytes;
        FS_TRY(typed_call(typer, "first", ARGS(value), &first));
        FS_TRY(collated_key(typer, value, &bytes));
        Expr *shown = expr_alias(arena, first, (*key)->name);
        shown->id = (*key)->id;
        list_push(arena, &grouping->exprs, shown);
        *key = expr_alias(arena, bytes, (*key)->name);
    }
    grouping->output = exprs_references(arena, exprs_concatenate(arena, grouping->keys, grouping->exprs));
    *plan = project_above(arena, grouping, (*plan)->output);
    return FS_OK;
}

static FsStatus replace_keys(const Typer *typer, Plan **plan) {
    switch ((*plan)->kind) {
    case PLAN_REPARTITION:
    case PLAN_SORT: return replace_last_keys(typer, &(*plan)->exprs, (*plan)->exprs.count);
    case PLAN_WINDOW: return node_transform_exprs(typer, *plan, replace_window_keys);
    case PLAN_AGGREGATE: return replace_group_keys(typer, plan);
    default: return FS_OK;
    }
}

FsStatus use_collation_keys(const Typer *typer, Plan **plan) { return plan_transform_up(typer, plan, replace_keys); }
