/* Calls on collated strings. Kernels know only bytes, so each call is either restated on plain strings or refused. */
#pragma once

#include "eval/typed.h"

bool exprs_have_collation(ExprList exprs);

/* What the call stands for. Leaves `*out` NULL if the function may simply take `*args`, which it can replace. */
FS_MUST_CHECK FsStatus collated_call(const Typer *typer, const char *name, ExprList *args, const Expr **out);

/* The same for a form. */
FS_MUST_CHECK FsStatus collated_form(const Typer *typer, ExprKind kind, ExprList *args, const Expr **out);

/* A value whose bytes compare as `value` does. */
FS_MUST_CHECK FsStatus collated_key(const Typer *typer, const Expr *value, const Expr **out);
