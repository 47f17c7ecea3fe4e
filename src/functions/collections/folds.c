/* Lambdas that reduce an array to one value. They advance through all the arrays of a batch one position at a time. */
#include "data/builder.h"
#include "functions/collections/higher_order.h"
#include "functions/families.h"

/* The rows whose array is not null. */
static uint32_t *rows_with_arrays(const Call *call, uint32_t *count) {
    uint32_t *rows = arena_array(call->arena, uint32_t, call->row_count);
    *count = 0;
    for (uint32_t row = 0; row < call->row_count; row++)
        if (!vector_is_null(call->args[0], row)) rows[(*count)++] = row;
    return rows;
}

static const Vector *elements_at(const Call *call, Arena *arena, const uint32_t *rows, uint32_t count, uint32_t index) {
    uint32_t *positions = arena_array(arena, uint32_t, count);
    for (uint32_t i = 0; i < count; i++) positions[i] = arg_span(call, 0, rows[i]).offset + index;
    return vector_take(arena, arg_elements(call, 0), positions, count);
}

/* The variant is the answer that decides a row: true for `exists`. Gives whether this one does. */
static bool note_answer(const Call *call, uint32_t row, const Vector *answers, uint32_t index, uint8_t *known) {
    bool is_null = vector_is_null(answers, index);
    bool decides = !is_null && ((const uint8_t *)answers->values)[index] == call_variant(call);
    if (is_null || decides) known[row] = decides;
    if (decides) put_bool(call, row, call_variant(call));
    return decides;
}

static FsStatus test_all_at_once(const Call *call, uint8_t *known, FsError *err) {
    const Vector *arrays, *answers;
    FS_TRY(vector_compact(call->arena, call->args[0], &arrays, err));
    FS_TRY(lambda_apply(call, 0, call->arena, element_rows(call->arena, arrays), arrays->children, &answers, err));
    for (uint32_t row = 0; row < call->row_count; row++) {
        Span span = span_at(arrays, row);
        for (uint32_t at = span.offset; at < span.offset + span.length; at++)
            if (note_answer(call, row, answers, at, known)) break;
    }
    return FS_OK;
}

static FsStatus test_in_order(const Call *call, uint8_t *known, FsError *err) {
    Arena *scratch = arena_child(call->arena);
    uint32_t count, *rows = rows_with_arrays(call, &count);
    const Vector *answers = NULL;
    for (uint32_t index = 0; count > 0; index++) {
        uint32_t kept = 0;
        for (uint32_t i = 0; i < count; i++)
            if (!(answers && note_answer(call, rows[i], answers, i, known)) &&
                index < arg_span(call, 0, rows[i]).length)
                rows[kept++] = rows[i];
        count = kept;
        arena_reset(scratch);
        const Vector *elements = elements_at(call, scratch, rows, count, index);
        FS_TRY(lambda_apply(call, 0, scratch, rows, &elements, &answers, err));
    }
    arena_free(scratch);
    return FS_OK;
}

/* Spark stops at the element that decides, so an error from a later one must not count. */
static FsStatus test_kernel(const Call *call, FsError *err) {
    uint8_t *known = arena_array(call->arena, uint8_t, call->row_count);
    for (uint32_t row = 0; row < call->row_count; row++) {
        put_bool(call, row, !call_variant(call));
        known[row] = !vector_is_null(call->args[0], row);
    }
    if (test_all_at_once(call, known, err) != FS_OK) {
        if (error_is_fatal(err)) return FS_FAILED;
        FS_TRY(test_in_order(call, known, err));
    }
    for (uint32_t row = 0; row < call->row_count; row++)
        if (!known[row]) put_null(call, row);
    return FS_OK;
}

static FsStatus test_parameters(const LambdaSite *site, FieldList *out, FsError *err) {
    return lambda_takes_elements(site, 0, TYPE_ARRAY, out, err);
}

static FsStatus bind_test(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    return lambda_gives(arena, bound, 1, &type_boolean, err);
}

typedef struct Fold {
    uint32_t *rows, count; /* that are still being folded */
    const Vector *states;  /* theirs */
    uint32_t *done_rows;
    VectorBuilder *done; /* the final states of the others */
} Fold;

