/* Resolves expressions, function calls aside. */
#include "analyze/windows.h"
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
    case EXPR_SQL: FS_TRY(parse_if_text(analyzer, &expr)); return resolve(analyzer, scope, expr, out);
    case EXPR_OVER: return resolve_window(analyzer, scope, expr, out);
    case EXPR_SUBQUERY: return resolve_subquery(analyzer, scope, expr, out);
    case EXPR_RESOLVED: *out = expr->args.items[0]; return FS_OK;
    case EXPR_NAMED_ARGUMENT:
        return fs_fail(analyzer->err, "NAMED_PARAMETERS_NOT_SUPPORTED", "The argument `%s` cannot be named here.",
                       expr->name);
    case EXPR_MULTI_ALIAS:
        return fs_fail(analyzer->err, "MULTI_ALIAS_WITHOUT_GENERATOR", "Only a generator takes a list of aliases.");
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
    LIST_EACH (item, exprs) {
        const Expr *expr = *item;
        FS_TRY(parse_if_text(analyzer, &expr));
        if (expr->kind == EXPR_STAR) {
            FS_TRY(expand_star(analyzer, scope, expr, out));
            continue;
        }
        FS_TRY(resolve(analyzer, scope, expr, &expr));
        list_push(analyzer->arena, out, expr);
    }
    return FS_OK;
}

/* A dotted name is called after its last part, and a cast of something that has a name keeps that name. */
static const char *default_name(Analyzer *analyzer, const Expr *written, const Expr *resolved) {
    const Expr *inner = written->kind == EXPR_CAST ? written->args.items[0] : written;
    bool is_bare_call = resolved->kind == EXPR_CALL && resolved->args.count == 0 && !resolved->name; /* current_date */
    if (inner->kind == EXPR_NAME && !is_bare_call) return inner->parts.items[inner->parts.count - 1];
    return inner->kind == EXPR_ALIAS ? inner->name : name_of(analyzer, resolved);
}

static FsStatus resolve_item(Analyzer *analyzer, Scope *scope, const Expr *item, ExprList *out) {
    FS_TRY(parse_if_text(analyzer, &item));
    if (item->kind == EXPR_STAR) return expand_star(analyzer, scope, item, out);
    NameList names =
        item->kind == EXPR_MULTI_ALIAS ? item->parts : (NameList){(const char **)&item->name, item->kind == EXPR_ALIAS};
    const Expr *written = item, *value;
    while (written->kind == EXPR_ALIAS || written->kind == EXPR_MULTI_ALIAS) {
        written = written->args.items[0];
        FS_TRY(parse_if_text(analyzer, &written));
    }
    scope->select_item = written;
    FS_TRY(resolve(analyzer, scope, written, &value));
    if (is_generator(value)) return name_generated(analyzer, value, names, out);
    if (item->kind == EXPR_MULTI_ALIAS) return resolve(analyzer, scope, item, &value);
    if (item->kind == EXPR_ALIAS || value->kind != EXPR_COLUMN) {
        Expr *alias = expr_alias(analyzer->arena, value, default_name(analyzer, item, value));
        if (item->kind == EXPR_ALIAS && item->metadata) alias->metadata = item->metadata;
        if (item->kind == EXPR_ALIAS) list_push(analyzer->arena, &scope->aliases, alias);
        value = alias;
    }
    list_push(analyzer->arena, out, value);
    return FS_OK;
}

FsStatus resolve_named(Analyzer *analyzer, const Scope *scope, ExprList exprs, ExprList *out) {
    Scope growing = *scope;
    growing.aliases.capacity = 0;
    LIST_EACH (expr, exprs) FS_TRY(resolve_item(analyzer, &growing, *expr, out));
    return FS_OK;
}
