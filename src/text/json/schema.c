#include "text/json/schema.h"

#include <stdlib.h>

#include "data/variant.h"
#include "text/inference.h"
#include "text/number_text.h"

const Type *decimal_type_holding(Arena *arena, int64_t precision, int64_t scale) {
    precision = FS_MAX(precision - FS_MIN(scale, 0), scale);
    return precision <= DECIMAL_MAX_PRECISION ? type_decimal(arena, (int)precision, (int)FS_MAX(scale, 0)) : NULL;
}

static const Type *decimal_type_of(Arena *arena, Bytes text) {
    DecimalText scanned;
    return decimal_scan(text, &scanned) ? decimal_type_holding(arena, scanned.precision, scanned.scale) : NULL;
}

static const Type *infer_string(Arena *arena, const JsonOptions *options, Bytes text) {
    if (text.size == 0) return &type_null;
    const Type *type =
        options->prefers_decimal ? decimal_type_of(arena, decimal_without_locale(arena, &options->times, text)) : NULL;
    if (!type && options->infers_timestamps) type = time_infer(&options->times, options->settings, text);
    return type ? type : &type_string;
}

static const Type *infer_number(Arena *arena, const JsonOptions *options, JsonValue value) {
    int64_t integer;
    if (integer_parse(value.text, false, &integer)) return &type_long;
    const Type *type =
        value.kind == JSON_IS_INTEGER || options->prefers_decimal ? decimal_type_of(arena, value.text) : NULL;
    return type ? type : &type_double;
}

static int compare_fields(const void *a, const void *b) {
    return variant_key_compare(bytes_of(((const Field *)a)->name), bytes_of(((const Field *)b)->name));
}

static const Type *infer_object(Arena *arena, const JsonOptions *options, JsonScanner *scanner) {
    FieldList fields = {0};
    for (JsonValue name, value; json_next_field(scanner, &name, &value);) {
        const char *text = arena_string(arena, json_characters(arena, name));
        list_push(arena, &fields, (Field){text, json_infer(arena, options, scanner, value), true});
    }
    if (fields.count > 1) qsort(fields.items, fields.count, sizeof(Field), compare_fields);
    return type_struct(arena, fields.items, fields.count);
}

static const Type *infer_array(Arena *arena, const JsonOptions *options, JsonScanner *scanner) {
    const Type *element = &type_null;
    for (JsonValue value; json_next_element(scanner, &value);) {
        ArenaMark mark = arena_mark(arena);
        const Type *merged = json_merge_types(arena, element, json_infer(arena, options, scanner, value), &type_string);
        if (merged == element) arena_rewind(arena, mark);
        element = merged;
    }
    return type_array(arena, element, true);
}

const Type *json_infer(Arena *arena, const JsonOptions *options, JsonScanner *scanner, JsonValue value) {
    if (value.kind == JSON_IS_OBJECT) return infer_object(arena, options, scanner);
    if (value.kind == JSON_IS_ARRAY) return infer_array(arena, options, scanner);
    if (value.kind == JSON_IS_STRING) return infer_string(arena, options, json_characters(arena, value));
    if (value.kind <= JSON_IS_NULL) return &type_null;
    if (options->primitives_as_string) return &type_string;
    return value.kind <= JSON_IS_TRUE ? &type_boolean : infer_number(arena, options, value);
}

static const Type *merge_structs(Arena *arena, const Type *a, const Type *b, const Type *fallback) {
    Field *fields = arena_array(arena, Field, a->field_count + b->field_count);
    uint32_t count = 0;
    bool changed = false;
    for (uint32_t i = 0, j = 0; i < a->field_count || j < b->field_count; count++) {
        int order = i == a->field_count ? 1 : j == b->field_count ? -1 : compare_fields(&a->fields[i], &b->fields[j]);
        fields[count] = order > 0 ? b->fields[j] : a->fields[i];
        if (order == 0) fields[count].type = json_merge_types(arena, a->fields[i].type, b->fields[j].type, fallback);
        changed |= order > 0 || fields[count].type != a->fields[i].type;
        i += order <= 0;
        j += order >= 0;
    }
    return changed ? type_struct(arena, fields, count) : a;
}

static int whole_digits(const Type *type) { return type->kind == TYPE_LONG ? 20 : type->precision - type->scale; }

static const Type *merge_numbers(Arena *arena, const Type *a, const Type *b) {
    if (a->kind != TYPE_DECIMAL && b->kind != TYPE_DECIMAL) return a->kind > b->kind ? a : b;
    if (type_is_floating(a) || type_is_floating(b)) return &type_double;
    int scale = FS_MAX(a->scale, b->scale), precision = FS_MAX(whole_digits(a), whole_digits(b)) + scale;
    if (precision == a->precision && scale == a->scale) return a;
    return precision <= DECIMAL_MAX_PRECISION ? type_decimal(arena, precision, scale) : &type_double;
}

static bool is_datetime(const Type *type) { return type->kind >= TYPE_DATE && type->kind <= TYPE_TIMESTAMP_NTZ; }

const Type *json_merge_types(Arena *arena, const Type *a, const Type *b, const Type *fallback) {
    if (a == b || b->kind == TYPE_NULL) return a;
    if (a->kind == TYPE_NULL) return b;
    if (type_is_numeric(a) && type_is_numeric(b)) return merge_numbers(arena, a, b);
    if (is_datetime(a) && is_datetime(b)) return infer_common_type(arena, a, b);
    if (a->kind != b->kind) return fallback;
    if (a->kind != TYPE_ARRAY) return a->kind == TYPE_STRUCT ? merge_structs(arena, a, b, fallback) : a;
    const Type *element = json_merge_types(arena, a->fields[0].type, b->fields[0].type, fallback);
    return element == a->fields[0].type ? a : type_array(arena, element, true);
}

const Type *json_finish_type(Arena *arena, const JsonOptions *options, const Type *type) {
    if (type->kind == TYPE_NULL) return options->drops_null_fields ? NULL : &type_string;
    if (!type_is_nested(type)) return type;
    FieldList fields = {0};
    for (uint32_t i = 0; i < type->field_count; i++) {
        Field field = {type->fields[i].name, json_finish_type(arena, options, type->fields[i].type), true};
        if (field.type && field.name[0]) list_push(arena, &fields, field);
    }
    if (fields.count == 0) return NULL;
    return type->kind == TYPE_ARRAY ? type_array(arena, fields.items[0].type, true)
                                    : type_struct(arena, fields.items, fields.count);
}
