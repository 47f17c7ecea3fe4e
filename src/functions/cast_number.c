/* Casts between booleans, integers, floats and decimals. */
#include <math.h>

#include "functions/cast_kernels.h"
#include "text/number_text.h"

/* `factor` multiplies an integer on its way to a decimal, and divides a decimal on its way to a double. */
static FS_ALWAYS_INLINE void convert_loop(Layout from, Layout to, const void *restrict in, void *restrict out,
                                          size_t count, int64_t factor) {
    for (size_t row = 0; row < count; row++) {
        int64_t value = integer_load(from, in, row);
        if (to == LAYOUT_DOUBLE)
            ((double *)out)[row] = factor == 1 ? (double)value : (double)value / (double)factor;
        else if (to == LAYOUT_FLOAT)
            ((float *)out)[row] = (float)value;
        else
            integer_store(to, out, row, factor == 1 ? value : (int64_t)((uint64_t)value * (uint64_t)factor));
    }
}

static FS_ALWAYS_INLINE void convert_from(Layout from, const Call *call, int64_t factor) {
    const void *in = call->args[0]->values;
    void *out = call->result->values;
    switch (call->result->type->layout) {
    case LAYOUT_INT8: convert_loop(from, LAYOUT_INT8, in, out, call->row_count, 1); break;
    case LAYOUT_INT16: convert_loop(from, LAYOUT_INT16, in, out, call->row_count, 1); break;
    case LAYOUT_INT32: convert_loop(from, LAYOUT_INT32, in, out, call->row_count, 1); break;
    case LAYOUT_INT64: convert_loop(from, LAYOUT_INT64, in, out, call->row_count, factor); break;
    case LAYOUT_FLOAT: convert_loop(from, LAYOUT_FLOAT, in, out, call->row_count, 1); break;
    default: convert_loop(from, LAYOUT_DOUBLE, in, out, call->row_count, factor); break;
    }
}

FS_KERNEL(void, convert_integers, (const Call *call, int64_t factor), (call, factor)) {
    switch (arg_type(call, 0)->layout) {
    case LAYOUT_INT8: convert_from(LAYOUT_INT8, call, factor); break;
    case LAYOUT_INT16: convert_from(LAYOUT_INT16, call, factor); break;
    case LAYOUT_INT32: convert_from(LAYOUT_INT32, call, factor); break;
    default: convert_from(LAYOUT_INT64, call, factor); break;
    }
}

/* For a target that holds every value. */
static FsStatus widen_kernel(const Call *call, FsError *err) {
    const Type *from = arg_type(call, 0), *to = call->result->type;
    int64_t factor = (int64_t)powers_of_ten[to->scale - from->scale];
    if (from->layout == to->layout && factor == 1) return pass_through(call, err);
    convert_integers(call, factor);
    Bounds in = call->args[0]->bounds, *out = &call->result->bounds;
    out->known = in.known && !__builtin_mul_overflow(in.min, factor, &out->min) &&
                 !__builtin_mul_overflow(in.max, factor, &out->max);
    return FS_OK;
}

static FsStatus exact_to_integer_rule(const Call *call, uint32_t row, FsError *err) {
    Decimal value = arg_decimal(call, 0, row);
    Int128 whole = value.scale == 0 ? value.unscaled : value.unscaled / powers_of_ten[value.scale];
    bool is_checked = call->function->mode != CAST_LEGACY;
    /* Spark's checked cast of a wide decimal to anything less than a long goes through a double. */
    if (is_checked && arg_type(call, 0)->layout == LAYOUT_INT128 && call->result->type->kind != TYPE_LONG)
        whole = saturate(decimal_to_double(value), LAYOUT_INT64);
    bool fits = !is_checked || layout_holds(call->result->type->layout, whole);
    return fits ? put_integer(call, row, whole) : cast_fail_overflow(call, row, err);
}

static FsStatus narrow_kernel(const Call *call, FsError *err) {
    Bounds bounds = vector_bounds(call->args[0]);
    Layout layout = call->result->type->layout;
    bool fits = layout_holds(layout, bounds.min) && layout_holds(layout, bounds.max);
    if (!fits && call->function->mode != CAST_LEGACY) return each_row(call, exact_to_integer_rule, err);
    convert_integers(call, 1);
    if (fits) call->result->bounds = bounds;
    return FS_OK;
}

