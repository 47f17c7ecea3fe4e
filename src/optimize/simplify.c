/* Rewrites expressions into cheaper ones with the same values. */
#include "data/time_zone.h"
#include "eval/evaluator.h"
#include "optimize/rules.h"

#define TWO_DAYS_MICROS (INT64_C(2) * 86400 * 1000000)

/* Flattens nested operands and drops the constants that do not decide. */
static void simplify_connective(Arena *arena, const Expr **expr) {
    bool deciding_value = (*expr)->kind == EXPR_OR;
    ExprList operands = {0};
    LIST_EACH (arg, (*expr)->args) {
        const Vector *constant = (*arg)->constant;
        if ((*arg)->kind == (*expr)->kind) {
            if (operands.count == 0)
                operands = (*arg)->args; /* takes the list over, so a long chain stays linear */
            else
                operands = exprs_concatenate(arena, operands, (*arg)->args);
        } else if (!constant || vector_is_null(constant, 0)) {
            list_push(arena, &operands, *arg);
        } else if (expr_is_true(*arg) == deciding_value) {
            *expr = *arg;
            return;
        }
    }
    *expr = operands.count == 0   ? typed_integer(arena, &type_boolean, !deciding_value)
            : operands.count == 1 ? operands.items[0]
                                  : expr_with_args(arena, *expr, operands);
}

static bool has_equal(ExprList exprs, const Expr *expr) {
    LIST_EACH (item, exprs)
        if (expr_equal(*item, expr)) return true;
    return false;
}

/* (a AND b) OR (a AND c) becomes a AND (b OR c), where `a` may be a join's key. */
static void factor_disjunction(Arena *arena, const Expr **expr) {
    uint32_t count = (*expr)->args.count;
    ExprList *alternatives = arena_new_array(arena, ExprList, count), common = {0}, rests = {0};
    for (uint32_t i = 0; i < count; i++) expr_split_conjuncts(arena, (*expr)->args.items[i], &alternatives[i]);
    LIST_EACH (conjunct, alternatives[0]) {
        uint32_t i = 1;
        while (i < count && has_equal(alternatives[i], *conjunct)) i++;
        if (i == count && !expr_can_fail(*conjunct)) list_push(arena, &common, *conjunct);
    }
    if (common.count == 0) return;
    for (uint32_t i = 0; i < count; i++) {
        ExprList rest = {0};
        LIST_EACH (conjunct, alternatives[i])
            if (!has_equal(common, *conjunct)) list_push(arena, &rest, *conjunct);
        if (rest.count > 0) list_push(arena, &rests, expr_conjunction(arena, rest));
    }
    if (rests.count == count) list_push(arena, &common, expr_with_args(arena, *expr, rests));
    *expr = expr_conjunction(arena, common);
}

/* The value of the cast's input type that compares with the input as `literal` does with the cast, or NULL. */
static const Vector *uncast_literal(Arena *arena, const Expr *cast, const Vector *literal) {
    const Type *from = cast->args.items[0]->type, *to = cast->type;
    if (vector_is_null(literal, 0)) return NULL;
    if (type_is_integral(from) && type_is_integral(to) && from->kind < to->kind) {
        const Vector *narrow = vector_of_integer(arena, from, vector_integer_at(literal, 0));
        return vector_integer_at(narrow, 0) == vector_integer_at(literal, 0) ? narrow : NULL;
    }
    if (from->kind != TYPE_TIMESTAMP_NTZ || to->kind != TYPE_TIMESTAMP) return NULL;
    /* Wall clocks and instants are in the same order, except around a change of offset. */
    int64_t instant = (int64_t)vector_integer_at(literal, 0);
    ZonePeriod period = time_zone_at_instant(cast->function->settings.zone, instant);
    if ((Int128)instant - period.first < TWO_DAYS_MICROS || (Int128)period.last - instant < TWO_DAYS_MICROS)
        return NULL;
    return vector_of_integer(arena, from, instant + period.offset_micros);
}

/* `CAST(column AS wider) < literal` becomes a test of the column itself, which statistics can answer. */
static FsStatus unwrap_cast(const Typer *typer, const Expr **expr) {
    static const char *const names[] = {"=", "<", "<=", ">", ">="};
    const Expr *operand;
    const Vector *literal;
    Comparison comparison;
    if (!expr_match_comparison(*expr, &operand, &comparison, &literal) || operand->kind != EXPR_CAST) return FS_OK;
    literal = uncast_literal(typer->arena, operand, literal);
    if (!literal) return FS_OK;
    return typed_call(typer, names[comparison], ARGS(operand->args.items[0], expr_literal(typer->arena, literal)),
                      expr);
}

/* By now the query's clock is fixed, so `current_date()` is a constant too. */
static FsStatus fold(const Typer *typer, const Expr **expr) {
    const BoundFunction *function = expr_function(*expr);
    const Vector *value = NULL;
    if (function && function->flags & FN_PER_QUERY && expr_reads_only(*expr, (ExprList){0})) {
        FS_TRY(evaluate_constant(typer->arena, typer->query, *expr, &value, typer->err));
    } else if ((*expr)->args.count > 0 && (*expr)->args.items[0]->constant) {
        FS_TRY(typed_fold(typer, expr_copy(typer->arena, *expr), expr));
        value = (*expr)->constant;
    }
    if (value) *expr = expr_literal(typer->arena, value);
    return FS_OK;
}

static FsStatus simplify(const Typer *typer, const Expr **expr) {
    if ((*expr)->kind == EXPR_COLUMN || (*expr)->kind == EXPR_LITERAL) return FS_OK;
    ExprList args = exprs_concatenate(typer->arena, (*expr)->args, (ExprList){0});
    LIST_EACH (arg, args) FS_TRY(simplify(typer, arg));
    *expr = expr_with_args(typer->arena, *expr, args);
    FS_TRY(fold(typer, expr));
    if ((*expr)->kind == EXPR_AND || (*expr)->kind == EXPR_OR) simplify_connective(typer->arena, expr);
    if ((*expr)->kind == EXPR_OR) factor_disjunction(typer->arena, expr);
    if ((*expr)->kind == EXPR_CAST && type_equal((*expr)->args.items[0]->type, (*expr)->type))
        *expr = (*expr)->args.items[0];
    return (*expr)->kind == EXPR_CALL ? unwrap_cast(typer, expr) : FS_OK;
}

static FsStatus simplify_node(const Typer *typer, Plan **plan) { return node_transform_exprs(typer, *plan, simplify); }

FsStatus simplify_expressions(const Typer *typer, Plan **plan) { return plan_transform_up(typer, plan, simplify_node); }
