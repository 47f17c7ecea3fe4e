/* Analysed expressions as text. */
#pragma once

#include "plan/column_map.h"

/* The name that Spark gives a column computed by this expression: "round(sum(x), 2)". */
const char *expr_name(Arena *arena, const Expr *expr, const SqlSettings *settings);

/* "name(a, b)", or a template as in FunctionDef.display. */
const char *call_name(Arena *arena, const char *name, const char *display, ExprList args, const SqlSettings *settings);

typedef struct ExprStyle {
    const SqlSettings *settings;
    ColumnMap *numbers;  /* gives each column a `#number` as it first appears, or NULL for bare names */
    bool hides_verdicts; /* on whether each Python function is compiled */
} ExprStyle;

/* As plans show them: what is really computed, with implicit casts, and strings in quotes. */
const char *exprs_text(Arena *arena, ExprList exprs, ExprStyle style);
static inline const char *expr_text(Arena *arena, const Expr *expr, ExprStyle style) {
    return exprs_text(arena, (ExprList){&expr, 1}, style);
}

/* Text that parses to the same expression. */
FS_MUST_CHECK FsStatus expr_to_sql(Arena *arena, const Expr *expr, const SqlSettings *settings, const char **out,
                                   FsError *err);
