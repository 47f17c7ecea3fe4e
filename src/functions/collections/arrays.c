/* Arrays made by rearranging others. */
#include "functions/collections/collection.h"
#include "functions/families.h"

FsStatus concat_lists_kernel(const Call *call, FsError *err) {
    if (call->arg_count == 0) return FS_OK;
    const Vector *pool;
    Picker picker;
    FS_TRY(args_pooled(call, call->arg_count, &pool, err));
    FS_TRY(picker_start(call, element_count(pool), &picker, err));
    for (uint32_t row = 0; row < call->row_count; row++) {
        for (uint32_t i = 0; i < call->arg_count; i++)
            picker_add_span(&picker, span_at(pool, i * call->row_count + row));
        picker_end_row(&picker, row);
    }
    return picker_finish(&picker, pool->children);
}

FsStatus bind_concat_lists(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    const Type *common = coerce_common_type_of(arena, bound->arg_types, bound->arg_count, &bound->settings);
    for (uint32_t i = 0; common && i < bound->arg_count; i++)
        if (args[i].type->kind != common->kind) common = NULL;
    if (!common) return fail_different_types(arena, bound->def->name, bound->arg_types, bound->arg_count, err);
    for (uint32_t i = 0; i < bound->arg_count; i++) bound->arg_types[i] = common;
    bound->result_type = common;
    return FS_OK;
}

FsStatus array_reverse_kernel(const Call *call, FsError *err) {
    Picker picker;
    FS_TRY(picker_start(call, total_length(call->args[0]), &picker, err));
    for (uint32_t row = 0; row < call->row_count; row++) {
        Span span = arg_span(call, 0, row);
        for (uint32_t i = span.length; i-- > 0;) picker_add(&picker, span.offset + i);
        picker_end_row(&picker, row);
    }
    return picker_finish(&picker, call->args[0]->children);
}

/* Once both levels are compact, the inner arrays of a row already lie end to end. */
static FsStatus flatten_kernel(const Call *call, FsError *err) {
    const Vector *outer, *inner;
    FS_TRY(vector_compact(call->arena, call->args[0], &outer, err));
    FS_TRY(vector_compact(call->arena, outer->children[0], &inner, err));
    for (uint32_t row = 0, next = 0; row < call->row_count; row++) {
        Span arrays = span_at(outer, row), all = {next, 0};
        bool has_null = false;
        for (uint32_t at = arrays.offset; at < arrays.offset + arrays.length; at++) {
            all.length += span_at(inner, at).length;
            has_null |= vector_is_null(inner, at);
        }
        next += all.length;
        FS_TRY(has_null ? put_null(call, row) : put_span(call, row, all));
    }
    call->result->children[0] = inner->children[0];
    return FS_OK;
}

static FsStatus bind_flatten(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    const Field *inner = element_of(args[0].type);
    if (inner->type->kind != TYPE_ARRAY) return fail_input_type(arena, 0, "ARRAY<ARRAY>", args[0].type, err);
    bound->result_type = inner->type;
    if (inner->nullable) bound->flags |= FN_ALWAYS_NULLABLE;
    return FS_OK;
}

static FsStatus slice_kernel(const Call *call, FsError *err) {
    for (uint32_t row = 0; row < call->row_count; row++) {
        Span span = arg_span(call, 0, row);
        int64_t start = arg_int(call, 1, row), length = arg_int(call, 2, row);
        if (start == 0) return fs_fail(err, "INVALID_PARAMETER_VALUE.START", "The `start` of `slice` must not be 0.");
        if (length < 0)
            return fs_fail(err, "INVALID_PARAMETER_VALUE.LENGTH", "The `length` of `slice` must not be negative.");
        start += start < 0 ? (int64_t)span.length : -1;
        if (start >= 0 && start < span.length)
            put_span(call, row, (Span){span.offset + (uint32_t)start, (uint32_t)FS_MIN(length, span.length - start)});
    }
    call->result->children[0] = arg_elements(call, 0);
    return FS_OK;
}

