#include "data/type.h"

#include "data/collation.h"

#include <strings.h>

#include "base/secrets.h"
#include "base/text_buffer.h"

static const Field variant_fields[] = {{"value", &type_binary}, {"metadata", &type_binary}};

const Type type_null = {TYPE_NULL, LAYOUT_INT8};
const Type type_boolean = {TYPE_BOOLEAN, LAYOUT_INT8};
const Type type_byte = {TYPE_BYTE, LAYOUT_INT8};
const Type type_short = {TYPE_SHORT, LAYOUT_INT16};
const Type type_int = {TYPE_INT, LAYOUT_INT32};
const Type type_long = {TYPE_LONG, LAYOUT_INT64};
const Type type_float = {TYPE_FLOAT, LAYOUT_FLOAT};
const Type type_double = {TYPE_DOUBLE, LAYOUT_DOUBLE};
const Type type_string = {TYPE_STRING, LAYOUT_STRING};
const Type type_binary = {TYPE_BINARY, LAYOUT_STRING};
const Type type_date = {TYPE_DATE, LAYOUT_INT32};
const Type type_timestamp = {TYPE_TIMESTAMP, LAYOUT_INT64};
const Type type_timestamp_ntz = {TYPE_TIMESTAMP_NTZ, LAYOUT_INT64};
const Type type_year_month = {TYPE_YEAR_MONTH, LAYOUT_INT32, .start_unit = UNIT_YEAR, .end_unit = UNIT_MONTH};
const Type type_day_time = {TYPE_DAY_TIME, LAYOUT_INT64, .start_unit = UNIT_DAY, .end_unit = UNIT_SECOND};
const Type type_calendar_interval = {TYPE_CALENDAR_INTERVAL, LAYOUT_INT128};
const Type type_variant = {TYPE_VARIANT, LAYOUT_STRUCT, .field_count = 2, .fields = variant_fields};

static const Type *keep(Arena *arena, Type type) { return arena_copy(arena, &type, sizeof(type)); }

const Type *type_decimal(Arena *arena, int precision, int scale) {
    Layout layout = precision <= DECIMAL_MAX_INT64_PRECISION ? LAYOUT_INT64 : LAYOUT_INT128;
    return keep(arena, (Type){TYPE_DECIMAL, layout, (uint8_t)precision, (uint8_t)scale});
}

const Type *type_interval(Arena *arena, IntervalUnit start, IntervalUnit end) {
    Type type = start <= UNIT_MONTH ? type_year_month : type_day_time;
    type.start_unit = start;
    type.end_unit = end;
    return keep(arena, type);
}

const Type *type_array(Arena *arena, const Type *element, bool contains_null) {
    Field field = {"element", element, contains_null};
    return keep(arena,
                (Type){TYPE_ARRAY, LAYOUT_LIST, .field_count = 1, .fields = arena_copy(arena, &field, sizeof(field))});
}

const Type *type_map(Arena *arena, const Type *key, const Type *value, bool value_contains_null) {
    Field fields[] = {{"key", key, false}, {"value", value, value_contains_null}};
    return keep(arena,
                (Type){TYPE_MAP, LAYOUT_LIST, .field_count = 2, .fields = arena_copy(arena, fields, sizeof(fields))});
}

const Type *type_struct(Arena *arena, const Field *fields, uint32_t field_count) {
    return keep(arena, (Type){TYPE_STRUCT, LAYOUT_STRUCT, .field_count = field_count, .fields = fields});
}

const Type *type_as_nullable(Arena *arena, const Type *type) {
    if (!type_is_nested(type) || type->kind == TYPE_VARIANT) return type;
    Field *fields = arena_copy(arena, type->fields, type->field_count * sizeof(Field));
    for (uint32_t i = 0; i < type->field_count; i++) {
        fields[i].type = type_as_nullable(arena, fields[i].type);
        fields[i].nullable = type->kind != TYPE_MAP || i > 0;
    }
    Type nullable = *type;
    nullable.fields = fields;
    return keep(arena, nullable);
}

static bool types_match(const Type *a, const Type *b, bool exactly) {
    if (a == b) return true;
    if (a->kind != b->kind || a->precision != b->precision || a->scale != b->scale || a->start_unit != b->start_unit ||
        a->end_unit != b->end_unit || a->field_count != b->field_count || a->collation != b->collation)
        return false;
    for (uint32_t i = 0; i < a->field_count; i++) {
        const Field *x = &a->fields[i], *y = &b->fields[i];
        if (exactly ? x->nullable != y->nullable || strcmp(x->name, y->name) != 0 : strcasecmp(x->name, y->name) != 0)
            return false;
        if (!types_match(x->type, y->type, exactly)) return false;
    }
    return true;
}

