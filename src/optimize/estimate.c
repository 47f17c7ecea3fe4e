#include "optimize/estimate.h"

#include <math.h>

#include "base/nesting.h"
#include "formats/source.h"

/* What is known of a column where it is read, before any filter. */
typedef struct Facts {
    double table_rows, distinct;
    ValueRange range;
} Facts;

/* The shares of rows that are guessed to pass. */
static const double EQUALITY = 0.1, INEQUALITY = 0.4, NEARLY_ALL = 0.9;
static const double MOST_ROWS = 1e30;

static const Facts *facts_of(const Estimator *estimator, const Expr *expr) {
    while (expr->kind == EXPR_ALIAS || (expr->kind == EXPR_CAST && type_is_integral(expr->type)))
        expr = expr->args.items[0];
    return expr->kind == EXPR_COLUMN ? (const Facts *)column_map_get(&estimator->facts, expr->id) : NULL;
}

static void inherit(Estimator *estimator, ExprList columns, ExprList values) {
    for (uint32_t i = 0; i < columns.count; i++) {
        const Facts *facts = columns.items[i]->kind == EXPR_COLUMN && columns.items == values.items
                                 ? NULL
                                 : facts_of(estimator, values.items[i]);
        if (facts) column_map_put(&estimator->facts, columns.items[i]->id, (const Expr *)facts);
    }
}

static void note_column(Estimator *estimator, const Expr *column, double rows, ValueRange range) {
    bool is_counted = range.known && !type_is_floating(column->type);
    Facts facts = {rows, fmax(is_counted ? fmin(rows, range.max - range.min + 1) : rows, 1), range};
    column_map_put(&estimator->facts, column->id, arena_copy(estimator->typer->arena, &facts, sizeof(facts)));
}

static double equal_share(const Estimator *estimator, const Expr *operand) {
    const Facts *facts = facts_of(estimator, operand);
    return facts && facts->range.known && !type_is_floating(operand->type) ? 1 / facts->distinct : EQUALITY;
}

/* Recognises `column < literal` and its kin, where the column's range is known. */
static const Facts *match_bound(const Estimator *estimator, const Expr *test, bool *is_upper, double *bound) {
    const Expr *operand;
    const Vector *literal;
    Comparison comparison;
    if (!expr_match_comparison(test, &operand, &comparison, &literal) || comparison == COMPARE_EQ ||
        vector_is_null(literal, 0))
        return NULL;
    const Facts *facts = facts_of(estimator, operand);
    if (!facts || !facts->range.known || literal->type->layout > LAYOUT_DOUBLE) return NULL;
    *is_upper = comparison == COMPARE_LT || comparison == COMPARE_LE;
    *bound = type_is_floating(literal->type)
                 ? vector_floating_at(literal, 0)
                 : (double)vector_integer_at(literal, 0) + (comparison == COMPARE_LE || comparison == COMPARE_GT);
    return facts;
}

static double share_below(const Facts *facts, double bound) {
    return fmin(fmax((bound - facts->range.min) / (facts->range.max - facts->range.min + 1), 0), 1);
}

static double selectivity(const Estimator *estimator, const Expr *condition);

/* Two bounds in a row on one column, as from BETWEEN, are one range. */
static double all_selectivity(const Estimator *estimator, ExprList conjuncts) {
    double product = 1;
    for (uint32_t i = 0; i < conjuncts.count; i++) {
        bool is_upper, next_is_upper;
        double bound, next_bound;
        const Facts *facts = match_bound(estimator, conjuncts.items[i], &is_upper, &bound);
        if (facts && i + 1 < conjuncts.count &&
            match_bound(estimator, conjuncts.items[i + 1], &next_is_upper, &next_bound) == facts &&
            is_upper != next_is_upper) {
            product *= fmax(fabs(share_below(facts, next_bound) - share_below(facts, bound)), 1 / facts->distinct);
            i++;
        } else {
            product *= selectivity(estimator, conjuncts.items[i]);
        }
    }
    return product;
}

