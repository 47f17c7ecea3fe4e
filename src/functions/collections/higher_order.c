/* Lambdas that map or filter all the elements of a batch at once. */
#include "functions/collections/higher_order.h"

#include "functions/collections/element_set.h"
#include "functions/families.h"

FsStatus lambda_takes_elements(const LambdaSite *site, uint32_t index, TypeKind kind, FieldList *out, FsError *err) {
    const Type *type = site->values[index].type;
    if (type->kind != kind) return fail_input_type(site->arena, index, kind == TYPE_MAP ? "MAP" : "ARRAY", type, err);
    for (uint32_t i = 0; i < type->field_count; i++) list_push(site->arena, out, type->fields[i]);
    return FS_OK;
}

FsStatus lambda_gives(Arena *arena, BoundFunction *bound, uint32_t index, const Type *type, FsError *err) {
    const Type **given = &bound->arg_types[index];
    if ((*given)->kind == TYPE_NULL) *given = type;
    return same_but_for_names(*given, type) ? FS_OK
                                            : fail_input_type(arena, index, type_sql_name(arena, type), *given, err);
}

static FsStatus array_parameters(const LambdaSite *site, FieldList *out, FsError *err) {
    FS_TRY(lambda_takes_elements(site, 0, TYPE_ARRAY, out, err));
    if (site->variable_count == 2) list_push(site->arena, out, (Field){"index", &type_int});
    return FS_OK;
}

static FsStatus map_parameters(const LambdaSite *site, FieldList *out, FsError *err) {
    return lambda_takes_elements(site, 0, TYPE_MAP, out, err);
}

/* Gives the compact argument, and the lambda's answer for each of its elements. */
static FsStatus apply_to_elements(const Call *call, const Vector **lists, const Vector **answers, FsError *err) {
    FS_TRY(vector_compact(call->arena, call->args[0], lists, err));
    const Vector *parameters[] = {(*lists)->children[0], (*lists)->type->kind == TYPE_MAP
                                                             ? (*lists)->children[1]
                                                             : element_indexes(call->arena, *lists)};
    return lambda_apply(call, 0, call->arena, element_rows(call->arena, *lists), parameters, answers, err);
}

/* The variant is the child that the answers replace. */
static FsStatus transform_kernel(const Call *call, FsError *err) {
    const Vector *lists, *answers;
    FS_TRY(apply_to_elements(call, &lists, &answers, err));
    put_spans_of(call, lists);
    for (uint32_t i = 0; i < lists->type->field_count; i++) call->result->children[i] = lists->children[i];
    call->result->children[call_variant(call)] = answers;
    return lists->type->kind == TYPE_MAP && call_variant(call) == 0 ? map_settle_keys(call, err) : FS_OK;
}

static void follow_nulls_of_values(const Argument *args, BoundFunction *bound) {
    bool nullable = args[0].nullable || args[bound->def->higher_order->value_count - 1].nullable;
    if (!nullable) bound->flags |= FN_NEVER_NULL;
}

static FsStatus bind_array_of_answers(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    const Argument *body = &args[bound->arg_count - 1];
    bound->result_type = type_array(arena, body->type, body->nullable);
    follow_nulls_of_values(args, bound);
    return FS_OK;
}

static FsStatus bind_transform_map(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    Field sides[] = {args[0].type->fields[0], args[0].type->fields[1]};
    sides[bound->def->variant] = (Field){.type = args[1].type, .nullable = args[1].nullable};
    bound->result_type = type_map(arena, sides[0].type, sides[1].type, sides[1].nullable);
    follow_nulls_of_values(args, bound);
    return check_map_key_type(arena, sides[0].type, err);
}

static FsStatus filter_kernel(const Call *call, FsError *err) {
    const Vector *lists, *answers;
    FS_TRY(apply_to_elements(call, &lists, &answers, err));
    uint8_t *flags = arena_copy(call->arena, answers->values, answers->length);
    for (uint32_t i = 0; answers->validity && i < answers->length; i++)
        if (!bitmap_get(answers->validity, i)) flags[i] = false;
    return put_kept_elements(call, lists, flags, err);
}

static FsStatus bind_filter(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    follow_nulls_of_values(args, bound);
    return lambda_gives(arena, bound, 1, &type_boolean, err);
}

static FsStatus zip_parameters(const LambdaSite *site, FieldList *out, FsError *err) {
    for (uint32_t i = 0; i < 2; i++) {
        FS_TRY(lambda_takes_elements(site, i, TYPE_ARRAY, out, err));
        out->items[i].nullable = true;
    }
    return FS_OK;
}

static FsStatus zip_with_kernel(const Call *call, FsError *err) {
    const Vector *pair[2];
    FS_TRY(zip_arrays(call, 2, pair, err));
    call->result->children[0] = pair[0];
    return lambda_apply(call, 0, call->arena, element_rows(call->arena, call->result), pair, call->result->children,
                        err);
}

static FsStatus common_key_type(Arena *arena, const Argument *maps, const SqlSettings *settings, const Type **out,
                                FsError *err) {
    const Type *left = maps[0].type->fields[0].type, *right = maps[1].type->fields[0].type;
    *out = coerce_common_type_without_strings(arena, left, right, settings);
    if (*out && !cast_may_give_null(left, *out, CAST_LEGACY) && !cast_may_give_null(right, *out, CAST_LEGACY))
        return check_orderable(arena, "map_zip_with", *out, err);
    return fs_fail(err, "DATATYPE_MISMATCH.MAP_ZIP_WITH_DIFF_TYPES",
                   "The maps must have compatible keys, not \"%s\" and \"%s\".", type_sql_name(arena, left),
                   type_sql_name(arena, right));
}

