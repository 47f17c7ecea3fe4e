#include "formats/parquet/schema.h"

#include "base/nesting.h"
#include "formats/names.h"
#include "text/type_text.h"

static FsStatus fail_malformed(const SchemaNode *node, FsError *err) {
    return fs_fail(err, "PARQUET_TYPE_NOT_RECOGNIZED", "Unrecognized Parquet type: the group `%s`.", node->name);
}

/* The shape of one occurrence of the node, whether or not it repeats. */
static FsStatus shape_of_occurrence(const SchemaNode *node, Shape *out, FsError *err) {
    Annotation annotation = node->format.annotation;
    *out = (Shape){.kind = SHAPE_VALUE, .node = node, .definition_level = node->definition_level};
    if (node->format.physical != PHYSICAL_GROUP) return FS_OK;
    if (node->child_count == 0) return fail_malformed(node, err);
    out->kind = annotation == ANNOTATION_LIST ? SHAPE_LIST : annotation == ANNOTATION_MAP ? SHAPE_MAP : SHAPE_STRUCT;
    if (out->kind == SHAPE_STRUCT) return FS_OK;
    out->repeated = node->children[0];
    if (out->repeated->child_count == 1) out->kind = SHAPE_LIST; /* a map may have keys alone */
    bool well_formed = node->child_count == 1 && out->repeated->repetition == REPETITION_REPEATED &&
                       (out->kind == SHAPE_LIST || out->repeated->child_count == 2);
    return well_formed ? FS_OK : fail_malformed(node, err);
}

FsStatus shape_of(const SchemaNode *node, Shape *out, FsError *err) {
    if (node->repetition != REPETITION_REPEATED) return shape_of_occurrence(node, out, err);
    *out = (Shape){.kind = SHAPE_LIST, .repeated = node, .definition_level = (uint8_t)(node->definition_level - 1)};
    return FS_OK;
}

/* The format's rules for old files, whose lists have no level between the repeated node and the element. */
static bool repeats_element_itself(const Shape *list) {
    const SchemaNode *repeated = list->repeated;
    if (!list->node || repeated->child_count != 1 || strcmp(repeated->name, "array") == 0) return true;
    size_t length = strlen(list->node->name);
    return strncmp(repeated->name, list->node->name, length) == 0 && strcmp(repeated->name + length, "_tuple") == 0;
}

FsStatus shape_child(const Shape *shape, uint32_t index, Shape *out, FsError *err) {
    if (shape->kind == SHAPE_STRUCT) return shape_of(shape->node->children[index], out, err);
    if (shape->kind == SHAPE_LIST && repeats_element_itself(shape))
        return shape_of_occurrence(shape->repeated, out, err);
    return shape_of(shape->repeated->children[index], out, err);
}

const char *value_format_name(Arena *arena, const ValueFormat *format) {
    static const char *const physical_names[] = {
        "BOOLEAN", "INT32", "INT64", "INT96", "FLOAT", "DOUBLE", "BINARY", "FIXED_LEN_BYTE_ARRAY", "GROUP"};
    static const char *const annotation_names[] = {
        "",        "STRING",  "MAP",  "LIST", "ENUM", "DECIMAL", "DATE",    "TIME",     "TIMESTAMP", "INTERVAL",
        "INTEGER", "UNKNOWN", "JSON", "BSON", "UUID", "FLOAT16", "VARIANT", "GEOMETRY", "GEOGRAPHY"};
    const char *physical = physical_names[format->physical], *annotation = annotation_names[format->annotation];
    const char *unit = format->unit == TIME_MILLIS ? "MILLIS" : format->unit == TIME_MICROS ? "MICROS" : "NANOS";
    switch (format->annotation) {
    case ANNOTATION_NONE: return physical;
    case ANNOTATION_DECIMAL:
        return arena_printf(arena, "%s (DECIMAL(%u,%u))", physical, format->precision, format->scale);
    case ANNOTATION_TIME:
    case ANNOTATION_TIMESTAMP:
        return arena_printf(arena, "%s (%s(%s,%s))", physical, annotation, unit, format->is_utc ? "true" : "false");
    default: return arena_printf(arena, "%s (%s)", physical, annotation);
    }
}

static const Type *integer_type(Arena *arena, const ValueFormat *format) {
    if (format->physical == PHYSICAL_INT64 && format->bit_width == 64)
        return format->is_unsigned ? type_decimal(arena, 20, 0) : &type_long;
    if (format->physical != PHYSICAL_INT32) return NULL;
    switch (format->bit_width) {
    case 8: return format->is_unsigned ? &type_short : &type_byte;
    case 16: return format->is_unsigned ? &type_int : &type_short;
    case 32: return format->is_unsigned ? &type_long : &type_int;
    default: return NULL;
    }
}

