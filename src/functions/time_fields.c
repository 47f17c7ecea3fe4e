/* `extract` and `date_part`. */
#include "functions/coercion.h"
#include "functions/families.h"
#include "functions/string_kernels.h"
#include "text/number_text.h"

static FsStatus iso_year_rule(const Call *call, uint32_t row, FsError *err) {
    return put_int(call, row, calendar_iso_year(arg_int(call, 1, row)));
}

static FsStatus iso_weekday_rule(const Call *call, uint32_t row, FsError *err) {
    return put_int(call, row, calendar_weekday(arg_int(call, 1, row)) + 1);
}

static FsStatus exact_second_rule(const Call *call, uint32_t row, FsError *err) {
    WallClock wall = zone_wall_clock(call_cursor(call, arg_type(call, 1)), arg_long(call, 1, row));
    return put_long(call, row, wall.time_micros % MICROS_PER_MINUTE);
}

typedef struct TimeField {
    const char *names[5];
    const char *function; /* computes it, or has the argument's type if there is a `rule` */
    RowRule *rule;
} TimeField;

/* Those that intervals have come first, in the order of their units. */
static const TimeField fields[] = {
    [UNIT_YEAR] = {{"year", "y", "years", "yr", "yrs"}, "year"},
    [UNIT_MONTH] = {{"month", "mon", "mons", "months"}, "month"},
    [UNIT_DAY] = {{"day", "d", "days"}, "day"},
    [UNIT_HOUR] = {{"hour", "h", "hours", "hr", "hrs"}, "hour"},
    [UNIT_MINUTE] = {{"minute", "m", "min", "mins", "minutes"}, "minute"},
    [UNIT_SECOND] = {{"second", "s", "sec", "seconds", "secs"}, "second", exact_second_rule},
    {{"yearofweek"}, "year", iso_year_rule},
    {{"quarter", "qtr"}, "quarter"},
    {{"week", "w", "weeks"}, "weekofyear"},
    {{"dayofweek", "dow"}, "dayofweek"},
    {{"dayofweek_iso", "dow_iso"}, "weekday", iso_weekday_rule},
    {{"doy"}, "dayofyear"},
};

static const TimeField *find_field(Bytes name) {
    for (const TimeField *field = fields; field < fields + FS_COUNT_OF(fields); field++)
        for (size_t i = 0; i < FS_COUNT_OF(field->names) && field->names[i]; i++)
            if (text_is_word(name, field->names[i])) return field;
    return NULL;
}

static FsStatus interval_field_rule(const Call *call, uint32_t row, FsError *err) {
    CalendarInterval interval = {0};
    if (arg_type(call, 1)->kind == TYPE_YEAR_MONTH) {
        interval.months = arg_int(call, 1, row);
    } else if (arg_type(call, 1)->kind == TYPE_DAY_TIME) {
        interval.micros = arg_long(call, 1, row);
    } else {
        interval = arg_calendar_interval(call, 1, row);
    }
    switch ((const TimeField *)call->function->data - fields) {
    case UNIT_YEAR: return put_integer(call, row, interval.months / MONTHS_PER_YEAR);
    case UNIT_MONTH: return put_integer(call, row, interval.months % MONTHS_PER_YEAR);
    case UNIT_DAY: return put_integer(call, row, interval.days + interval.micros / MICROS_PER_DAY);
    case UNIT_HOUR: return put_integer(call, row, interval.micros / MICROS_PER_HOUR % 24);
    case UNIT_MINUTE: return put_integer(call, row, interval.micros / MICROS_PER_MINUTE % 60);
    default: return put_integer(call, row, interval.micros % MICROS_PER_MINUTE);
    }
}

static FsStatus delegate_kernel(const Call *call, FsError *err) {
    Call inner = *call;
    inner.function = call->function->data;
    inner.args++;
    inner.arg_count = 1;
    return inner.function->kernel(&inner, err);
}

static bool has_field(const Type *source, const TimeField *field) {
    if (!field || !type_is_interval(source)) return field != NULL;
    if (source->kind == TYPE_CALENDAR_INTERVAL) return field <= &fields[UNIT_SECOND];
    return field >= &fields[source->start_unit] && field <= &fields[source->end_unit];
}

static FsStatus bind_extract(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    if (!args[0].constant || (args[0].type->kind != TYPE_STRING && args[0].type->kind != TYPE_NULL))
        return fs_fail(err, "NON_FOLDABLE_ARGUMENT", "The field of `%s` must be a constant string.", bound->def->name);
    Bytes name;
    bound->result_type = &type_double;
    bound->kernel = all_null;
    if (!constant_text(&args[0], &name)) return FS_OK;
    const TimeField *field = find_field(name);
    if (!has_field(args[1].type, field))
        return fs_fail(err, "INVALID_EXTRACT_FIELD", "Cannot extract `%s` from a value of the type \"%s\".",
                       arena_string(arena, name), type_sql_name(arena, args[1].type));
    if (type_is_interval(args[1].type)) {
        bound->data = field;
        bound->rule = interval_field_rule;
        bound->result_type = field == &fields[UNIT_YEAR] || field == &fields[UNIT_DAY] ? &type_int : &type_byte;
    } else {
        const BoundFunction *inner;
        FS_TRY(function_bind(arena, field->function, &args[1], 1, &bound->settings, &inner, err));
        bound->data = inner;
        bound->rule = field->rule;
        bound->arg_types[1] = inner->arg_types[0];
        bound->result_type = &type_int;
    }
    bound->kernel = bound->rule ? run_rule : delegate_kernel;
    if (field == &fields[UNIT_SECOND]) bound->result_type = type_decimal(arena, 8, 6);
    return FS_OK;
}

#define EXTRACT "any, any -> ?", FN_CHEAP | FN_NEVER_FAILS | FN_TAKES_CONSTANTS, .bind = bind_extract

/* clang-format off */
const FunctionDef time_field_functions[] = {
    {"extract", EXTRACT, .display = "extract($1 FROM $2)", .summary = "A field of a date, timestamp or interval."},
    {"date_part", EXTRACT, .summary = "The same as `extract`."},
    {"datepart", EXTRACT, .display = "datepart($1 FROM $2)", .summary = "The same as `extract`."},
    {0},
};
/* clang-format on */
