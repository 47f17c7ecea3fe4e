#include "base/nesting.h"
#include "connect/decode.h"
#include "data/builder.h"
#include "text/number_text.h"

typedef Pb__Expression__Literal Literal;

/* Classic Spark takes the type from the digits. The Connect client also sends a type, which can only widen it. */
static FsStatus decode_decimal(Decoder *decoder, const Pb__Expression__Literal__Decimal *decimal, const Vector **out,
                               FsError *err) {
    DecimalText text;
    if (!decimal_scan(from_proto(decimal->value), &text))
        return fs_fail(err, "CAST_INVALID_INPUT", "The literal '%.*s' is not a decimal number.",
                       PROTO_PRINTF_ARGUMENTS(decimal->value));
    int64_t precision = text.precision - FS_MIN(text.scale, 0), scale = FS_MAX(text.scale, 0);
    if (!decoder->settings->classic) {
        precision = FS_MAX(precision, decimal->precision);
        scale = FS_MAX(scale, decimal->scale);
    }
    precision = FS_MAX(precision, scale);
    Int128 unscaled;
    if (precision > DECIMAL_MAX_PRECISION || !decimal_from_scan(&text, (int)precision, (int)scale, &unscaled))
        return fs_fail(err, "DECIMAL_PRECISION_EXCEEDS_MAX_PRECISION",
                       "The literal %.*s needs more digits than a decimal of at most %d holds.",
                       PROTO_PRINTF_ARGUMENTS(decimal->value), DECIMAL_MAX_PRECISION);
    *out = vector_of_integer(decoder->arena, type_decimal(decoder->arena, (int)precision, (int)scale), unscaled);
    return FS_OK;
}

static const Vector *decode_calendar_interval(Arena *arena, const Pb__Expression__Literal__CalendarInterval *interval) {
    Vector *vector = vector_new(arena, &type_calendar_interval, 1);
    *(CalendarInterval *)vector->values = (CalendarInterval){interval->months, interval->days, interval->microseconds};
    return vector;
}

/* Appends to one child of an array, map or struct. */
static FsStatus decode_parts(Decoder *decoder, Literal *const *parts, size_t count, VectorBuilder *whole,
                             uint32_t child, FsError *err) {
    const Field *field = &whole->vector.type->fields[child];
    for (size_t i = 0; i < count; i++) {
        const Vector *part;
        FS_TRY(decode_literal(decoder, parts[i], &part, err));
        if (vector_is_null(part, 0) && field->nullable)
            FS_TRY(builder_append_nulls(&whole->children[child], 1, err));
        else if (!vector_is_null(part, 0) && type_same(part->type, field->type))
            FS_TRY(builder_append_range(&whole->children[child], part, 0, 1, err));
        else
            return fs_unsupported(err, "An element of type %s in a literal of type %s",
                                  type_sql_name(decoder->arena, part->type),
                                  type_sql_name(decoder->arena, whole->vector.type));
    }
    return FS_OK;
}

static FsStatus decode_array(Decoder *decoder, const Literal *literal, const Vector **out, FsError *err) {
    const Pb__Expression__Literal__Array *array = literal->array;
    const Type *type;
    FS_TRY(decode_type(decoder, array->element_type ? array->element_type : literal->data_type, &type, err));
    if (array->element_type) type = type_array(decoder->arena, type, true);
    if (type->kind != TYPE_ARRAY) return fail_invalid_plan(err, "An array literal has another type.");
    VectorBuilder *builder = builder_new(decoder->arena, type);
    FS_TRY(decode_parts(decoder, array->elements, array->n_elements, builder, 0, err));
    *out = &builder->vector;
    return builder_close_row(builder, err);
}

static FsStatus decode_map(Decoder *decoder, const Literal *literal, const Vector **out, FsError *err) {
    const Pb__Expression__Literal__Map *map = literal->map;
    const Type *type, *value_type;
    FS_TRY(decode_type(decoder, map->key_type ? map->key_type : literal->data_type, &type, err));
    if (map->key_type) {
        FS_TRY(decode_type(decoder, map->value_type, &value_type, err));
        type = type_map(decoder->arena, type, value_type, true);
    }
    if (type->kind != TYPE_MAP || map->n_keys != map->n_values)
        return fail_invalid_plan(err, "A map literal does not fit its type.");
    VectorBuilder *builder = builder_new(decoder->arena, type);
    FS_TRY(decode_parts(decoder, map->keys, map->n_keys, builder, 0, err));
    FS_TRY(decode_parts(decoder, map->values, map->n_values, builder, 1, err));
    *out = &builder->vector;
    return builder_close_row(builder, err);
}

