/* Spark's types as a Parquet schema, in the standard layouts that Spark writes. */
#include <jansson.h>
#include <math.h>

#include "formats/parquet/writer.h"

/* parquet.thrift's ConvertedType, which old readers still need. */
enum {
    CONVERTED_NONE = -1,
    CONVERTED_UTF8,
    CONVERTED_MAP,
    CONVERTED_LIST = 3,
    CONVERTED_DECIMAL = 5,
    CONVERTED_DATE,
    CONVERTED_TIMESTAMP_MILLIS = 9,
    CONVERTED_TIMESTAMP_MICROS,
    CONVERTED_INT_8 = 15,
    CONVERTED_INT_16,
};

static ValueFormat decimal_format(const Type *type) {
    ValueFormat format = {type->precision <= 9 ? PHYSICAL_INT32 : PHYSICAL_INT64, .annotation = ANNOTATION_DECIMAL,
                          .precision = type->precision, .scale = type->scale};
    if (type->precision <= DECIMAL_MAX_INT64_PRECISION) return format;
    format.physical = PHYSICAL_FIXED_BYTES;
    format.fixed_bytes = (uint32_t)ceil((type->precision * log2(10) + 1) / 8);
    return format;
}

static ValueFormat format_of(const ParquetEncoder *encoder, const Type *type) {
    switch (type->kind) {
    case TYPE_NULL: return (ValueFormat){PHYSICAL_INT32, .annotation = ANNOTATION_NULL};
    case TYPE_BOOLEAN: return (ValueFormat){PHYSICAL_BOOLEAN};
    case TYPE_BYTE: return (ValueFormat){PHYSICAL_INT32, .annotation = ANNOTATION_INTEGER, .bit_width = 8};
    case TYPE_SHORT: return (ValueFormat){PHYSICAL_INT32, .annotation = ANNOTATION_INTEGER, .bit_width = 16};
    case TYPE_INT:
    case TYPE_YEAR_MONTH: return (ValueFormat){PHYSICAL_INT32};
    case TYPE_FLOAT: return (ValueFormat){PHYSICAL_FLOAT};
    case TYPE_DOUBLE: return (ValueFormat){PHYSICAL_DOUBLE};
    case TYPE_DECIMAL: return decimal_format(type);
    case TYPE_STRING: return (ValueFormat){PHYSICAL_BYTE_ARRAY, .annotation = ANNOTATION_STRING};
    case TYPE_BINARY: return (ValueFormat){PHYSICAL_BYTE_ARRAY};
    case TYPE_DATE: return (ValueFormat){PHYSICAL_INT32, .annotation = ANNOTATION_DATE};
    case TYPE_TIMESTAMP: return encoder->timestamp_format;
    case TYPE_TIMESTAMP_NTZ:
        return (ValueFormat){PHYSICAL_INT64, .annotation = ANNOTATION_TIMESTAMP, .unit = TIME_MICROS};
    case TYPE_VARIANT: return (ValueFormat){PHYSICAL_GROUP, .annotation = ANNOTATION_VARIANT};
    case TYPE_ARRAY: return (ValueFormat){PHYSICAL_GROUP, .annotation = ANNOTATION_LIST};
    case TYPE_MAP: return (ValueFormat){PHYSICAL_GROUP, .annotation = ANNOTATION_MAP};
    case TYPE_STRUCT: return (ValueFormat){PHYSICAL_GROUP};
    default: return (ValueFormat){PHYSICAL_INT64};
    }
}

static int converted_type(const ValueFormat *format) {
    switch (format->annotation) {
    case ANNOTATION_STRING: return CONVERTED_UTF8;
    case ANNOTATION_MAP: return CONVERTED_MAP;
    case ANNOTATION_LIST: return CONVERTED_LIST;
    case ANNOTATION_DECIMAL: return CONVERTED_DECIMAL;
    case ANNOTATION_DATE: return CONVERTED_DATE;
    case ANNOTATION_TIMESTAMP:
        return format->unit == TIME_MILLIS ? CONVERTED_TIMESTAMP_MILLIS : CONVERTED_TIMESTAMP_MICROS;
    case ANNOTATION_INTEGER: return format->bit_width == 8 ? CONVERTED_INT_8 : CONVERTED_INT_16;
    default: return CONVERTED_NONE;
    }
}