static uint32_t repeat_count(const Call *call, uint32_t row) {
    return vector_is_null(call->args[1], row) ? 0 : (uint32_t)FS_MAX(arg_int(call, 1, row), 0);
}

static FsStatus repeat_kernel(const Call *call, FsError *err) {
    uint64_t total = 0;
    for (uint32_t row = 0; row < call->row_count; row++) {
        FS_TRY(check_array_length(call, repeat_count(call, row), "count", err));
        total += repeat_count(call, row);
    }
    Picker picker;
    FS_TRY(picker_start(call, total, &picker, err));
    for (uint32_t row = 0; row < call->row_count; row++) {
        for (uint32_t left = repeat_count(call, row); left > 0; left--) picker_add(&picker, row);
        picker_end_row(&picker, row);
    }
    call->result->validity = call->args[1]->validity;
    return picker_finish(&picker, call->args);
}

static FsStatus bind_repeat(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    bound->result_type = type_array(arena, args[0].type, args[0].nullable);
    if (!args[1].nullable) bound->flags |= FN_NEVER_NULL;
    return FS_OK;
}

FsStatus zip_arrays(const Call *call, uint32_t count, const Vector **columns, FsError *err) {
    uint64_t *validity = NULL, total = 0;
    for (uint32_t i = 0; i < count; i++)
        validity = bitmap_and(call->arena, validity, call->args[i]->validity, call->row_count);
    call->result->validity = validity;
    for (uint32_t row = 0; row < call->row_count; row++) {
        uint32_t longest = 0;
        for (uint32_t i = 0; i < count && !vector_is_null(call->result, row); i++)
            longest = FS_MAX(longest, arg_span(call, i, row).length);
        put_span(call, row, (Span){(uint32_t)total, longest});
        total += longest;
    }
    uint32_t *picks;
    FS_TRY(positions_reserve(call->arena, total, &picks, err));
    for (uint32_t i = 0; i < count; i++) {
        for (uint32_t row = 0; row < call->row_count; row++) {
            Span from = arg_span(call, i, row), to = span_at(call->result, row);
            for (uint32_t at = 0; at < to.length; at++)
                picks[to.offset + at] = at < from.length ? from.offset + at : NO_ROW;
        }
        columns[i] = vector_pick(call->arena, arg_elements(call, i), picks, (uint32_t)total);
    }
    return FS_OK;
}

static FsStatus zip_kernel(const Call *call, FsError *err) {
    if (call->arg_count == 0) return FS_OK;
    const Vector **columns = arena_array(call->arena, const Vector *, call->arg_count);
    FS_TRY(zip_arrays(call, call->arg_count, columns, err));
    call->result->children[0] =
        vector_of_fields(call->arena, element_of(call->result->type)->type, columns, columns[0]->length);
    return FS_OK;
}

static FsStatus bind_zip(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    Field *fields = arena_array(arena, Field, bound->arg_count);
    for (uint32_t i = 0; i < bound->arg_count; i++)
        fields[i] = (Field){args[i].name ? args[i].name : arena_printf(arena, "%u", i),
                            element_of(bound->arg_types[i])->type, true};
    bound->result_type = type_array_of_structs(arena, fields, bound->arg_count);
    return FS_OK;
}

/* The variant is the position where that is fixed. */
static int32_t insert_position(const Call *call, uint32_t row) {
    return call_variant(call) ? call_variant(call) : arg_int(call, 1, row);
}

static int64_t length_after_insert(const Call *call, uint32_t row) {
    int64_t position = insert_position(call, row), length = arg_span(call, 0, row).length;
    return vector_is_null(call->result, row) ? 0 : FS_MAX(length + 1, position < 0 ? -position : position);
}

