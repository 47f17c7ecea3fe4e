/* A value that does not fit its type appends nothing. That makes a null of a struct's field, and spoils a whole array
 * or map. */
#include "text/json/reader.h"

#include "base/nesting.h"
#include "text/base64.h"
#include "text/datetime_text.h"
#include "text/inference.h"
#include "text/json/variants.h"
#include "text/number_text.h"

static uint32_t *slot_of(const JsonShape *shape, Bytes name) {
    uint64_t hash = name.size;
    for (size_t i = 0; i < name.size; i++) hash = hash * 31 + (uint8_t)name.data[i];
    for (size_t i = hash * 0x9E3779B97F4A7C15 >> 32;; i++) {
        uint32_t *slot = &shape->slots[i & shape->slot_mask];
        if (*slot == NO_FIELD || bytes_equal(shape->names[*slot], name)) return slot;
    }
}

uint32_t json_shape_field(const JsonShape *shape, Bytes name) { return *slot_of(shape, name); }

static FsStatus shape_init(Arena *arena, const Type *type, const char *corrupt_name, JsonShape *shape, FsError *err) {
    FS_TRY(nesting_check(0, err));
    uint32_t count = type->field_count;
    *shape = (JsonShape){type, arena_array(arena, JsonShape, count), .corrupt_field = NO_FIELD};
    if (type->kind == TYPE_MAP && type->fields[0].type->kind != TYPE_STRING)
        return fs_fail(err, "DATATYPE_MISMATCH.INVALID_JSON_MAP_KEY_TYPE", "The keys of \"%s\" must be strings.",
                       type_sql_name(arena, type));
    for (uint32_t i = 0; i < count; i++)
        FS_TRY(shape_init(arena, type->fields[i].type, NULL, &shape->children[i], err));
    if (type->kind != TYPE_STRUCT) return FS_OK;
    size_t slot_count = next_power_of_two(2 * (size_t)count + 1);
    shape->names = arena_array(arena, Bytes, count);
    shape->slots = memset(arena_array(arena, uint32_t, slot_count), 0xFF, slot_count * sizeof(uint32_t));
    shape->slot_mask = slot_count - 1;
    for (uint32_t i = 0; i < count; i++) {
        shape->names[i] = bytes_of(type->fields[i].name);
        if (corrupt_name && strcmp(type->fields[i].name, corrupt_name) == 0) {
            FS_TRY(check_corrupt_column(arena, &type->fields[i], err));
            shape->corrupt_field = i;
        } else {
            *slot_of(shape, shape->names[i]) = i;
        }
    }
    return FS_OK;
}

FsStatus json_shape_new(Arena *arena, const Type *type, const JsonOptions *options, const JsonShape **out,
                        FsError *err) {
    JsonShape *shape = arena_new(arena, JsonShape);
    *out = shape;
    return shape_init(arena, type, options->corrupt_column, shape, err);
}

JsonReader json_reader_make(Arena *arena, const JsonOptions *options) {
    return (JsonReader){options, arena, .variants = variant_builder_make(arena), .variant_field = NO_FIELD};
}

typedef union Scalar {
    int64_t integer; /* its low bytes serve the narrower layouts */
    Int128 wide;
    double real;
    float narrow;
    StringView string;
    CalendarInterval interval;
} Scalar;

static bool read_integer(const Type *type, Bytes text, int64_t *out) {
    if (!integer_parse(text, false, out)) return false;
    if (type->kind == TYPE_BYTE) return *out >= INT8_MIN && *out <= UINT8_MAX; /* Spark takes an unsigned byte too */
    return type->kind == TYPE_SHORT ? *out == (int16_t)*out : type->kind == TYPE_LONG || *out == (int32_t)*out;
}

static bool read_floating(const Type *type, Bytes text, Scalar *out) {
    return type->kind == TYPE_FLOAT ? float_parse(text, &out->narrow) : double_parse(text, &out->real);
}

static bool from_number(const Type *type, JsonValue value, Scalar *out) {
    if (type_is_integral(type)) return read_integer(type, value.text, &out->integer);
    if (type->kind == TYPE_DECIMAL) return decimal_parse(value.text, type->precision, type->scale, &out->wide);
    if (type_is_floating(type))
        return read_floating(type, bytes_equal(value.text, bytes_of("-0")) ? bytes_of("0") : value.text, out);
    if (type->kind != TYPE_TIMESTAMP || !integer_parse(value.text, false, &out->integer)) return false;
    out->integer = (int64_t)((uint64_t)out->integer * MICROS_PER_SECOND);
    return true;
}

static bool read_date(const TimeFormats *times, Bytes text, int64_t *out) {
    if (time_read(times, &type_date, text, out)) return true;
    return (!times->date || times->falls_back) && read_integer(&type_int, text, out);
}

