/* Subqueries. Each outer value that one uses becomes a parameter, so its plan reads no column but its own. */
#include "analyze/analyzer.h"
#include "functions/coercion.h"

typedef struct Correlation {
    const Scope *scope;
    ExprList parameters, values;
    ExprList mentions; /* the values as often as they are written, for the name */
} Correlation;

static FsStatus analyze_within(Analyzer *analyzer, Correlation *correlation, const Plan *node, Plan **out) {
    Correlation *enclosing = analyzer->correlation;
    analyzer->correlation = correlation;
    FsStatus status = analyze_plan(analyzer, node, out);
    analyzer->correlation = enclosing;
    return status;
}

FsStatus analyze_correlated(Analyzer *analyzer, const Scope *outer, const Plan *node, Plan **out, ExprList *parameters,
                            ExprList *values) {
    Correlation correlation = {outer};
    FS_TRY(analyze_within(analyzer, &correlation, node, out));
    *parameters = correlation.parameters;
    *values = correlation.values;
    return FS_OK;
}

static const Expr *parameter_for(Analyzer *analyzer, const Expr *value) {
    Correlation *correlation = analyzer->correlation;
    for (uint32_t i = 0; i < correlation->values.count; i++)
        if (expr_equal(correlation->values.items[i], value)) return correlation->parameters.items[i];
    Expr *parameter = expr_new_column(analyzer->arena, name_of(analyzer, value), value->type, value->nullable);
    parameter->kind = EXPR_OUTER;
    list_push(analyzer->arena, &correlation->parameters, parameter);
    list_push(analyzer->arena, &correlation->values, value);
    return parameter;
}

/* As in Spark, a subquery sees one level out. */
FsStatus find_outer(Analyzer *analyzer, const Expr *name, const Expr **out) {
    *out = NULL;
    if (!analyzer->correlation) return FS_OK;
    const Scope *scope = analyzer->correlation->scope;
    FS_TRY(name->frame_tag ? find_frame_column(analyzer, scope, name, out)
                           : find_in_scope(analyzer, scope, name->parts, out));
    if (!*out) return FS_OK;
    list_push(analyzer->arena, &analyzer->correlation->mentions, *out);
    *out = parameter_for(analyzer, *out);
    return FS_OK;
}

static const Expr *value_of_parameter(void *context, const Expr *expr) {
    const Correlation *correlation = context;
    return expr->kind == EXPR_OUTER ? correlation->values.items[columns_find(correlation->parameters, expr->id)] : NULL;
}

uint32_t outer_mark(const Analyzer *analyzer) {
    return analyzer->correlation ? analyzer->correlation->values.count : 0;
}

FsStatus lift_outer_aggregate(Analyzer *analyzer, uint32_t mark, const Expr **aggregate) {
    Correlation *correlation = analyzer->correlation;
    if (!correlation || !expr_contains(*aggregate, EXPR_OUTER)) return FS_OK;
    if (expr_contains(*aggregate, EXPR_COLUMN))
        return fs_fail(
            analyzer->err, "UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.AGGREGATE_FUNCTION_MIXED_OUTER_LOCAL_REFERENCES",
            "\"%s\" mixes columns of the subquery and of the query around it.", name_of(analyzer, *aggregate));
    const Expr *value = expr_rewrite(analyzer->arena, *aggregate, value_of_parameter, correlation);
    correlation->values.count = correlation->parameters.count = mark; /* else its columns would have to be keys */
    *aggregate = parameter_for(analyzer, value);
    return FS_OK;
}

