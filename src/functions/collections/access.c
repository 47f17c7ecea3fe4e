/* One element of an array or map, and their sizes. */
#include "functions/collections/collection.h"
#include "functions/families.h"

typedef enum Indexing { FROM_ZERO, FROM_ZERO_OR_NULL, FROM_ONE } Indexing;

static FsStatus fail_index(const Call *call, int32_t index, uint32_t length, FsError *err) {
    bool from_one = call_variant(call) == FROM_ONE;
    return fs_fail(err, from_one ? "INVALID_ARRAY_INDEX_IN_ELEMENT_AT" : "INVALID_ARRAY_INDEX",
                   "The index %d is out of bounds. The array has %u elements. Use `%s` to get NULL instead.", index,
                   length, from_one ? "try_element_at" : "get");
}

static FsStatus element_kernel(const Call *call, FsError *err) {
    bool is_strict = call->function->mode == CAST_ANSI && call_variant(call) != FROM_ZERO_OR_NULL;
    bool from_one = call_variant(call) == FROM_ONE;
    uint32_t *positions = arena_array(call->arena, uint32_t, call->row_count);
    for (uint32_t row = 0; row < call->row_count; row++) {
        Span span = arg_span(call, 0, row);
        int32_t given = (int32_t)arg_integer(call, 1, row);
        if (from_one && given == 0) return fail_index_of_zero(err);
        int64_t index = !from_one ? given : given > 0 ? given - 1 : (int64_t)span.length + given;
        bool inside = index >= 0 && index < span.length;
        if (!inside && is_strict) return fail_index(call, given, span.length, err);
        positions[row] = inside ? span.offset + (uint32_t)index : NO_ROW;
    }
    return put_vector(call, vector_pick(call->arena, arg_elements(call, 0), positions, call->row_count));
}

static FsStatus bind_element(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    const Field *element = element_of(args[0].type);
    bool is_strict = bound->mode == CAST_ANSI && bound->def->variant != FROM_ZERO_OR_NULL;
    bound->result_type = element->type;
    bound->kernel = element_kernel;
    bound->flags |= FN_CHEAP;
    if (!is_strict || element->nullable || (args[1].constant && !args[0].constant)) bound->flags |= FN_ALWAYS_NULLABLE;
    if (!is_strict && bound->def->variant != FROM_ONE) bound->flags |= FN_NEVER_FAILS;
    return bound->def->variant == FROM_ONE ? coerce_position(arena, bound, 1, err) : FS_OK;
}

static FsStatus map_value_kernel(const Call *call, FsError *err) {
    const uint32_t *positions;
    FS_TRY(search_elements(call, &positions, err));
    return put_vector(call, vector_pick(call->arena, call->args[0]->children[1], positions, call->row_count));
}

static FsStatus bind_map_lookup(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    bound->result_type = args[0].type->fields[1].type;
    bound->kernel = map_value_kernel;
    bound->flags |= FN_CHEAP | FN_NEVER_FAILS | FN_ALWAYS_NULLABLE;
    search_bind(args, bound);
    return check_orderable(arena, bound->def->name, bound->arg_types[1], err);
}

/* In brackets the key is cast to the map's type, while `element_at` widens both. */
static FsStatus bind_map_value(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    const Type *key = bound->arg_types[1] = args[0].type->fields[0].type;
    bool is_same_shape = key->kind == TYPE_STRUCT && args[1].type->kind == TYPE_STRUCT && bound->settings.ansi &&
                         cast_is_allowed(args[1].type, key, CAST_ANSI);
    if (!is_same_shape && !coerce_is_implicit(args[1].type, key, &bound->settings))
        return fail_input_type(arena, 1, type_sql_name(arena, key), args[1].type, err);
    return bind_map_lookup(arena, args, bound, err);
}

static FsStatus bind_element_at(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    if (args[0].type->kind == TYPE_ARRAY) return bind_element(arena, args, bound, err);
    FS_TRY(coerce_with_element(arena, bound, TYPE_MAP, 1, false, err));
    return bind_map_lookup(arena, args, bound, err);
}

static FsStatus array_field_kernel(const Call *call, FsError *err) {
    const Vector *arrays;
    FS_TRY(vector_compact(call->arena, call->args[0], &arrays, err));
    put_spans_of(call, arrays);
    call->result->children[0] = vector_field(call->arena, arrays->children[0], (uint32_t)arg_int(call, 1, 0));
    return FS_OK;
}

static FsStatus bind_array_field(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    const Field *element = element_of(args[0].type);
    Int128 index = vector_integer_at(args[1].constant, 0);
    if (element->type->kind != TYPE_STRUCT || index < 0 || index >= element->type->field_count)
        return fail_input_type(arena, 0, "ARRAY<STRUCT>", args[0].type, err);
    const Field *field = &element->type->fields[index];
    bound->result_type = type_array(arena, field->type, element->nullable || field->nullable);
    return FS_OK;
}

static FsStatus size_kernel(const Call *call, FsError *err) {
    for (uint32_t row = 0; row < call->row_count; row++) put_int(call, row, (int32_t)arg_span(call, 0, row).length);
    for (uint32_t row = 0; call->args[0]->validity && row < call->row_count; row++)
        if (vector_is_null(call->args[0], row)) put_int(call, row, -1);
    return FS_OK;
}

static FsStatus bind_size(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    if (!bound->settings.ansi && !bound->settings.size_of_null_is_null) bound->flags |= FN_SEES_NULLS | FN_NEVER_NULL;
    return FS_OK;
}

#define SAFE (FN_CHEAP | FN_NEVER_FAILS)

/* clang-format off */
const FunctionDef element_functions[] = {
    {"array_item", "array, integral -> ?", FN_INTERNAL, .bind = bind_element, .variant = FROM_ZERO,
     .display = "$1[$2]", .summary = "An array's element, counted from 0."},
    {"map_value", "map, any -> ?", FN_INTERNAL, .bind = bind_map_value, .display = "$1[$2]",
     .summary = "A map's value for a key."},
    {"array_field", "array, const int, const string -> ?", FN_INTERNAL | FN_TAKES_CONSTANTS | SAFE,
     .kernel = array_field_kernel, .bind = bind_array_field, .display = "$1.$3",
     .summary = "One field, by position and name, of every struct in an array."},
    {"get", "array, int -> ?", .bind = bind_element, .variant = FROM_ZERO_OR_NULL,
     .summary = "The element at an index counted from 0, or null."},
    {"element_at", "array|map, any -> ?", .bind = bind_element_at, .variant = FROM_ONE,
     .summary = "A map's value, or an array's element counted from 1 or back from -1."},
    {"try_element_at", "array|map, any -> ?", FN_TRY, .bind = bind_element_at, .variant = FROM_ONE,
     .summary = "As `element_at`, with null for an index out of bounds."},
    {"size", "map|" ARRAY " -> int", SAFE, .kernel = size_kernel, .bind = bind_size,
     .summary = "The number of elements; without ANSI mode, -1 for null."},
    {"cardinality", "map|" ARRAY " -> int", SAFE, .kernel = size_kernel, .bind = bind_size,
     .summary = "The same as `size`."},
    {"array_size", ARRAY " -> int", SAFE, .kernel = size_kernel, .summary = "The number of elements."},
    {0},
};
/* clang-format on */
