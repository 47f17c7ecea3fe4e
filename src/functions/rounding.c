/* round, bround, floor and ceil. */
#include <math.h>

#include "functions/cast.h"
#include "functions/coercion.h"
#include "functions/families.h"
#include "functions/kernel.h"
#include "text/number_text.h"

/* Any scale beyond this rounds as this one does: no double has digits so far out. */
enum { SCALE_LIMIT = 400 };

static int scale_at(const Call *call, uint32_t row) {
    int32_t scale = call->arg_count > 1 ? arg_int(call, 1, row) : 0;
    return FS_MAX(FS_MIN(scale, SCALE_LIMIT), -SCALE_LIMIT);
}

static FsStatus round_integer_rule(const Call *call, uint32_t row, FsError *err) {
    enum { MAX_DIGITS = 20 };
    Int128 unit = powers_of_ten[FS_MIN(FS_MAX(-scale_at(call, row), 0), MAX_DIGITS)];
    return put_checked_integer(call, row, int128_divide(arg_integer(call, 0, row), unit, call_variant(call)) * unit,
                               err);
}

static FsStatus round_decimal_rule(const Call *call, uint32_t row, FsError *err) {
    Decimal value = arg_decimal(call, 0, row), rounded = {.scale = FS_MIN(scale_at(call, row), value.scale)};
    const Type *type = call->result->type;
    Int128 unscaled;
    if (decimal_rescale(value, rounded.scale, call_variant(call), &rounded.unscaled) &&
        decimal_rescale(rounded, type->scale, ROUND_DOWN, &unscaled) && decimal_fits(unscaled, type->precision))
        return put_integer(call, row, unscaled);
    return fs_fail(err, "NUMERIC_VALUE_OUT_OF_RANGE.WITHOUT_SUGGESTION",
                   "%s, once rounded, cannot be represented as \"%s\".", arg_as_sql(call, 0, row),
                   type_sql_name(call->arena, type));
}

/* Values that fit a long are divided by a multiplication, whose quotient is at most one short. */
static FS_ALWAYS_INLINE FsStatus drop_digits_loop(const Call *call, Rounding rounding, FsError *err) {
    uint64_t unit = (uint64_t)powers_of_ten[arg_type(call, 0)->scale - call->result->type->scale];
    uint64_t reciprocal = UINT64_MAX / unit;
    for (uint32_t row = 0, count = call->row_count; row < count; row++) {
        Int128 value = arg_decimal(call, 0, row).unscaled;
        if (FS_UNLIKELY(value != (int64_t)value)) {
            FS_TRY(round_decimal_rule(call, row, err));
            continue;
        }
        uint64_t sign = (uint64_t)((int64_t)value >> 63), magnitude = ((uint64_t)value ^ sign) - sign;
        uint64_t quotient = (uint64_t)((UInt128)magnitude * reciprocal >> 64);
        quotient += magnitude - quotient * unit >= unit;
        quotient += rounds_away(quotient, magnitude - quotient * unit, unit, sign, rounding);
        put_integer(call, row, (int64_t)((quotient ^ sign) - sign));
    }
    return FS_OK;
}

static FsStatus drop_digits_kernel(const Call *call, FsError *err) {
    return call_variant(call) == ROUND_HALF_UP ? drop_digits_loop(call, ROUND_HALF_UP, err)
                                               : drop_digits_loop(call, call_variant(call), err);
}

/* Spark rounds a double's shortest decimal digits: 2.675 goes up although the double lies just below it. That differs
 * from rounding the scaled double only near a tie, so only there are the digits worked out. */
static FS_ALWAYS_INLINE FsStatus round_floating_rule(const Call *call, uint32_t row, FsError *err) {
    double value = arg_floating(call, 0, row);
    int scale = scale_at(call, row);
    bool is_float = call->result->type->kind == TYPE_FLOAT;
    if (scale >= 0 && scale <= DECIMAL_MAX_INT64_PRECISION && !is_float) {
        double unit = (double)(int64_t)powers_of_ten[scale], scaled = value * unit, nearest = rint(scaled);
        if (fabs(scaled) < 0x1p40 && fabs(scaled - nearest) < 0.499) return put_double(call, row, nearest / unit + 0.0);
    }
    if (!isfinite(value)) return put_floating(call, row, value);
    Decimal digits = decimal_from_double(value), rounded = {.scale = scale};
    if (digits.scale <= scale || !decimal_rescale(digits, scale, call_variant(call), &rounded.unscaled))
        rounded = digits;
    return put_floating(call, row, is_float ? decimal_to_float(rounded) : decimal_to_double(rounded));
}
ROW_KERNEL(round_floating_kernel, round_floating_rule)

