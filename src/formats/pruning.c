#include "formats/pruning.h"

#include <math.h>

#include "base/nesting.h"
#include "data/compare.h"
#include "eval/ranges.h"
#include "formats/key_hint.h"
#include "plan/expr_tools.h"

static ColumnSummary summary_of(const BlockSummary *block, const Expr *expr) {
    int32_t position = expr->kind == EXPR_COLUMN ? columns_find(block->columns, expr->id) : -1;
    return position >= 0 ? block->summaries[position] : (ColumnSummary){0};
}

/* Sees through a cast between integers that keeps every value, as when an int meets a bigint literal. */
static const Expr *without_widening(const Expr *expr) {
    if (expr->kind != EXPR_CAST) return expr;
    const Expr *input = expr->args.items[0];
    bool widens =
        type_is_integral(expr->type) && type_is_integral(input->type) && input->type->kind <= expr->type->kind;
    return widens ? input : expr;
}

int compare_bound(const Vector *range, uint32_t row, const Vector *literal, uint32_t literal_row) {
    if (!type_is_integral(range->type)) return value_compare(range, row, literal, literal_row);
    Int128 bound = vector_integer_at(range, row), value = vector_integer_at(literal, literal_row);
    return (bound > value) - (bound < value);
}

static bool range_may_hold(const Vector *range, Comparison comparison, const Vector *literal) {
    /* NaN is above every number, and statistics leave it out. */
    bool is_floating = type_is_floating(literal->type);
    if (is_floating && isnan(vector_floating_at(literal, 0))) return true;
    int low = compare_bound(range, 0, literal, 0), high = compare_bound(range, 1, literal, 0);
    switch (comparison) {
    case COMPARE_EQ: return low <= 0 && high >= 0;
    case COMPARE_LT: return low < 0;
    case COMPARE_LE: return low <= 0;
    case COMPARE_GT: return high > 0 || is_floating;
    case COMPARE_GE: return high >= 0 || is_floating;
    }
    return true;
}

static bool comparison_may_hold(const BlockSummary *block, const Expr *operand, Comparison comparison,
                                const Vector *literal) {
    if (vector_is_null(literal, 0)) return false;
    ColumnSummary summary = summary_of(block, without_widening(operand));
    if (summary.has_only_nulls) return false;
    if (!type_same(operand->type, literal->type)) return true;
    if (summary.range && !range_may_hold(summary.range, comparison, literal)) return false;
    return comparison != COMPARE_EQ || !summary.filter || summary.filter->may_contain(summary.filter, literal);
}

static bool membership_may_hold(const BlockSummary *block, ExprList args) {
    for (uint32_t i = 1; i < args.count; i++) {
        const Expr *item = args.items[i];
        if (item->kind != EXPR_LITERAL || comparison_may_hold(block, args.items[0], COMPARE_EQ, item->value))
            return true;
    }
    return false;
}

/* For a test of what is computed from one column. */
static bool computed_may_be(const BlockSummary *block, const Expr *condition, bool truth) {
    ArenaMark mark = arena_mark(block->scratch);
    ExprList read = {0};
    expr_collect_columns(block->scratch, condition, &read);
    ColumnSummary summary = read.count == 1 ? summary_of(block, read.items[0]) : (ColumnSummary){0};
    bool may_be = !summary.has_only_nulls && (!summary.range || type_is_floating(summary.range->type));
    Interval values;
    IntervalScope scope = {block->scratch, block->query, read, &values};
    if (!may_be && !summary.has_only_nulls) {
        values = (Interval){vector_slice(block->scratch, summary.range, 0, 1),
                            vector_slice(block->scratch, summary.range, 1, 1)};
        may_be = interval_may_be(expr_interval(&scope, condition), truth);
    }
    if (!may_be && !summary.has_no_nulls) {
        values.low = values.high = vector_new_nulls(block->scratch, read.items[0]->type, 1);
        may_be = interval_may_be(expr_interval(&scope, condition), truth);
    }
    arena_rewind(block->scratch, mark);
    return may_be;
}

static bool tests_plain_column(const Expr *condition) {
    LIST_EACH (arg, condition->args)
        if ((*arg)->kind != EXPR_LITERAL && without_widening(*arg)->kind != EXPR_COLUMN) return false;
    return true;
}

bool condition_may_hold(const BlockSummary *block, const Expr *condition) {
    if (stack_is_low()) return true;
    if (condition->kind == EXPR_AND || condition->kind == EXPR_OR) {
        bool deciding = condition->kind == EXPR_OR;
        LIST_EACH (arg, condition->args) {
            if (condition_may_hold(block, *arg) == deciding) return deciding;
        }
        return !deciding;
    }
    const KeyHint *hint = key_hint_of(condition);
    if (hint) {
        ColumnSummary summary = summary_of(block, without_widening(condition->args.items[0]));
        return hint->keys->length > 0 && !summary.has_only_nulls &&
               (!summary.range || key_hint_overlaps(hint, summary.range, 0, 1));
    }
    if (!tests_plain_column(condition)) return computed_may_be(block, condition, true);
    if (condition->kind == EXPR_IN) return membership_may_hold(block, condition->args);
    if (expr_calls(condition, "isnull")) return !summary_of(block, condition->args.items[0]).has_no_nulls;
    if (expr_calls(condition, "isnotnull")) return !summary_of(block, condition->args.items[0]).has_only_nulls;
    const Expr *operand;
    Comparison comparison;
    const Vector *literal;
    if (!expr_match_comparison(condition, &operand, &comparison, &literal))
        return computed_may_be(block, condition, true);
    return comparison_may_hold(block, operand, comparison, literal);
}

bool condition_must_hold(const BlockSummary *block, const Expr *condition) {
    if (stack_is_low()) return false;
    if (condition->kind == EXPR_AND || condition->kind == EXPR_OR) {
        bool deciding = condition->kind == EXPR_OR;
        LIST_EACH (arg, condition->args) {
            if (condition_must_hold(block, *arg) == deciding) return deciding;
            if (deciding && expr_can_fail(*arg)) return false;
        }
        return !deciding;
    }
    if (!tests_plain_column(condition) || condition->kind == EXPR_PYTHON_UDF)
        return !computed_may_be(block, condition, false);
    if (expr_calls(condition, "isnotnull")) return summary_of(block, condition->args.items[0]).has_no_nulls;
    const Expr *operand;
    Comparison comparison;
    const Vector *literal;
    if (!expr_match_comparison(condition, &operand, &comparison, &literal) || vector_is_null(literal, 0) ||
        !type_same(operand->type, literal->type) || literal->type->layout > LAYOUT_INT128)
        return false;
    ColumnSummary summary = summary_of(block, without_widening(operand));
    if (!summary.has_no_nulls || !summary.range) return false;
    static const Comparison opposites[] = {
        [COMPARE_LT] = COMPARE_GE, [COMPARE_LE] = COMPARE_GT, [COMPARE_GT] = COMPARE_LE, [COMPARE_GE] = COMPARE_LT};
    if (comparison != COMPARE_EQ) return !range_may_hold(summary.range, opposites[comparison], literal);
    return !range_may_hold(summary.range, COMPARE_LT, literal) && !range_may_hold(summary.range, COMPARE_GT, literal);
}
