/* Makes typed expressions from typed operands by Spark's coercion rules, working out constant results on the way. The
 * analyzer and the optimizer both build with it. */
#pragma once

#include "plan/expr_tools.h"
#include "plan/syntax.h"

typedef struct Typer {
    Arena *arena;
    const QueryContext *query;
    const SqlSettings *settings;
    FsError *err;
    struct RewriteList *rewrites; /* where the optimizer notes what it does */
} Typer;

const Expr *typed_null(Arena *arena, const Type *type);
const Expr *typed_integer(Arena *arena, const Type *type, int64_t value);
const Expr *typed_string(Arena *arena, const char *text);

const Expr *typed_lambda(Arena *arena, const Expr *body, ExprList variables);

/* Sets `constant` if the arguments are constant. An error is left for the rows that reach the expression. */
FS_MUST_CHECK FsStatus typed_fold(const Typer *typer, Expr *expr, const Expr **out);

FS_MUST_CHECK FsStatus typed_cast(const Typer *typer, const Expr *value, const Type *type, CastMode mode,
                                  const Expr **out);
/* An implicit cast, or the value itself if it has the type. */
FS_MUST_CHECK FsStatus typed_coerce(const Typer *typer, const Expr *value, const Type *type, const Expr **out);

/* A call of a function in the table: EXPR_CALL, or EXPR_AGGREGATE. */
FS_MUST_CHECK FsStatus typed_call(const Typer *typer, const char *name, ExprList args, const Expr **out);
/* EXPR_AND, EXPR_OR, EXPR_CASE, EXPR_COALESCE or EXPR_IN. */
FS_MUST_CHECK FsStatus typed_form(const Typer *typer, ExprKind kind, ExprList args, const Expr **out);
FS_MUST_CHECK FsStatus typed_field(const Typer *typer, const Expr *value, uint32_t index, const Expr **out);
