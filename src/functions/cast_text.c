/* Casts from and to strings and binary. */
#include "functions/cast_kernels.h"
#include "text/datetime_text.h"
#include "text/number_text.h"
#include "text/value_text.h"

static ValueStyle style_of(const Call *call) {
    return call->function->mode == CAST_LEGACY ? VALUE_AS_LEGACY_CAST : VALUE_AS_CAST;
}

static FsStatus scalar_to_string_rule(const Call *call, uint32_t row, FsError *err) {
    char text[SCALAR_TEXT_BYTES];
    size_t size = scalar_print(text, call->args[0], row, style_of(call), call->function->settings.zone);
    return put_bytes(call, row, (Bytes){text, size});
}

static FsStatus nested_to_string_rule(const Call *call, uint32_t row, FsError *err) {
    TextBuffer text = text_make(call->arena);
    value_print(&text, call->args[0], row, style_of(call), call->function->settings.zone);
    FS_TRY(arena_check(call->arena, err));
    if (text.size > STRING_MAX_BYTES)
        return fs_fail(err, "SIZE_LIMIT_EXCEEDED", "A value is longer than 2 GiB as a string.");
    return put_borrowed(call, row, text_bytes(&text));
}

static FsStatus integer_to_binary_rule(const Call *call, uint32_t row, FsError *err) {
    char bytes[sizeof(int64_t)];
    size_t size = layout_width(arg_type(call, 0)->layout);
    for (size_t i = 0; i < size; i++) bytes[i] = (char)(arg_integer(call, 0, row) >> 8 * (size - 1 - i));
    return put_bytes(call, row, (Bytes){bytes, size});
}

static Bytes trimmed(const Call *call, uint32_t row) { return text_trim(arg_bytes(call, 0, row)); }

static FsStatus to_boolean_rule(const Call *call, uint32_t row, FsError *err) {
    bool value;
    return boolean_parse(trimmed(call, row), &value) ? put_bool(call, row, value) : cast_fail_invalid(call, row, err);
}

static FsStatus to_integer_rule(const Call *call, uint32_t row, FsError *err) {
    int64_t value;
    bool valid = integer_parse(trimmed(call, row), call->function->mode == CAST_LEGACY, &value) &&
                 layout_holds(call->result->type->layout, value);
    return valid ? put_integer(call, row, value) : cast_fail_invalid(call, row, err);
}

static FsStatus to_float_rule(const Call *call, uint32_t row, FsError *err) {
    float value;
    return float_parse(trimmed(call, row), &value) ? put_floating(call, row, value) : cast_fail_invalid(call, row, err);
}

static FsStatus to_double_rule(const Call *call, uint32_t row, FsError *err) {
    double value;
    return double_parse(trimmed(call, row), &value) ? put_double(call, row, value) : cast_fail_invalid(call, row, err);
}

static FsStatus to_decimal_rule(const Call *call, uint32_t row, FsError *err) {
    DecimalText scanned;
    if (!decimal_scan(trimmed(call, row), &scanned)) return cast_fail_invalid(call, row, err);
    if (scanned.precision - scanned.scale > DECIMAL_MAX_PRECISION)
        return fail_if_ansi(call, row, err, "NUMERIC_OUT_OF_SUPPORTED_RANGE",
                            "The value %s cannot be read as a number since it has more than 38 digits.",
                            arg_as_sql(call, 0, row));
    Int128 value;
    bool fits = decimal_from_scan(&scanned, call->result->type->precision, call->result->type->scale, &value);
    return fits ? put_integer(call, row, value) : cast_fail_precision(call, row, err);
}

static FsStatus to_date_rule(const Call *call, uint32_t row, FsError *err) {
    int32_t days;
    return date_parse(arg_bytes(call, 0, row), &days) ? put_int(call, row, days) : cast_fail_invalid(call, row, err);
}

static FsStatus to_timestamp_rule(const Call *call, uint32_t row, FsError *err) {
    int64_t micros;
    Bytes text = arg_bytes(call, 0, row);
    bool valid = call->result->type->kind == TYPE_TIMESTAMP
                     ? timestamp_parse(text, call->function->settings.zone, &micros)
                     : timestamp_ntz_parse(text, &micros);
    return valid ? put_long(call, row, micros) : cast_fail_invalid(call, row, err);
}

