/* Has Python functions compiled, so that the later rules can treat them as built-in ones. */
#include "base/nesting.h"
#include "optimize/rules.h"
#include "udf/python_function.h"

static FsStatus compile_calls(const Typer *typer, const Expr **expr) {
    if (!expr_contains(*expr, EXPR_PYTHON_UDF)) return FS_OK;
    FS_TRY(nesting_check(0, typer->err));
    ExprList args = exprs_concatenate(typer->arena, (*expr)->args, (ExprList){0});
    LIST_EACH (arg, args) FS_TRY(compile_calls(typer, arg));
    *expr = expr_with_args(typer->arena, *expr, args);
    if ((*expr)->kind != EXPR_PYTHON_UDF) return FS_OK;
    FS_TRY(python_function_compile(typer, *expr, expr));
    if ((*expr)->python->is_compiled)
        note_rewrite(typer, "CompilePython", "Compiled a Python function, so that no row goes to Python.", *expr, NULL);
    return FS_OK;
}

static FsStatus compile_node(const Typer *typer, Plan **plan) {
    return node_transform_exprs(typer, *plan, compile_calls);
}

FsStatus compile_python(const Typer *typer, Plan **plan) { return plan_transform_up(typer, plan, compile_node); }
