/* Conditions that follow from a join's, and let one of its inputs drop rows early. */
#include "optimize/rules.h"

static void add_once(Arena *arena, ExprList *conjuncts, const Expr *conjunct) {
    LIST_EACH (known, *conjuncts)
        if (expr_equal(*known, conjunct)) return;
    list_push(arena, conjuncts, conjunct);
}

/* (a1 AND b1) OR (a2 AND b2) implies a1 OR a2. */
static const Expr *own_part(Arena *arena, const Expr *disjunction, ExprList columns) {
    ExprList alternatives = {0};
    LIST_EACH (alternative, disjunction->args) {
        ExprList conjuncts = {0}, own = {0};
        expr_split_conjuncts(arena, *alternative, &conjuncts);
        LIST_EACH (conjunct, conjuncts)
            if (expr_reads_only(*conjunct, columns) && !expr_can_fail(*conjunct)) list_push(arena, &own, *conjunct);
        if (own.count == 0) return NULL;
        list_push(arena, &alternatives, expr_conjunction(arena, own));
    }
    return expr_with_args(arena, disjunction, alternatives);
}

/* Only such tests give one answer for all values that are equal. */
static bool compares_with_constants(const Expr *test, const Expr *column) {
    const Expr *operand;
    const Vector *literal;
    Comparison comparison;
    if (expr_match_comparison(test, &operand, &comparison, &literal)) return expr_equal(operand, column);
    for (uint32_t i = 1; test->kind == EXPR_IN && i < test->args.count; i++)
        if (!test->args.items[i]->constant) return false;
    return test->kind == EXPR_IN && expr_equal(test->args.items[0], column);
}

void infer_filters(Arena *arena, ExprList across, const Plan *other, ExprList on_other, const Plan *side,
                   ExprList *on_side) {
    LIST_EACH (conjunct, across) {
        const Expr *implied = (*conjunct)->kind == EXPR_OR ? own_part(arena, *conjunct, side->output) : NULL, *keys[2];
        if (implied) add_once(arena, on_side, implied);
        if (!match_join_key(*conjunct, other, side, keys) || keys[0]->kind != EXPR_COLUMN || expr_can_fail(keys[1]))
            continue;
        ColumnMap equal = column_map_pairs(arena, ARGS(keys[0]), ARGS(keys[1]));
        LIST_EACH (test, on_other)
            if (compares_with_constants(*test, keys[0])) add_once(arena, on_side, expr_substitute(&equal, *test));
    }
}

/* One for each column, so that each can go its own way down. */
ExprList infer_common_filters(Arena *arena, ExprList alternatives) {
    Expr any = {EXPR_OR, alternatives, &type_boolean, true};
    ExprList columns = {0}, common = {0};
    expr_collect_columns(arena, alternatives.items[0], &columns);
    LIST_EACH (column, columns) {
        const Expr *implied = own_part(arena, &any, (ExprList){column, 1});
        if (implied) list_push(arena, &common, implied);
    }
    return common;
}