bool type_equal(const Type *a, const Type *b) { return types_match(a, b, true); }
bool type_same(const Type *a, const Type *b) { return types_match(a, b, false); }

bool type_contains(const Type *type, TypeKind kind) {
    if (type->kind == kind || type->kind == TYPE_VARIANT) return type->kind == kind;
    for (uint32_t i = 0; i < type->field_count; i++)
        if (type_contains(type->fields[i].type, kind)) return true;
    return false;
}

static void put_keyword(TextBuffer *out, const char *word, bool as_sql) {
    for (; *word; word++) text_putc(out, as_sql && *word >= 'a' && *word <= 'z' ? (char)(*word - 'a' + 'A') : *word);
}

void identifier_print(TextBuffer *out, const char *name, bool always_quoted) {
    size_t plain = strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");
    if (!always_quoted && plain > 0 && !name[plain] && (name[0] < '0' || name[0] > '9')) {
        text_puts(out, name);
        return;
    }
    text_putc(out, '`');
    for (; *name; name++) text_repeat(out, *name, *name == '`' ? 2 : 1);
    text_putc(out, '`');
}

static void print_type(TextBuffer *out, const Type *type, bool as_sql) {
    static const char *const kinds[] = {"void",      "boolean",       "tinyint",  "smallint", "int",      "bigint",
                                        "float",     "double",        "decimal",  "string",   "binary",   "date",
                                        "timestamp", "timestamp_ntz", "interval", "interval", "interval", "variant",
                                        "array",     "map",           "struct"};
    static const char *const units[] = {" year", " month", " day", " hour", " minute", " second"};
    put_keyword(out, kinds[type->kind], as_sql);
    if (type->collation) {
        put_keyword(out, " collate ", as_sql);
        text_puts(out, collation_name(out->arena, type->collation));
    }
    if (type->kind == TYPE_DECIMAL) text_printf(out, "(%d,%d)", type->precision, type->scale);
    if (type->kind == TYPE_YEAR_MONTH || type->kind == TYPE_DAY_TIME) {
        put_keyword(out, units[type->start_unit], as_sql);
        if (type->end_unit == type->start_unit) return;
        put_keyword(out, " to", as_sql);
        put_keyword(out, units[type->end_unit], as_sql);
    }
    if (type->kind < TYPE_ARRAY) return;
    text_putc(out, '<');
    for (uint32_t i = 0; i < type->field_count; i++) {
        const Field *field = &type->fields[i];
        if (i > 0) text_puts(out, as_sql ? ", " : ",");
        if (type->kind == TYPE_STRUCT) {
            if (as_sql)
                identifier_print(out, field->name, false);
            else
                text_puts(out, field->name);
            text_puts(out, as_sql ? ": " : ":");
        }
        print_type(out, field->type, as_sql);
        if (as_sql && type->kind == TYPE_STRUCT && !field->nullable) text_puts(out, " NOT NULL");
    }
    text_putc(out, '>');
}

static const char *type_name(Arena *arena, const Type *type, bool as_sql) {
    TextBuffer out = text_make(arena);
    print_type(&out, type, as_sql);
    return text_string(&out);
}

const char *type_simple_name(Arena *arena, const Type *type) { return type_name(arena, type, false); }
const char *type_sql_name(Arena *arena, const Type *type) { return type_name(arena, type, true); }

const char *dotted_name_text(Arena *arena, NameList parts) {
    TextBuffer text = text_make(arena);
    LIST_EACH (part, parts) {
        if (text.size) text_putc(&text, '.');
        identifier_print(&text, has_secret_url(*part) ? "(redacted URL)" : *part, true);
    }
    return text_string(&text);
}

const Type *type_copy(Arena *arena, const Type *type) {
    Type *copy = arena_copy(arena, type, sizeof(Type));
    Field *fields = arena_array(arena, Field, type->field_count);
    for (uint32_t i = 0; i < type->field_count; i++) {
        const Field *field = &type->fields[i];
        fields[i] = (Field){arena_string(arena, bytes_of(field->name)), type_copy(arena, field->type), field->nullable,
                            field->metadata ? arena_string(arena, bytes_of(field->metadata)) : NULL};
    }
    copy->fields = fields;
    return copy;
}
