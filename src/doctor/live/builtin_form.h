/* A compiled Python function as PySpark's built-in functions. */
#pragma once

#include "udf/program.h"

typedef struct BuiltinForm {
    /* Gives what the function gives on every row for which that returns, provided that integers stay below 2^53 and fit
     * their column, and years lie between 1000 and 9999. NULL if there is none. */
    const char *code;
    const char *obstacle; /* then why, as a clause */
    bool needs_utc;       /* it holds only if that is the session's time zone */
} BuiltinForm;

/* `arguments` are Python expressions of columns. */
BuiltinForm builtin_form(Arena *arena, const Program *program, NameList arguments);

/* `F.col("name")` */
const char *python_column_code(Arena *arena, const char *name);
