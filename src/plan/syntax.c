#include "plan/syntax.h"

#include "plan/expr_tools.h"

Expr *syntax_node(Arena *arena, ExprKind kind, ExprList args) {
    Expr *node = expr_new(arena, kind);
    node->args = exprs_concatenate(arena, args, (ExprList){0});
    return node;
}

Expr *syntax_call(Arena *arena, const char *name, ExprList args) {
    Expr *call = syntax_node(arena, EXPR_FUNCTION, args);
    call->name = name;
    return call;
}

Expr *syntax_ascending(Arena *arena, const Expr *value) {
    Expr *key = syntax_node(arena, EXPR_SORT_KEY, ARGS(value));
    key->nulls_first = true;
    return key;
}

Expr *syntax_name(Arena *arena, const char *name) {
    Expr *node = expr_new(arena, EXPR_NAME);
    list_push(arena, &node->parts, name);
    return node;
}

Expr *syntax_alias(Arena *arena, const Expr *value, const char *name) {
    Expr *alias = syntax_node(arena, EXPR_ALIAS, ARGS(value));
    alias->name = name;
    return alias;
}

Expr *syntax_resolved(Arena *arena, const Expr *analyzed) { return syntax_node(arena, EXPR_RESOLVED, ARGS(analyzed)); }
