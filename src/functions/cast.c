/* Which casts Spark allows, and which may give null. */
#include "base/nesting.h"
#include "data/variant_builder.h"
#include "functions/cast_kernels.h"
#include "functions/documents/variant_cast.h"
#include "functions/families.h"

static bool is_number_or_boolean(const Type *type) { return type_is_numeric(type) || type->kind == TYPE_BOOLEAN; }

static bool decimal_always_fits(const Type *from, const Type *to) {
    if (!type_is_exact_number(from) && from->kind != TYPE_BOOLEAN) return false;
    return coerce_decimal_holds(to, from) ||
           (from->kind == TYPE_DECIMAL && to->precision - to->scale > from->precision - from->scale);
}

/* Spark's "up-casts", the only ones that `try_cast` does not declare nullable. */
static bool is_lossless(const Type *from, const Type *to) {
    static const int digits[] = {[TYPE_BYTE] = 3, [TYPE_SHORT] = 5, [TYPE_INT] = 10, [TYPE_LONG] = 20};
    if (to->kind == TYPE_DECIMAL) return type_is_exact_number(from) && coerce_decimal_holds(to, from);
    if (from->kind == TYPE_DECIMAL && type_is_integral(to))
        return from->scale == 0 && from->precision < digits[to->kind];
    if (type_is_numeric(from) && type_is_numeric(to)) return from->kind <= to->kind;
    if (to->layout == LAYOUT_STRING) return !type_is_nested(from);
    if (type_is_datetime(from) && type_is_timestamp(to)) return true;
    if (from->kind != to->kind)
        return from->kind == TYPE_NULL || (from->kind == TYPE_LONG && to->kind == TYPE_TIMESTAMP) ||
               (from->kind == TYPE_TIMESTAMP && to->kind == TYPE_LONG);
    for (uint32_t i = 0; i < FS_MIN(from->field_count, to->field_count); i++)
        if (!is_lossless(from->fields[i].type, to->fields[i].type)) return false;
    return true;
}

bool cast_may_give_null(const Type *from, const Type *to, CastMode mode) {
    if (from->kind == TYPE_NULL || type_same(from, to)) return false;
    if (from->kind == TYPE_VARIANT) return true;
    if (mode == CAST_TRY) return !is_lossless(from, to);
    if (to->kind == TYPE_VARIANT) return false;
    if (from->kind == TYPE_STRING) return to->layout != LAYOUT_STRING;
    if (to->kind == TYPE_STRING) return false;
    if (to->kind == TYPE_DATE) return from->kind != TYPE_TIMESTAMP;
    if (from->kind == TYPE_DATE) return to->kind != TYPE_TIMESTAMP;
    if (to->kind == TYPE_DECIMAL) return !decimal_always_fits(from, to);
    if (to->kind == TYPE_TIMESTAMP) return type_is_floating(from);
    if (from->kind == TYPE_TIMESTAMP) return type_is_integral(to) && to->kind != TYPE_LONG;
    return type_is_numeric(from) && !type_is_integral(from) && type_is_integral(to);
}

static bool nested_is_allowed(const Type *from, const Type *to, CastMode mode) {
    if (from->kind != to->kind || from->field_count != to->field_count) return false;
    for (uint32_t i = 0; i < from->field_count; i++) {
        const Field *source = &from->fields[i], *target = &to->fields[i];
        bool nullable =
            source->nullable || (mode != CAST_ANSI && cast_may_give_null(source->type, target->type, CAST_LEGACY));
        if (nullable && !target->nullable) return false;
        if (!cast_is_allowed(source->type, target->type, mode == CAST_TRY ? CAST_LEGACY : mode)) return false;
    }
    return true;
}

