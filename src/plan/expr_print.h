/* Analysed expressions as text. */
#pragma once

#include "plan/expr.h"

/* The name that Spark gives a column computed by this expression: "round(sum(x), 2)". */
const char *expr_name(Arena *arena, const Expr *expr, const SqlSettings *settings);

/* "name(a, b)", or a template as in FunctionDef.display. */
const char *call_name(Arena *arena, const char *name, const char *display, ExprList args, const SqlSettings *settings);

/* As plans show it: what is really computed, with implicit casts, and strings in quotes. */
void exprs_print(TextBuffer *out, ExprList exprs, const SqlSettings *settings);

/* Text that parses to the same expression. */
FS_MUST_CHECK FsStatus expr_to_sql(Arena *arena, const Expr *expr, const SqlSettings *settings, const char **out,
                                   FsError *err);
