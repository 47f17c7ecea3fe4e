#include "udf/python_function.h"

typedef struct PythonBinding {
    PythonPool *pool;
    const Expr *call;
} PythonBinding;

static FsStatus call_python(const Call *call, FsError *err) {
    const PythonBinding *binding = call->function->data;
    if (!*call->state)
        FS_TRY(python_caller_open(call->state_arena, binding->pool, call->query, binding->call,
                                  (PythonCaller **)call->state, err));
    Batch args = {call->arena, call->row_count, call->arg_count, (const Vector **)call->args};
    const Vector *result;
    FS_TRY(python_caller_run(*call->state, &args, call->morsel, &result, err));
    *call->result = *result;
    return FS_OK;
}

const BoundFunction *python_function_bind(Arena *arena, PythonPool *pool, const Expr *call) {
    BoundFunction *function = arena_new(arena, BoundFunction);
    /* Whatever the user declared, the function may have side effects: it sees each row, and only real rows. */
    *function = (BoundFunction){.result_type = call->type,
                                .flags = FN_SEES_NULLS | FN_NONDETERMINISTIC,
                                .kernel = call_python,
                                .data = arena_copy(arena, &(PythonBinding){pool, call}, sizeof(PythonBinding))};
    return function;
}
