#include "functions/coercion.h"

#include <strings.h>

#include "base/text_buffer.h"
#include "data/decimal.h"
#include "functions/cast.h"

typedef enum Widening { WIDEN_TIGHTLY, WIDEN_DECIMALS, WIDEN_STRINGS } Widening;

static Type decimal_shape(const Type *type) {
    static const Type shapes[] = {
        [TYPE_BOOLEAN] = {.precision = 1},
        [TYPE_BYTE] = {.precision = 3},
        [TYPE_SHORT] = {.precision = 5},
        [TYPE_INT] = {.precision = 10},
        [TYPE_LONG] = {.precision = 20},
        [TYPE_FLOAT] = {.precision = 14, .scale = 7},
        [TYPE_DOUBLE] = {.precision = 30, .scale = 15},
    };
    return type->kind == TYPE_DECIMAL ? *type : shapes[type->kind];
}

const Type *coerce_decimal_for(Arena *arena, const Type *type) {
    return type_decimal(arena, decimal_shape(type).precision, decimal_shape(type).scale);
}

bool coerce_decimal_holds(const Type *to, const Type *from) {
    Type shape = decimal_shape(from);
    return to->precision - to->scale >= shape.precision - shape.scale && to->scale >= shape.scale;
}

/* Past 38 digits, the fraction gives way. */
static const Type *wider_decimal(Arena *arena, Type a, Type b) {
    int whole = FS_MAX(a.precision - a.scale, b.precision - b.scale);
    int scale = FS_MIN(FS_MAX(a.scale, b.scale), DECIMAL_MAX_PRECISION - whole);
    return type_decimal(arena, whole + scale, scale);
}

static const Type *common_number(Arena *arena, const Type *a, const Type *b, Widening widening, bool ansi) {
    const Type *wider = a->kind > b->kind ? a : b, *narrower = wider == a ? b : a;
    if (wider->kind != TYPE_DECIMAL) return ansi && wider->kind == TYPE_FLOAT ? &type_double : wider;
    if (type_is_integral(narrower) && coerce_decimal_holds(wider, narrower)) return wider;
    if (widening == WIDEN_TIGHTLY) return NULL;
    return type_is_exact_number(narrower) ? wider_decimal(arena, decimal_shape(a), decimal_shape(b)) : &type_double;
}

const Type *coerce_ansi_string(const Type *other) {
    if (type_is_numeric(other)) return type_is_integral(other) ? &type_long : &type_double;
    if (other->kind == TYPE_NULL) return &type_string;
    return type_is_atomic(other) && !type_is_ansi_interval(other) ? other : NULL;
}

static const Type *common_with_string(const Type *other, bool ansi) {
    if (ansi) return coerce_ansi_string(other);
    return type_is_atomic(other) && other->kind != TYPE_BINARY && other->kind != TYPE_BOOLEAN ? &type_string : NULL;
}

static const Type *common_type(Arena *arena, const Type *a, const Type *b, Widening widening,
                               const SqlSettings *settings);

static const Type *common_nested(Arena *arena, const Type *a, const Type *b, Widening widening,
                                 const SqlSettings *settings) {
    Field *fields = arena_new_array(arena, Field, a->field_count);
    for (uint32_t i = 0; i < a->field_count; i++) {
        const Field *x = &a->fields[i], *y = &b->fields[i];
        if ((settings->case_sensitive ? strcmp : strcasecmp)(x->name, y->name) != 0) return NULL;
        const Type *type = common_type(arena, x->type, y->type, widening, settings);
        if (!type) return NULL;
        bool nullable = x->nullable || y->nullable || cast_may_give_null(x->type, type, CAST_LEGACY) ||
                        cast_may_give_null(y->type, type, CAST_LEGACY);
        if (nullable && a->kind == TYPE_MAP && i == 0) return NULL;
        fields[i] = (Field){x->name, type, nullable};
    }
    Type *common = arena_copy(arena, a, sizeof(*a));
    common->fields = fields;
    return common;
}

static const Type *common_type(Arena *arena, const Type *a, const Type *b, Widening widening,
                               const SqlSettings *settings) {
    if (b->kind == TYPE_NULL || type_equal(a, b)) return a;
    if (a->kind == TYPE_NULL) return b;
    if (a->collation || b->collation) return NULL;
    if (type_is_numeric(a) && type_is_numeric(b)) return common_number(arena, a, b, widening, settings->ansi);
    if (type_is_datetime(a) && type_is_datetime(b))
        return a->kind == TYPE_TIMESTAMP || b->kind == TYPE_TIMESTAMP ? &type_timestamp : &type_timestamp_ntz;
    if (widening == WIDEN_STRINGS && (a->kind == TYPE_STRING || b->kind == TYPE_STRING))
        return common_with_string(a->kind == TYPE_STRING ? b : a, settings->ansi);
    if (a->kind != b->kind || a->field_count != b->field_count) return NULL;
    if (type_is_ansi_interval(a))
        return type_interval(arena, FS_MIN(a->start_unit, b->start_unit), FS_MAX(a->end_unit, b->end_unit));
    return common_nested(arena, a, b, widening, settings);
}

const Type *coerce_common_type(Arena *arena, const Type *a, const Type *b, const SqlSettings *settings) {
    return common_type(arena, a, b, WIDEN_STRINGS, settings);
}

