/* Dates, timestamps and intervals from their fields. */
#include "functions/coercion.h"
#include "functions/families.h"
#include "functions/kernel.h"

enum { MAX_YEAR = 999999999 };

static FsStatus fail_field(const Call *call, uint32_t row, FsError *err) {
    TextBuffer fields = text_make(call->arena);
    for (uint32_t i = 0; i < call->arg_count && call->function->mode == CAST_ANSI; i++)
        text_printf(&fields, "%s%s", i ? ", " : "", arg_as_sql(call, i, row));
    return fail_if_ansi(call, row, err, "DATETIME_FIELD_OUT_OF_BOUNDS.WITH_SUGGESTION",
                        "A field of %s(%s) is out of range. If necessary set \"spark.sql.ansi.enabled\" to \"false\" "
                        "to bypass this error.",
                        call->function->def->name, text_string(&fields));
}

static bool days_at(const Call *call, uint32_t row, int64_t *days) {
    int32_t year = arg_int(call, 0, row), month = arg_int(call, 1, row), day = arg_int(call, 2, row);
    if (year < -MAX_YEAR || year > MAX_YEAR || !calendar_is_valid(year, month, day)) return false;
    *days = calendar_days(year, month, day);
    return true;
}

static FsStatus make_date_rule(const Call *call, uint32_t row, FsError *err) {
    int64_t days;
    if (!days_at(call, row, &days)) return fail_field(call, row, err);
    return days == (int32_t)days ? put_integer(call, row, days) : fail_time_overflow(call, row, err);
}

static FsStatus make_timestamp_rule(const Call *call, uint32_t row, FsError *err) {
    ZoneCursor *cursor = call_cursor(call, call->result->type);
    if (call->arg_count > 6 && call->result->type->kind == TYPE_TIMESTAMP) {
        const TimeZone *zone;
        FS_TRY(time_zone_find(arg_bytes(call, 6, row), &zone, err));
        if (zone != cursor->zone) *cursor = zone_cursor(zone);
    }
    int64_t days, hour = arg_int(call, 3, row), minute = arg_int(call, 4, row), micros = arg_long(call, 5, row);
    if (micros > MICROS_PER_MINUTE && micros < MICROS_PER_MINUTE + MICROS_PER_SECOND)
        return fail_if_ansi(call, row, err, "INVALID_FRACTION_OF_SECOND", "The 60th second may not have a fraction.");
    if (!days_at(call, row, &days) || hour < 0 || hour > 23 || minute < 0 || minute > 59 || micros < 0 ||
        micros > MICROS_PER_MINUTE)
        return fail_field(call, row, err);
    micros += (hour * 60 + minute) * MICROS_PER_MINUTE;
    bool fits = zone_instant(cursor, (WallClock){days + micros / MICROS_PER_DAY, micros % MICROS_PER_DAY}, &micros);
    return fits ? put_long(call, row, micros) : fail_time_overflow(call, row, err);
}

static FsStatus bind_session_timestamp(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    bound->result_type = session_timestamp_type(&bound->settings);
    return FS_OK;
}

static FsStatus midnight_rule(const Call *call, uint32_t row, FsError *err) {
    int64_t micros;
    bool fits = zone_instant(call_cursor(call, call->result->type), (WallClock){arg_int(call, 0, row), 0}, &micros);
    return fits ? put_long(call, row, micros) : fail_time_overflow(call, row, err);
}

/* Adds up the arguments from `first` on, each in its own unit. False if any step leaves the layout's range. */
static bool add_fields(const Call *call, uint32_t row, uint32_t first, const int64_t *units, Layout layout,
                       int64_t *out) {
    Int128 total = 0;
    for (uint32_t i = first; *units && i < call->arg_count; i++, units++) {
        Int128 part = (Int128)arg_integer(call, i, row) * *units;
        total += part;
        if (!layout_holds(layout, part) || !layout_holds(layout, total)) return false;
    }
    *out = (int64_t)total;
    return true;
}

static const int64_t month_units[] = {MONTHS_PER_YEAR, 1, 0}, day_units[] = {7, 1, 0};
static const int64_t micro_units[] = {MICROS_PER_DAY, MICROS_PER_HOUR, MICROS_PER_MINUTE, 1, 0};

