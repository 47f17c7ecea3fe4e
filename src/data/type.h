/* Spark's data types. Types are immutable; those without parameters are the constants below. */
#pragma once

#include "base/list.h"
#include "base/text_buffer.h"

typedef enum TypeKind {
    TYPE_NULL,
    TYPE_BOOLEAN,
    TYPE_BYTE,
    TYPE_SHORT,
    TYPE_INT,
    TYPE_LONG,
    TYPE_FLOAT,
    TYPE_DOUBLE,
    TYPE_DECIMAL,
    TYPE_STRING,
    TYPE_BINARY,
    TYPE_DATE,          /* days since 1970-01-01, proleptic Gregorian */
    TYPE_TIMESTAMP,     /* microseconds since the epoch */
    TYPE_TIMESTAMP_NTZ, /* microseconds since 1970-01-01 00:00 on a wall clock */
    TYPE_YEAR_MONTH,    /* months */
    TYPE_DAY_TIME,      /* microseconds */
    TYPE_CALENDAR_INTERVAL,
    TYPE_VARIANT,
    TYPE_ARRAY,
    TYPE_MAP,
    TYPE_STRUCT,
} TypeKind;

/* How a vector stores values. Code that only moves, hashes or compares values looks at the layout alone. */
typedef enum Layout {
    LAYOUT_INT8, /* also booleans (0 or 1) and the null type */
    LAYOUT_INT16,
    LAYOUT_INT32,
    LAYOUT_INT64,  /* also decimals of up to 18 digits, unscaled */
    LAYOUT_INT128, /* wider decimals, and CalendarInterval */
    LAYOUT_FLOAT,
    LAYOUT_DOUBLE,
    LAYOUT_STRING, /* StringView, for binary too */
    LAYOUT_LIST,   /* a Span into the children: an array's elements, or a map's keys and values */
    LAYOUT_STRUCT, /* no values; a child for each field. A variant has the binary fields `value` and `metadata` */
} Layout;

typedef enum IntervalUnit { UNIT_YEAR, UNIT_MONTH, UNIT_DAY, UNIT_HOUR, UNIT_MINUTE, UNIT_SECOND } IntervalUnit;

enum { DECIMAL_MAX_PRECISION = 38, DECIMAL_MAX_INT64_PRECISION = 18 };

typedef struct Type Type;
typedef uint16_t Collation;

typedef struct Field {
    const char *name;
    const Type *type;
    bool nullable;
    const char *metadata; /* a JSON object, or NULL */
} Field;

typedef LIST_OF(Field) FieldList;

struct Type {
    TypeKind kind;
    Layout layout;
    uint8_t precision, scale;
    IntervalUnit start_unit, end_unit;
    uint32_t field_count; /* an array has `element`; a map has `key` and `value` */
    const Field *fields;
    Collation collation; /* of a string; see collation.h */
};

typedef struct CalendarInterval {
    int32_t months, days;
    int64_t micros;
} CalendarInterval;

extern const Type type_null, type_boolean, type_byte, type_short, type_int, type_long, type_float, type_double,
    type_string, type_binary, type_date, type_timestamp, type_timestamp_ntz, type_year_month, type_day_time,
    type_calendar_interval, type_variant;

const Type *type_decimal(Arena *arena, int precision, int scale);
const Type *type_interval(Arena *arena, IntervalUnit start, IntervalUnit end);
const Type *type_array(Arena *arena, const Type *element, bool contains_null);
const Type *type_map(Arena *arena, const Type *key, const Type *value, bool value_contains_null);
/* Borrows `fields`. A schema is a struct type. */
const Type *type_struct(Arena *arena, const Field *fields, uint32_t field_count);

/* Shares nothing with `type`. */
const Type *type_copy(Arena *arena, const Type *type);

/* The same type with every nested field nullable, as Spark reads files. */
const Type *type_as_nullable(Arena *arena, const Type *type);

/* Equal in every part, nested names and nullability included; metadata aside. */
bool type_equal(const Type *a, const Type *b);
/* Equal but for nested nullability and the letter case of field names. */
bool type_same(const Type *a, const Type *b);
/* Whether `type` is of this kind or holds it at any depth. */
bool type_contains(const Type *type, TypeKind kind);

static inline bool type_is_integral(const Type *type) { return type->kind >= TYPE_BYTE && type->kind <= TYPE_LONG; }
static inline bool type_is_floating(const Type *type) { return type->kind == TYPE_FLOAT || type->kind == TYPE_DOUBLE; }
static inline bool type_is_numeric(const Type *type) { return type->kind >= TYPE_BYTE && type->kind <= TYPE_DECIMAL; }
static inline bool type_is_nested(const Type *type) { return type->layout >= LAYOUT_LIST; }
static inline bool type_is_orderable(const Type *type) {
    return !type_contains(type, TYPE_MAP) && !type_contains(type, TYPE_VARIANT) &&
           !type_contains(type, TYPE_CALENDAR_INTERVAL);
}

/* Bytes a value takes in a vector's `values`. */
static inline size_t layout_width(Layout layout) {
    static const uint8_t widths[] = {1, 2, 4, 8, 16, 4, 8, 16, 8, 0};
    return widths[layout];
}

/* "array<bigint>", as in `dtypes` and plans. */
const char *type_simple_name(Arena *arena, const Type *type);
/* "ARRAY<BIGINT>", as in casts and error messages. */
const char *type_sql_name(Arena *arena, const Type *type);

/* A name in backquotes, or bare where SQL allows that. */
void identifier_print(TextBuffer *out, const char *name, bool always_quoted);
/* `a`.`b` */
const char *dotted_name_text(Arena *arena, NameList parts);
