/* Spark SQL text to unresolved plans and expressions. The result does not point into the text. */
#pragma once

#include "plan/plan.h"

typedef struct SqlContext {
    Arena *arena;
    const SqlSettings *settings;
    SqlParameters parameters;
    ExprList template_values; /* $1, $2, ... in the engine's own text */
    /* The value of a constant string expression, as in IDENTIFIER(...). */
    FsStatus (*evaluate_text)(void *context, const Expr *expr, Bytes *out);
    void *evaluate_context;
    FsError *err;
} SqlContext;

/* A query, or a PLAN_COMMAND. */
FS_MUST_CHECK FsStatus sql_parse_statement(const SqlContext *context, Bytes text, Plan **out);

/* One item of a select list, which may have an alias. */
FS_MUST_CHECK FsStatus sql_parse_expression(const SqlContext *context, Bytes text, const Expr **out);
/* Several, with commas between them. */
FS_MUST_CHECK FsStatus sql_parse_expressions(const SqlContext *context, Bytes text, ExprList *out);

/* A name such as a.`b c`, and nothing else. Appends its parts to `out`. */
FS_MUST_CHECK FsStatus sql_parse_name(const SqlContext *context, Bytes text, NameList *out);

/* The same, and perhaps AS and an alias. */
FS_MUST_CHECK FsStatus sql_parse_aliased_name(const SqlContext *context, Bytes text, NameList *out, const char **alias);

/* Takes a statement off the front of a script: from its first token up to its `;`, which is left out. If there is no
 * `;` it returns false, and the statement runs to the end. It is empty if there are only spaces and comments. */
bool sql_take_statement(Arena *scratch, Bytes *script, Bytes *out);
