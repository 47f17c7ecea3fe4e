/* Splits each join's condition into hash keys and the rest. */
#include "optimize/rules.h"

static bool is_computed_from(const Expr *expr, const Plan *side) {
    return expr_contains(expr, EXPR_COLUMN) && expr_reads_only(expr, side->output);
}

static bool add_key(Arena *arena, Plan *join, const Expr *conjunct) {
    bool null_safe = expr_calls(conjunct, "<=>");
    if (!null_safe && !expr_calls(conjunct, "=") && !expr_calls(conjunct, "==")) return false;
    for (uint32_t first = 0; first < 2; first++) {
        const Expr *left = conjunct->args.items[first], *right = conjunct->args.items[!first];
        if (!is_computed_from(left, join->inputs.items[0]) || !is_computed_from(right, join->inputs.items[1])) continue;
        if (left->type->layout != right->type->layout || left->type->scale != right->type->scale) return false;
        list_push(arena, &join->join.left_keys, left);
        list_push(arena, &join->join.right_keys, right);
        list_push(arena, &join->join.null_safe, null_safe);
        return true;
    }
    return false;
}

static FsStatus split_condition(const Typer *typer, Plan **plan) {
    if ((*plan)->kind != PLAN_JOIN) return FS_OK;
    ExprList conjuncts = {0}, rest = {0};
    expr_split_conjuncts(typer->arena, (*plan)->condition, &conjuncts);
    LIST_EACH (conjunct, conjuncts)
        if (!add_key(typer->arena, *plan, *conjunct)) list_push(typer->arena, &rest, *conjunct);
    (*plan)->condition = expr_conjunction(typer->arena, rest);
    return FS_OK;
}

FsStatus find_join_keys(const Typer *typer, Plan **plan) { return plan_transform_up(typer, plan, split_condition); }