static bool from_string(const JsonReader *reader, const Type *type, Bytes text, Scalar *out) {
    if (type->kind == TYPE_BINARY) {
        char *bytes = arena_alloc(reader->arena, text.size);
        size_t size;
        if (!base64_parse(text, bytes, &size)) return false;
        out->string = string_borrow(bytes, size);
        return true;
    }
    if (type_is_floating(type))
        return reader->options->leniency & JSON_NON_NUMERIC_NUMBERS && json_is_non_number(text) &&
               read_floating(type, text, out);
    if (type->kind == TYPE_DECIMAL)
        return grouped_decimal_parse(reader->arena, &reader->options->times, text, type, &out->wide);
    if (type->kind == TYPE_DATE) return read_date(&reader->options->times, text, &out->integer);
    if (type->kind == TYPE_CALENDAR_INTERVAL) return calendar_interval_parse(text, &out->interval);
    return type->kind > TYPE_DATE && time_read(&reader->options->times, type, text, &out->integer);
}

static bool read_scalar(JsonReader *reader, const Type *type, JsonValue value, Scalar *out) {
    if (type->kind == TYPE_STRING) {
        bool is_verbatim = reader->keeps_spelling && value.kind != JSON_IS_STRING;
        if (is_verbatim) json_skip(&reader->scanner, value);
        Bytes text = is_verbatim ? (Bytes){value.text.data, (size_t)(reader->scanner.at - value.text.data)}
                                 : json_as_text(reader->arena, &reader->scanner, value);
        out->string = string_borrow(text.data, text.size);
        return true;
    }
    switch (value.kind) {
    case JSON_IS_INTEGER:
    case JSON_IS_FRACTION: return from_number(type, value, out);
    case JSON_IS_STRING: return from_string(reader, type, json_characters(reader->arena, value), out);
    case JSON_IS_TRUE:
    case JSON_IS_FALSE: out->integer = value.kind == JSON_IS_TRUE; return type->kind == TYPE_BOOLEAN;
    default: json_skip(&reader->scanner, value); return false;
    }
}

static FsStatus read_value(JsonReader *reader, const JsonShape *shape, JsonValue value, VectorBuilder *out,
                           FsError *err);

/* Gives a null to each field that has no value. */
static FsStatus close_struct(VectorBuilder *out, FsError *err) {
    for (uint32_t i = 0; i < out->vector.type->field_count; i++)
        if (out->children[i].vector.length == out->vector.length)
            FS_TRY(builder_append_nulls(&out->children[i], 1, err));
    return builder_close_row(out, err);
}

/* After a syntax error just behind a name, Spark's parser reports the end of the input once. That ends the innermost
 * struct which is converting a field, and if it is the outermost one, its earlier fields survive. */
static void note_cut(JsonReader *reader, const JsonShape *shape, const Type *field, JsonValue value) {
    bool opens_field =
        type_is_nested(field) && value.kind == (field->kind == TYPE_ARRAY ? JSON_IS_ARRAY : JSON_IS_OBJECT);
    if (reader->scanner.failed_after_name && !reader->cut_struct &&
        (opens_field || field->kind == TYPE_STRING || field->kind == TYPE_VARIANT))
        reader->cut_struct = shape;
}

static FsStatus read_struct(JsonReader *reader, const JsonShape *shape, VectorBuilder *out, FsError *err) {
    uint32_t row = out->vector.length;
    for (JsonValue name, value; json_next_field(&reader->scanner, &name, &value);) {
        uint32_t field = *slot_of(shape, json_characters(reader->arena, name));
        if (field == NO_FIELD) {
            json_skip(&reader->scanner, value);
            continue;
        }
        VectorBuilder *child = &out->children[field];
        if (child->vector.length > row) builder_truncate(child, row); /* the last of a repeated name wins */
        FS_TRY(read_value(reader, &shape->children[field], value, child, err));
        if (reader->scanner.failed) {
            note_cut(reader, shape, child->vector.type, value);
            builder_truncate(child, row);
            break;
        }
        if (child->vector.length > row) continue;
        reader->is_malformed = true;
        reader->misfit_field = &shape->type->fields[field];
    }
    return close_struct(out, err);
}

static FsStatus read_list(JsonReader *reader, const JsonShape *shape, JsonValue list, VectorBuilder *out,
                          FsError *err) {
    bool is_map = list.kind == JSON_IS_OBJECT;
    VectorBuilder *values = &out->children[is_map];
    JsonValue name, value;
    while (is_map ? json_next_field(&reader->scanner, &name, &value) : json_next_element(&reader->scanner, &value)) {
        uint32_t count = values->vector.length;
        if (is_map) FS_TRY(read_value(reader, &shape->children[0], name, &out->children[0], err));
        FS_TRY(read_value(reader, &shape->children[is_map], value, values, err));
        if (values->vector.length > count) continue;
        json_skip(&reader->scanner, list);
        builder_truncate(out, out->vector.length);
        return FS_OK;
    }
    return builder_close_row(out, err);
}

static FsStatus read_variant(JsonReader *reader, JsonValue value, VectorBuilder *out, FsError *err) {
    JsonScanner start = reader->scanner;
    if (variant_from_json(&reader->variants, &reader->scanner, value, out, err) == FS_OK) return FS_OK;
    reader->scanner = start;
    json_skip(&reader->scanner, value);
    return error_is_fatal(err) ? FS_FAILED : FS_OK;
}