/* NULL where we have no type for the values. */
static const Type *value_type(Arena *arena, const ValueFormat *format) {
    static const Type *const plain_types[] = {&type_boolean, &type_int,    &type_long,   &type_timestamp,
                                              &type_float,   &type_double, &type_binary, &type_binary};
    PhysicalType physical = format->physical;
    switch (format->annotation) {
    case ANNOTATION_NONE:
    case ANNOTATION_NULL: return plain_types[physical];
    case ANNOTATION_STRING:
    case ANNOTATION_ENUM:
    case ANNOTATION_JSON: return physical == PHYSICAL_BYTE_ARRAY ? &type_string : NULL;
    case ANNOTATION_BSON: return physical == PHYSICAL_BYTE_ARRAY ? &type_binary : NULL;
    case ANNOTATION_INTEGER: return integer_type(arena, format);
    case ANNOTATION_DATE: return physical == PHYSICAL_INT32 ? &type_date : NULL;
    case ANNOTATION_TIMESTAMP:
        if (physical != PHYSICAL_INT64 || !format->unit) return NULL;
        return format->is_utc ? &type_timestamp : &type_timestamp_ntz;
    case ANNOTATION_TIME: return is_time_of_day(format) ? &type_day_time : NULL;
    case ANNOTATION_UUID: return is_uuid(format) ? &type_string : NULL;
    case ANNOTATION_FLOAT16: return is_half_float(format) ? &type_float : NULL;
    case ANNOTATION_DECIMAL: {
        uint32_t max_precision = physical == PHYSICAL_INT32        ? 9
                                 : physical == PHYSICAL_INT64      ? DECIMAL_MAX_INT64_PRECISION
                                 : physical >= PHYSICAL_BYTE_ARRAY ? DECIMAL_MAX_PRECISION
                                                                   : 0;
        if (format->precision == 0 || format->precision > max_precision || format->scale > format->precision)
            return NULL;
        return type_decimal(arena, (int)format->precision, (int)format->scale);
    }
    default: return NULL;
    }
}

static FsStatus type_of_shape(Arena *arena, const Shape *shape, const Type **out, FsError *err) {
    if (shape->kind == SHAPE_VALUE) {
        *out = value_type(arena, &shape->node->format);
        if (*out) return FS_OK;
        return fs_fail(err, "PARQUET_TYPE_ILLEGAL", "Illegal Parquet type: %s, in the column `%s`.",
                       value_format_name(arena, &shape->node->format), shape->node->name);
    }
    if (shape->kind == SHAPE_STRUCT && shape->node->format.annotation == ANNOTATION_VARIANT) {
        *out = &type_variant;
        return FS_OK;
    }
    FS_TRY(nesting_check(0, err));
    uint32_t count = shape->kind == SHAPE_STRUCT ? shape->node->child_count : shape->kind == SHAPE_MAP ? 2 : 1;
    Field *fields = arena_new_array(arena, Field, count);
    for (uint32_t i = 0; i < count; i++) {
        Shape child;
        FS_TRY(shape_child(shape, i, &child, err));
        FS_TRY(type_of_shape(arena, &child, &fields[i].type, err));
        if (shape->kind == SHAPE_STRUCT) fields[i].name = arena_string(arena, bytes_of(shape->node->children[i]->name));
        fields[i].nullable = true;
    }
    *out = shape->kind == SHAPE_STRUCT ? type_struct(arena, fields, count)
           : shape->kind == SHAPE_MAP  ? type_map(arena, fields[0].type, fields[1].type, true)
                                       : type_array(arena, fields[0].type, true);
    return FS_OK;
}

FsStatus group_type(Arena *arena, const SchemaNode *group, const Type **out, FsError *err) {
    SchemaNode plain = {.child_count = group->child_count, .children = group->children};
    return type_of_shape(arena, &(Shape){.kind = SHAPE_STRUCT, .node = &plain}, out, err);
}

FsStatus footer_schema(Arena *arena, const Footer *footer, const Type **out, FsError *err) {
    if (footer->spark_schema.data) {
        FsStatus status = type_parse_json(arena, footer->spark_schema, out, err);
        if (status == FS_OK && (*out)->kind == TYPE_STRUCT) return FS_OK;
        /* Spark passes over a schema that is malformed. One that it knows and we do not must not be read as another. */
        if (status != FS_OK && (error_is_fatal(err) || error_is(err, "UNSUPPORTED_BY_FIRESTEEL"))) return FS_FAILED;
    }
    return group_type(arena, footer->root, out, err);
}

FsStatus schema_merge(Arena *arena, const Type *left, const Type *right, bool case_sensitive, const Type **out,
                      FsError *err) {
    *out = left;
    if (type_equal(left, right)) return FS_OK;
    FS_TRY(nesting_check(0, err));
    if (left->kind == TYPE_DECIMAL && right->kind == TYPE_DECIMAL && left->scale == right->scale) {
        *out = left->precision > right->precision ? left : right;
        return FS_OK;
    }
    if (left->kind != right->kind || !type_is_nested(left))
        return fs_fail(err, "CANNOT_MERGE_SCHEMAS", "Failed merging schemas: \"%s\" and \"%s\" are incompatible.",
                       type_sql_name(arena, left), type_sql_name(arena, right));
    Field *fields = arena_array(arena, Field, left->field_count + right->field_count);
    uint32_t count = left->field_count;
    for (uint32_t i = 0; i < count; i++) fields[i] = left->fields[i];
    NameIndex names = name_index_of_fields(arena, left, case_sensitive);
    for (uint32_t i = 0; i < right->field_count; i++) {
        int32_t match = name_index_find(&names, right->fields[i].name);
        if (match < 0)
            fields[count++] = right->fields[i];
        else
            FS_TRY(schema_merge(arena, fields[match].type, right->fields[i].type, case_sensitive, &fields[match].type,
                                err));
    }
    Type *merged = arena_copy(arena, left, sizeof(Type));
    merged->fields = fields;
    merged->field_count = count;
    *out = merged;
    return FS_OK;
}
