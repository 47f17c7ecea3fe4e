#include "formats/parquet/shredding.h"

#include "base/nesting.h"
#include "data/variant_builder.h"
#include "io/file.h"

static int32_t find_field(const Type *level, const char *name) {
    for (uint32_t i = 0; i < level->field_count; i++)
        if (strcmp(level->fields[i].name, name) == 0) return (int32_t)i;
    return -1;
}

static bool is_level(const Type *level) {
    if (level->kind != TYPE_STRUCT) return false;
    int32_t value = find_field(level, "value"), typed_value = find_field(level, "typed_value");
    if (value >= 0 && level->fields[value].type->kind != TYPE_BINARY) return false;
    if (typed_value < 0) return value >= 0;
    const Type *typed = level->fields[typed_value].type;
    if (typed->kind != TYPE_STRUCT && typed->kind != TYPE_ARRAY)
        return !type_is_nested(typed) && variant_can_hold(typed);
    for (uint32_t i = 0; i < typed->field_count; i++)
        if (!is_level(typed->fields[i].type)) return false;
    return true;
}

bool is_shredded_variant(const Type *stored) {
    int32_t metadata = find_field(stored, "metadata");
    return metadata >= 0 && stored->fields[metadata].type->kind == TYPE_BINARY && is_level(stored);
}

/* The field's vector, if it has a value in this row. The reader makes all vectors of a nested column flat. */
static const Vector *present_field(const Vector *level, const char *name, uint32_t row) {
    int32_t field = vector_is_null(level, row) ? -1 : find_field(level->type, name);
    return field < 0 || vector_is_null(level->children[field], row) ? NULL : level->children[field];
}

static FsStatus add_level(VariantBuilder *builder, Bytes metadata, const Vector *level, uint32_t row, FsError *err);

static FsStatus add_object(VariantBuilder *builder, Variant rest, const Vector *fields, uint32_t row, FsError *err) {
    VariantContainer container = variant_open(builder);
    for (uint32_t i = 0; i < fields->type->field_count; i++) {
        const Vector *field = fields->children[i];
        if (!present_field(field, "typed_value", row) && !present_field(field, "value", row)) continue;
        variant_next_field(builder, bytes_of(fields->type->fields[i].name));
        FS_TRY(add_level(builder, rest.metadata, field, row, err));
    }
    if (rest.value.data) {
        VariantNode others;
        FS_TRY(variant_check(rest, err));
        FS_TRY(variant_read(rest, &others, err));
        if (others.kind != TYPE_STRUCT) return read_fail(err, "A variant is both an object and something else.");
        FS_TRY(variant_add_members(builder, &others, err));
    }
    return variant_close(builder, container, FORM_OBJECT, err);
}

static FsStatus add_array(VariantBuilder *builder, Bytes metadata, const Vector *arrays, uint32_t row, FsError *err) {
    VariantContainer container = variant_open(builder);
    Span span = ((const Span *)arrays->values)[row];
    for (uint32_t i = 0; i < span.length; i++) {
        variant_next_element(builder);
        FS_TRY(add_level(builder, metadata, arrays->children[0], span.offset + i, err));
    }
    return variant_close(builder, container, FORM_ARRAY, err);
}

static FsStatus add_level(VariantBuilder *builder, Bytes metadata, const Vector *level, uint32_t row, FsError *err) {
    FS_TRY(nesting_check(0, err));
    const Vector *typed = present_field(level, "typed_value", row), *encoded = present_field(level, "value", row);
    Variant rest = {encoded ? vector_bytes_at(encoded, row) : (Bytes){0}, metadata};
    if (typed && typed->type->kind == TYPE_STRUCT) return add_object(builder, rest, typed, row, err);
    if (typed && typed->type->kind == TYPE_ARRAY) return add_array(builder, metadata, typed, row, err);
    if (typed) return variant_add_value(builder, typed->type, typed, row, err);
    if (encoded) return variant_add_variant(builder, rest, err);
    variant_add_null(builder);
    return FS_OK;
}

FsStatus variants_unshred(Arena *arena, const Vector *stored, const Vector **out, FsError *err) {
    VectorBuilder *variants = builder_new(arena, &type_variant);
    VariantBuilder builder = variant_builder_make(arena);
    *out = &variants->vector;
    for (uint32_t row = 0; row < stored->length; row++) {
        const Vector *metadata = present_field(stored, "metadata", row);
        if (!metadata) {
            FS_TRY(builder_append_nulls(variants, 1, err));
            continue;
        }
        FS_TRY(add_level(&builder, vector_bytes_at(metadata, row), stored, row, err));
        FS_TRY(variant_builder_finish(&builder, variants, err));
    }
    return FS_OK;
}
