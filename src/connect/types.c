#include "connect/types.h"

#include "data/collation.h"

#include <strings.h>

#include "base/nesting.h"
#include "connect/decode.h"
#include "text/type_text.h"

static const struct {
    Pb__DataType__KindCase message_kind;
    const Type *plain; /* for a kind without parameters */
} kinds[] = {
    [TYPE_NULL] = {PB__DATA_TYPE__KIND_NULL, &type_null},
    [TYPE_BOOLEAN] = {PB__DATA_TYPE__KIND_BOOLEAN, &type_boolean},
    [TYPE_BYTE] = {PB__DATA_TYPE__KIND_BYTE, &type_byte},
    [TYPE_SHORT] = {PB__DATA_TYPE__KIND_SHORT, &type_short},
    [TYPE_INT] = {PB__DATA_TYPE__KIND_INTEGER, &type_int},
    [TYPE_LONG] = {PB__DATA_TYPE__KIND_LONG, &type_long},
    [TYPE_FLOAT] = {PB__DATA_TYPE__KIND_FLOAT, &type_float},
    [TYPE_DOUBLE] = {PB__DATA_TYPE__KIND_DOUBLE, &type_double},
    [TYPE_DECIMAL] = {PB__DATA_TYPE__KIND_DECIMAL},
    [TYPE_STRING] = {PB__DATA_TYPE__KIND_STRING},
    [TYPE_BINARY] = {PB__DATA_TYPE__KIND_BINARY, &type_binary},
    [TYPE_DATE] = {PB__DATA_TYPE__KIND_DATE, &type_date},
    [TYPE_TIMESTAMP] = {PB__DATA_TYPE__KIND_TIMESTAMP, &type_timestamp},
    [TYPE_TIMESTAMP_NTZ] = {PB__DATA_TYPE__KIND_TIMESTAMP_NTZ, &type_timestamp_ntz},
    [TYPE_YEAR_MONTH] = {PB__DATA_TYPE__KIND_YEAR_MONTH_INTERVAL},
    [TYPE_DAY_TIME] = {PB__DATA_TYPE__KIND_DAY_TIME_INTERVAL},
    [TYPE_CALENDAR_INTERVAL] = {PB__DATA_TYPE__KIND_CALENDAR_INTERVAL, &type_calendar_interval},
    [TYPE_VARIANT] = {PB__DATA_TYPE__KIND_VARIANT, &type_variant},
    [TYPE_ARRAY] = {PB__DATA_TYPE__KIND_ARRAY},
    [TYPE_MAP] = {PB__DATA_TYPE__KIND_MAP},
    [TYPE_STRUCT] = {PB__DATA_TYPE__KIND_STRUCT},
};

static void encode_fields(Arena *arena, const Type *type, Pb__DataType__Struct *out) {
    out->fields = arena_array(arena, Pb__DataType__StructField *, type->field_count);
    for (const Field *field = type->fields; out->n_fields < type->field_count; field++) {
        Pb__DataType__StructField *encoded = out->fields[out->n_fields++] =
            proto_new(arena, &pb__data_type__struct_field__descriptor);
        encoded->name = proto_text(arena, field->name);
        encoded->data_type = type_to_proto(arena, field->type);
        encoded->nullable = field->nullable;
        if (!field->metadata) continue;
        encoded->_metadata_case = PB__DATA_TYPE__STRUCT_FIELD___METADATA_METADATA;
        encoded->metadata = proto_text(arena, field->metadata);
    }
}

Pb__DataType *type_to_proto(Arena *arena, const Type *type) {
    Pb__DataType *out = proto_new(arena, &pb__data_type__descriptor);
    proto_choose(arena, &out->base, kinds[type->kind].message_kind);
    switch (type->kind) {
    case TYPE_STRING: out->string->collation = proto_text(arena, collation_name(arena, type->collation)); break;
    case TYPE_DECIMAL:
        out->decimal->_precision_case = PB__DATA_TYPE__DECIMAL___PRECISION_PRECISION;
        out->decimal->precision = type->precision;
        out->decimal->_scale_case = PB__DATA_TYPE__DECIMAL___SCALE_SCALE;
        out->decimal->scale = type->scale;
        break;
    case TYPE_YEAR_MONTH:
        out->year_month_interval->_start_field_case = PB__DATA_TYPE__YEAR_MONTH_INTERVAL___START_FIELD_START_FIELD;
        out->year_month_interval->start_field = (int32_t)type->start_unit - UNIT_YEAR;
        out->year_month_interval->_end_field_case = PB__DATA_TYPE__YEAR_MONTH_INTERVAL___END_FIELD_END_FIELD;
        out->year_month_interval->end_field = (int32_t)type->end_unit - UNIT_YEAR;
        break;
    case TYPE_DAY_TIME:
        out->day_time_interval->_start_field_case = PB__DATA_TYPE__DAY_TIME_INTERVAL___START_FIELD_START_FIELD;
        out->day_time_interval->start_field = (int32_t)type->start_unit - UNIT_DAY;
        out->day_time_interval->_end_field_case = PB__DATA_TYPE__DAY_TIME_INTERVAL___END_FIELD_END_FIELD;
        out->day_time_interval->end_field = (int32_t)type->end_unit - UNIT_DAY;
        break;
    case TYPE_ARRAY:
        out->array->element_type = type_to_proto(arena, type->fields[0].type);
        out->array->contains_null = type->fields[0].nullable;
        break;
    case TYPE_MAP:
        out->map->key_type = type_to_proto(arena, type->fields[0].type);
        out->map->value_type = type_to_proto(arena, type->fields[1].type);
        out->map->value_contains_null = type->fields[1].nullable;
        break;
    case TYPE_STRUCT: encode_fields(arena, type, out->struct_); break;
    default: break;
    }
    return out;
}

