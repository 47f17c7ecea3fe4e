/* Resolves expressions, function calls aside. */
#include "analyze/analyzer.h"
#include "base/nesting.h"

const Expr *shown_as(Analyzer *analyzer, const Expr *expr, const char *text) {
    if (expr->kind == EXPR_COLUMN || expr->kind == EXPR_ALIAS ||
        expr->kind == EXPR_VARIABLE) { /* they need their name */
        Expr *wrapper = expr_new(analyzer->arena, EXPR_COALESCE);
        *wrapper = (Expr){EXPR_COALESCE, exprs_of(analyzer->arena, expr), expr->type, expr->nullable, text};
        return wrapper;
    }
    Expr *copy = expr_copy(analyzer->arena, expr);
    copy->name = text;
    return copy;
}

static FsStatus resolve_node(Analyzer *analyzer, const Scope *scope, const Expr *expr, const Expr **out) {
    Arena *arena = analyzer->arena;
    switch (expr->kind) {
    case EXPR_NAME:
        FS_TRY(find_variable(analyzer, expr, out));
        return *out ? FS_OK : resolve_name(analyzer, scope, expr, out);
    case EXPR_LAMBDA:
        return fs_fail(analyzer->err, "INVALID_LAMBDA_FUNCTION_CALL.NON_HIGHER_ORDER_FUNCTION",
                       "A lambda can only be an argument of a function that takes one.");
    case EXPR_FUNCTION: return resolve_function(analyzer, scope, expr, out);
    case EXPR_PYTHON_UDF: return resolve_python_call(analyzer, scope, expr, out);
    case EXPR_SQL: return fs_unsupported(analyzer->err, "An expression in SQL text");
    case EXPR_STAR:
        return fs_fail(analyzer->err, "INVALID_USAGE_OF_STAR_OR_REGEX", "Invalid usage of '*' in an expression.");
    case EXPR_LITERAL: *out = expr_literal(arena, expr->value); return FS_OK;
    default: break;
    }
    const Expr *value, *key;
    FS_TRY(resolve(analyzer, scope, expr->args.items[0], &value));
    if (expr->kind == EXPR_CAST)
        return typed_cast(analyzer->typer, value, expr->type,
                          expr->has_cast_mode ? expr->cast_mode : cast_mode_of(analyzer->settings), out);
    if (expr->kind == EXPR_EXTRACT) {
        FS_TRY(resolve(analyzer, scope, expr->args.items[1], &key));
        return extract_value(analyzer, value, key, out);
    }
    Expr *copy =
        expr->kind == EXPR_ALIAS ? expr_alias(arena, expr_unaliased(value), expr->name) : expr_copy(arena, expr);
    if (expr->kind == EXPR_ALIAS && expr->metadata) copy->metadata = expr->metadata;
    if (expr->kind == EXPR_SORT_KEY) {
        copy->args = exprs_of(arena, value);
        copy->type = value->type;
        copy->nullable = value->nullable;
    }
    *out = copy;
    return FS_OK;
}

FsStatus resolve(Analyzer *analyzer, const Scope *scope, const Expr *expr, const Expr **out) {
    FS_TRY(nesting_check(++analyzer->depth, analyzer->err));
    FS_TRY(resolve_node(analyzer, scope, expr, out));
    analyzer->depth--;
    return FS_OK;
}

FsStatus resolve_all(Analyzer *analyzer, const Scope *scope, ExprList exprs, ExprList *out) {
    LIST_EACH (expr, exprs) {
        if ((*expr)->kind == EXPR_STAR) {
            FS_TRY(expand_star(analyzer, scope, *expr, out));
            continue;
        }
        const Expr *resolved;
        FS_TRY(resolve(analyzer, scope, *expr, &resolved));
        list_push(analyzer->arena, out, resolved);
    }
    return FS_OK;
}

/* A dotted name is called after its last part, and a cast of something that has a name keeps that name. */
static const char *default_name(Analyzer *analyzer, const Expr *written, const Expr *resolved) {
    const Expr *inner = written->kind == EXPR_CAST ? written->args.items[0] : written;
    if (inner->kind == EXPR_NAME) return inner->parts.items[inner->parts.count - 1];
    return inner->kind == EXPR_ALIAS ? inner->name : name_of(analyzer, resolved);
}

FsStatus resolve_named(Analyzer *analyzer, const Scope *scope, ExprList exprs, ExprList *out) {
    LIST_EACH (expr, exprs) {
        uint32_t first = out->count;
        FS_TRY(resolve_all(analyzer, scope, (ExprList){expr, 1}, out));
        for (const Expr **item = out->items + first; out->count > first && item < out->items + out->count; item++)
            if ((*item)->kind != EXPR_COLUMN && (*item)->kind != EXPR_ALIAS)
                *item = expr_alias(analyzer->arena, *item, default_name(analyzer, *expr, *item));
    }
    return FS_OK;
}
