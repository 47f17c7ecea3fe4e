/* `summary`, the calls of `df.stat`, and `observe`. Each is an aggregate over all rows. */
#include <math.h>
#include <strings.h>

#include "analyze/analyzer.h"
#include "text/inference.h"

static const Expr *double_literal(Arena *arena, double value) {
    return expr_literal(arena, vector_of_floating(arena, &type_double, value));
}

/* $1 is the column, $2 the same as a number, $3 all the fractions, and $4 the place of this one among them. */
static const char *summary_template(const char *statistic) {
    static const char *const templates[][2] = {{"count", "count($1)"},
                                               {"count_distinct", "count(DISTINCT $1)"},
                                               {"approx_count_distinct", "approx_count_distinct($1)"},
                                               {"mean", "avg($2)"},
                                               {"stddev", "stddev($2)"},
                                               {"min", "min($1)"},
                                               {"max", "max($1)"}};
    for (size_t i = 0; i < FS_COUNT_OF(templates); i++)
        if (strcasecmp(statistic, templates[i][0]) == 0) return templates[i][1];
    return NULL;
}

static FsStatus read_fractions(Analyzer *analyzer, NameList statistics, const Expr **out) {
    ExprList fractions = {0};
    LIST_EACH (statistic, statistics) {
        if (summary_template(*statistic)) continue;
        Bytes text = bytes_of(*statistic);
        double percent;
        if (text.size == 0 || text.data[--text.size] != '%' || !java_double_parse(text, &percent))
            return fs_fail(analyzer->err, "UNRECOGNIZED_STATISTIC", "'%s' is not a statistic of `summary`.",
                           *statistic);
        if (!(percent >= 0 && percent <= 100))
            return fail_requirement(analyzer->err, "Percentiles must be in the range [0, 1].");
        list_push(analyzer->arena, &fractions, double_literal(analyzer->arena, percent / 100));
    }
    return typed_call(analyzer->typer, "array", fractions, out);
}

/* Spark prints the percentile of a decimal with the digits of a double, unless it also counts distinct values. */
static const char SHORTEST_DIGITS[] = "if(abs($1) < 1E7 AND (abs($1) >= 1E-3 OR $1 = 0), string(double($1)), "
                                      "regexp_replace(regexp_replace(string($1), '[.]0*$|([.][0-9]*[1-9])0+$', '$1'), "
                                      "'^(-?0[.]0+[1-9])$', '$10'))";

/* Appends one statistic of each number and string column, as strings. */
static FsStatus summarize(Analyzer *analyzer, ExprList columns, const char *template, ExprList percentile,
                          bool shortens_decimals, ExprList *out) {
    LIST_EACH (column, columns) {
        const Expr *number = *column, *cell;
        if (number->type->kind == TYPE_STRING)
            FS_TRY(typed_cast(analyzer->typer, number, &type_double, CAST_TRY, &number));
        FS_TRY(expand_template(analyzer, template,
                               exprs_concatenate(analyzer->arena, ARGS(*column, number), percentile), &cell));
        if (shortens_decimals && cell->type->kind == TYPE_DECIMAL)
            FS_TRY(expand_template(analyzer, SHORTEST_DIGITS, ARGS(cell), &cell));
        FS_TRY(typed_cast(analyzer->typer, cell, &type_string, cast_mode_of(analyzer->settings), &cell));
        list_push(analyzer->arena, out, expr_alias(analyzer->arena, cell, (*column)->name));
    }
    return FS_OK;
}

FsStatus analyze_summary(Analyzer *analyzer, const Plan *node, Plan **inputs, Plan **out) {
    static const char *defaults[] = {"count", "mean", "stddev", "min", "25%", "50%", "75%", "max"};
    Arena *arena = analyzer->arena;
    NameList statistics = node->names.count ? node->names : (NameList){defaults, FS_COUNT_OF(defaults)}, names = {0};
    ExprList columns = {0}, cells = {0}, named = {0};
    list_push(arena, &names, "summary");
    LIST_EACH (column, inputs[0]->output) {
        if (!type_is_numeric((*column)->type) && (*column)->type->kind != TYPE_STRING) continue;
        list_push(arena, &columns, *column);
        list_push(arena, &names, (*column)->name);
    }
    bool counts_distinct = false;
    LIST_EACH (statistic, statistics) counts_distinct |= strcasecmp(*statistic, "count_distinct") == 0;
    const Expr *fractions, *stack;
    FS_TRY(read_fractions(analyzer, statistics, &fractions));
    for (uint32_t i = 0, place = 0; i < statistics.count; i++) {
        const char *template = summary_template(statistics.items[i]);
        list_push(arena, &cells, expr_alias(arena, typed_string(arena, statistics.items[i]), "summary"));
        FS_TRY(summarize(analyzer, columns, template ? template : "get(percentile_approx($2, $3), $4)",
                         ARGS(fractions, typed_integer(arena, &type_int, place)), !template && !counts_distinct,
                         &cells));
        place += !template;
    }
    FS_TRY(select_from(analyzer, columns.count ? inputs[0] : plan_one_row(arena), cells, out));
    FS_TRY(typed_call(analyzer->typer, "stack",
                      exprs_concatenate(arena, ARGS(typed_integer(arena, &type_int, statistics.count)), (*out)->output),
                      &stack));
    FS_TRY(name_generated(analyzer, stack, names, &named));
    return select_from(analyzer, *out, named, out);
}

