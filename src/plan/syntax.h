/* Building unresolved expressions. */
#pragma once

#include "plan/expr.h"

/* A list of the given expressions, for passing on the spot. */
#define ARGS(...) \
    ((ExprList){(const Expr *[]){__VA_ARGS__}, sizeof((const Expr *[]){__VA_ARGS__}) / sizeof(const Expr *)})

/* Each copies `args`. */
Expr *syntax_node(Arena *arena, ExprKind kind, ExprList args);
Expr *syntax_call(Arena *arena, const char *name, ExprList args);
/* A sort key in the default order, which has nulls first. */
Expr *syntax_ascending(Arena *arena, const Expr *value);
Expr *syntax_name(Arena *arena, const char *name);
Expr *syntax_alias(Arena *arena, const Expr *value, const char *name);
Expr *syntax_resolved(Arena *arena, const Expr *analyzed);
