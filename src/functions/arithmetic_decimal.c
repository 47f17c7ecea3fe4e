/* The arithmetic operators on decimals. */
#include "functions/operators.h"

enum { MIN_KEPT_SCALE = 6 };

static Type unbounded_type(Operator op, const Type *a, const Type *b) {
    int a_whole = a->precision - a->scale, b_whole = b->precision - b->scale, scale = FS_MAX(a->scale, b->scale);
    int whole = op <= OP_SUBTRACT ? FS_MAX(a_whole, b_whole) + 1 : FS_MIN(a_whole, b_whole);
    if (op == OP_MULTIPLY) {
        whole = a_whole + b_whole + 1;
        scale = a->scale + b->scale;
    } else if (op == OP_DIVIDE) {
        whole = a_whole + b->scale;
        scale = FS_MAX(MIN_KEPT_SCALE, a->scale + b->precision + 1);
    }
    return (Type){.precision = (uint8_t)(whole + scale), .scale = (uint8_t)scale};
}

/* Past 38 digits the fraction gives way, down to six places. With `keeps_scale` the whole part does, or both halfway in
 * a quotient. */
static const Type *result_type(Arena *arena, Operator op, const Type *a, const Type *b, bool keeps_scale) {
    if (op == OP_DIV) return &type_long;
    Type exact = unbounded_type(op, a, b);
    if (exact.precision <= DECIMAL_MAX_PRECISION) return type_decimal(arena, exact.precision, exact.scale);
    int whole = FS_MIN(exact.precision - exact.scale, DECIMAL_MAX_PRECISION);
    int scale = FS_MIN(exact.scale, DECIMAL_MAX_PRECISION), excess = whole + scale - DECIMAL_MAX_PRECISION;
    if (!keeps_scale)
        scale = FS_MAX(DECIMAL_MAX_PRECISION - whole, FS_MIN(scale, MIN_KEPT_SCALE));
    else if (op == OP_DIVIDE && excess > 0)
        scale -= excess / 2 + 1;
    return type_decimal(arena, DECIMAL_MAX_PRECISION, scale);
}

/* Java's (r + n) % n, which changes nothing unless r is negative and n positive. */
static bool positive_remainder(Decimal a, Decimal b, int scale, Int128 *out) {
    *out = decimal_remainder(a, b);
    return *out >= 0 || b.unscaled < 0 || decimal_add((Decimal){*out, scale}, b, scale, out);
}

static FsStatus fail_precision(const Call *call, uint32_t row, FsError *err) {
    return fail_if_ansi(call, row, err, "NUMERIC_VALUE_OUT_OF_RANGE.WITH_SUGGESTION",
                        "The result of `%s` on %s and %s cannot be represented as \"%s\". If necessary set "
                        "\"spark.sql.ansi.enabled\" to \"false\" to get NULL instead.",
                        call->function->def->name, arg_as_sql(call, 0, row), arg_as_sql(call, 1, row),
                        type_sql_name(call->arena, call->result->type));
}

static FsStatus decimal_rule(const Call *call, uint32_t row, FsError *err) {
    Operator op = call_variant(call);
    Decimal a = arg_decimal(call, 0, row), b = arg_decimal(call, 1, row);
    const Type *type = call->result->type;
    if (op >= OP_DIVIDE && b.unscaled == 0) return fail_zero_divisor(call, row, err);
    Int128 value = 0;
    bool fits = true;
    switch (op) {
    case OP_ADD: fits = decimal_add(a, b, type->scale, &value); break;
    case OP_SUBTRACT: fits = decimal_add(a, (Decimal){-b.unscaled, b.scale}, type->scale, &value); break;
    case OP_MULTIPLY: fits = decimal_multiply(a, b, type->scale, &value); break;
    case OP_DIVIDE: fits = decimal_divide(a, b, type->scale, ROUND_HALF_UP, &value); break;
    case OP_DIV: fits = decimal_divide(a, b, 0, ROUND_DOWN, &value); break;
    case OP_REMAINDER: value = decimal_remainder(a, b); break;
    case OP_PMOD: fits = positive_remainder(a, b, type->scale, &value); break;
    }
    /* Spark keeps the low bits of a `div` that passes a long. */
    return fits && (op == OP_DIV || decimal_fits(value, type->precision)) ? put_integer(call, row, value)
                                                                          : fail_precision(call, row, err);
}

