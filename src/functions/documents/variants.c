/* Functions that make variants and reach into them. */
#include "text/json/variants.h"

#include "functions/documents/arguments.h"
#include "functions/documents/variant_cast.h"
#include "functions/families.h"
#include "text/json/path.h"

static FsStatus parse_kernel(const Call *call, FsError *err) {
    VariantBuilder builder = variant_builder_make(call->arena);
    VectorBuilder *variants = builder_new(call->arena, &type_variant);
    for (uint32_t row = 0; row < call->row_count; row++) {
        JsonScanner scanner = json_scanner_make(arg_bytes(call, 0, row), 0);
        if (variant_from_json(&builder, &scanner, json_next_value(&scanner), variants, err) == FS_OK) continue;
        if (error_is_fatal(err)) return FS_FAILED;
        if (call->function->mode != CAST_TRY)
            return error_is(err, "VARIANT_SIZE_LIMIT") ? FS_FAILED
                                                       : fail_malformed_record(call, arg_bytes(call, 0, row), err);
        FS_TRY(builder_append_nulls(variants, 1, err));
    }
    return put_vector(call, &variants->vector);
}

static FsStatus fail_cast(Arena *arena, const Type *from, const Type *to, FsError *err) {
    return fs_fail(err, "DATATYPE_MISMATCH.CAST_WITHOUT_SUGGESTION", "Cannot cast \"%s\" to \"%s\".",
                   type_sql_name(arena, from), type_sql_name(arena, to));
}

static FsStatus bind_to_object(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    const Type *type = args[0].type;
    return type->kind > TYPE_VARIANT && variant_can_hold(type) ? FS_OK : fail_cast(arena, type, &type_variant, err);
}

static FsStatus is_null_rule(const Call *call, uint32_t row, FsError *err) {
    if (vector_is_null(call->args[0], row)) return put_bool(call, row, false);
    VariantNode node;
    FS_TRY(variant_read(variant_at(call->args[0], row), &node, err));
    return put_bool(call, row, node.kind == TYPE_NULL);
}

static FsStatus compile_path(const Call *call, Arena *arena, Bytes text, void **out, FsError *err) {
    *out = arena_new(arena, JsonPath);
    if (json_path_parse(arena, text, PATH_OF_VARIANT, *out)) return FS_OK;
    return fs_fail(err, "INVALID_VARIANT_GET_PATH",
                   "The path `%.*s` should be `$` and then any of `.name`, `['name']`, `[\"name\"]` and `[123]`.",
                   (int)text.size, text.data);
}

static FsStatus follow(Variant *variant, const JsonPath *path, FsError *err) {
    for (uint32_t i = 0; variant->value.data && i < path->count; i++) {
        const JsonStep *step = &path->items[i];
        VariantNode node;
        FS_TRY(variant_read(*variant, &node, err));
        *variant = (Variant){0};
        if (step->kind == STEP_FIELD && node.kind == TYPE_STRUCT)
            FS_TRY(variant_field(&node, step->name, variant, err));
        if (step->kind == STEP_INDEX && node.kind == TYPE_ARRAY && step->index < node.count)
            FS_TRY(variant_child(&node, (uint32_t)step->index, variant, err));
    }
    return FS_OK;
}

static FsStatus get_kernel(const Call *call, FsError *err) {
    Variant *variants = arg_variants(call);
    for (uint32_t row = 0; row < call->row_count; row++) {
        const JsonPath *path;
        FS_TRY(call_pattern(call, text_at(call, 1, row), compile_path, &path, err));
        FS_TRY(follow(&variants[row], path, err));
    }
    return put_variants_cast(call, variants, err);
}

static FsStatus bind_get(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    if (bound->arg_count > 2) FS_TRY(bind_schema(arena, &args[2], bound, &bound->result_type, err));
    return variant_can_hold(bound->result_type) ? FS_OK : fail_cast(arena, &type_variant, bound->result_type, err);
}

static FsStatus explode_kernel(const Call *call, FsError *err) {
    const VariantNode *nodes;
    VariantItems items;
    FS_TRY(variants_read(call->arena, arg_variants(call), call->row_count, &nodes, err));
    FS_TRY(variant_items(call->arena, nodes, call->result, &items, err));
    const Vector **columns = arena_array(call->arena, const Vector *, 3);
    call->result->children[0] =
        vector_of_fields(call->arena, element_of(call->result->type)->type, columns, items.keys->length);
    columns[0] = element_indexes(call->arena, call->result);
    columns[1] = items.keys;
    return vector_of_variants(call->arena, items.values, items.keys->length, &columns[2], err);
}

static FsStatus bind_explode(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    static const Field columns[] = {{"pos", &type_int}, {"key", &type_string, true}, {"value", &type_variant}};
    bound->result_type = type_array_of_structs(arena, columns, FS_COUNT_OF(columns));
    return FS_OK;
}

#define GETS (FN_ALWAYS_NULLABLE | FN_TAKES_CONSTANTS)
#define EXPLODE .kernel = explode_kernel, .bind = bind_explode, .parameters = "input"

/* clang-format off */
const FunctionDef variant_functions[] = {
    {"parse_json", "exact string -> variant", .kernel = parse_kernel, .summary = "Parses JSON into a variant."},
    {"try_parse_json", "exact string -> variant", FN_TRY | FN_NEVER_FAILS, .kernel = parse_kernel,
     .summary = "As `parse_json`, with null for bad text."},
    {"to_variant_object", "any -> variant", .kernel = to_variant_kernel, .bind = bind_to_object,
     .summary = "An array, map or struct as a variant."},
    {"is_variant_null", "variant -> boolean", FN_SEES_NULLS | FN_NEVER_NULL, .rule = is_null_rule,
     .summary = "Whether a variant holds JSON's null."},
    {"variant_get", "variant, exact string, [any] -> variant", GETS, .kernel = get_kernel, .bind = bind_get,
     .display = "variant_get($1, $2)", .summary = "The part of a variant at a path, cast to a type if one is given."},
    {"try_variant_get", "variant, exact string, [any] -> variant", GETS | FN_TRY, .kernel = get_kernel,
     .bind = bind_get, .display = "try_variant_get($1, $2)", .summary = "As `variant_get`, with null for a bad cast."},
    {"semi_structured_extract", "variant, string -> variant", GETS | FN_INTERNAL, .kernel = get_kernel,
     .display = "variant_get($1, $2)", .summary = "The operator `:`."},
    {"variant_explode", "variant -> ?", FN_GENERATOR | FN_SEES_NULLS, EXPLODE,
     .summary = "A row for each element or field of a variant."},
    {"variant_explode_outer", "variant -> ?", FN_GENERATOR | FN_OUTER | FN_SEES_NULLS, EXPLODE,
     .summary = "A row for each element or field of a variant, or one of nulls if there is none."},
    {0},
};
/* clang-format on */
