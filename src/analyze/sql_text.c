/* SQL text inside plans and expressions. */
#include "analyze/analyzer.h"
#include "eval/evaluator.h"

static bool needs_rows(const Expr *expr, const void *unused) {
    return expr->kind == EXPR_COLUMN || expr->kind == EXPR_OUTER || expr->kind == EXPR_SUBQUERY ||
           expr->kind == EXPR_AGGREGATE || expr->kind == EXPR_WINDOW || expr->kind == EXPR_PYTHON_UDF;
}

FsStatus constant_value(Analyzer *analyzer, const Expr *expr, const Vector **out) {
    *out = expr->constant;
    if (*out || expr_any(expr, needs_rows, NULL) || !expr_is_deterministic(expr)) return FS_OK;
    return evaluate_constant(analyzer->arena, analyzer->typer->query, expr, out, analyzer->err);
}

static FsStatus evaluate_text(void *context, const Expr *expr, Bytes *out) {
    Analyzer *analyzer = context;
    const Vector *value;
    FS_TRY(resolve(analyzer, &(Scope){0}, expr, &expr));
    FS_TRY(constant_value(analyzer, expr, &value));
    if (!value || expr->type->kind != TYPE_STRING || vector_is_null(value, 0))
        return fs_fail(analyzer->err,
                       !value                            ? "NOT_A_CONSTANT_STRING.NOT_CONSTANT"
                       : expr->type->kind != TYPE_STRING ? "NOT_A_CONSTANT_STRING.WRONG_TYPE"
                                                         : "NOT_A_CONSTANT_STRING.NULL",
                       "\"%s\" must be a constant string.", name_of(analyzer, expr));
    *out = vector_bytes_at(value, 0);
    return FS_OK;
}

SqlContext sql_context(Analyzer *analyzer) {
    return (SqlContext){analyzer->arena, analyzer->settings, .evaluate_text = evaluate_text, .evaluate_context = analyzer, .err = analyzer->err};
}

FsStatus parse_if_text(Analyzer *analyzer, const Expr **expr) {
    if ((*expr)->kind != EXPR_SQL) return FS_OK;
    SqlContext context = sql_context(analyzer);
    return sql_parse_expression(&context, (*expr)->text, expr);
}

FsStatus expand_template(Analyzer *analyzer, const char *text, ExprList values, const Expr **out) {
    SqlContext context = sql_context(analyzer);
    LIST_EACH (value, values) list_push(analyzer->arena, &context.template_values, syntax_resolved(analyzer->arena, *value));
    FS_TRY(sql_parse_expression(&context, bytes_of(text), out));
    return resolve(analyzer, &(Scope){0}, *out, out);
}

FsStatus analyze_sql(Analyzer *analyzer, const Plan *node, Plan **inputs, Plan **out) {
    SqlContext context = sql_context(analyzer);
    context.parameters = node->sql.parameters;
    FS_TRY(sql_parse_statement(&context, node->sql.text, out));
    return analyze_plan(analyzer, *out, out);
}
