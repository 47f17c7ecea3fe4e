/* SQL text inside plans and expressions. */
#include <strings.h>

#include "analyze/analyzer.h"
#include "catalog/config_keys.h"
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
    return (SqlContext){analyzer->arena, analyzer->settings, .evaluate_text = evaluate_text,
                        .evaluate_context = analyzer, .err = analyzer->err};
}

FsStatus parse_if_text(Analyzer *analyzer, const Expr **expr) {
    if ((*expr)->kind != EXPR_SQL) return FS_OK;
    SqlContext context = sql_context(analyzer);
    return sql_parse_expression(&context, (*expr)->text, expr);
}

FsStatus resolve_own(Analyzer *analyzer, const Expr *expr, const Expr **out) {
    bool was_own = analyzer->is_own_syntax;
    analyzer->is_own_syntax = true;
    FsStatus status = resolve(analyzer, &(Scope){0}, expr, out);
    analyzer->is_own_syntax = was_own;
    return status;
}

FsStatus expand_template(Analyzer *analyzer, const char *text, ExprList values, const Expr **out) {
    SqlContext context = sql_context(analyzer);
    LIST_EACH (value, values)
        list_push(analyzer->arena, &context.template_values, syntax_resolved(analyzer->arena, *value));
    FS_TRY(sql_parse_expression(&context, bytes_of(text), out));
    return resolve_own(analyzer, *out, out);
}

/* ${name} is the setting of that name, or nothing. The server's environment is not for its clients to read. */
static FsStatus substitute_variables(Analyzer *analyzer, Bytes text, Bytes *out) {
    Arena *arena = analyzer->arena;
    Config *config = analyzer->context->config;
    *out = text;
    if (!memmem(text.data, text.size, "${", 2) || strcasecmp(config_get(config, arena, CONFIG_SUBSTITUTE), "true") != 0)
        return FS_OK;
    TextBuffer result = text_make(arena);
    const char *next = text.data, *end = next + text.size;
    for (const char *start; (start = memmem(next, (size_t)(end - next), "${", 2));) {
        const char *close = start + 2;
        while (close < end && *close != '}' && (uint8_t)*close > ' ') close++;
        bool is_reference = close < end && *close == '}' && close > start + 2;
        text_append(&result, (Bytes){next, (size_t)((is_reference ? start : close) - next)});
        next = close + is_reference;
        if (!is_reference) continue;
        const char *name = arena_string(arena, (Bytes){start + 2, (size_t)(close - start - 2)}),
                   *colon = strchr(name, ':');
        if (strncmp(name, "env:", 4) == 0 || strncmp(name, "system:", 7) == 0)
            return fs_unsupported(analyzer->err, "The variable ${%s} in SQL text", name);
        const char *value = config_get(config, arena, colon ? colon + 1 : name);
        text_puts(&result, value ? value : "");
        FS_TRY(arena_check(arena, analyzer->err));
    }
    text_append(&result, (Bytes){next, (size_t)(end - next)});
    *out = text_bytes(&result);
    return FS_OK;
}

FsStatus analyze_sql(Analyzer *analyzer, const Plan *node, Plan **inputs, Plan **out) {
    SqlContext context = sql_context(analyzer);
    context.parameters = node->sql.parameters;
    Bytes text = node->sql.text;
    if (!analyzer->view || !analyzer->view->stored) FS_TRY(substitute_variables(analyzer, text, &text));
    FS_TRY(sql_parse_statement(&context, text, out));
    return analyze_plan(analyzer, *out, out);
}
