/* Casts from and to dates, timestamps and intervals, strings aside. */
#include <math.h>

#include "functions/cast_kernels.h"
#include "functions/time_kernels.h"
#include "text/datetime_text.h"
#include "text/number_text.h"

static FsStatus timestamp_to_date_kernel(const Call *call, FsError *err) {
    return time_to_date(call, call->args[0], err);
}

static FsStatus date_to_timestamp_rule(const Call *call, uint32_t row, FsError *err) {
    int64_t micros;
    bool fits = zone_start_of_day(call_cursor(call, call->result->type), arg_int(call, 0, row), &micros);
    return fits ? put_long(call, row, micros) : fail_time_overflow(call, row, err);
}

static FsStatus timestamp_to_number_rule(const Call *call, uint32_t row, FsError *err) {
    int64_t micros = arg_long(call, 0, row), whole_seconds = floor_div(micros, MICROS_PER_SECOND);
    double seconds = (double)micros / MICROS_PER_SECOND;
    const Type *to = call->result->type;
    if (to->kind == TYPE_BOOLEAN) return put_bool(call, row, micros != 0);
    if (to->kind == TYPE_DECIMAL) return cast_put_decimal(call, row, decimal_from_double(seconds), err);
    if (type_is_floating(to)) return put_floating(call, row, seconds);
    return layout_holds(to->layout, whole_seconds) ? put_integer(call, row, whole_seconds)
                                                   : cast_fail_overflow(call, row, err);
}

/* An integer saturates and a decimal wraps, in every mode. */
static FsStatus exact_to_timestamp_rule(const Call *call, uint32_t row, FsError *err) {
    Decimal seconds = arg_decimal(call, 0, row);
    if (arg_type(call, 0)->kind == TYPE_BOOLEAN) return put_integer(call, row, seconds.unscaled);
    seconds.unscaled = decimal_round_as_scala(seconds.unscaled);
    if (seconds.scale > 6) return put_integer(call, row, seconds.unscaled / powers_of_ten[seconds.scale - 6]);
    Int128 micros = (Int128)((UInt128)seconds.unscaled * (UInt128)powers_of_ten[6 - seconds.scale]);
    if (arg_type(call, 0)->kind != TYPE_DECIMAL) micros = FS_MAX(FS_MIN(micros, INT64_MAX), INT64_MIN);
    return put_integer(call, row, micros);
}

static FsStatus floating_to_timestamp_rule(const Call *call, uint32_t row, FsError *err) {
    double seconds = arg_floating(call, 0, row), micros = seconds * MICROS_PER_SECOND;
    if (!isfinite(seconds)) return cast_fail_invalid(call, row, err);
    if (fabs(micros) > 0x1p63 && call->function->mode != CAST_LEGACY) return cast_fail_overflow(call, row, err);
    return put_long(call, row, saturate(micros, LAYOUT_INT64));
}

/* A number counts an interval's last unit. */
static FsStatus number_to_interval_rule(const Call *call, uint32_t row, FsError *err) {
    const Type *to = call->result->type;
    Int128 value;
    bool fits =
        decimal_multiply(arg_decimal(call, 0, row), (Decimal){interval_unit_size(to->end_unit), 0}, 0, &value) &&
        layout_holds(to->layout, value);
    return fits ? put_integer(call, row, value) : cast_fail_overflow(call, row, err);
}

static FsStatus interval_to_number_rule(const Call *call, uint32_t row, FsError *err) {
    IntervalUnit unit = arg_type(call, 0)->end_unit;
    int64_t value = arg_integer(call, 0, row), count = value / interval_unit_size(unit);
    if (call->result->type->kind == TYPE_DECIMAL)
        return cast_put_decimal(call, row, unit == UNIT_SECOND ? (Decimal){value, 6} : (Decimal){count, 0}, err);
    return layout_holds(call->result->type->layout, count) ? put_integer(call, row, count)
                                                           : cast_fail_overflow(call, row, err);
}

static FsStatus between_intervals_rule(const Call *call, uint32_t row, FsError *err) {
    IntervalUnit unit = call->result->type->end_unit;
    int64_t value = arg_integer(call, 0, row);
    return put_integer(call, row, unit == UNIT_SECOND ? value : value - value % interval_unit_size(unit));
}

void cast_choose_time(const Type *from, const Type *to, BoundFunction *bound) {
    bool can_fail = false;
    if (type_is_timestamp(from) && type_is_datetime(to)) {
        bound->kernel = to->kind == TYPE_DATE ? timestamp_to_date_kernel : time_shift;
        bound->flags |= FN_CHEAP;
    } else if (from->kind == TYPE_DATE) {
        bound->kernel = type_is_timestamp(to) ? NULL : all_null;
        bound->rule = date_to_timestamp_rule;
    } else if (from->kind == TYPE_TIMESTAMP) {
        bound->rule = timestamp_to_number_rule;
        can_fail = bound->mode == CAST_ANSI && type_is_exact_number(to) && to->kind != TYPE_LONG;
    } else if (to->kind == TYPE_TIMESTAMP) {
        bound->rule = type_is_floating(from) ? floating_to_timestamp_rule : exact_to_timestamp_rule;
        can_fail = bound->mode == CAST_ANSI && type_is_floating(from);
    } else {
        can_fail = from->kind != to->kind;
        bound->rule = !can_fail             ? between_intervals_rule
                      : type_is_numeric(to) ? interval_to_number_rule
                                            : number_to_interval_rule;
    }
    if (!can_fail) bound->flags |= FN_NEVER_FAILS;
}
