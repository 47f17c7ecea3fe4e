/* Calls that take lambdas. */
#include "analyze/analyzer.h"
#include "functions/collections/higher_order.h"

FsStatus find_variable(Analyzer *analyzer, const Expr *name, const Expr **out) {
    *out = NULL;
    for (uint32_t i = analyzer->variables.count; !*out && !name->frame_tag && i-- > 0;) {
        const Expr *variable = analyzer->variables.items[i];
        if (variable->name && names_equal(analyzer, variable->name, name->parts.items[0])) *out = variable;
    }
    for (uint32_t i = 1; *out && i < name->parts.count; i++)
        FS_TRY(extract_value(analyzer, *out, typed_string(analyzer->arena, name->parts.items[i]), out));
    return FS_OK;
}

static FsStatus check_variables(Analyzer *analyzer, NameList names, uint32_t expected_count) {
    if (names.count != expected_count)
        return fs_fail(analyzer->err, "INVALID_LAMBDA_FUNCTION_CALL.NUM_ARGS_MISMATCH",
                       "The lambda should have %u arguments, but has %u.", expected_count, names.count);
    for (uint32_t i = 0; i < names.count; i++)
        for (uint32_t j = 0; j < i; j++)
            if (names_equal(analyzer, names.items[i], names.items[j]))
                return fs_fail(analyzer->err, "INVALID_LAMBDA_FUNCTION_CALL.DUPLICATE_ARG_NAMES",
                               "The lambda has two arguments called `%s`.", names.items[i]);
    return FS_OK;
}

static FsStatus check_body(Analyzer *analyzer, const Expr *body) {
    if (expr_contains(body, EXPR_SUBQUERY))
        return fs_fail(analyzer->err, "UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.HIGHER_ORDER_FUNCTION",
                       "A lambda cannot hold a subquery.");
    if (expr_contains(body, EXPR_PYTHON_UDF))
        return fs_fail(analyzer->err, "UNSUPPORTED_FEATURE.LAMBDA_FUNCTION_WITH_PYTHON_UDF",
                       "A lambda cannot call a Python function.");
    return FS_OK;
}

/* Any other expression in a lambda's place is a lambda that ignores its arguments. */
static FsStatus resolve_lambda(Analyzer *analyzer, const Scope *scope, const Expr *written, FieldList parameters,
                               const Expr **out) {
    Arena *arena = analyzer->arena;
    bool is_lambda = written->kind == EXPR_LAMBDA;
    if (is_lambda) FS_TRY(check_variables(analyzer, written->parts, parameters.count));
    ExprList outer = analyzer->variables, own = {0};
    for (uint32_t i = 0; i < parameters.count; i++) {
        Expr *variable = expr_new(arena, EXPR_VARIABLE);
        variable->name = is_lambda ? written->parts.items[i] : NULL;
        variable->type = parameters.items[i].type;
        variable->nullable = parameters.items[i].nullable;
        variable->id = outer.count + i;
        list_push(arena, &own, variable);
    }
    const Expr *body;
    analyzer->variables = exprs_concatenate(arena, outer, own);
    FsStatus status = resolve(analyzer, scope, is_lambda ? written->args.items[0] : written, &body);
    analyzer->variables = outer;
    FS_TRY(status);
    *out = typed_lambda(arena, body, own);
    return check_body(analyzer, body);
}

FsStatus resolve_higher_order(Analyzer *analyzer, const Scope *scope, const FunctionDef *def, const Expr *call,
                              const Expr **out) {
    FS_TRY(function_check_arity(analyzer->arena, def, call->args.count, analyzer->err));
    uint32_t value_count = def->higher_order->value_count;
    Argument *values = arena_new_array(analyzer->arena, Argument, value_count);
    ExprList args = {arena_array(analyzer->arena, const Expr *, call->args.count), call->args.count};
    for (uint32_t i = 0; i < value_count; i++) {
        if (call->args.items[i]->kind == EXPR_LAMBDA)
            return fs_fail(analyzer->err, "INVALID_LAMBDA_FUNCTION_CALL.PARAMETER_DOES_NOT_ACCEPT_LAMBDA_FUNCTION",
                           "Argument %u of `%s` cannot be a lambda.", i + 1, def->name);
        FS_TRY(resolve(analyzer, scope, call->args.items[i], &args.items[i]));
        values[i] = (Argument){args.items[i]->type, args.items[i]->nullable};
    }
    for (uint32_t i = value_count; i < args.count; i++) {
        const Expr *written = call->args.items[i];
        LambdaSite site = {analyzer->arena, analyzer->settings, values, i - value_count,
                           written->kind == EXPR_LAMBDA ? written->parts.count : 0};
        FieldList parameters = {0};
        FS_TRY(def->higher_order->parameters(&site, &parameters, analyzer->err));
        FS_TRY(resolve_lambda(analyzer, scope, written, parameters, &args.items[i]));
    }
    return typed_call(analyzer->typer, def->name, args, out);
}