static FsStatus to_floating_kernel(const Call *call, FsError *err) {
    convert_integers(call, (int64_t)powers_of_ten[arg_type(call, 0)->scale]);
    return FS_OK;
}

static FsStatus decimal_to_floating_rule(const Call *call, uint32_t row, FsError *err) {
    Decimal value = arg_decimal(call, 0, row);
    return put_floating(call, row,
                        call->result->type->kind == TYPE_FLOAT ? decimal_to_float(value) : decimal_to_double(value));
}

static FS_ALWAYS_INLINE FsStatus between_floats_rule(const Call *call, uint32_t row, FsError *err) {
    return put_floating(call, row, arg_floating(call, 0, row));
}
ROW_KERNEL(between_floats_kernel, between_floats_rule)

/* Java narrows a float to an int first, and from there by dropping bits. */
static FS_ALWAYS_INLINE FsStatus floating_to_integer_rule(const Call *call, uint32_t row, FsError *err) {
    double value = trunc(arg_floating(call, 0, row));
    Layout layout = call->result->type->layout;
    bool fits = value <= (double)layout_max(layout) && value >= (double)(-layout_max(layout) - 1);
    if (!fits && call->function->mode != CAST_LEGACY) return cast_fail_overflow(call, row, err);
    return put_integer(call, row, saturate(value, FS_MAX(layout, LAYOUT_INT32)));
}
ROW_KERNEL(floating_to_integer_kernel, floating_to_integer_rule)

static FsStatus to_boolean_rule(const Call *call, uint32_t row, FsError *err) {
    bool is_floating = type_is_floating(arg_type(call, 0));
    return put_bool(call, row, is_floating ? arg_floating(call, 0, row) != 0 : arg_decimal(call, 0, row).unscaled != 0);
}

FsStatus cast_put_decimal(const Call *call, uint32_t row, Decimal value, FsError *err) {
    const Type *to = call->result->type;
    Int128 unscaled;
    if (decimal_rescale(value, to->scale, ROUND_HALF_UP, &unscaled) && decimal_fits(unscaled, to->precision))
        return put_integer(call, row, unscaled);
    return cast_fail_precision(call, row, err);
}

static FsStatus to_decimal_rule(const Call *call, uint32_t row, FsError *err) {
    if (!type_is_floating(arg_type(call, 0))) return cast_put_decimal(call, row, arg_decimal(call, 0, row), err);
    double value = arg_floating(call, 0, row);
    return isfinite(value) ? cast_put_decimal(call, row, decimal_from_double(value), err) : put_null(call, row);
}

static FsStatus to_wide_decimal_rule(const Call *call, uint32_t row, FsError *err) {
    Decimal value = arg_decimal(call, 0, row);
    UInt128 factor = (UInt128)powers_of_ten[call->result->type->scale - value.scale];
    return put_integer(call, row, (Int128)((UInt128)value.unscaled * factor));
}

void cast_choose_number(const Type *from, const Type *to, BoundFunction *bound) {
    enum { DOUBLE_EXACT_DIGITS = 15 };
    bool from_integer = from->kind <= TYPE_LONG, can_fail = false;
    if (to->kind == TYPE_BOOLEAN) {
        bound->rule = to_boolean_rule;
    } else if (type_is_floating(to)) {
        bool is_exact = from_integer || (to->kind == TYPE_DOUBLE && from->precision <= DOUBLE_EXACT_DIGITS);
        bound->kernel = type_is_floating(from) ? between_floats_kernel : is_exact ? to_floating_kernel : NULL;
        bound->rule = decimal_to_floating_rule;
    } else if (to->kind == TYPE_DECIMAL) {
        can_fail = type_is_floating(from) || !coerce_decimal_holds(to, from);
        bound->kernel = !can_fail && to->layout == LAYOUT_INT64 ? widen_kernel : NULL;
        bound->rule = can_fail ? to_decimal_rule : to_wide_decimal_rule;
    } else {
        can_fail = from->kind > to->kind;
        bound->kernel = type_is_floating(from) ? floating_to_integer_kernel
                        : !from_integer        ? NULL
                        : can_fail             ? narrow_kernel
                                               : widen_kernel;
        bound->rule = exact_to_integer_rule;
    }
    if (bound->kernel) bound->flags |= FN_CHEAP;
    if (!can_fail || bound->mode != CAST_ANSI) bound->flags |= FN_NEVER_FAILS;
}
