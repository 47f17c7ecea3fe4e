/* A Python function as a kernel, so that it can stand anywhere that a built-in function can. */
#pragma once

#include "udf/python_pool.h"

/* `call` is an analysed EXPR_PYTHON_UDF. */
const BoundFunction *python_function_bind(Arena *arena, PythonPool *pool, const Expr *call);