static FsStatus read_value(JsonReader *reader, const JsonShape *shape, JsonValue value, VectorBuilder *out,
                           FsError *err) {
    const Type *type = shape->type;
    if (type->kind == TYPE_VARIANT) return read_variant(reader, value, out, err);
    if (value.kind == JSON_IS_NULL) return builder_append_nulls(out, 1, err);
    if (!type_is_nested(type)) {
        Scalar scalar;
        return read_scalar(reader, type, value, &scalar) ? builder_append_value(out, &scalar, err) : FS_OK;
    }
    if (value.kind == (type->kind == TYPE_ARRAY ? JSON_IS_ARRAY : JSON_IS_OBJECT))
        return type->kind == TYPE_STRUCT ? read_struct(reader, shape, out, err)
                                         : read_list(reader, shape, value, out, err);
    json_skip(&reader->scanner, value);
    return FS_OK;
}

FsStatus json_read_value(JsonReader *reader, const JsonShape *shape, VectorBuilder *out, FsError *err) {
    uint32_t row = out->vector.length;
    reader->is_malformed = false;
    FS_TRY(read_value(reader, shape, json_next_value(&reader->scanner), out, err));
    reader->is_malformed |= reader->scanner.failed || out->vector.length == row;
    return FS_OK;
}

/* A lone object serves as an array of structs. */
static FsStatus read_root(JsonReader *reader, const JsonShape *shape, VectorBuilder *out, FsError *err) {
    JsonValue value = json_next_value(&reader->scanner);
    const Type *type = shape->type;
    if (value.kind == JSON_IS_NULL && type->kind != TYPE_VARIANT) return FS_OK;
    if (value.kind != JSON_IS_OBJECT || type->kind != TYPE_ARRAY || type->fields[0].type->kind != TYPE_STRUCT)
        return read_value(reader, shape, value, out, err);
    FS_TRY(read_struct(reader, &shape->children[0], &out->children[0], err));
    return builder_close_row(out, err);
}

/* False if the value is no object, nor an array of nothing else. */
static FsStatus read_records(JsonReader *reader, const JsonShape *shape, VectorBuilder *out, bool *fits, FsError *err) {
    JsonValue value = json_next_value(&reader->scanner);
    *fits = value.kind >= JSON_IS_ARRAY;
    if (value.kind == JSON_IS_OBJECT) return read_struct(reader, shape, out, err);
    while (*fits && json_next_element(&reader->scanner, &value))
        if ((*fits = value.kind == JSON_IS_OBJECT)) FS_TRY(read_struct(reader, shape, out, err));
    reader->cut_struct = NULL;
    return FS_OK;
}

static FsStatus read_variant_record(JsonReader *reader, const JsonShape *shape, VectorBuilder *out, bool *fits,
                                    FsError *err) {
    FS_TRY(
        json_read_value(reader, &shape->children[reader->variant_field], &out->children[reader->variant_field], err));
    *fits = !reader->is_malformed;
    return close_struct(out, err);
}

/* Turns the rows from `first` on into one of nulls unless they `fit`, and fills in the corrupt-record column. */
static FsStatus finish_document(JsonReader *reader, const JsonShape *shape, Bytes document, bool fits, uint32_t first,
                                VectorBuilder *out, FsError *err) {
    bool keeps_fields = reader->cut_struct == shape;
    reader->cut_struct = NULL;
    reader->is_malformed |= reader->scanner.failed || !fits;
    if ((reader->scanner.failed && !keeps_fields) || !fits) {
        builder_truncate(out, first);
        FS_TRY(shape->type->kind == TYPE_STRUCT ? close_struct(out, err) : builder_append_nulls(out, 1, err));
    }
    if (!reader->is_malformed || shape->corrupt_field == NO_FIELD) return FS_OK;
    VectorBuilder *corrupt = &out->children[shape->corrupt_field];
    StringView text = string_borrow(document.data, document.size);
    builder_truncate(corrupt, first);
    while (corrupt->vector.length < out->vector.length) FS_TRY(builder_append_value(corrupt, &text, err));
    return FS_OK;
}

FsStatus json_read_document(JsonReader *reader, const JsonShape *shape, Bytes document, VectorBuilder *out,
                            FsError *err) {
    reader->scanner = json_scanner_make(document, reader->options->leniency);
    reader->is_malformed = false;
    if (json_at_end(&reader->scanner)) return builder_append_nulls(out, 1, err);
    uint32_t row = out->vector.length;
    FS_TRY(read_root(reader, shape, out, err));
    return finish_document(reader, shape, document, out->vector.length > row, row, out, err);
}

FsStatus json_read_records(JsonReader *reader, const JsonShape *shape, Bytes document, bool is_utf8, VectorBuilder *out,
                           FsError *err) {
    reader->scanner = json_scanner_of_file(document, reader->options->leniency);
    reader->is_malformed = false;
    if (json_at_end(&reader->scanner)) return FS_OK;
    uint32_t row = out->vector.length;
    bool fits = false;
    if (is_utf8)
        FS_TRY(
            (reader->variant_field == NO_FIELD ? read_records : read_variant_record)(reader, shape, out, &fits, err));
    return finish_document(reader, shape, document, fits, row, out, err);
}