static double selectivity(const Estimator *estimator, const Expr *condition) {
    if (!condition) return 1;
    ExprList args = condition->args;
    if (condition->kind == EXPR_AND) return all_selectivity(estimator, args);
    if (condition->kind == EXPR_OR) {
        double rejected = 1;
        LIST_EACH (operand, args) rejected *= 1 - selectivity(estimator, *operand);
        return 1 - rejected;
    }
    if (condition->kind == EXPR_IN) return fmin((args.count - 1) * equal_share(estimator, args.items[0]), NEARLY_ALL);
    if (expr_calls(condition, "not")) return fmax(1 - selectivity(estimator, args.items[0]), EQUALITY);
    if (expr_is_equality(condition)) return equal_share(estimator, args.items[args.items[0]->constant != NULL]);
    bool is_upper;
    double bound;
    const Facts *facts = match_bound(estimator, condition, &is_upper, &bound);
    if (facts) return fmax(is_upper ? share_below(facts, bound) : 1 - share_below(facts, bound), EQUALITY / 10);
    if (expr_calls(condition, "like") || expr_calls(condition, "isnull")) return EQUALITY;
    return expr_calls(condition, "isnotnull") || expr_calls(condition, "!=") || expr_calls(condition, "<>")
               ? NEARLY_ALL
               : INEQUALITY;
}

static Facts facts_or_guess(const Estimator *estimator, const Expr *key, const Plan *side) {
    const Facts *facts = facts_of(estimator, key);
    return facts ? *facts : (Facts){side->estimated_rows, side->estimated_rows};
}

/* Assumes that the side with fewer distinct keys has none that the other lacks, and that a row has no more matches than
 * the other table has rows for a key. The combinations of several keys lie between the two tables' sizes. */
double estimate_join(const Estimator *estimator, const Plan *left, const Plan *right, ExprList conjuncts) {
    const Plan *sides[] = {left, right};
    double combinations = 1, share = 1, most = MOST_ROWS, table_rows[2] = {0, 0};
    LIST_EACH (conjunct, conjuncts) {
        const Expr *keys[2];
        if (!match_join_key(*conjunct, left, right, keys)) {
            share *= selectivity(estimator, *conjunct);
            continue;
        }
        Facts facts[] = {facts_or_guess(estimator, keys[0], left), facts_or_guess(estimator, keys[1], right)};
        combinations *= fmin(facts[0].distinct, facts[1].distinct);
        for (int side = 0; side < 2; side++) {
            table_rows[side] =
                !table_rows[side] || table_rows[side] == facts[side].table_rows ? facts[side].table_rows : MOST_ROWS;
            if (facts[side].range.known)
                most = fmin(most, sides[!side]->estimated_rows * facts[side].table_rows / facts[side].distinct);
        }
    }
    if (table_rows[0] && fmax(table_rows[0], table_rows[1]) < MOST_ROWS)
        combinations = fmin(combinations, sqrt(table_rows[0] * table_rows[1]));
    return fmax(fmin(left->estimated_rows * right->estimated_rows / fmax(combinations, 1), most) * share, 1);
}

static double join_rows(const Estimator *estimator, const Plan *join) {
    const Plan *left = join->inputs.items[0], *right = join->inputs.items[1];
    ExprList conjuncts = {0};
    expr_split_conjuncts(estimator->typer->arena, join->condition, &conjuncts);
    double pairs = estimate_join(estimator, left, right, conjuncts);
    switch (join->join.type) {
    case JOIN_INNER: return pairs;
    case JOIN_LEFT: return fmax(pairs, left->estimated_rows);
    case JOIN_RIGHT: return fmax(pairs, right->estimated_rows);
    case JOIN_FULL: return fmax(pairs, fmax(left->estimated_rows, right->estimated_rows));
    case JOIN_SEMI: return fmin(pairs, left->estimated_rows);
    case JOIN_ANTI: return left->estimated_rows * NEARLY_ALL;
    default: return left->estimated_rows;
    }
}

static double group_count(const Estimator *estimator, const Plan *aggregate) {
    const Plan *input = aggregate->inputs.items[0];
    double combinations = 1;
    LIST_EACH (key, aggregate->keys) combinations *= facts_or_guess(estimator, *key, input).distinct;
    return fmin(combinations, input->estimated_rows / 4);
}

