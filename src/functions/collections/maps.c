/* Maps to and from arrays. */
#include "functions/collections/collection.h"
#include "functions/families.h"

/* The variant is the child: 0 for keys, 1 for values. */
static FsStatus side_kernel(const Call *call, FsError *err) {
    put_spans_of(call, call->args[0]);
    call->result->children[0] = call->args[0]->children[call_variant(call)];
    return FS_OK;
}

static FsStatus bind_side(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    bound->result_type = type_array(arena, bound->arg_types[0]->fields[bound->def->variant].type, true);
    return FS_OK;
}

static FsStatus entries_kernel(const Call *call, FsError *err) {
    put_spans_of(call, call->args[0]);
    call->result->children[0] = vector_of_fields(call->arena, element_of(call->result->type)->type,
                                                 call->args[0]->children, arg_elements(call, 0)->length);
    return FS_OK;
}

static FsStatus bind_entries(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    bound->result_type = type_array_of_structs(arena, bound->arg_types[0]->fields, 2);
    return FS_OK;
}

static FsStatus bind_map_of(Arena *arena, const Field *key, const Field *value, BoundFunction *bound, FsError *err) {
    bound->result_type = type_map(arena, key->type, value->type, value->nullable);
    return check_map_key_type(arena, key->type, err);
}

static FsStatus from_arrays_kernel(const Call *call, FsError *err) {
    for (uint32_t row = 0; row < call->row_count; row++)
        if (arg_span(call, 0, row).length != arg_span(call, 1, row).length)
            return fs_fail(err, "_LEGACY_ERROR_TEMP_2128", "The keys and values of a map must have the same length.");
    for (uint32_t i = 0; i < 2; i++) {
        const Vector *arrays;
        FS_TRY(vector_compact(call->arena, call->args[i], &arrays, err));
        put_spans_of(call, arrays);
        call->result->children[i] = arrays->children[0];
    }
    return map_settle_keys(call, err);
}

static FsStatus bind_from_arrays(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    return bind_map_of(arena, element_of(bound->arg_types[0]), element_of(bound->arg_types[1]), bound, err);
}

static FsStatus from_entries_kernel(const Call *call, FsError *err) {
    const Vector *entries = arg_elements(call, 0);
    for (uint32_t row = 0; row < call->row_count; row++) {
        Span span = arg_span(call, 0, row);
        FS_TRY(span_has_null(entries, span) ? put_null(call, row) : put_span(call, row, span));
    }
    for (uint32_t i = 0; i < 2; i++) call->result->children[i] = entries->children[i];
    return map_settle_keys(call, err);
}

static FsStatus bind_from_entries(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    const Field *entry = element_of(args[0].type);
    if (entry->type->kind != TYPE_STRUCT || entry->type->field_count != 2)
        return fail_input_type(arena, 0, "ARRAY<STRUCT<key, value>>", args[0].type, err);
    if (entry->nullable) bound->flags |= FN_ALWAYS_NULLABLE;
    return bind_map_of(arena, &entry->type->fields[0], &entry->type->fields[1], bound, err);
}

static FsStatus concat_kernel(const Call *call, FsError *err) {
    FS_TRY(concat_lists_kernel(call, err));
    return map_settle_keys(call, err);
}

static FsStatus bind_concat(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    if (bound->arg_count == 0) return FS_OK;
    for (uint32_t i = 0; i < bound->arg_count; i++)
        if (args[i].type->kind != TYPE_MAP)
            return fs_fail(err, "DATATYPE_MISMATCH.MAP_CONCAT_DIFF_TYPES", "`map_concat` takes only maps, not \"%s\".",
                           type_sql_name(arena, args[i].type));
    return bind_concat_lists(arena, args, bound, err);
}

#define SAFE (FN_CHEAP | FN_NEVER_FAILS)

/* clang-format off */
const FunctionDef map_functions[] = {
    {"map_keys", MAP " -> ?", SAFE, .kernel = side_kernel, .bind = bind_side, .summary = "The keys, as an array."},
    {"map_values", MAP " -> ?", SAFE, .kernel = side_kernel, .bind = bind_side, .variant = 1,
     .summary = "The values, as an array."},
    {"map_entries", MAP " -> ?", SAFE, .kernel = entries_kernel, .bind = bind_entries,
     .summary = "An array with a struct for each key and its value."},
    {"map_from_arrays", ARRAY ", " ARRAY " -> ?", .kernel = from_arrays_kernel, .bind = bind_from_arrays,
     .summary = "A map from an array of keys and one of values."},
    {"map_from_entries", "array -> ?", .kernel = from_entries_kernel, .bind = bind_from_entries,
     .summary = "A map from an array of key and value structs."},
    {"map_concat", "[any]... -> map<string,string>", .kernel = concat_kernel, .bind = bind_concat,
     .summary = "The entries of all the maps."},
    {0},
};
/* clang-format on */
