#include "udf/python_function.h"

#include "data/grouper.h"
#include "data/move.h"
#include "plan/expr_tools.h"
#include "plan/python_kinds.h"
#include "udf/program.h"
#include "udf/python_groups.h"

typedef struct PythonBinding {
    PythonPool *pool;
    const Expr *call;
    bool is_pure;      /* proven so: equal arguments need one call */
    Program program;   /* if it has a root */
    Bytes translation; /* the compiler's answer, from which those two come */
} PythonBinding;

typedef struct PythonState {
    PythonCaller *caller;
    ProgramRunner *runner;
} PythonState;

/* Python tells apart what a group key does not: -0.0 from 0.0, and strings that a collation equates. */
static bool equal_keys_are_same(const Type *type) {
    for (uint32_t i = 0; i < type->field_count; i++)
        if (!equal_keys_are_same(type->fields[i].type)) return false;
    return !type_is_floating(type) && !type->collation && type->kind != TYPE_MAP && type->kind != TYPE_VARIANT;
}

static FsStatus interpret_distinct(PythonCaller *caller, Batch *args, uint32_t morsel, const Vector **out,
                                   FsError *err) {
    Arena *arena = args->arena;
    const Type **types = arena_array(arena, const Type *, args->column_count);
    for (uint32_t i = 0; i < args->column_count; i++) types[i] = batch_column(args, i)->type;
    Grouper *grouper = grouper_new(arena, types, args->column_count);
    uint32_t *codes = arena_array(arena, uint32_t, args->row_count);
    FS_TRY(grouper_assign(grouper, arena, args->columns, args->row_count, codes, err));
    Batch *distinct = batch_new(arena, grouper->table->count, args->column_count);
    for (uint32_t i = 0; i < args->column_count; i++) distinct->columns[i] = &grouper->table->keys[i]->vector;
    FS_TRY(python_caller_run(caller, distinct, morsel, out, err));
    *out = vector_dictionary(arena, vector_flatten(arena, *out), codes, args->row_count);
    return FS_OK;
}

static FsStatus interpret(const Call *call, Batch *args, const Vector **out, FsError *err) {
    const PythonBinding *binding = call->function->data;
    PythonState *state = *call->state;
    if (!state->caller)
        FS_TRY(python_caller_open(call->state_arena, binding->pool, call->query, binding->call, &state->caller, err));
    PythonKind kind = python_kind(binding->call->python);
    if (args->row_count > 0 && (kind == PYTHON_AGGREGATE || kind == PYTHON_GROUPS || kind == PYTHON_COGROUPS))
        return python_groups_run(state->caller, call->query, args, call->morsel, out, err);
    bool shares_calls = binding->is_pure && args->column_count > 0;
    for (uint32_t i = 0; i < args->column_count; i++) shares_calls &= equal_keys_are_same(batch_column(args, i)->type);
    return (shares_calls ? interpret_distinct : python_caller_run)(state->caller, args, call->morsel, out, err);
}

/* Labels that the branches return stay a dictionary. */
static FsStatus join_pieces(const Call *call, const Outcome *outcome, const Vector **out, FsError *err) {
    Arena *arena = call->arena;
    const Type *type = call->function->result_type;
    uint32_t count = outcome->pieces.count;
    const VectorPiece *pieces = outcome->pieces.items;
    *out = vector_retype(arena, pieces->values, type);
    if (count == 1) return FS_OK;
    for (uint32_t i = 0; i < count; i++)
        if (pieces[i].values->encoding != ENCODING_CONSTANT)
            return vector_assemble(arena, type, call->row_count, pieces, count, out, err);
    uint32_t *codes = arena_array(arena, uint32_t, call->row_count);
    VectorBuilder *entries = builder_new(arena, type);
    for (uint32_t i = 0; i < count; i++) {
        FS_TRY(builder_append_range(entries, pieces[i].values, 0, 1, err));
        for (uint32_t row = 0; row < pieces[i].values->length; row++) codes[pieces[i].rows[row]] = i;
    }
    *out = vector_dictionary(arena, &entries->vector, codes, call->row_count);
    return FS_OK;
}

static FsStatus run_compiled(const Call *call, Batch *args, const Vector **out, FsError *err) {
    const PythonBinding *binding = call->function->data;
    PythonState *state = *call->state;
    Outcome outcome;
    if (!state->runner) state->runner = program_runner_new(call->state_arena, call->query, &binding->program);
    FS_TRY(program_run(state->runner, args, &outcome, err));
    if (outcome.unsure_count > 0) {
        FS_TRY(interpret(call, batch_select(args, outcome.unsure, outcome.unsure_count), out, err));
        list_push(call->arena, &outcome.pieces, (VectorPiece){*out, outcome.unsure});
    }
    return join_pieces(call, &outcome, out, err);
}

static FsStatus call_python(const Call *call, FsError *err) {
    const PythonBinding *binding = call->function->data;
    if (!*call->state) *call->state = arena_new(call->state_arena, PythonState);
    Batch args = {call->arena, call->row_count, call->arg_count, (const Vector **)call->args};
    const Vector *result;
    FS_TRY((binding->program.root ? run_compiled : interpret)(call, &args, &result, err));
    *call->result = *result;
    return FS_OK;
}