bool cast_is_allowed(const Type *from, const Type *to, CastMode mode) {
    bool legacy = mode == CAST_LEGACY;
    if (from->kind == TYPE_NULL || to->kind == TYPE_STRING) return true;
    if (from->kind == TYPE_VARIANT) return variant_can_hold(to);
    if (to->kind == TYPE_VARIANT)
        return variant_can_hold(from) && !type_contains(from, TYPE_MAP) && !type_contains(from, TYPE_STRUCT);
    if (type_is_nested(from) || type_is_nested(to)) return nested_is_allowed(from, to, mode);
    if (from->kind == to->kind) return true;
    if (from->kind == TYPE_STRING) return to->kind != TYPE_NULL;
    if (is_number_or_boolean(to))
        return is_number_or_boolean(from) || (type_is_ansi_interval(from) && type_is_exact_number(to)) ||
               (from->kind == TYPE_TIMESTAMP && (legacy || type_is_numeric(to))) || (from->kind == TYPE_DATE && legacy);
    if (type_is_datetime(to))
        return type_is_datetime(from) ||
               (to->kind == TYPE_TIMESTAMP && (type_is_numeric(from) || (legacy && from->kind == TYPE_BOOLEAN)));
    if (to->kind == TYPE_BINARY) return legacy && type_is_integral(from);
    return type_is_ansi_interval(to) && type_is_exact_number(from);
}

static FsStatus check_allowed(Arena *arena, const Type *from, const Type *to, CastMode mode, FsError *err) {
    if (cast_is_allowed(from, to, mode)) return FS_OK;
    const char *refusal =
        arena_printf(arena, "Cannot cast \"%s\" to \"%s\"", type_sql_name(arena, from), type_sql_name(arena, to));
    bool to_date = type_is_numeric(from) && to->kind == TYPE_DATE,
         from_date = from->kind == TYPE_DATE && type_is_numeric(to);
    if (mode != CAST_LEGACY && (to_date || from_date))
        return fs_fail(err, "DATATYPE_MISMATCH.CAST_WITH_FUNC_SUGGESTION", "%s. Use the function `%s` instead.",
                       refusal, to_date ? "DATE_FROM_UNIX_DATE" : "UNIX_DATE");
    if (mode == CAST_ANSI && cast_is_allowed(from, to, CAST_LEGACY))
        return fs_fail(err, "DATATYPE_MISMATCH.CAST_WITH_CONF_SUGGESTION",
                       "%s with ANSI mode on. To allow it, set \"spark.sql.ansi.enabled\" to \"false\".", refusal);
    return fs_fail(err, "DATATYPE_MISMATCH.CAST_WITHOUT_SUGGESTION", "%s.", refusal);
}

static FsStatus choose_kernel(Arena *arena, const Type *from, const Type *to, BoundFunction *bound, FsError *err) {
    FS_TRY(nesting_check(0, err));
    if (from->kind == TYPE_NULL || type_equal(from, to)) {
        bound->kernel = from->kind == TYPE_NULL ? all_null : pass_through;
        bound->flags |= FN_CHEAP | FN_NEVER_FAILS;
    } else if (to->kind == TYPE_VARIANT || from->kind == TYPE_VARIANT) {
        bound->kernel = to->kind == TYPE_VARIANT ? to_variant_kernel : from_variant_kernel;
        if (from->kind == TYPE_VARIANT) to = type_as_nullable(arena, to);
    } else if (from->layout == LAYOUT_STRING || to->layout == LAYOUT_STRING) {
        cast_choose_text(from, to, bound);
    } else if (type_is_nested(from)) {
        FS_TRY(cast_choose_nested(arena, from, to, bound, err));
    } else if (is_number_or_boolean(from) && is_number_or_boolean(to)) {
        cast_choose_number(from, to, bound);
    } else {
        cast_choose_time(from, to, bound);
    }
    if (!bound->kernel) bound->kernel = run_rule;
    if (bound->mode == CAST_TRY) bound->flags |= FN_NEVER_FAILS;
    bound->result_type = to;
    return FS_OK;
}

FsStatus cast_bind_allowed(Arena *arena, const Type *from, const Type *to, CastMode mode, const SqlSettings *settings,
                           BoundFunction **out, FsError *err) {
    static const FunctionDef cast_def = {"cast", "any -> ?"};
    *out = arena_new(arena, BoundFunction);
    **out = (BoundFunction){.def = &cast_def, .settings = *settings, .arg_count = 1, .mode = mode};
    (*out)->arg_types = arena_array(arena, const Type *, 1);
    (*out)->arg_types[0] = from;
    return choose_kernel(arena, from, to, *out, err);
}

FsStatus cast_bind(Arena *arena, const Type *from, bool from_nullable, const Type *to, CastMode mode,
                   const SqlSettings *settings, const BoundFunction **out, FsError *err) {
    FS_TRY(check_allowed(arena, from, to, mode, err));
    BoundFunction *bound;
    FS_TRY(cast_bind_allowed(arena, from, to, mode, settings, &bound, err));
    bound->nullable = from_nullable || cast_may_give_null(from, to, mode);
    *out = bound;
    return FS_OK;
}