static FsStatus map_zip_parameters(const LambdaSite *site, FieldList *out, FsError *err) {
    FieldList sides = {0};
    Field key = {"key"};
    for (uint32_t i = 0; i < 2; i++) FS_TRY(lambda_takes_elements(site, i, TYPE_MAP, &sides, err));
    FS_TRY(common_key_type(site->arena, site->values, site->settings, &key.type, err));
    list_push(site->arena, out, key);
    for (uint32_t i = 0; i < 2; i++) list_push(site->arena, out, (Field){"value", sides.items[2 * i + 1].type, true});
    return FS_OK;
}

/* Picks each row's distinct keys from the keys of both maps, and notes where each map has the value for them. */
static void match_keys(const Vector *const *maps, const Vector *keys, Picker *picker, uint32_t *const *values) {
    const Call *call = picker->call;
    ElementSet seen = element_set_make(call->arena, keys, false);
    uint32_t *places = arena_array(call->arena, uint32_t, keys->length); /* in the result, of the keys picked */
    for (uint32_t row = 0; row < call->row_count; row++) {
        element_set_reset(&seen, span_at(maps[0], row).length + span_at(maps[1], row).length);
        for (uint32_t side = 0; side < 2 && !vector_is_null(call->result, row); side++) {
            Span span = span_at(maps[side], row);
            for (uint32_t at = span.offset; at < span.offset + span.length; at++) {
                uint32_t key = at + side * element_count(maps[0]), first = element_set_add(&seen, key);
                if (first == NO_ROW) {
                    places[first = key] = picker->count;
                    values[0][picker->count] = values[1][picker->count] = NO_ROW;
                    picker_add(picker, key);
                }
                if (values[side][places[first]] == NO_ROW) values[side][places[first]] = at;
            }
        }
        picker_end_row(picker, row);
    }
}

static FsStatus map_zip_kernel(const Call *call, FsError *err) {
    Arena *arena = call->arena;
    const Vector *maps[2], *keys;
    for (uint32_t i = 0; i < 2; i++) FS_TRY(vector_compact(arena, call->args[i], &maps[i], err));
    const Vector *both[] = {maps[0]->children[0], maps[1]->children[0]};
    FS_TRY(vectors_concatenate(arena, call->result->type->fields[0].type, both, 2, &keys, err));
    call->result->validity = bitmap_and(arena, maps[0]->validity, maps[1]->validity, call->row_count);
    Picker picker;
    FS_TRY(picker_start(call, keys->length, &picker, err));
    uint32_t *values[] = {arena_array(arena, uint32_t, keys->length), arena_array(arena, uint32_t, keys->length)};
    match_keys(maps, keys, &picker, values);
    const Vector *parameters[] = {vector_take(arena, keys, picker.picks, picker.count),
                                  vector_pick(arena, maps[0]->children[1], values[0], picker.count),
                                  vector_pick(arena, maps[1]->children[1], values[1], picker.count)};
    call->result->children[0] = parameters[0];
    return lambda_apply(call, 0, arena, element_rows(arena, call->result), parameters, &call->result->children[1], err);
}

static FsStatus bind_map_zip(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    const Type *key;
    FS_TRY(common_key_type(arena, args, &bound->settings, &key, err));
    for (uint32_t i = 0; i < 2; i++)
        bound->arg_types[i] = type_map(arena, key, args[i].type->fields[1].type, args[i].type->fields[1].nullable);
    bound->result_type = type_map(arena, key, args[2].type, args[2].nullable);
    follow_nulls_of_values(args, bound);
    return FS_OK;
}

static const HigherOrder over_array = {1, array_parameters}, over_map = {1, map_parameters},
                         over_arrays = {2, zip_parameters}, over_maps = {2, map_zip_parameters};

/* clang-format off */
const FunctionDef higher_order_functions[] = {
    {"transform", "array, lambda -> ?", FN_SEES_NULLS | FN_NEVER_FAILS, .kernel = transform_kernel,
     .bind = bind_array_of_answers, .higher_order = &over_array,
     .summary = "Applies a lambda to each element, and its index if the lambda takes one."},
    {"transform_keys", "map, lambda -> ?", FN_SEES_NULLS, .kernel = transform_kernel, .bind = bind_transform_map,
     .higher_order = &over_map, .summary = "Replaces each key by a lambda of the key and value."},
    {"transform_values", "map, lambda -> ?", FN_SEES_NULLS | FN_NEVER_FAILS, .kernel = transform_kernel,
     .bind = bind_transform_map, .higher_order = &over_map, .variant = 1,
     .summary = "Replaces each value by a lambda of the key and value."},
    {"filter", "array, lambda -> $1", FN_SEES_NULLS | FN_NEVER_FAILS, .kernel = filter_kernel, .bind = bind_filter,
     .higher_order = &over_array, .summary = "The elements for which a lambda is true."},
    {"map_filter", "map, lambda -> $1", FN_SEES_NULLS | FN_NEVER_FAILS, .kernel = filter_kernel, .bind = bind_filter,
     .higher_order = &over_map, .summary = "The entries for which a lambda is true."},
    {"zip_with", "array, array, lambda -> ?", FN_SEES_NULLS | FN_NEVER_FAILS, .kernel = zip_with_kernel,
     .bind = bind_array_of_answers, .higher_order = &over_arrays,
     .summary = "Applies a lambda to the elements of two arrays, position by position."},
    {"map_zip_with", "map, map, lambda -> ?", FN_SEES_NULLS | FN_NEVER_FAILS, .kernel = map_zip_kernel,
     .bind = bind_map_zip, .higher_order = &over_maps,
     .summary = "Applies a lambda to each key of two maps and its two values."},
    {0},
};
/* clang-format on */