static FsStatus decode_string(Decoder *decoder, const Pb__DataType__String *string, const Type **out, FsError *err) {
    const char *name = decode_name(decoder, string->collation);
    if (name[0] && strcasecmp(name, "UTF8_BINARY") != 0) return fs_unsupported(err, "The collation %s in a type", name);
    *out = &type_string;
    return FS_OK;
}

/* The parser knows which precisions and scales Spark allows. */
static FsStatus decode_decimal(Decoder *decoder, const Pb__DataType__Decimal *decimal, const Type **out, FsError *err) {
    int precision = decimal->_precision_case ? decimal->precision : 10;
    const char *text = arena_printf(decoder->arena, "decimal(%d,%d)", precision, decimal->scale);
    return type_parse_ddl(decoder->arena, bytes_of(text), decoder->settings, out, err);
}

/* Fields count from `first`. With no field the interval is the whole range, and with only a start it is that unit. */
static FsStatus decode_interval(Decoder *decoder, IntervalUnit first, IntervalUnit last, const int32_t *start_field,
                                const int32_t *end_field, const Type **out, FsError *err) {
    int64_t start = first + (int64_t)(start_field ? *start_field : 0);
    int64_t end = end_field ? first + (int64_t)*end_field : start_field ? start : last;
    if (start < first || end < start || end > last) return fail_invalid_plan(err, "An interval type has bad fields.");
    *out = type_interval(decoder->arena, (IntervalUnit)start, (IntervalUnit)end);
    return FS_OK;
}

static FsStatus decode_struct(Decoder *decoder, const Pb__DataType__Struct *message, const Type **out, FsError *err) {
    Field *fields = arena_new_array(decoder->arena, Field, message->n_fields);
    for (size_t i = 0; i < message->n_fields; i++) {
        const Pb__DataType__StructField *field = message->fields[i];
        fields[i].name = decode_name(decoder, field->name);
        fields[i].nullable = field->nullable;
        if (field->metadata.len > 0) fields[i].metadata = decode_name(decoder, field->metadata);
        FS_TRY(decode_type(decoder, field->data_type, &fields[i].type, err));
    }
    *out = type_struct(decoder->arena, fields, (uint32_t)message->n_fields);
    return FS_OK;
}

static FsStatus decode_with_parameters(Decoder *decoder, const Pb__DataType *message, const Type **out, FsError *err) {
    const Type *key, *value;
    switch (message->kind_case) {
    case PB__DATA_TYPE__KIND_STRING: return decode_string(decoder, message->string, out, err);
    case PB__DATA_TYPE__KIND_CHAR: /* in an expression, Spark too reads these as strings */
    case PB__DATA_TYPE__KIND_VAR_CHAR: *out = &type_string; return FS_OK;
    case PB__DATA_TYPE__KIND_DECIMAL: return decode_decimal(decoder, message->decimal, out, err);
    case PB__DATA_TYPE__KIND_YEAR_MONTH_INTERVAL: {
        const Pb__DataType__YearMonthInterval *months = message->year_month_interval;
        return decode_interval(decoder, UNIT_YEAR, UNIT_MONTH, months->_start_field_case ? &months->start_field : NULL,
                               months->_end_field_case ? &months->end_field : NULL, out, err);
    }
    case PB__DATA_TYPE__KIND_DAY_TIME_INTERVAL: {
        const Pb__DataType__DayTimeInterval *time = message->day_time_interval;
        return decode_interval(decoder, UNIT_DAY, UNIT_SECOND, time->_start_field_case ? &time->start_field : NULL,
                               time->_end_field_case ? &time->end_field : NULL, out, err);
    }
    case PB__DATA_TYPE__KIND_ARRAY:
        FS_TRY(decode_type(decoder, message->array->element_type, &value, err));
        *out = type_array(decoder->arena, value, message->array->contains_null);
        return FS_OK;
    case PB__DATA_TYPE__KIND_MAP:
        FS_TRY(decode_type(decoder, message->map->key_type, &key, err));
        FS_TRY(decode_type(decoder, message->map->value_type, &value, err));
        *out = type_map(decoder->arena, key, value, message->map->value_contains_null);
        return FS_OK;
    case PB__DATA_TYPE__KIND_STRUCT: return decode_struct(decoder, message->struct_, out, err);
    case PB__DATA_TYPE__KIND_UNPARSED:
        return type_parse(decoder->arena, decode_bytes(decoder, message->unparsed->data_type_string), decoder->settings,
                          out, err);
    default: return fs_unsupported(err, "The `%s` type", proto_field_name(&message->base, message->kind_case));
    }
}

FsStatus decode_type(Decoder *decoder, const Pb__DataType *message, const Type **out, FsError *err) {
    if (!message || !message->kind_case) return fail_invalid_plan(err, "A type is missing.");
    for (size_t i = 0; i < FS_COUNT_OF(kinds); i++)
        if (kinds[i].message_kind == message->kind_case && (*out = kinds[i].plain)) return FS_OK;
    FS_TRY(nesting_check(++decoder->expr_depth, err));
    FS_TRY(decode_with_parameters(decoder, message, out, err));
    decoder->expr_depth--;
    return FS_OK;
}