const Type *coerce_common_type_without_strings(Arena *arena, const Type *a, const Type *b,
                                               const SqlSettings *settings) {
    return common_type(arena, a, b, WIDEN_DECIMALS, settings);
}

const Type *coerce_tightest_type(Arena *arena, const Type *a, const Type *b, const SqlSettings *settings) {
    return common_type(arena, a, b, WIDEN_TIGHTLY, settings);
}

static bool holds_strings(const Type *type) {
    while (type->kind == TYPE_ARRAY) type = type->fields[0].type;
    return type->kind == TYPE_STRING;
}

/* Without ANSI mode strings come first, so that a number and a date can both become one. */
const Type *coerce_common_type_of(Arena *arena, const Type *const *types, uint32_t count, const SqlSettings *settings) {
    const Type *common = &type_null;
    for (int pass = 0; pass < 2; pass++)
        for (uint32_t i = 0; common && i < count; i++)
            if ((settings->ansi || holds_strings(types[i])) == (pass == 0))
                common = coerce_common_type(arena, common, types[i], settings);
    return common;
}

bool coerce_is_implicit(const Type *from, const Type *to, const SqlSettings *settings) {
    if (from->kind == TYPE_NULL || type_same(from, to)) return true;
    if (from->kind == TYPE_STRING)
        return settings->ansi ? type_is_atomic(to)
                              : type_is_numeric(to) || type_is_datetime(to) || to->kind == TYPE_BINARY;
    if (to->kind == TYPE_STRING) return type_is_atomic(from) || (settings->ansi && type_is_interval(from));
    if (from->layout == LAYOUT_LIST && from->kind == to->kind) {
        for (uint32_t i = 0; i < from->field_count; i++)
            if (!coerce_is_implicit(from->fields[i].type, to->fields[i].type, settings)) return false;
        return cast_is_allowed(from, to, cast_mode_of(settings));
    }
    return (type_is_numeric(from) && type_is_numeric(to)) || (type_is_datetime(from) && type_is_datetime(to));
}

void coerce_decimal_operands(Arena *arena, const Argument *args, const Type **types) {
    int decimal = types[1]->kind == TYPE_DECIMAL, other = !decimal;
    if (types[decimal]->kind != TYPE_DECIMAL) return;
    if (type_is_floating(types[other])) types[decimal] = &type_double;
    if (!type_is_integral(types[other])) return;
    const Vector *literal = args[other].is_literal ? args[other].constant : NULL;
    types[other] = literal && types[other]->kind != TYPE_BYTE && !vector_is_null(literal, 0)
                       ? type_decimal(arena, decimal_digit_count(vector_integer_at(literal, 0)), 0)
                       : coerce_decimal_for(arena, types[other]);
}

bool same_but_for_names(const Type *a, const Type *b) {
    if (a->kind != b->kind || a->field_count != b->field_count) return false;
    for (uint32_t i = 0; i < a->field_count; i++)
        if (!same_but_for_names(a->fields[i].type, b->fields[i].type)) return false;
    return type_is_nested(a) || type_same(a, b);
}

FsStatus coerce_operands(Arena *arena, BoundFunction *bound, bool (*accepts)(const Type *), const char *wanted,
                         FsError *err) {
    const Type **types = bound->arg_types;
    if (same_but_for_names(types[0], types[1])) {
        if (accepts(types[0])) return FS_OK;
        return fs_fail(err, "DATATYPE_MISMATCH.BINARY_OP_WRONG_TYPE",
                       "The binary operator requires the input type \"%s\", not \"%s\".", wanted,
                       type_sql_name(arena, types[0]));
    }
    const Type *common = coerce_tightest_type(arena, types[0], types[1], &bound->settings);
    if (!common || !accepts(common))
        return fs_fail(
            err, "DATATYPE_MISMATCH.BINARY_OP_DIFF_TYPES",
            "The left and right operands of the binary operator have incompatible types (\"%s\" and \"%s\").",
            type_sql_name(arena, types[0]), type_sql_name(arena, types[1]));
    types[0] = types[1] = common;
    return FS_OK;
}

FsStatus fail_input_type(Arena *arena, uint32_t index, const char *wanted, const Type *given, FsError *err) {
    return fs_fail(err, "DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE",
                   "Parameter %u requires the \"%s\" type, however the argument has the type \"%s\".", index + 1,
                   wanted, type_sql_name(arena, given));
}

FsStatus fail_different_types(Arena *arena, const char *name, const Type *const *types, uint32_t count, FsError *err) {
    TextBuffer list = text_make(arena);
    for (uint32_t i = 0; i < count; i++) text_printf(&list, "%s\"%s\"", i ? ", " : "", type_sql_name(arena, types[i]));
    return fs_fail(err, "DATATYPE_MISMATCH.DATA_DIFF_TYPES",
                   "Input to `%s` should all be the same type, but it's [%s].", name, text_string(&list));
}

FsStatus check_orderable(Arena *arena, const char *name, const Type *type, FsError *err) {
    if (type_is_orderable(type)) return FS_OK;
    return fs_fail(err, "DATATYPE_MISMATCH.INVALID_ORDERING_TYPE", "The `%s` does not support ordering on type \"%s\".",
                   name, type_sql_name(arena, type));
}
