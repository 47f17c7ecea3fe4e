/* `fillna`, `dropna` and `replace`. */
#include "analyze/analyzer.h"

/* No names mean all columns. */
static FsStatus resolve_subset(Analyzer *analyzer, const Plan *input, NameList names, ExprList *out) {
    *out =
        names.count ? (ExprList){arena_array(analyzer->arena, const Expr *, names.count), names.count} : input->output;
    for (uint32_t i = 0; i < names.count; i++)
        FS_TRY(resolve_column_name(analyzer, input, names.items[i], &out->items[i]));
    return FS_OK;
}

static FsStatus check_top_level(Analyzer *analyzer, ExprList subset) {
    LIST_EACH (column, subset)
        if ((*column)->kind != EXPR_COLUMN)
            return fs_fail(analyzer->err, "UNSUPPORTED_FEATURE.REPLACE_NESTED_COLUMN",
                           "Only a whole column can be replaced, not \"%s\".", name_of(analyzer, *column));
    return FS_OK;
}

static bool suits(const Expr *value, const Expr *column) {
    return type_is_numeric(value->type) ? type_is_numeric(column->type) : type_equal(value->type, column->type);
}

static FsStatus cast_like(Analyzer *analyzer, const Expr *value, const Expr *column, const Expr **out) {
    return typed_cast(analyzer->typer, expr_literal(analyzer->arena, value->value), column->type,
                      cast_mode_of(analyzer->settings), out);
}

static FsStatus fill_column(Analyzer *analyzer, const Expr *value, const Expr **column) {
    FS_TRY(cast_like(analyzer, value, *column, &value));
    const Expr *filled;
    FS_TRY(expand_template(analyzer, type_is_floating(value->type) ? "coalesce(nanvl($1, $2), $2)" : "coalesce($1, $2)",
                           ARGS(*column, value), &filled));
    *column = expr_alias(analyzer->arena, filled, (*column)->name);
    return FS_OK;
}

FsStatus analyze_fill(Analyzer *analyzer, const Plan *node, Plan **inputs, Plan **out) {
    ExprList subset, named = exprs_concatenate(analyzer->arena, inputs[0]->output, (ExprList){0});
    bool is_star = node->names.count == 1 && strcmp(node->names.items[0], "*") == 0; /* which fills nothing in Spark */
    FS_TRY(resolve_subset(analyzer, inputs[0], is_star ? (NameList){0} : node->names, &subset));
    if (node->casts_values) FS_TRY(check_top_level(analyzer, subset));
    for (uint32_t i = 0; !is_star && i < subset.count; i++) {
        const Expr *value = node->exprs.items[node->casts_values ? i : 0], *chosen = subset.items[i];
        if (chosen->kind != EXPR_COLUMN || !(node->casts_values || suits(value, chosen))) continue;
        LIST_EACH (column, named)
            if ((*column)->id == chosen->id) FS_TRY(fill_column(analyzer, value, column));
    }
    *out = project_of(analyzer, inputs[0], named);
    return FS_OK;
}

/* Halves keep the sum shallow, however wide the frame. */
static FsStatus count_true(Analyzer *analyzer, ExprList tests, const Expr **out) {
    if (tests.count == 1) return typed_cast(analyzer->typer, tests.items[0], &type_int, CAST_LEGACY, out);
    const Expr *first, *second;
    uint32_t half = tests.count / 2;
    FS_TRY(count_true(analyzer, (ExprList){tests.items, half}, &first));
    FS_TRY(count_true(analyzer, (ExprList){tests.items + half, tests.count - half}, &second));
    return typed_call(analyzer->typer, "+", ARGS(first, second), out);
}

static FsStatus at_least(Analyzer *analyzer, ExprList tests, int64_t count, const Expr **out) {
    *out = typed_integer(analyzer->arena, &type_boolean, count <= 0);
    if (count <= 0 || count > tests.count) return FS_OK;
    *out = tests.items[0];
    if (tests.count == 1) return FS_OK;
    if (count == 1 || count == tests.count)
        return typed_form(analyzer->typer, count == 1 ? EXPR_OR : EXPR_AND, tests, out);
    FS_TRY(count_true(analyzer, tests, out));
    return typed_call(analyzer->typer, ">=", ARGS(*out, typed_integer(analyzer->arena, &type_int, count)), out);
}

FsStatus analyze_drop_nulls(Analyzer *analyzer, const Plan *node, Plan **inputs, Plan **out) {
    ExprList subset, tests = {0};
    const Expr *test;
    FS_TRY(resolve_subset(analyzer, inputs[0], node->names, &subset));
    LIST_EACH (value, subset) {
        FS_TRY(expand_template(analyzer,
                               type_is_floating((*value)->type) ? "$1 IS NOT NULL AND NOT isnan($1)" : "$1 IS NOT NULL",
                               ARGS(*value), &test));
        list_push(analyzer->arena, &tests, test);
    }
    FS_TRY(at_least(analyzer, tests, node->limit == NO_LIMIT ? tests.count : node->limit, &test));
    return analyze_filter(analyzer, &(Plan){PLAN_FILTER, .condition = syntax_resolved(analyzer->arena, test)}, inputs,
                          out);
}

static FsStatus replace_in_column(Analyzer *analyzer, ExprList pairs, const Expr **column) {
    ExprList branches = {arena_array(analyzer->arena, const Expr *, pairs.count + 1), pairs.count + 1};
    for (uint32_t i = 0; i < pairs.count; i += 2) {
        FS_TRY(typed_call(analyzer->typer, "=", ARGS(*column, expr_literal(analyzer->arena, pairs.items[i]->value)),
                          &branches.items[i]));
        FS_TRY(cast_like(analyzer, pairs.items[i + 1], *column, &branches.items[i + 1]));
    }
    branches.items[pairs.count] = *column;
    const Expr *replaced;
    FS_TRY(typed_form(analyzer->typer, EXPR_CASE, branches, &replaced));
    *column = expr_alias(analyzer->arena, replaced, (*column)->name);
    return FS_OK;
}

FsStatus analyze_replace(Analyzer *analyzer, const Plan *node, Plan **inputs, Plan **out) {
    ExprList subset, named = exprs_concatenate(analyzer->arena, inputs[0]->output, (ExprList){0});
    FS_TRY(resolve_subset(analyzer, inputs[0], node->names, &subset));
    FS_TRY(check_top_level(analyzer, subset));
    LIST_EACH (column, named) {
        /* Spark does not find a column here whose name is spelt in other letter case. */
        int32_t chosen = columns_find(subset, (*column)->id);
        if (chosen >= 0 && strcmp(subset.items[chosen]->name, (*column)->name) == 0 && node->exprs.count > 0 &&
            suits(node->exprs.items[0], *column))
            FS_TRY(replace_in_column(analyzer, node->exprs, column));
    }
    *out = project_of(analyzer, inputs[0], named);
    return FS_OK;
}