/* A position beyond either end is reached with nulls. */
static void insert_one(Picker *picker, Span span, int64_t position, uint32_t item) {
    int64_t index = position > 0 ? position - 1 : span.length + position + 1;
    uint32_t before = (uint32_t)FS_MIN(FS_MAX(index, 0), span.length);
    picker_add_span(picker, (Span){span.offset, before});
    for (int64_t i = span.length; i < index; i++) picker_add(picker, NO_ROW);
    picker_add(picker, item);
    for (int64_t i = index; i < 0; i++) picker_add(picker, NO_ROW);
    picker_add_span(picker, (Span){span.offset + before, span.length - before});
}

static FsStatus insert_kernel(const Call *call, FsError *err) {
    uint64_t *position_validity = call_variant(call) ? NULL : call->args[1]->validity, total = 0;
    call->result->validity = bitmap_and(call->arena, call->args[0]->validity, position_validity, call->row_count);
    for (uint32_t row = 0; row < call->row_count; row++) {
        if (insert_position(call, row) == 0 && !vector_is_null(call->result, row)) return fail_index_of_zero(err);
        FS_TRY(check_array_length(call, length_after_insert(call, row), NULL, err));
        total += (uint64_t)length_after_insert(call, row);
    }
    const Vector *arrays, *pool;
    FS_TRY(vector_compact(call->arena, call->args[0], &arrays, err));
    const Vector *parts[] = {arrays->children[0], call->args[call->arg_count - 1]};
    FS_TRY(vectors_concatenate(call->arena, element_of(call->result->type)->type, parts, 2, &pool, err));
    Picker picker;
    FS_TRY(picker_start(call, total, &picker, err));
    for (uint32_t row = 0; row < call->row_count; row++) {
        if (!vector_is_null(call->result, row))
            insert_one(&picker, span_at(arrays, row), insert_position(call, row), element_count(arrays) + row);
        picker_end_row(&picker, row);
    }
    return picker_finish(&picker, &pool);
}

static FsStatus bind_insert(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    uint32_t item = bound->arg_count - 1;
    if (item == 2) FS_TRY(coerce_position(arena, bound, 1, err));
    FS_TRY(coerce_with_element(arena, bound, TYPE_ARRAY, item, false, err));
    bound->result_type = type_array(arena, bound->arg_types[item], true);
    if (!args[0].nullable && !args[item - 1].nullable) bound->flags |= FN_NEVER_NULL;
    return FS_OK;
}

#define INSERT .kernel = insert_kernel, .bind = bind_insert

/* clang-format off */
const FunctionDef array_functions[] = {
    {"flatten", "array -> ?", FN_NEVER_FAILS, .kernel = flatten_kernel, .bind = bind_flatten,
     .summary = "Joins an array of arrays into one."},
    {"slice", ARRAY ", int, int -> $1", FN_CHEAP, .kernel = slice_kernel,
     .summary = "Part of an array, from a start counted from 1 or back from -1."},
    {"array_repeat", "any, exact int -> ?", FN_SEES_NULLS, .kernel = repeat_kernel, .bind = bind_repeat,
     .summary = "An array of one value, repeated."},
    {"arrays_zip", "[" ARRAY "]... -> ?", FN_SEES_NULLS | FN_NEVER_FAILS, .kernel = zip_kernel, .bind = bind_zip,
     .summary = "An array of structs, of which the nth holds the nth element of each array."},
    {"array_insert", "any, any, any -> ?", FN_SEES_NULLS, INSERT,
     .summary = "Puts a value at a position counted from 1 or back from -1."},
    {"array_append", "array, any -> ?", FN_SEES_NULLS | FN_NEVER_FAILS, INSERT, .variant = -1,
     .summary = "Adds a value at the end."},
    {"array_prepend", "array, any -> ?", FN_SEES_NULLS | FN_NEVER_FAILS, INSERT, .variant = 1,
     .summary = "Adds a value at the start."},
    {0},
};
/* clang-format on */