/* Sets aside the rows that have no element at `index`. */
static FsStatus retire_rows(const Call *call, Arena *scratch, Fold *fold, uint32_t index, FsError *err) {
    uint32_t *staying = arena_array(scratch, uint32_t, fold->count), kept = 0;
    uint32_t *leaving = arena_array(scratch, uint32_t, fold->count), left = 0;
    for (uint32_t i = 0; i < fold->count; i++) {
        if (index < arg_span(call, 0, fold->rows[i]).length) {
            staying[kept] = i;
            fold->rows[kept++] = fold->rows[i];
        } else {
            fold->done_rows[fold->done->vector.length + left] = fold->rows[i];
            leaving[left++] = i;
        }
    }
    FS_TRY(builder_append_rows(fold->done, fold->states, leaving, left, err));
    if (left > 0) fold->states = vector_take(scratch, fold->states, staying, kept);
    fold->count = kept;
    return FS_OK;
}

/* Two arenas take turns, since a step needs only the states of the one before. */
static FsStatus fold_kernel(const Call *call, FsError *err) {
    const Type *state_type = call->function->data;
    Fold fold = {.done_rows = arena_array(call->arena, uint32_t, call->row_count),
                 .done = builder_new(call->arena, state_type)};
    fold.rows = rows_with_arrays(call, &fold.count);
    fold.states = vector_take(call->arena, call->args[1], fold.rows, fold.count);
    Arena *arenas[] = {arena_child(call->arena), arena_child(call->arena)};
    for (uint32_t index = 0; fold.count > 0; index++) {
        Arena *scratch = arenas[index % 2];
        arena_reset(scratch);
        FS_TRY(retire_rows(call, scratch, &fold, index, err));
        const Vector *parameters[] = {fold.states, elements_at(call, scratch, fold.rows, fold.count, index)}, *merged;
        FS_TRY(lambda_apply(call, 0, scratch, fold.rows, parameters, &merged, err));
        FS_TRY(vector_copy(scratch, vector_retype(scratch, merged, state_type), &fold.states, err));
    }
    arena_free(arenas[0]);
    arena_free(arenas[1]);
    VectorPiece results = {&fold.done->vector, fold.done_rows};
    if (call->function->arg_count > 3)
        FS_TRY(lambda_apply(call, 1, call->arena, fold.done_rows, &(const Vector *){results.values}, &results.values,
                            err));
    const Vector *all;
    FS_TRY(vector_assemble(call->arena, call->result->type, call->row_count, &results, 1, &all, err));
    return put_vector(call, all);
}

/* A step may put nulls where the start had none. */
static FsStatus fold_parameters(const LambdaSite *site, FieldList *out, FsError *err) {
    list_push(site->arena, out, (Field){"state", type_as_nullable(site->arena, site->values[1].type), true});
    return site->index == 0 ? lambda_takes_elements(site, 0, TYPE_ARRAY, out, err) : FS_OK;
}

static FsStatus bind_fold(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    const Type *state_type = type_as_nullable(arena, args[1].type);
    FS_TRY(lambda_gives(arena, bound, 2, state_type, err));
    bound->data = state_type;
    bound->result_type = bound->arg_count > 3 ? args[3].type : state_type;
    if (bound->arg_count == 3)
        bound->display = arena_printf(arena, "%s($*, lambdafunction(namedlambdavariable(), namedlambdavariable()))",
                                      bound->def->name);
    else if (!args[0].nullable && !args[3].nullable)
        bound->flags |= FN_NEVER_NULL;
    return FS_OK;
}

static const HigherOrder tests = {1, test_parameters}, folds = {2, fold_parameters};

#define TEST FN_SEES_NULLS | FN_NEVER_FAILS, .kernel = test_kernel, .bind = bind_test, .higher_order = &tests
#define FOLD                                                                                       \
    FN_SEES_NULLS | FN_NEVER_FAILS | FN_ALWAYS_NULLABLE, .kernel = fold_kernel, .bind = bind_fold, \
                                                         .higher_order = &folds

/* clang-format off */
const FunctionDef fold_functions[] = {
    {"exists", "array, lambda -> boolean", TEST, .variant = true, .summary = "Whether a lambda is true of any element."},
    {"forall", "array, lambda -> boolean", TEST, .summary = "Whether a lambda is true of every element."},
    {"aggregate", "array, any, lambda, [lambda] -> ?", FOLD,
     .summary = "Merges each element into a state, and passes the last state to a second lambda if there is one."},
    {"reduce", "array, any, lambda, [lambda] -> ?", FOLD, .summary = "The same as `aggregate`."},
    {0},
};
/* clang-format on */