static FsStatus decode_struct(Decoder *decoder, const Literal *literal, const Vector **out, FsError *err) {
    const Pb__Expression__Literal__Struct *fields = literal->struct_;
    const Type *type;
    FS_TRY(decode_type(decoder, fields->struct_type ? fields->struct_type : literal->data_type, &type, err));
    if (type->kind != TYPE_STRUCT || type->field_count != fields->n_elements)
        return fail_invalid_plan(err, "A struct literal does not fit its type.");
    VectorBuilder *builder = builder_new(decoder->arena, type);
    for (uint32_t i = 0; i < type->field_count; i++)
        FS_TRY(decode_parts(decoder, &fields->elements[i], 1, builder, i, err));
    *out = &builder->vector;
    return builder_close_row(builder, err);
}

/* NULL for the kinds that take more than one step. */
static const Vector *decode_simple(Decoder *decoder, const Literal *literal) {
    Arena *arena = decoder->arena;
    switch (literal->literal_type_case) {
    case PB__EXPRESSION__LITERAL__LITERAL_TYPE_BOOLEAN:
        return vector_of_integer(arena, &type_boolean, !!literal->boolean);
    case PB__EXPRESSION__LITERAL__LITERAL_TYPE_BYTE: return vector_of_integer(arena, &type_byte, (int8_t)literal->byte);
    case PB__EXPRESSION__LITERAL__LITERAL_TYPE_SHORT:
        return vector_of_integer(arena, &type_short, (int16_t)literal->short_);
    case PB__EXPRESSION__LITERAL__LITERAL_TYPE_INTEGER: return vector_of_integer(arena, &type_int, literal->integer);
    case PB__EXPRESSION__LITERAL__LITERAL_TYPE_LONG: return vector_of_integer(arena, &type_long, literal->long_);
    case PB__EXPRESSION__LITERAL__LITERAL_TYPE_FLOAT: return vector_of_floating(arena, &type_float, literal->float_);
    case PB__EXPRESSION__LITERAL__LITERAL_TYPE_DOUBLE: return vector_of_floating(arena, &type_double, literal->double_);
    case PB__EXPRESSION__LITERAL__LITERAL_TYPE_STRING:
        return vector_of_bytes(arena, &type_string, decode_bytes(decoder, literal->string));
    case PB__EXPRESSION__LITERAL__LITERAL_TYPE_BINARY:
        return vector_of_bytes(arena, &type_binary, decode_bytes(decoder, literal->binary));
    case PB__EXPRESSION__LITERAL__LITERAL_TYPE_DATE: return vector_of_integer(arena, &type_date, literal->date);
    case PB__EXPRESSION__LITERAL__LITERAL_TYPE_TIMESTAMP:
        return vector_of_integer(arena, &type_timestamp, literal->timestamp);
    case PB__EXPRESSION__LITERAL__LITERAL_TYPE_TIMESTAMP_NTZ:
        return vector_of_integer(arena, &type_timestamp_ntz, literal->timestamp_ntz);
    case PB__EXPRESSION__LITERAL__LITERAL_TYPE_YEAR_MONTH_INTERVAL:
        return vector_of_integer(arena, &type_year_month, literal->year_month_interval);
    case PB__EXPRESSION__LITERAL__LITERAL_TYPE_DAY_TIME_INTERVAL:
        return vector_of_integer(arena, &type_day_time, literal->day_time_interval);
    case PB__EXPRESSION__LITERAL__LITERAL_TYPE_CALENDAR_INTERVAL:
        return decode_calendar_interval(arena, literal->calendar_interval);
    default: return NULL;
    }
}

FsStatus decode_literal(Decoder *decoder, const Literal *literal, const Vector **out, FsError *err) {
    FS_TRY(nesting_check(0, err));
    FS_TRY(arena_check(decoder->arena, err));
    if ((*out = decode_simple(decoder, literal))) return FS_OK;
    switch (literal->literal_type_case) {
    case PB__EXPRESSION__LITERAL__LITERAL_TYPE_NULL: {
        const Type *type;
        FS_TRY(decode_type(decoder, literal->null, &type, err));
        *out = vector_new_nulls(decoder->arena, type, 1);
        return FS_OK;
    }
    case PB__EXPRESSION__LITERAL__LITERAL_TYPE_DECIMAL: return decode_decimal(decoder, literal->decimal, out, err);
    case PB__EXPRESSION__LITERAL__LITERAL_TYPE_ARRAY: return decode_array(decoder, literal, out, err);
    case PB__EXPRESSION__LITERAL__LITERAL_TYPE_MAP: return decode_map(decoder, literal, out, err);
    case PB__EXPRESSION__LITERAL__LITERAL_TYPE_STRUCT: return decode_struct(decoder, literal, out, err);
    default:
        return fs_unsupported(err, "The `%s` literal", proto_field_name(&literal->base, literal->literal_type_case));
    }
}