/* Casts each value, and the subquery's column beside it, to their common type. */
static FsStatus match_types(Analyzer *analyzer, ExprList values, Plan **plan, bool *nullable) {
    ExprList columns = (*plan)->output, named = {0};
    if (values.count != columns.count)
        return fs_fail(analyzer->err, "DATATYPE_MISMATCH.IN_SUBQUERY_LENGTH_MISMATCH",
                       "IN has %u values on its left, and its subquery has %u columns.", values.count, columns.count);
    for (uint32_t i = 0; i < values.count; i++) {
        const Expr **value = &values.items[i], *column = columns.items[i];
        const Type *common = coerce_common_type(analyzer->arena, (*value)->type, column->type, analyzer->settings);
        if (!common)
            return fs_fail(analyzer->err, "DATATYPE_MISMATCH.IN_SUBQUERY_DATA_TYPE_MISMATCH",
                           "IN cannot compare \"%s\" with \"%s\".", type_sql_name(analyzer->arena, (*value)->type),
                           type_sql_name(analyzer->arena, column->type));
        FS_TRY(check_orderable(analyzer->arena, "in", common, analyzer->err));
        FS_TRY(typed_coerce(analyzer->typer, *value, common, value));
        FS_TRY(typed_coerce(analyzer->typer, column, common, &column));
        *nullable |= (*value)->nullable || column->nullable;
        list_push(analyzer->arena, &named, expr_alias(analyzer->arena, column, columns.items[i]->name));
    }
    *plan = project_of(analyzer, *plan, named);
    return FS_OK;
}

static const char *subquery_name(Analyzer *analyzer, SubqueryKind kind, ExprList compared, ExprList mentions) {
    static const char *const names[] = {"scalarsubquery", "exists", "listquery"};
    const char *call = call_name(analyzer->arena, names[kind], NULL, mentions, analyzer->settings);
    if (kind != SUBQUERY_IN) return call;
    if (compared.count == 1)
        return arena_printf(analyzer->arena, "(%s IN (%s))", name_of(analyzer, compared.items[0]), call);
    TextBuffer fields = text_make(analyzer->arena);
    LIST_EACH (value, compared)
        text_printf(&fields, "%s'%s', %s", fields.size ? ", " : "", name_of(analyzer, *value),
                    name_of(analyzer, *value));
    return arena_printf(analyzer->arena, "(named_struct(%s) IN (%s))", text_string(&fields), call);
}

FsStatus resolve_subquery(Analyzer *analyzer, const Scope *scope, const Expr *expr, const Expr **out) {
    if (expr->subquery->kind == SUBQUERY_TABLE)
        return fs_fail(analyzer->err, "UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.UNSUPPORTED_TABLE_ARGUMENT",
                       "Only a Python table function takes a table as an argument.");
    Subquery *subquery = arena_copy(analyzer->arena, expr->subquery, sizeof(Subquery));
    Expr *resolved = expr_new(analyzer->arena, EXPR_SUBQUERY);
    ExprList compared = {0};
    Correlation correlation = {scope};
    Plan *plan;
    FS_TRY(resolve_all(analyzer, scope, expr->args, &compared));
    FS_TRY(analyze_within(analyzer, &correlation, subquery->plan, &plan));
    resolved->type = &type_boolean;
    if (subquery->kind == SUBQUERY_IN) FS_TRY(match_types(analyzer, compared, &plan, &resolved->nullable));
    if (subquery->kind == SUBQUERY_SCALAR) {
        if (plan->output.count != 1)
            return fs_fail(analyzer->err,
                           "INVALID_SUBQUERY_EXPRESSION.SCALAR_SUBQUERY_RETURN_MORE_THAN_ONE_OUTPUT_COLUMN",
                           "A subquery used as a value must have one column, not %u.", plan->output.count);
        resolved->type = plan->output.items[0]->type;
        resolved->nullable = true;
    }
    subquery->plan = plan;
    analyzer->subquery_depth = FS_MAX(analyzer->subquery_depth, plan->depth);
    resolved->subquery = subquery;
    subquery->parameters = correlation.parameters;
    resolved->args = exprs_concatenate(analyzer->arena, compared, correlation.values);
    resolved->name = subquery_name(analyzer, subquery->kind, compared, correlation.mentions);
    *out = resolved;
    return FS_OK;
}