static FsStatus to_special_time_rule(const Call *call, uint32_t row, FsError *err) {
    int64_t value;
    bool valid = special_time_parse(arg_bytes(call, 0, row), call->result->type->kind, call->query->start_micros,
                                    call->function->settings.zone, &value);
    return valid ? put_integer(call, row, value) : cast_fail_invalid(call, row, err);
}

const BoundFunction *cast_of_constant(Arena *arena, const BoundFunction *cast, const Vector *constant) {
    int64_t value;
    if (!constant || (cast->rule != to_date_rule && cast->rule != to_timestamp_rule) ||
        constant->type->kind != TYPE_STRING || vector_is_null(constant, 0) ||
        !special_time_parse(vector_bytes_at(constant, 0), TYPE_DATE, 0, time_zone_utc(), &value))
        return cast;
    BoundFunction *special = arena_copy(arena, cast, sizeof(*cast));
    special->rule = to_special_time_rule;
    special->flags |= FN_PER_QUERY;
    return special;
}

static FsStatus to_interval_rule(const Call *call, uint32_t row, FsError *err) {
    const Type *to = call->result->type;
    int64_t value;
    IntervalParse outcome = interval_scan(arg_bytes(call, 0, row), to, &value);
    if (outcome == INTERVAL_OK) return put_integer(call, row, value);
    const char *condition = outcome == INTERVAL_OUT_OF_RANGE ? "INVALID_INTERVAL_FORMAT.INTERVAL_PARSING"
                            : to->kind == TYPE_YEAR_MONTH
                                ? "INVALID_INTERVAL_FORMAT.UNMATCHED_FORMAT_STRING"
                                : "INVALID_INTERVAL_FORMAT.UNMATCHED_FORMAT_STRING_WITH_NOTICE";
    return fail_unless_try(call, row, err, condition, "The string %s is not a valid \"%s\".", arg_as_sql(call, 0, row),
                           type_sql_name(call->arena, to));
}

static FsStatus to_calendar_interval_rule(const Call *call, uint32_t row, FsError *err) {
    CalendarInterval value;
    bool valid = calendar_interval_parse(arg_bytes(call, 0, row), &value);
    return valid ? put_calendar_interval(call, row, value) : put_null(call, row);
}

void cast_choose_text(const Type *from, const Type *to, BoundFunction *bound) {
    static RowRule *const parsers[TYPE_STRUCT + 1] = {
        [TYPE_BOOLEAN] = to_boolean_rule,
        [TYPE_BYTE] = to_integer_rule,
        [TYPE_SHORT] = to_integer_rule,
        [TYPE_INT] = to_integer_rule,
        [TYPE_LONG] = to_integer_rule,
        [TYPE_FLOAT] = to_float_rule,
        [TYPE_DOUBLE] = to_double_rule,
        [TYPE_DECIMAL] = to_decimal_rule,
        [TYPE_DATE] = to_date_rule,
        [TYPE_TIMESTAMP] = to_timestamp_rule,
        [TYPE_TIMESTAMP_NTZ] = to_timestamp_rule,
        [TYPE_YEAR_MONTH] = to_interval_rule,
        [TYPE_DAY_TIME] = to_interval_rule,
        [TYPE_CALENDAR_INTERVAL] = to_calendar_interval_rule,
    };
    if (from->layout == to->layout) {
        bound->kernel = pass_through;
        bound->flags |= FN_CHEAP;
    } else if (to->kind == TYPE_STRING) {
        bound->rule = type_is_nested(from) ? nested_to_string_rule : scalar_to_string_rule;
    } else {
        bound->rule = to->kind == TYPE_BINARY ? integer_to_binary_rule : parsers[to->kind];
    }
    if (bound->rule) bound->kernel = cast_quick_text_kernel(from, to);
    if (to->layout == LAYOUT_STRING || (bound->mode == CAST_LEGACY && !type_is_ansi_interval(to)))
        bound->flags |= FN_NEVER_FAILS;
}