static Interval follow_program(const BoundFunction *function, const IntervalScope *scope, const Interval *args) {
    return program_interval(&((const PythonBinding *)function->data)->program, scope, args);
}

static BoundFunction *bind(Arena *arena, const PythonBinding *binding, FunctionFlags flags) {
    BoundFunction *function = arena_new(arena, BoundFunction);
    *function = (BoundFunction){.result_type = binding->call->type,
                                .flags = FN_SEES_NULLS | flags,
                                .kernel = call_python,
                                .follow = binding->program.root ? follow_program : NULL,
                                .data = arena_copy(arena, binding, sizeof(*binding))};
    return function;
}

const BoundFunction *python_function_bind(Arena *arena, PythonPool *pool, const Expr *call) {
    /* Whatever the user declared, the function may have side effects: it sees each row, and only real rows. */
    return bind(arena, &(PythonBinding){pool, call}, FN_NONDETERMINISTIC);
}

FsStatus python_function_open(Arena *arena, const QueryContext *query, const Expr *call, PythonCaller **out,
                              FsError *err) {
    const PythonBinding *binding = call->python_call->data;
    return python_caller_open(arena, binding->pool, query, binding->call, out, err);
}

const Program *python_function_program(const Expr *call) {
    return &((const PythonBinding *)call->python_call->data)->program;
}

static FsStatus adopt_translation(const Typer *typer, Bytes translation, PythonBinding *binding, FunctionFlags *flags,
                                  const char **verdict) {
    json_t *answer = json_loadb(translation.data, translation.size, JSON_ALLOW_NUL, NULL);
    const json_t *root = json_object_get(answer, "program"), *reason = json_object_get(answer, "reason");
    Program program = {0};
    FsStatus status = root ? program_load(typer, root, binding->call->args, binding->call->type, &program) : FS_OK;
    if (status == FS_OK) {
        binding->is_pure = json_is_true(json_object_get(answer, "pure"));
        binding->program = program;
        binding->translation = (Bytes){arena_string(typer->arena, translation), translation.size};
        if (root) *flags = FN_TAKES_CONSTANTS | (json_is_true(json_object_get(answer, "total")) ? FN_NEVER_FAILS : 0);
        if (root)
            *verdict = "compiled";
        else if (json_is_string(reason))
            *verdict =
                arena_printf(typer->arena, "runs in Python%s: %s",
                             binding->is_pure ? ", once for each distinct input" : "", json_string_value(reason));
    }
    json_decref(answer);
    return status;
}

/* A function that cannot even be loaded fails when it is called. */
static FsStatus ask_compiler(const Typer *typer, Arena *scratch, PythonBinding *binding, FunctionFlags *flags,
                             const char **verdict) {
    PythonCaller *caller;
    Bytes translation;
    FS_TRY(python_caller_open(scratch, binding->pool, typer->query, binding->call, &caller, typer->err));
    FS_TRY(python_caller_compile(caller, &translation, typer->err));
    return adopt_translation(typer, translation, binding, flags, verdict);
}

Bytes python_function_translation(const Expr *call) {
    return ((const PythonBinding *)call->python_call->data)->translation;
}

FsStatus python_function_restore(const Typer *typer, PythonPool *pool, Bytes translation, Expr *call) {
    PythonBinding binding = {pool, call};
    FunctionFlags flags = FN_NONDETERMINISTIC;
    if (translation.size > 0) FS_TRY(adopt_translation(typer, translation, &binding, &flags, &(const char *){NULL}));
    call->python_call = bind(typer->arena, &binding, flags);
    return FS_OK;
}

FsStatus python_function_compile(const Typer *typer, const Expr *call, const Expr **out) {
    PythonBinding binding = {((const PythonBinding *)call->python_call->data)->pool, call};
    PythonFunction *function = arena_copy(typer->arena, call->python, sizeof(PythonFunction));
    FunctionFlags flags = FN_NONDETERMINISTIC;
    bool takes_rows = python_kind(function) == PYTHON_ROW;
    function->verdict = takes_rows ? "runs in Python: it is marked non-deterministic" : "runs in Python";
    Arena scratch = arena_make(typer->arena->budget);
    FsStatus status = takes_rows && function->deterministic
                          ? ask_compiler(typer, &scratch, &binding, &flags, &function->verdict)
                          : FS_OK;
    arena_free(&scratch);
    if (status != FS_OK && error_is_fatal(typer->err)) return FS_FAILED;
    if (status != FS_OK) function->verdict = arena_printf(typer->arena, "runs in Python: %.200s", typer->err->message);
    function->is_compiled = binding.program.root != NULL;
    Expr *compiled = expr_copy(typer->arena, call);
    compiled->python = function;
    compiled->python_call = bind(typer->arena, &binding, flags);
    *out = compiled;
    return FS_OK;
}
