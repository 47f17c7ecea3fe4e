#include "formats/key_hint.h"

#include "formats/pruning.h"
#include "plan/expr_tools.h"

static const FunctionDef definition = {"in_join_keys"};

bool key_hint_overlaps(const KeyHint *hint, const Vector *values, uint32_t low_row, uint32_t high_row) {
    const Vector *keys = hint->keys;
    if (hint->is_range)
        return compare_bound(values, low_row, keys, 1) <= 0 && compare_bound(values, high_row, keys, 0) >= 0;
    uint32_t first = 0;
    for (uint32_t end = keys->length; first < end;) {
        uint32_t middle = (first + end) / 2;
        if (compare_bound(values, low_row, keys, middle) > 0)
            first = middle + 1;
        else
            end = middle;
    }
    return first < keys->length && compare_bound(values, high_row, keys, first) >= 0;
}

static FsStatus test_rows(const Call *call, FsError *err) {
    for (uint32_t row = 0; row < call->row_count; row++)
        ((uint8_t *)call->result->values)[row] = key_hint_overlaps(call->function->data, call->args[0], row, row);
    return FS_OK;
}

static const Expr *hint_on(Arena *arena, const Expr *value, KeyHint hint) {
    BoundFunction function = {&definition,
                              .arg_count = 1,
                              .result_type = &type_boolean,
                              .nullable = true,
                              .flags = FN_NEVER_FAILS,
                              .kernel = test_rows,
                              .data = arena_copy(arena, &hint, sizeof(hint))};
    Expr *call = expr_new(arena, EXPR_CALL);
    call->args = exprs_of(arena, value);
    call->type = &type_boolean;
    call->nullable = true;
    call->function = arena_copy(arena, &function, sizeof(function));
    return call;
}

const Expr *key_hint_among(Arena *arena, const Expr *value, const Vector *keys) {
    return hint_on(arena, value, (KeyHint){keys});
}

const Expr *key_hint_between(Arena *arena, const Expr *value, Bounds bounds) {
    Vector *ends = vector_new(arena, value->type, 2);
    vector_set_integer(ends, 0, bounds.min);
    vector_set_integer(ends, 1, bounds.max);
    return hint_on(arena, value, (KeyHint){ends, true});
}

const KeyHint *key_hint_of(const Expr *expr) {
    return expr->kind == EXPR_CALL && expr->function->def == &definition ? expr->function->data : NULL;
}
