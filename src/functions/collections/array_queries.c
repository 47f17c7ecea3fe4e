/* Functions that look through an array's elements. */
#include "functions/collections/collection.h"
#include "functions/families.h"

static Span span_of_row(const Call *call, uint32_t row) {
    const Vector *lists = vector_locate(call->args[0], &row);
    return span_at(lists, row);
}

static FsStatus contains_kernel(const Call *call, FsError *err) {
    const uint32_t *positions;
    FS_TRY(search_elements(call, &positions, err));
    bool is_constant = call->args[0]->encoding == ENCODING_CONSTANT;
    bool constant_has_null = is_constant && span_has_null(arg_elements(call, 0), span_of_row(call, 0));
    for (uint32_t row = 0; row < call->row_count; row++) {
        put_bool(call, row, positions[row] != NO_ROW);
        if (positions[row] != NO_ROW) continue;
        if (is_constant ? constant_has_null : span_has_null(arg_elements(call, 0), span_of_row(call, row)))
            put_null(call, row);
    }
    return FS_OK;
}

static FsStatus fail_null_type(const BoundFunction *bound, FsError *err) {
    return fs_fail(err, "DATATYPE_MISMATCH.NULL_TYPE", "A NULL without a type cannot be an argument of `%s`.",
                   bound->def->name);
}

static FsStatus bind_search(Arena *arena, const Argument *args, BoundFunction *bound, TypeKind kind, bool widens,
                            FsError *err) {
    if (kind == TYPE_ARRAY && args[0].type->kind == TYPE_NULL) return fail_null_type(bound, err);
    if (kind == TYPE_ARRAY && args[0].type->kind != kind) return fail_input_type(arena, 0, "ARRAY", args[0].type, err);
    if (widens && args[1].type->kind == TYPE_NULL) return fail_null_type(bound, err);
    FS_TRY(coerce_with_element(arena, bound, kind, 1, widens, err));
    search_bind(args, bound);
    return check_orderable(arena, bound->def->name, bound->arg_types[1], err);
}

/* The variant is the kind of collection. */
static FsStatus bind_contains(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    FS_TRY(bind_search(arena, args, bound, (TypeKind)bound->def->variant, true, err));
    if (args[0].type->kind == TYPE_MAP || element_of(args[0].type)->nullable) bound->flags |= FN_ALWAYS_NULLABLE;
    return FS_OK;
}

static FsStatus position_kernel(const Call *call, FsError *err) {
    const uint32_t *positions;
    FS_TRY(search_elements(call, &positions, err));
    for (uint32_t row = 0; row < call->row_count; row++)
        put_long(call, row, positions[row] == NO_ROW ? 0 : positions[row] - span_of_row(call, row).offset + 1);
    return FS_OK;
}

static FsStatus bind_position(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    return bind_search(arena, args, bound, TYPE_ARRAY, false, err);
}

static FsStatus remove_kernel(const Call *call, FsError *err) {
    const Vector *arrays;
    FS_TRY(vector_compact(call->arena, call->args[0], &arrays, err));
    uint32_t count = element_count(arrays);
    uint8_t *flags = memset(arena_array(call->arena, uint8_t, count), 1, count);
    if (count > 0)
        vectors_match(call->arena, arrays->children[0], NULL, call->args[1], element_rows(call->arena, arrays), count,
                      flags);
    for (uint32_t i = 0; i < count; i++) flags[i] = !flags[i];
    return put_kept_elements(call, arrays, flags, err);
}

static FsStatus bind_remove(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    FS_TRY(coerce_with_element(arena, bound, TYPE_ARRAY, 1, false, err));
    bound->result_type = bound->arg_types[0];
    return check_orderable(arena, bound->def->name, bound->arg_types[1], err);
}

static FsStatus compact_kernel(const Call *call, FsError *err) {
    const Vector *arrays;
    FS_TRY(vector_compact(call->arena, call->args[0], &arrays, err));
    if (!arrays->children[0]->validity) return put_vector(call, arrays);
    uint8_t *flags = arena_array(call->arena, uint8_t, element_count(arrays));
    bitmap_to_bytes(flags, arrays->children[0]->validity, element_count(arrays));
    return put_kept_elements(call, arrays, flags, err);
}

static FsStatus bind_compact(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    bound->result_type = type_array(arena, element_of(bound->arg_types[0])->type, false);
    return FS_OK;
}

