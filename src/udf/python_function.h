/* A Python function as a kernel, so that it can stand anywhere that a built-in function can. */
#pragma once

#include "eval/typed.h"
#include "udf/python_pool.h"

/* `call` is an analysed EXPR_PYTHON_UDF. */
const BoundFunction *python_function_bind(Arena *arena, PythonPool *pool, const Expr *call);

/* The same call, run by the engine as far as a worker can translate the function. Sets its `verdict`. */
FS_MUST_CHECK FsStatus python_function_compile(const Typer *typer, const Expr *call, const Expr **out);