/* An annotation's number is its field in the union. */
static void write_logical_type(ThriftStruct *element, const ValueFormat *format) {
    ThriftStruct choice = field_struct(element, 10), details = field_struct(&choice, (int)format->annotation);
    if (format->annotation == ANNOTATION_DECIMAL) {
        field_i32(&details, 1, format->scale);
        field_i32(&details, 2, format->precision);
    } else if (format->annotation == ANNOTATION_TIMESTAMP) {
        field_flag(&details, 1, format->is_utc);
        ThriftStruct unit = field_struct(&details, 2);
        field_empty_struct(&unit, (int)format->unit);
        struct_end(&unit);
    } else if (format->annotation == ANNOTATION_INTEGER) {
        field_byte(&details, 1, format->bit_width);
        field_flag(&details, 2, true);
    } else if (format->annotation == ANNOTATION_VARIANT) {
        field_byte(&details, 1, 1);
    }
    struct_end(&details);
    struct_end(&choice);
}

static void write_field_id(ThriftStruct *element, const char *metadata) {
    json_t *object = metadata ? json_loads(metadata, 0, NULL) : NULL, *id = json_object_get(object, "parquet.field.id");
    if (json_is_integer(id)) field_i32(element, 9, (int32_t)json_integer_value(id));
    json_decref(object);
}

static void add_element(ParquetEncoder *encoder, const Field *field, const ValueFormat *format, Repetition repetition,
                        uint32_t child_count) {
    ThriftStruct element = {&encoder->elements};
    if (format->physical != PHYSICAL_GROUP) field_i32(&element, 1, format->physical);
    if (format->fixed_bytes) field_i32(&element, 2, format->fixed_bytes);
    if (encoder->element_count++ > 0) field_i32(&element, 3, repetition);
    field_bytes(&element, 4, bytes_of(field->name));
    if (format->physical == PHYSICAL_GROUP) field_i32(&element, 5, child_count);
    if (converted_type(format) != CONVERTED_NONE) field_i32(&element, 6, converted_type(format));
    if (format->annotation == ANNOTATION_DECIMAL) {
        field_i32(&element, 7, format->scale);
        field_i32(&element, 8, format->precision);
    }
    write_field_id(&element, field->metadata);
    if (format->annotation != ANNOTATION_NONE) write_logical_type(&element, format);
    struct_end(&element);
}

static void enter(Arena *arena, OutputLeaf *place, const char *name) {
    NameList above = place->path;
    place->path = (NameList){0};
    LIST_EACH (part, above) list_push(arena, &place->path, *part);
    list_push(arena, &place->path, name);
}

static FsStatus check_type(Arena *arena, const Type *type, NameList path, FsError *err) {
    if (path.count >= MAX_SCHEMA_DEPTH - 1)
        return fs_unsupported(err, "A Parquet column that is nested more than %d deep", MAX_SCHEMA_DEPTH - 2);
    if (type->collation) return fs_unsupported(err, "Writing the collated column `%s`", path.items[0]);
    if (type->kind == TYPE_CALENDAR_INTERVAL)
        return fs_fail(err, "UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE",
                       "The Parquet datasource doesn't support the column %s of the type \"INTERVAL\".",
                       dotted_name_text(arena, path));
    if (type->kind != TYPE_STRUCT || type->field_count > 0) return FS_OK;
    return fs_fail(err, "EMPTY_SCHEMA_NOT_SUPPORTED_FOR_DATASOURCE", "Parquet cannot hold the empty struct %s.",
                   dotted_name_text(arena, path));
}

static FsStatus add_field(Arena *arena, ParquetEncoder *encoder, const Field *field, OutputLeaf place, FsError *err) {
    const Type *type = field->type;
    enter(arena, &place, field->name);
    FS_TRY(check_type(arena, type, place.path, err));
    place.format = format_of(encoder, type);
    place.definition_level += field->nullable;
    bool repeats = type->layout == LAYOUT_LIST;
    add_element(encoder, field, &place.format, field->nullable ? REPETITION_OPTIONAL : REPETITION_REQUIRED,
                repeats ? 1 : type->field_count);
    if (!type_is_nested(type)) list_push(arena, &encoder->leaves, place);
    if (repeats) {
        Field level = {type->kind == TYPE_MAP ? "key_value" : "list"};
        add_element(encoder, &level, &(ValueFormat){PHYSICAL_GROUP}, REPETITION_REPEATED, type->field_count);
        enter(arena, &place, level.name);
        place.definition_level++;
        place.repetition_level++;
    }
    for (uint32_t i = 0; i < type->field_count; i++) FS_TRY(add_field(arena, encoder, &type->fields[i], place, err));
    return FS_OK;
}

FsStatus encoder_describe_schema(Arena *arena, ParquetEncoder *encoder, FsError *err) {
    const Type *schema = encoder->encoder.schema;
    encoder->elements = text_make(arena);
    add_element(encoder, &(Field){"spark_schema"}, &(ValueFormat){PHYSICAL_GROUP}, REPETITION_REQUIRED,
                schema->field_count);
    for (uint32_t i = 0; i < schema->field_count; i++)
        FS_TRY(add_field(arena, encoder, &schema->fields[i], (OutputLeaf){0}, err));
    return FS_OK;
}