static FsStatus resolve_doubles(Analyzer *analyzer, const Plan *input, NameList names, ExprList *out) {
    LIST_EACH (name, names) {
        const Expr *value;
        FS_TRY(resolve_column_name(analyzer, input, *name, &value));
        if (!type_is_numeric(value->type))
            return fail_requirement(analyzer->err, "This statistic needs numbers, but `%s` is \"%s\".", *name,
                                    type_sql_name(analyzer->arena, value->type));
        FS_TRY(typed_coerce(analyzer->typer, value, &type_double, &value));
        list_push(analyzer->arena, out, value);
    }
    return FS_OK;
}

/* An array for each column, which is empty if it has no numbers. */
static FsStatus quantiles_of(Analyzer *analyzer, const Plan *node, ExprList columns, const Expr **out) {
    Arena *arena = analyzer->arena;
    double error = node->statistic.parameter;
    int64_t accuracy = error > 1.0 / INT32_MAX ? (int64_t)ceil(1 / fmin(error, 1)) : 0;
    const Expr *fractions;
    FS_TRY(resolve_own(analyzer, syntax_call(arena, "array", node->exprs), &fractions));
    LIST_EACH (column, columns)
        FS_TRY(expand_template(analyzer,
                               accuracy == 0 ? "coalesce(exact_quantiles(nanvl($1, NULL), $2), array())"
                                             : "coalesce(percentile_approx(nanvl($1, NULL), $2, $3), array())",
                               ARGS(*column, fractions, typed_integer(arena, &type_long, accuracy)), column));
    return typed_call(analyzer->typer, "array", columns, out);
}

static FsStatus frequent_items_of(Analyzer *analyzer, const Plan *node, const Plan *input, ExprList *out) {
    Arena *arena = analyzer->arena;
    LIST_EACH (name, node->names) {
        const Expr *value;
        FS_TRY(resolve_column_name(analyzer, input, *name, &value));
        FS_TRY(typed_call(analyzer->typer, "frequent_items",
                          ARGS(value, double_literal(arena, node->statistic.parameter)), &value));
        list_push(arena, out, expr_alias(arena, value, arena_printf(arena, "%s_freqItems", *name)));
    }
    return FS_OK;
}

FsStatus analyze_statistic(Analyzer *analyzer, const Plan *node, Plan **inputs, Plan **out) {
    static const char *const names[] = {"cov", "corr", "approx_quantiles"};
    static const char *const templates[] = {"coalesce(covar_samp(coalesce($1, 0D), coalesce($2, 0D)), 0D)",
                                            "coalesce(corr(coalesce($1, 0D), coalesce($2, 0D)), double('NaN'))"};
    StatisticKind kind = node->statistic.kind;
    ExprList columns = {0};
    if (kind == STATISTIC_FREQUENT_ITEMS) {
        FS_TRY(frequent_items_of(analyzer, node, inputs[0], &columns));
    } else {
        const Expr *value;
        FS_TRY(resolve_doubles(analyzer, inputs[0], node->names, &columns));
        FS_TRY(kind == STATISTIC_QUANTILES ? quantiles_of(analyzer, node, columns, &value)
                                           : expand_template(analyzer, templates[kind], columns, &value));
        columns = exprs_of(analyzer->arena, expr_alias(analyzer->arena, value, names[kind]));
    }
    FS_TRY(group_by(analyzer, inputs[0], (ExprList){0}, (GroupingSets){0}, out));
    return select_grouped(analyzer, *out, NULL, columns, out);
}

/* The condition that a metric breaks, or NULL. */
static const char *metric_fault(const Expr *expr) {
    if (expr->kind == EXPR_WINDOW) return "INVALID_OBSERVED_METRICS.WINDOW_EXPRESSIONS_UNSUPPORTED";
    if (expr->kind == EXPR_COLUMN) return "INVALID_OBSERVED_METRICS.NON_AGGREGATE_FUNC_ARG_IS_ATTRIBUTE";
    if (expr->kind == EXPR_AGGREGATE)
        return expr->is_distinct  ? "INVALID_OBSERVED_METRICS.AGGREGATE_EXPRESSION_WITH_DISTINCT_UNSUPPORTED"
               : expr->has_filter ? "INVALID_OBSERVED_METRICS.AGGREGATE_EXPRESSION_WITH_FILTER_UNSUPPORTED"
                                  : NULL;
    const char *fault = NULL;
    for (uint32_t i = 0; !fault && i < expr->args.count; i++) fault = metric_fault(expr->args.items[i]);
    bool is_random = expr->kind == EXPR_CALL && expr->function->flags & FN_NONDETERMINISTIC;
    return is_random ? "INVALID_OBSERVED_METRICS.NON_AGGREGATE_FUNC_ARG_IS_NON_DETERMINISTIC" : fault;
}

FsStatus analyze_observe(Analyzer *analyzer, const Plan *node, Plan **inputs, Plan **out) {
    ExprList named = {0};
    FS_TRY(resolve_named(analyzer, &(Scope){{inputs[0]}}, node->exprs, &named));
    LIST_EACH (metric, named)
        if (metric_fault(*metric))
            return fs_fail(analyzer->err, metric_fault(*metric),
                           "\"%s\" cannot be observed. A metric is made of plain aggregates and constants.",
                           (*metric)->name);
    Plan *metrics;
    FS_TRY(group_by(analyzer, inputs[0], (ExprList){0}, (GroupingSets){0}, &metrics));
    FS_TRY(select_grouped(analyzer, metrics, NULL, named, &metrics));
    *out = node_above(analyzer, PLAN_OBSERVE, inputs[0]);
    (*out)->name = node->name;
    (*out)->metrics = metrics;
    return FS_OK;
}