FsStatus cast_adopt(Arena *arena, const Type *to, BoundFunction *bound, FsError *err) {
    const Type *from = bound->arg_types[0];
    FS_TRY(check_allowed(arena, from, to, bound->mode, err));
    if (cast_may_give_null(from, to, bound->mode)) bound->flags |= FN_ALWAYS_NULLABLE;
    return choose_kernel(arena, from, to, bound, err);
}

static const char *describe(const Call *call, uint32_t row) {
    return arena_printf(call->arena, "The value %s of the type \"%s\" cannot be cast to \"%s\"",
                        arg_as_sql(call, 0, row), type_sql_name(call->arena, arg_type(call, 0)),
                        type_sql_name(call->arena, call->result->type));
}

static bool gives_null(const Call *call) {
    bool has_interval = type_is_ansi_interval(arg_type(call, 0)) || type_is_ansi_interval(call->result->type);
    return call->function->mode == CAST_TRY || (call->function->mode == CAST_LEGACY && !has_interval);
}

FsStatus cast_fail_overflow(const Call *call, uint32_t row, FsError *err) {
    if (gives_null(call)) return put_null(call, row);
    return fs_fail(err, "CAST_OVERFLOW", "%s due to an overflow. Use `try_cast` to get NULL instead.",
                   describe(call, row));
}

FsStatus cast_fail_invalid(const Call *call, uint32_t row, FsError *err) {
    if (gives_null(call)) return put_null(call, row);
    error_set(err, "CAST_INVALID_INPUT", "%s because it is malformed. Use `try_cast` to get NULL instead.",
              describe(call, row));
    if (type_is_datetime(call->result->type)) err->exception = EXCEPTION_DATE_TIME;
    if (call->result->type->kind == TYPE_BOOLEAN) err->exception = EXCEPTION_RUNTIME;
    return FS_FAILED;
}

FsStatus cast_fail_precision(const Call *call, uint32_t row, FsError *err) {
    if (gives_null(call)) return put_null(call, row);
    return fs_fail(err, "NUMERIC_VALUE_OUT_OF_RANGE.WITH_SUGGESTION",
                   "%s because it has too many digits. Use `try_cast` to get NULL instead.", describe(call, row));
}

static FsStatus bind_type_name(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    bool is_timestamp = bound->result_type->kind == TYPE_TIMESTAMP;
    return cast_adopt(arena, is_timestamp ? session_timestamp_type(&bound->settings) : bound->result_type, bound, err);
}

/* clang-format off */
const FunctionDef cast_functions[] = {
    {"boolean", "any -> boolean", .bind = bind_type_name, .display = "$1", .summary = "Casts to BOOLEAN."},
    {"tinyint", "any -> tinyint", .bind = bind_type_name, .display = "$1", .summary = "Casts to TINYINT."},
    {"smallint", "any -> smallint", .bind = bind_type_name, .display = "$1", .summary = "Casts to SMALLINT."},
    {"int", "any -> int", .bind = bind_type_name, .display = "$1", .summary = "Casts to INT."},
    {"bigint", "any -> bigint", .bind = bind_type_name, .display = "$1", .summary = "Casts to BIGINT."},
    {"float", "any -> float", .bind = bind_type_name, .display = "$1", .summary = "Casts to FLOAT."},
    {"double", "any -> double", .bind = bind_type_name, .display = "$1", .summary = "Casts to DOUBLE."},
    {"decimal", "any -> decimal(10,0)", .bind = bind_type_name, .display = "$1", .summary = "Casts to DECIMAL(10,0)."},
    {"string", "any -> string", .bind = bind_type_name, .display = "$1", .summary = "Casts to STRING."},
    {"binary", "any -> binary", .bind = bind_type_name, .display = "$1", .summary = "Casts to BINARY."},
    {"date", "any -> date", .bind = bind_type_name, .display = "$1", .summary = "Casts to DATE."},
    {"timestamp", "any -> timestamp", .bind = bind_type_name, .display = "$1", .summary = "Casts to TIMESTAMP."},
    {0},
};
/* clang-format on */