static FS_ALWAYS_INLINE Int128 unscaled_load(bool is_wide, const void *values, size_t row) {
    return is_wide ? ((const Int128 *)values)[row] : ((const int64_t *)values)[row];
}

/* Values are mostly far smaller than their types allow. Where both fit a long, the result is at most 2^126, which 38
 * digits hold; and a type of fewer digits has room for every result. */
static FS_ALWAYS_INLINE FsStatus small_values_loop(bool multiplies, const Call *call, int64_t a_factor,
                                                   int64_t b_factor, FsError *err) {
    const void *left = call->args[0]->values, *right = call->args[1]->values;
    bool left_is_wide = arg_type(call, 0)->layout == LAYOUT_INT128,
         right_is_wide = arg_type(call, 1)->layout == LAYOUT_INT128;
    Int128 *out = call->result->values;
    for (uint32_t row = 0, count = call->row_count; row < count; row++) {
        Int128 a = unscaled_load(left_is_wide, left, row), b = unscaled_load(right_is_wide, right, row);
        int64_t x = (int64_t)a, y = (int64_t)b;
        if (FS_LIKELY(x == a && y == b))
            out[row] = multiplies ? (Int128)x * y : (Int128)x * a_factor + (Int128)y * b_factor;
        else
            FS_TRY(decimal_rule(call, row, err));
    }
    return FS_OK;
}

/* Adds, subtracts or multiplies into a wide decimal. */
static FsStatus wide_kernel(const Call *call, FsError *err) {
    int scale = call->result->type->scale, a_zeros = scale - arg_type(call, 0)->scale,
        b_zeros = scale - arg_type(call, 1)->scale;
    if (call_variant(call) == OP_MULTIPLY)
        return a_zeros + b_zeros == scale ? small_values_loop(true, call, 1, 1, err) : run_rule(call, err);
    if (FS_MIN(a_zeros, b_zeros) < 0 || FS_MAX(a_zeros, b_zeros) > DECIMAL_MAX_INT64_PRECISION)
        return run_rule(call, err);
    int64_t b_factor = (int64_t)powers_of_ten[b_zeros];
    return small_values_loop(false, call, (int64_t)powers_of_ten[a_zeros],
                             call_variant(call) == OP_ADD ? b_factor : -b_factor, err);
}

void decimal_operator_bind(Arena *arena, BoundFunction *bound) {
    Operator op = bound->def->variant;
    const Type *type =
        result_type(arena, op, bound->arg_types[0], bound->arg_types[1], bound->settings.keeps_decimal_scale);
    bound->result_type = type;
    bound->rule = decimal_rule;
    if (op <= OP_MULTIPLY) bound->kernel = wide_kernel;
    bound->flags |= FN_NULLABLE_UNLESS_ANSI;
    if (op > OP_MULTIPLY || type->precision == DECIMAL_MAX_PRECISION) return;

    /* The type has room for any result. In 64 bits, it is integer arithmetic on operands of the right scale. */
    bound->flags |= FN_NEVER_FAILS;
    if (type->layout != LAYOUT_INT64) return;
    bound->flags |= FN_CHEAP;
    bound->kernel = op == OP_ADD ? wrapping_add : op == OP_SUBTRACT ? wrapping_subtract : wrapping_multiply;
    for (int side = 0; op != OP_MULTIPLY && side < 2; side++)
        if (bound->arg_types[side]->scale != type->scale) bound->arg_types[side] = type;
}
