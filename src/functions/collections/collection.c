#include "functions/collections/collection.h"

FsStatus put_vector(const Call *call, const Vector *values) {
    *call->result = *vector_retype(call->arena, values, call->function->result_type);
    call->result->dictionary_id = 0;
    return FS_OK;
}

void put_spans_of(const Call *call, const Vector *lists) {
    call->result->values = lists->values;
    call->result->validity = lists->validity;
}

FsStatus picker_start(const Call *call, uint64_t capacity, Picker *picker, FsError *err) {
    *picker = (Picker){call};
    return positions_reserve(call->arena, capacity, &picker->picks, err);
}

FsStatus picker_finish(const Picker *picker, const Vector *const *pool) {
    Vector *result = picker->call->result;
    for (uint32_t i = 0; i < result->type->field_count; i++)
        result->children[i] = vector_pick(picker->call->arena, pool[i], picker->picks, picker->count);
    return FS_OK;
}

FsStatus put_kept_elements(const Call *call, const Vector *compact, const uint8_t *flags, FsError *err) {
    Picker picker;
    FS_TRY(picker_start(call, element_count(compact), &picker, err));
    for (uint32_t row = 0; row < call->row_count; row++) {
        Span span = span_at(compact, row);
        for (uint32_t at = span.offset; at < span.offset + span.length; at++) {
            picker.picks[picker.count] = at;
            picker.count += flags[at] != 0;
        }
        picker_end_row(&picker, row);
    }
    call->result->validity = compact->validity;
    return picker_finish(&picker, compact->children);
}

FsStatus args_pooled(const Call *call, uint32_t count, const Vector **out, FsError *err) {
    if (count == 1) return vector_compact(call->arena, call->args[0], out, err);
    return vectors_concatenate(call->arena, arg_type(call, 0), call->args, count, out, err);
}

uint64_t total_length(const Vector *lists) {
    uint64_t total = 0;
    for (uint32_t row = 0; row < lists->length; row++) total += span_at(lists, row).length;
    return total;
}

FsStatus check_array_length(const Call *call, Int128 length, const char *parameter, FsError *err) {
    if (length <= MAX_ELEMENTS) return FS_OK;
    if (!parameter)
        return fs_fail(err, "COLLECTION_SIZE_LIMIT_EXCEEDED.FUNCTION", "The result of `%s` has more than %d elements.",
                       call->function->def->name, MAX_ELEMENTS);
    return fs_fail(err, "COLLECTION_SIZE_LIMIT_EXCEEDED.PARAMETER", "The `%s` of `%s` asks for more than %d elements.",
                   parameter, call->function->def->name, MAX_ELEMENTS);
}

FsStatus fail_index_of_zero(FsError *err) {
    return fs_fail(err, "INVALID_INDEX_OF_ZERO", "The index 0 is invalid. The first element has the index 1.");
}

FsStatus fail_field_lookup(Arena *arena, const Type *type, const char *name, uint32_t matches, FsError *err) {
    const char *in = type_sql_name(arena, type);
    if (matches == 0) return fs_fail(err, "FIELD_NOT_FOUND", "No such struct field `%s` in %s.", name, in);
    return fs_fail(err, "AMBIGUOUS_REFERENCE_TO_FIELDS", "The field `%s` appears %u times in %s.", name, matches, in);
}

FsStatus coerce_with_element(Arena *arena, BoundFunction *bound, TypeKind kind, uint32_t index, bool widens,
                             FsError *err) {
    const Type *lists = bound->arg_types[0], *value = bound->arg_types[index], *common = NULL;
    bool is_map = kind == TYPE_MAP;
    if (lists->kind == kind)
        common = (widens ? coerce_common_type_without_strings : coerce_tightest_type)(arena, lists->fields[0].type,
                                                                                      value, &bound->settings);
    if (!common)
        return fs_fail(
            err, is_map ? "DATATYPE_MISMATCH.MAP_FUNCTION_DIFF_TYPES" : "DATATYPE_MISMATCH.ARRAY_FUNCTION_DIFF_TYPES",
            "`%s` takes %s, not \"%s\" and \"%s\".", bound->def->name,
            is_map ? "a map and a value of its key type" : "an array and a value of its element type",
            type_sql_name(arena, lists), type_sql_name(arena, value));
    bound->arg_types[0] = is_map ? type_map(arena, common, lists->fields[1].type, lists->fields[1].nullable)
                                 : type_array(arena, common, element_of(lists)->nullable);
    bound->arg_types[index] = common;
    return FS_OK;
}

FsStatus coerce_position(Arena *arena, BoundFunction *bound, uint32_t index, FsError *err) {
    const Type *given = bound->arg_types[index];
    bound->arg_types[index] = &type_int;
    return type_is_integral(given) && given->kind != TYPE_LONG ? FS_OK
                                                               : fail_input_type(arena, index, "INT", given, err);
}

const Type *type_array_of_structs(Arena *arena, const Field *fields, uint32_t field_count) {
    return type_array(arena, type_struct(arena, fields, field_count), false);
}
