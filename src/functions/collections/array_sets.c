/* Arrays as sets. Elements keep the order in which they first appear. */
#include "functions/collections/collection.h"
#include "functions/collections/element_set.h"
#include "functions/families.h"

typedef enum SetOperation { SET_UNION, SET_INTERSECT, SET_EXCEPT } SetOperation;

static void fill(ElementSet *set, Span span) {
    element_set_reset(set, span.length);
    for (uint32_t at = span.offset; at < span.offset + span.length; at++) element_set_add(set, at);
}

static void add_new(Picker *picker, ElementSet *seen, Span span) {
    for (uint32_t at = span.offset; at < span.offset + span.length; at++)
        if (element_set_add(seen, at) == NO_ROW) picker_add(picker, at);
}

static FsStatus set_kernel(const Call *call, FsError *err) {
    const Vector *pool;
    Picker picker;
    FS_TRY(args_pooled(call, call->arg_count, &pool, err));
    FS_TRY(picker_start(call, element_count(pool), &picker, err));
    ElementSet seen = element_set_make(call->arena, pool->children[0], true), others = seen;
    for (uint32_t row = 0; row < call->row_count; row++) {
        Span left = span_at(pool, row), right = call->arg_count > 1 ? span_at(pool, call->row_count + row) : (Span){0};
        element_set_reset(&seen, left.length + right.length);
        if (call_variant(call) == SET_UNION) {
            add_new(&picker, &seen, left);
            add_new(&picker, &seen, right);
        } else {
            fill(&others, right);
            for (uint32_t at = left.offset; at < left.offset + left.length; at++)
                if ((element_set_find(&others, at) == NO_ROW) == (call_variant(call) == SET_EXCEPT))
                    add_new(&picker, &seen, (Span){at, 1});
        }
        picker_end_row(&picker, row);
    }
    return picker_finish(&picker, pool->children);
}

static FsStatus overlap_kernel(const Call *call, FsError *err) {
    const Vector *pool;
    FS_TRY(args_pooled(call, 2, &pool, err));
    const Vector *elements = pool->children[0];
    ElementSet others = element_set_make(call->arena, elements, true);
    for (uint32_t row = 0; row < call->row_count; row++) {
        Span left = span_at(pool, row), right = span_at(pool, call->row_count + row);
        fill(&others, right);
        bool found = false;
        for (uint32_t at = left.offset; !found && at < left.offset + left.length; at++)
            found = !vector_is_null(elements, at) && element_set_find(&others, at) != NO_ROW;
        bool is_unknown = !found && left.length > 0 && right.length > 0 &&
                          (span_has_null(elements, left) || span_has_null(elements, right));
        FS_TRY(is_unknown ? put_null(call, row) : put_bool(call, row, found));
    }
    return FS_OK;
}

static FsStatus bind_distinct(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    return check_orderable(arena, bound->def->name, bound->result_type, err);
}

static FsStatus coerce_both(Arena *arena, BoundFunction *bound, FsError *err) {
    const Type **types = bound->arg_types, *common = coerce_tightest_type(arena, types[0], types[1], &bound->settings);
    if (!common || types[0]->kind != TYPE_ARRAY || types[1]->kind != TYPE_ARRAY)
        return fs_fail(err, "DATATYPE_MISMATCH.BINARY_ARRAY_DIFF_TYPES",
                       "`%s` takes two arrays with the same element type, not \"%s\" and \"%s\".", bound->def->name,
                       type_sql_name(arena, types[0]), type_sql_name(arena, types[1]));
    types[0] = types[1] = common;
    return check_orderable(arena, bound->def->name, common, err);
}

static FsStatus bind_set(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    FS_TRY(coerce_both(arena, bound, err));
    bool left = element_of(args[0].type)->nullable, right = element_of(args[1].type)->nullable;
    SetOperation operation = (SetOperation)bound->def->variant;
    bool has_nulls = operation == SET_UNION ? left || right : left && (right || operation == SET_EXCEPT);
    bound->result_type = type_array(arena, element_of(bound->arg_types[0])->type, has_nulls);
    return FS_OK;
}

static FsStatus bind_overlap(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    FS_TRY(coerce_both(arena, bound, err));
    if (element_of(bound->arg_types[0])->nullable) bound->flags |= FN_ALWAYS_NULLABLE;
    return FS_OK;
}

#define SET FN_NEVER_FAILS, .kernel = set_kernel

/* clang-format off */
const FunctionDef array_set_functions[] = {
    {"array_distinct", ARRAY " -> $1", SET, .bind = bind_distinct, .summary = "The array without repeats."},
    {"array_union", "any, any -> ?", SET, .bind = bind_set, .summary = "The elements of either array, once each."},
    {"array_intersect", "any, any -> ?", SET, .bind = bind_set, .variant = SET_INTERSECT,
     .summary = "The elements of both arrays, once each."},
    {"array_except", "any, any -> ?", SET, .bind = bind_set, .variant = SET_EXCEPT,
     .summary = "The elements of only the first array, once each."},
    {"arrays_overlap", "any, any -> boolean", FN_NEVER_FAILS, .kernel = overlap_kernel, .bind = bind_overlap,
     .summary = "Whether the arrays share an element; null if only a null might be shared."},
    {0},
};
/* clang-format on */
