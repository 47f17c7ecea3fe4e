/* Turns a scan's test of `to_date(ts)`, `year(ts)` and their like into a range of the column itself, which costs one
 * comparison a row. The ends are found by bisection, and then proven for all the values on either side. */
#include "data/calendar.h"
#include "eval/ranges.h"
#include "optimize/rules.h"

/* The date or time column that the expression only ever rises with, or NULL. */
static const Expr *rising_column(const Expr *expr) {
    static const char *const names[] = {"to_date",    "date",     "to_timestamp", "year",         "trunc",
                                        "date_trunc", "last_day", "unix_date",    "unix_seconds", "unix_timestamp"};
    bool is_time = expr->type->kind >= TYPE_DATE && expr->type->kind <= TYPE_TIMESTAMP_NTZ;
    if (expr->kind == EXPR_COLUMN) return is_time ? expr : NULL;
    bool rises = expr->kind == EXPR_CAST && (is_time || expr->type->kind == TYPE_LONG);
    for (size_t i = 0; i < FS_COUNT_OF(names); i++) rises |= expr_calls(expr, names[i]);
    uint32_t input = expr_calls(expr, "date_trunc");
    for (uint32_t i = 0; i < expr->args.count; i++) rises &= i == input || expr->args.items[i]->kind == EXPR_LITERAL;
    return rises && expr->args.count > 0 ? rising_column(expr->args.items[input]) : NULL;
}

typedef struct Search {
    const Typer *typer;
    const Expr *column, *test; /* false up to some value of the column, and true from there on */
} Search;

static bool may_be(const Search *search, int64_t low, int64_t high, bool truth) {
    Arena *arena = search->typer->arena;
    ArenaMark mark = arena_mark(arena);
    Interval values = {vector_of_integer(arena, search->column->type, low),
                       vector_of_integer(arena, search->column->type, high)};
    Interval result =
        expr_interval(&(IntervalScope){arena, search->typer->query, ARGS(search->column), &values}, search->test);
    bool is_possible = !result.low || vector_is_null(result.low, 0) || interval_may_be(result, truth);
    arena_rewind(arena, mark);
    return is_possible;
}

/* Most ends are whole days or quarters of an hour, so those are tried first. False if it is beyond the years 1 to 9999,
 * or cannot be proven, as near a change of the zone's offset. */
static bool find_first_true(const Search *search, int64_t *out) {
    static const int64_t time_steps[] = {MICROS_PER_DAY, 15 * MICROS_PER_MINUTE, MICROS_PER_SECOND, 1},
                         day_steps[] = {1};
    const int64_t *step = search->column->type->kind == TYPE_DATE ? day_steps : time_steps;
    int64_t first = calendar_days(1, 1, 1) * *step, last = calendar_days(9999, 12, 31) * *step, low = first,
            high = last;
    for (;; step++) {
        while (high - low > *step) {
            int64_t middle = low + (high - low) / *step / 2 * *step;
            *(may_be(search, middle, middle, true) ? &high : &low) = middle;
        }
        if (*step == 1 || !may_be(search, high - 1, high - 1, true)) break;
    }
    *out = high;
    return !may_be(search, first, high - 1, true) && !may_be(search, high, last, false);
}

/* Appends `column >= end` for a lower end, or `column < end`, where `operand <name> literal` first holds at `end`. */
static FsStatus add_end(const Typer *typer, const Expr *operand, const char *name, const Vector *literal, bool is_lower,
                        ExprList *ends, bool *is_found) {
    Search search = {typer, rising_column(operand)};
    int64_t end;
    FS_TRY(typed_call(typer, name, ARGS(operand, expr_literal(typer->arena, literal)), &search.test));
    if (!*is_found || !(*is_found = find_first_true(&search, &end))) return FS_OK;
    const Expr *test;
    FS_TRY(typed_call(typer, is_lower ? ">=" : "<",
                      ARGS(search.column, typed_integer(typer->arena, search.column->type, end)), &test));
    list_push(typer->arena, ends, test);
    return FS_OK;
}

static FsStatus rewrite_test(const Typer *typer, const Expr **test) {
    if ((*test)->kind == EXPR_AND || (*test)->kind == EXPR_OR || expr_calls(*test, "not")) {
        ExprList operands = exprs_concatenate(typer->arena, (*test)->args, (ExprList){0});
        LIST_EACH (operand, operands) FS_TRY(rewrite_test(typer, operand));
        *test = expr_with_args(typer->arena, *test, operands);
        return FS_OK;
    }
    const Expr *operand;
    const Vector *literal;
    Comparison comparison;
    if (!expr_match_comparison(*test, &operand, &comparison, &literal) || operand->kind == EXPR_COLUMN ||
        vector_is_null(literal, 0) || !rising_column(operand))
        return FS_OK;
    ExprList ends = {0};
    bool is_found = true;
    if (comparison != COMPARE_LT && comparison != COMPARE_LE)
        FS_TRY(add_end(typer, operand, comparison == COMPARE_GT ? ">" : ">=", literal, true, &ends, &is_found));
    if (comparison <= COMPARE_LE)
        FS_TRY(add_end(typer, operand, comparison == COMPARE_LT ? ">=" : ">", literal, false, &ends, &is_found));
    if (!is_found) return FS_OK;
    const Expr *range = expr_conjunction(typer->arena, ends);
    note_rewrite(typer, "FilterRanges",
                 "Made a filter a range of its column, so that statistics can skip files and row groups.", *test,
                 range);
    *test = range;
    return FS_OK;
}

static FsStatus rewrite_scan(const Typer *typer, Plan **plan) {
    if ((*plan)->kind != PLAN_SCAN || !(*plan)->condition) return FS_OK;
    ExprList conjuncts = {0};
    FS_TRY(rewrite_test(typer, &(*plan)->condition));
    expr_split_conjuncts(typer->arena, (*plan)->condition, &conjuncts);
    (*plan)->condition = expr_conjunction(typer->arena, conjuncts);
    return FS_OK;
}

FsStatus filter_ranges(const Typer *typer, Plan **plan) { return plan_transform_up(typer, plan, rewrite_scan); }