/* The variant is the sign that a better element compares with. */
static FS_ALWAYS_INLINE void find_extremes(Layout layout, const Call *call, uint32_t *positions) {
    const Vector *elements = arg_elements(call, 0);
    int sign = call_variant(call);
    for (uint32_t row = 0; row < call->row_count; row++) {
        Span span = arg_span(call, 0, row);
        uint32_t best = NO_ROW;
        if (layout <= LAYOUT_INT64 && !elements->validity && span.length > 0) { /* without a branch on the values */
            int64_t flip = sign > 0 ? 0 : -1, most = integer_load(layout, elements->values, best = span.offset) ^ flip;
            for (uint32_t at = span.offset + 1; at < span.offset + span.length; at++) {
                int64_t value = integer_load(layout, elements->values, at) ^ flip;
                best += (at - best) & -(uint32_t)(value > most);
                most = FS_MAX(most, value);
            }
            span.length = 0;
        }
        for (uint32_t at = span.offset; at < span.offset + span.length; at++)
            if (!vector_is_null(elements, at) &&
                (best == NO_ROW || sign * element_compare(layout, elements, at, best) > 0))
                best = at;
        positions[row] = best;
    }
}

static FsStatus extreme_kernel(const Call *call, FsError *err) {
    uint32_t *positions = arena_array(call->arena, uint32_t, call->row_count);
    switch (call->result->type->layout) {
    case LAYOUT_INT32: find_extremes(LAYOUT_INT32, call, positions); break;
    case LAYOUT_INT64: find_extremes(LAYOUT_INT64, call, positions); break;
    case LAYOUT_DOUBLE: find_extremes(LAYOUT_DOUBLE, call, positions); break;
    default: find_extremes(LAYOUT_STRUCT, call, positions); break;
    }
    return put_vector(call, vector_pick(call->arena, arg_elements(call, 0), positions, call->row_count));
}

static FsStatus bind_extreme(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    bound->result_type = element_of(bound->arg_types[0])->type;
    return check_orderable(arena, bound->def->name, bound->result_type, err);
}

/* Measures the text if `out` is NULL. */
static uint64_t join_row(const Call *call, uint32_t row, char *out) {
    const Vector *elements = arg_elements(call, 0);
    Span span = arg_span(call, 0, row);
    Bytes separator = {"", 0};
    uint64_t size = 0;
    for (uint32_t at = span.offset; at < span.offset + span.length; at++) {
        bool is_null = vector_is_null(elements, at);
        if (is_null && call->arg_count < 3) continue;
        Bytes text = is_null ? arg_bytes(call, 2, row) : vector_bytes_at(elements, at);
        if (out) memcpy(mempcpy(out + size, separator.data, separator.size), text.data, text.size);
        size += separator.size + text.size;
        separator = arg_bytes(call, 1, row);
    }
    return size;
}

static FsStatus join_rule(const Call *call, uint32_t row, FsError *err) {
    char *text;
    FS_TRY(string_reserve(call, join_row(call, row, NULL), &text, err));
    return put_borrowed(call, row, (Bytes){text, join_row(call, row, text)});
}

#define SAFE (FN_CHEAP | FN_NEVER_FAILS)

/* clang-format off */
const FunctionDef array_query_functions[] = {
    {"array_contains", "any, any -> boolean", SAFE, .kernel = contains_kernel, .bind = bind_contains,
     .variant = TYPE_ARRAY, .summary = "Whether the array holds the value; null if a null might be it."},
    {"map_contains_key", "any, any -> boolean", SAFE, .kernel = contains_kernel, .bind = bind_contains,
     .variant = TYPE_MAP, .summary = "Whether the map has the key."},
    {"array_position", "any, any -> bigint", SAFE, .kernel = position_kernel, .bind = bind_position,
     .summary = "The position of the first equal element, counted from 1, or 0."},
    {"array_remove", "any, any -> ?", FN_NEVER_FAILS, .kernel = remove_kernel, .bind = bind_remove,
     .summary = "The array without the elements that equal the value."},
    {"array_compact", ARRAY " -> ?", FN_NEVER_FAILS, .kernel = compact_kernel, .bind = bind_compact,
     .summary = "The array without its nulls."},
    {"array_min", ARRAY " -> ?", SAFE | FN_ALWAYS_NULLABLE, .kernel = extreme_kernel, .bind = bind_extreme,
     .variant = -1, .summary = "The least element that is not null."},
    {"array_max", ARRAY " -> ?", SAFE | FN_ALWAYS_NULLABLE, .kernel = extreme_kernel, .bind = bind_extreme,
     .variant = 1, .summary = "The greatest element that is not null."},
    {"array_join", "array<string>, exact string, [exact string] -> string", .rule = join_rule,
     .summary = "Joins the elements with a separator; nulls are skipped unless a replacement is given."},
    {0},
};
/* clang-format on */
