#include "plan/join_search.h"

#include "data/collation.h"

/* Small joins always stream the left side, whose order Spark keeps in practice. */
enum { ALWAYS_BUILD_RIGHT_ROWS = 1 << 14, MAX_ALTERNATIVES = 16 };

bool join_builds_left(JoinType type, double left_rows, double right_rows) {
    /* A right join with a small left side keeps the order of its right rows, as Spark's broadcast does. */
    if (type == JOIN_RIGHT && left_rows <= ALWAYS_BUILD_RIGHT_ROWS) return true;
    return type != JOIN_SINGLE && right_rows > FS_MAX(left_rows, ALWAYS_BUILD_RIGHT_ROWS);
}

static bool is_computed_from(const Expr *expr, const Plan *side) {
    return expr_contains(expr, EXPR_COLUMN) && expr_reads_only(expr, side->output);
}

static bool match_operands(const Expr *call, const Plan *left, const Plan *right, const Expr *values[2]) {
    for (uint32_t first = 0; first < 2; first++) {
        values[0] = call->args.items[first];
        values[1] = call->args.items[!first];
        if (is_computed_from(values[0], left) && is_computed_from(values[1], right))
            return values[0]->type->layout == values[1]->type->layout &&
                   values[0]->type->scale == values[1]->type->scale;
    }
    return false;
}

bool match_join_key(const Expr *conjunct, const Plan *left, const Plan *right, const Expr *keys[2]) {
    return (expr_is_equality(conjunct) || expr_calls(conjunct, "<=>")) && match_operands(conjunct, left, right, keys);
}

/* Whether it may be computed once more for each row than the query says. */
static bool is_repeatable(const Expr *expr) {
    return expr_is_deterministic(expr) && !expr_is_interpreted(expr) && !type_has_collation(expr->type);
}

static KeyPairs keys_of(Arena *arena, const Plan *join, const Expr *alternative) {
    KeyPairs pairs = {0};
    ExprList conjuncts = {0};
    expr_split_conjuncts(arena, alternative, &conjuncts);
    LIST_EACH (conjunct, conjuncts) {
        const Expr *keys[2];
        if (!match_join_key(*conjunct, join->inputs.items[0], join->inputs.items[1], keys) || !is_repeatable(keys[0]) ||
            !is_repeatable(keys[1]))
            continue;
        for (int side = 0; side < 2; side++) list_push(arena, &pairs.sides[side], keys[side]);
        list_push(arena, &pairs.null_safe, expr_calls(*conjunct, "<=>"));
    }
    return pairs;
}

static bool add_alternatives(Arena *arena, const Plan *join, const Expr *condition, JoinSearch *search) {
    if (condition->kind == EXPR_OR) {
        LIST_EACH (operand, condition->args)
            if (!add_alternatives(arena, join, *operand, search)) return false;
        return true;
    }
    KeyPairs pairs = keys_of(arena, join, condition);
    list_push(arena, &search->alternatives, pairs);
    return pairs.null_safe.count > 0 && search->alternatives.count <= MAX_ALTERNATIVES;
}

static void add_bound(const Plan *join, const Expr *conjunct, JoinSearch *search) {
    bool is_less = expr_calls(conjunct, "<") || expr_calls(conjunct, "<=");
    const Expr *values[2];
    if ((!is_less && !expr_calls(conjunct, ">") && !expr_calls(conjunct, ">=")) ||
        !match_operands(conjunct, join->inputs.items[0], join->inputs.items[1], values) ||
        type_is_nested(values[0]->type) || !is_repeatable(values[0]) || !is_repeatable(values[1]))
        return;
    int lower_side = is_less != (values[0] == conjunct->args.items[0]);
    if (search->low[lower_side]) return;
    search->low[lower_side] = values[lower_side];
    search->high[!lower_side] = values[!lower_side];
}

JoinSearch join_search(Arena *arena, const Plan *join) {
    JoinSearch search = {0};
    ExprList conjuncts = {0};
    expr_split_conjuncts(arena, join->condition, &conjuncts);
    LIST_EACH (conjunct, conjuncts) {
        JoinSearch split = {0};
        if (join->join.left_keys.count == 0 && (*conjunct)->kind == EXPR_OR &&
            add_alternatives(arena, join, *conjunct, &split))
            return split;
        add_bound(join, *conjunct, &search);
    }
    return search;
}