static FsStatus make_ansi_interval_rule(const Call *call, uint32_t row, FsError *err) {
    const Type *type = call->result->type;
    int64_t value;
    if (add_fields(call, row, 0, type->kind == TYPE_YEAR_MONTH ? month_units : micro_units, type->layout, &value))
        return put_integer(call, row, value);
    return fs_fail(err, "INTERVAL_ARITHMETIC_OVERFLOW.WITHOUT_SUGGESTION", "The result of `%s` is out of range.",
                   call->function->def->name);
}

static FsStatus make_interval_rule(const Call *call, uint32_t row, FsError *err) {
    int64_t months, days, micros;
    if (add_fields(call, row, 0, month_units, LAYOUT_INT32, &months) &&
        add_fields(call, row, 2, day_units, LAYOUT_INT32, &days) &&
        add_fields(call, row, 4, micro_units + 1, LAYOUT_INT64, &micros))
        return put_calendar_interval(call, row, (CalendarInterval){(int32_t)months, (int32_t)days, micros});
    return fail_if_ansi(call, row, err, "ARITHMETIC_OVERFLOW",
                        "The interval is out of range. Use `try_make_interval` to get NULL instead.");
}

#define FIELDS "int, int, int, int, int, decimal(16,6)"
#define FROM_FIELDS FN_NULLABLE_UNLESS_ANSI, .rule = make_timestamp_rule
#define TRY_FIELDS FN_TRY, .rule = make_timestamp_rule
#define SECONDS "[decimal(18,6)=0.000000]"
#define AFTER_YEARS "[int=0], [int=0], [int=0], [int=0], [int=0], " SECONDS " -> interval"

/* The forms with a date and a TIME, of which only NULL can be written. */
#define DATE_AND_TIME "exact date, void"

/* clang-format off */
const FunctionDef time_constructor_functions[] = {
    {"make_date", "int, int, int -> date", FN_NULLABLE_UNLESS_ANSI, .rule = make_date_rule,
     .summary = "The date with this year, month and day."},
    {"make_timestamp", FIELDS ", [string] -> ?", FROM_FIELDS, .bind = bind_session_timestamp,
     .summary = "The timestamp with these fields, from the year to the second, in a zone."},
    {"make_timestamp", "exact date, [void], [string] -> ?", .rule = midnight_rule, .bind = bind_session_timestamp},
    {"try_make_timestamp", FIELDS ", [string] -> ?", TRY_FIELDS, .bind = bind_session_timestamp,
     .display = "try_make_timestamp($1, $2, $3, $4, $5, $6)", .summary = "As `make_timestamp`, or null."},
    {"try_make_timestamp", "exact date, [void], [string] -> ?", FN_TRY, .rule = midnight_rule,
     .bind = bind_session_timestamp},
    {"make_timestamp_ltz", FIELDS ", [string] -> timestamp", FROM_FIELDS,
     .summary = "As `make_timestamp`, always with a zone."},
    {"make_timestamp_ltz", DATE_AND_TIME ", [string] -> timestamp", .kernel = all_null},
    {"try_make_timestamp_ltz", FIELDS ", [string] -> timestamp", TRY_FIELDS,
     .summary = "As `make_timestamp_ltz`, or null."},
    {"try_make_timestamp_ltz", DATE_AND_TIME ", [string] -> timestamp", .kernel = all_null},
    {"make_timestamp_ntz", FIELDS " -> timestamp_ntz", FROM_FIELDS, .summary = "As `make_timestamp`, without a zone."},
    {"make_timestamp_ntz", DATE_AND_TIME " -> timestamp_ntz", .kernel = all_null},
    {"try_make_timestamp_ntz", FIELDS " -> timestamp_ntz", TRY_FIELDS, .summary = "As `make_timestamp_ntz`, or null."},
    {"try_make_timestamp_ntz", DATE_AND_TIME " -> timestamp_ntz", .kernel = all_null},
    {"make_ym_interval", "[int=0], [int=0] -> year_month", .rule = make_ansi_interval_rule,
     .summary = "An interval of years and months."},
    {"make_dt_interval", "[int=0], [int=0], [int=0], " SECONDS " -> day_time", .rule = make_ansi_interval_rule,
     .summary = "An interval of days, hours, minutes and seconds."},
    {"make_interval", "[int=0], " AFTER_YEARS, FN_NULLABLE_UNLESS_ANSI, .rule = make_interval_rule,
     .summary = "A calendar interval of years, months, weeks, days, hours, minutes and seconds."},
    {"try_make_interval", "int, " AFTER_YEARS, FN_TRY, .rule = make_interval_rule,
     .summary = "As `make_interval`, or null."},
    {0},
};
/* clang-format on */
