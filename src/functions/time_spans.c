/* Moving timestamps by a count of units, and counting the units between two. */
#include <math.h>

#include "functions/families.h"
#include "functions/operators.h"
#include "functions/string_kernels.h"
#include "text/number_text.h"

typedef struct SpanUnit {
    const char *name;
    CalendarInterval size;
} SpanUnit;

static const SpanUnit units[] = {
    {"year", {.months = MONTHS_PER_YEAR}},
    {"quarter", {.months = 3}},
    {"month", {.months = 1}},
    {"week", {.days = 7}},
    {"day", {.days = 1}},
    {"dayofyear", {.days = 1}},
    {"hour", {.micros = MICROS_PER_HOUR}},
    {"minute", {.micros = MICROS_PER_MINUTE}},
    {"second", {.micros = MICROS_PER_SECOND}},
    {"millisecond", {.micros = MICROS_PER_MILLI}},
    {"microsecond", {.micros = 1}},
};

static FsStatus bind_unit(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    Bytes name = {0};
    constant_text(&args[0], &name);
    for (const SpanUnit *unit = units; unit < units + FS_COUNT_OF(units); unit++)
        if (text_is_word(name, unit->name)) bound->data = &unit->size;
    if (bound->data && !(bound->result_type->kind == TYPE_LONG && text_is_word(name, "dayofyear"))) return FS_OK;
    error_set(err, "INVALID_PARAMETER_VALUE.DATETIME_UNIT", "`%s` does not have the unit '%s'.", bound->def->name,
              arena_string(arena, name));
    err->exception = EXCEPTION_ILLEGAL_ARGUMENT;
    return FS_FAILED;
}

static FsStatus add_rule(const Call *call, uint32_t row, FsError *err) {
    const CalendarInterval *unit = call->function->data;
    Int128 count = long_at(call, 1, row), elapsed = count * unit->micros;
    int64_t micros = long_at(call, 2, row);
    Steps steps = {count * unit->months, count * unit->days + (int64_t)elapsed / MICROS_PER_DAY,
                   (int64_t)elapsed % MICROS_PER_DAY};
    if (layout_holds(LAYOUT_INT32, steps.months) && layout_holds(LAYOUT_INT32, steps.days) &&
        layout_holds(LAYOUT_INT64, elapsed) && add_steps(call_cursor(call, arg_type(call, 2)), steps, &micros))
        return put_long(call, row, micros);
    return fs_fail(err, "DATETIME_OVERFLOW", "Adding %s units to %s overflows.", arg_as_sql(call, 1, row),
                   arg_as_sql(call, 2, row));
}

static int64_t month_number(CivilDate date) { return (int64_t)date.year * MONTHS_PER_YEAR + date.month; }

static int64_t whole_months(WallClock start, WallClock end) {
    if (end.days > start.days && end.time_micros < start.time_micros)
        end.days--;
    else if (end.days < start.days && end.time_micros > start.time_micros)
        end.days++;
    CivilDate from = calendar_date((int32_t)start.days), to = calendar_date((int32_t)end.days);
    return ((month_number(to) - month_number(from)) * 32 + to.day - from.day) / 32;
}

/* Whole units on the wall clock. */
static FsStatus difference_rule(const Call *call, uint32_t row, FsError *err) {
    const CalendarInterval *unit = call->function->data;
    ZoneCursor *cursor = call_cursor(call, &type_timestamp);
    WallClock start = zone_wall_clock(cursor, long_at(call, 1, row)),
              end = zone_wall_clock(cursor, long_at(call, 2, row));
    if (unit->months) return put_long(call, row, whole_months(start, end) / unit->months);
    Int128 micros = (Int128)(end.days - start.days) * MICROS_PER_DAY + end.time_micros - start.time_micros;
    Int128 count = micros / (unit->days * MICROS_PER_DAY + unit->micros);
    return layout_holds(LAYOUT_INT64, count) ? put_integer(call, row, count) : fail_time_overflow(call, row, err);
}

/* Every month counts as 31 days, and the time of day does not count between like days of the month. */
static FsStatus months_between_rule(const Call *call, uint32_t row, FsError *err) {
    ZoneCursor *cursor = call_cursor(call, &type_timestamp);
    CivilDate dates[2];
    int64_t seconds[2];
    bool both_last = true;
    for (uint32_t i = 0; i < 2; i++) {
        int64_t micros = arg_long(call, i, row), days = zone_wall_clock(cursor, micros).days, midnight;
        if (!zone_start_of_day(cursor, days, &midnight)) return fail_time_overflow(call, row, err);
        dates[i] = calendar_date((int32_t)days);
        seconds[i] = dates[i].day * SECONDS_PER_DAY + (micros - midnight) / MICROS_PER_SECOND;
        both_last &= dates[i].day == calendar_month_length(dates[i].year, dates[i].month);
    }
    double months = (double)(month_number(dates[0]) - month_number(dates[1]));
    if (both_last || dates[0].day == dates[1].day) return put_double(call, row, months);
    months += (double)(seconds[0] - seconds[1]) / (double)(31 * SECONDS_PER_DAY);
    bool rounds = call->arg_count < 3 || arg_bool(call, 2, row);
    return put_double(call, row, rounds ? floor(months * 1e8 + 0.5) / 1e8 : months);
}

#define BY_UNIT FN_INTERNAL | FN_TAKES_CONSTANTS, .bind = bind_unit

/* clang-format off */
const FunctionDef time_span_functions[] = {
    {"timestampadd", "const string, bigint, any_timestamp -> $3", BY_UNIT, .rule = add_rule,
     .summary = "Adds so many units to a timestamp."},
    {"timestampdiff", "const string, timestamp, timestamp -> bigint", BY_UNIT, .rule = difference_rule,
     .summary = "The whole units from the first timestamp to the second."},
    {"months_between", "timestamp, timestamp, [boolean=true] -> double", FN_NEVER_FAILS, .rule = months_between_rule,
     .summary = "The months from the second timestamp to the first, by default to eight places."},
    {0},
};
/* clang-format on */
