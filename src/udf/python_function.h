/* A Python function as a kernel, so that it can stand anywhere that a built-in function can. */
#pragma once

#include "eval/typed.h"
#include "udf/program.h"
#include "udf/python_caller.h"

/* `call` is an analysed EXPR_PYTHON_UDF. */
const BoundFunction *python_function_bind(Arena *arena, PythonPool *pool, const Expr *call);

/* A caller of that expression, once it is bound. */
FS_MUST_CHECK FsStatus python_function_open(Arena *arena, const QueryContext *query, const Expr *call,
                                            PythonCaller **out, FsError *err);

/* The same call, run by the engine as far as a worker can translate the function. Sets its `verdict`. */
FS_MUST_CHECK FsStatus python_function_compile(const Typer *typer, const Expr *call, const Expr **out);

/* What a worker made of the function, if one was asked. With it, another process can bind its copy of the call. */
Bytes python_function_translation(const Expr *call);
FS_MUST_CHECK FsStatus python_function_restore(const Typer *typer, PythonPool *pool, Bytes translation, Expr *call);

/* Of a call that `is_compiled`. */
const Program *python_function_program(const Expr *call);