static FsStatus bind_round(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    const Type *type = bound->arg_types[0];
    bound->result_type = type;
    if (type_is_floating(type)) {
        bound->kernel = round_floating_kernel;
        bound->flags |= FN_NEVER_FAILS;
    } else if (type_is_integral(type)) {
        bound->rule = round_integer_rule;
    } else {
        const Vector *given = NULL;
        if (bound->arg_count > 1)
            FS_TRY(cast_vector(arena, args[1].constant, &type_int, &bound->settings, &given, err));
        int64_t wanted = given && !vector_is_null(given, 0) ? (int64_t)vector_integer_at(given, 0) : 0;
        int64_t scale = FS_MAX(FS_MIN(wanted, type->scale), 0);
        int64_t precision = FS_MAX(type->precision - type->scale + 1 + scale, 1 - wanted);
        bound->result_type = type_decimal(arena, (int)FS_MIN(precision, DECIMAL_MAX_PRECISION), (int)scale);
        bound->rule = round_decimal_rule;
        if (wanted >= 0 && type->scale - scale <= DECIMAL_MAX_INT64_PRECISION) bound->kernel = drop_digits_kernel;
    }
    return FS_OK;
}

static FS_ALWAYS_INLINE FsStatus to_whole_rule(const Call *call, uint32_t row, FsError *err) {
    double value = arg_double(call, 0, row);
    return put_long(call, row, saturate(call_variant(call) == ROUND_FLOOR ? floor(value) : ceil(value), LAYOUT_INT64));
}
ROW_KERNEL(to_whole_kernel, to_whole_rule)

static FsStatus bind_to_whole(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    const Type *type = bound->arg_types[0];
    bound->flags |= FN_NEVER_FAILS;
    if (type->kind == TYPE_DECIMAL && type->scale > 0) return bind_round(arena, args, bound, err);
    bound->result_type = type->kind == TYPE_DOUBLE ? &type_long : type;
    bound->kernel = type->kind == TYPE_DOUBLE ? to_whole_kernel : pass_through;
    return FS_OK;
}

static FsStatus bind_to_scale(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    if (args[1].type->kind != TYPE_INT || !args[1].constant || vector_is_null(args[1].constant, 0))
        return fs_fail(err, "NON_FOLDABLE_ARGUMENT", "The function `%s` requires its scale to be a constant \"INT\".",
                       bound->def->name);
    return bind_round(arena, args, bound, err);
}

/* clang-format off */
const FunctionDef rounding_functions[] = {
    {"round", "numeric, [const int=0] -> ?", FN_ALWAYS_NULLABLE, .bind = bind_round, .variant = ROUND_HALF_UP,
     .summary = "Rounds to a number of places, halves away from zero."},
    {"bround", "numeric, [const int=0] -> ?", FN_ALWAYS_NULLABLE, .bind = bind_round, .variant = ROUND_HALF_EVEN,
     .summary = "Rounds to a number of places, halves to the even digit."},
    {"floor", "double|decimal|bigint -> ?", FN_ALWAYS_NULLABLE, .bind = bind_to_whole, .variant = ROUND_FLOOR,
     .display = "FLOOR($1)", .summary = "Rounds down to a whole number."},
    {"floor", "decimal, any -> ?", FN_ALWAYS_NULLABLE, .bind = bind_to_scale, .variant = ROUND_FLOOR,
     .summary = "Rounds down to a number of places."},
    {"ceil", "double|decimal|bigint -> ?", FN_ALWAYS_NULLABLE, .bind = bind_to_whole, .variant = ROUND_CEILING,
     .display = "CEIL($1)", .summary = "Rounds up to a whole number."},
    {"ceil", "decimal, any -> ?", FN_ALWAYS_NULLABLE, .bind = bind_to_scale, .variant = ROUND_CEILING,
     .summary = "Rounds up to a number of places."},
    {"ceiling", "double|decimal|bigint -> ?", FN_ALWAYS_NULLABLE, .bind = bind_to_whole, .variant = ROUND_CEILING,
     .summary = "The same as `ceil`."},
    {"ceiling", "decimal, any -> ?", FN_ALWAYS_NULLABLE, .bind = bind_to_scale, .variant = ROUND_CEILING,
     .summary = "The same as `ceil`."},
    {0},
};
/* clang-format on */