double estimate_combinations(const Estimator *estimator, ExprList columns) {
    double combinations = 1;
    LIST_EACH (column, columns) {
        const Facts *facts = facts_of(estimator, *column);
        combinations *= facts && facts->range.known && !type_is_floating((*column)->type) ? facts->distinct : 0;
    }
    return combinations;
}

static FsStatus note_scan(Estimator *estimator, Plan *scan) {
    const Typer *typer = estimator->typer;
    if (estimator->reads_statistics && !scan->scan.ranges)
        FS_TRY(source_ranges(typer->arena, typer->query, scan->scan.source, &scan->scan.ranges, typer->err));
    for (uint32_t i = 0; scan->scan.ranges && i < scan->output.count; i++)
        if (scan->scan.fields.items[i] < scan->scan.source->schema->field_count)
            note_column(estimator, scan->output.items[i], (double)scan->scan.source->estimated_rows,
                        scan->scan.ranges[scan->scan.fields.items[i]]);
    return FS_OK;
}

static double unfiltered_rows(const Estimator *estimator, const Plan *plan) {
    double rows = 0;
    LIST_EACH (input, plan->inputs) rows += (*input)->estimated_rows;
    switch (plan->kind) {
    case PLAN_SCAN: return (double)plan->scan.source->estimated_rows;
    case PLAN_RANGE: return (double)range_row_count(plan->range.start, plan->range.end, plan->range.step);
    case PLAN_VALUES:
        LIST_EACH (batch, plan->values.batches) rows += (*batch)->row_count;
        return rows + (double)plan->values.kept_row_count;
    case PLAN_REREAD: return plan->reread.source->estimated_rows;
    case PLAN_ROOT: return plan->inputs.items[plan->inputs.count - 1]->estimated_rows;
    case PLAN_EXPAND: return rows * plan->exprs.count / plan->defined.count;
    case PLAN_GENERATE: return rows * 4;
    case PLAN_LIMIT:
    case PLAN_TAIL: return fmin(rows, (double)plan->limit);
    case PLAN_AGGREGATE: return group_count(estimator, plan);
    default: return rows;
    }
}

FsStatus estimate_node(Estimator *estimator, Plan *plan) {
    if (plan->kind == PLAN_SCAN) FS_TRY(note_scan(estimator, plan));
    if (plan->kind == PLAN_PROJECT) inherit(estimator, plan->exprs, plan->exprs);
    if (plan->kind == PLAN_SET) inherit(estimator, plan->output, plan->inputs.items[0]->output);
    if (plan->kind == PLAN_REREAD) inherit(estimator, plan->output, plan->reread.columns);
    double rows = plan->kind == PLAN_JOIN ? join_rows(estimator, plan)
                                          : unfiltered_rows(estimator, plan) * selectivity(estimator, plan->condition);
    plan->estimated_rows = fmax(fmin(rows, MOST_ROWS), 1);
    for (uint32_t i = 0; (plan->kind == PLAN_VALUES || plan->kind == PLAN_RANGE) && i < plan->output.count; i++)
        note_column(estimator, plan->output.items[i], plan->estimated_rows, (ValueRange){0});
    return FS_OK;
}

static bool has_join(const Plan *plan) {
    LIST_EACH (input, plan->inputs)
        if (plan->kind == PLAN_JOIN || has_join(*input)) return true;
    return false;
}

Estimator estimator_make(const Typer *typer, const Plan *root) {
    return (Estimator){typer, column_map_make(typer->arena), has_join(root)};
}

static FsStatus estimate_tree(Estimator *estimator, Plan *plan) {
    FS_TRY(nesting_check(0, estimator->typer->err));
    LIST_EACH (input, plan->inputs) FS_TRY(estimate_tree(estimator, *input));
    return estimate_node(estimator, plan);
}

FsStatus estimate_plan(const Typer *typer, Plan **plan) {
    Estimator estimator = estimator_make(typer, *plan);
    return estimate_tree(&estimator, *plan);
}
