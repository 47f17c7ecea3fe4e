/* Casts of arrays, maps and structs: each child is cast as a vector of its own. */
#include "data/elements.h"
#include "functions/cast_kernels.h"

FsStatus cast_child(const Call *call, const BoundFunction *cast, const Vector *child, const Vector **out,
                    FsError *err) {
    Arena *arena = call->arena;
    uint32_t count = child->length;
    uint32_t *valid_rows = NULL, valid_count = count;
    if (child->validity) {
        valid_rows = arena_array(arena, uint32_t, count);
        valid_count = bitmap_to_rows(valid_rows, child->validity, count);
        Vector *dense = arena_copy(arena, vector_take(arena, child, valid_rows, valid_count), sizeof(Vector));
        dense->validity = NULL;
        child = dense;
    }
    void *state = NULL;
    Call inner = {cast,   call->query, arena, valid_count, 1, &child, vector_new(arena, cast->result_type, valid_count),
                  &state, arena};
    if (valid_count == 0) {
        *out = vector_new_nulls(arena, cast->result_type, count);
        return FS_OK;
    }
    FS_TRY(cast->kernel(&inner, err));
    *out = vector_flatten(arena, inner.result);
    return valid_rows ? vector_assemble(arena, cast->result_type, count, &(VectorPiece){*out, valid_rows}, 1, out, err)
                      : FS_OK;
}

FsStatus cast_vector(Arena *arena, const Vector *values, const Type *to, const SqlSettings *settings,
                     const Vector **out, FsError *err) {
    const BoundFunction *cast;
    FS_TRY(cast_bind(arena, values->type, true, to, cast_mode_of(settings), settings, &cast, err));
    return cast_child(&(Call){.arena = arena}, cast, vector_flatten(arena, values), out, err);
}

/* Where `try_cast` fails on a part that cannot be null, such as a map's key, the whole value is null. */
static void spread_nulls(const Call *call, const Vector *child) {
    for (uint32_t row = 0; row < call->row_count; row++) {
        Span span =
            call->result->type->layout == LAYOUT_LIST ? ((const Span *)call->result->values)[row] : (Span){row, 1};
        for (uint32_t i = 0; i < span.length; i++)
            if (vector_is_null(child, span.offset + i)) put_null(call, row);
    }
}

static FsStatus nested_kernel(const Call *call, FsError *err) {
    const BoundFunction *const *casts = call->function->data;
    const Type *to = call->result->type;
    const Vector *source = call->args[0];
    if (to->layout == LAYOUT_LIST) {
        FS_TRY(vector_compact(call->arena, source, &source, err));
        call->result->values = source->values;
    }
    const Vector **children = call->result->children;
    for (uint32_t i = 0; i < to->field_count; i++) {
        FS_TRY(cast_child(call, casts[i], source->children[i], &children[i], err));
        if (!to->fields[i].nullable && children[i]->validity) spread_nulls(call, children[i]);
    }
    return FS_OK;
}

FsStatus cast_choose_nested(Arena *arena, const Type *from, const Type *to, BoundFunction *bound, FsError *err) {
    BoundFunction **casts = arena_array(arena, BoundFunction *, to->field_count);
    FunctionFlags never_fails = FN_NEVER_FAILS;
    for (uint32_t i = 0; i < to->field_count; i++) {
        FS_TRY(cast_bind_allowed(arena, from->fields[i].type, to->fields[i].type, bound->mode, &bound->settings,
                                 &casts[i], err));
        never_fails &= casts[i]->flags;
    }
    bound->kernel = nested_kernel;
    bound->data = casts;
    bound->flags |= never_fails;
    return FS_OK;
}
