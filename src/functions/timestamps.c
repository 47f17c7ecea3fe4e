/* Functions of timestamps, and of the clock. */
#include <math.h>

#include "functions/coercion.h"
#include "functions/families.h"
#include "functions/string_kernels.h"
#include "functions/time_kernels.h"
#include "functions/time_units.h"

static bool truncate_rule(ZoneCursor *cursor, int64_t micros, int unit, int64_t *out) {
    /* Offsets are whole seconds, so the zone does not matter to these. */
    if (unit <= TIME_UNIT_SECOND)
        return !__builtin_sub_overflow(micros, floor_mod(micros, time_unit_micros(unit)), out);
    WallClock wall = zone_wall_clock(cursor, micros);
    if (unit > TIME_UNIT_DAY) return zone_start_of_day(cursor, time_unit_first_day(unit, (int32_t)wall.days), out);
    wall.time_micros -= wall.time_micros % time_unit_micros(unit);
    return zone_instant_from(cursor, wall, micros, out);
}

static FsStatus date_trunc_rule(const Call *call, uint32_t row, FsError *err) {
    TimeUnit unit = time_unit_find(vector_bytes_at(call->args[0], row));
    if (unit == TIME_UNIT_UNKNOWN) return put_null(call, row);
    int64_t micros = (int64_t)vector_integer_at(call->args[1], row);
    bool fits = truncate_rule(call_cursor(call, &type_timestamp), micros, unit, &micros);
    return fits ? put_long(call, row, micros) : fail_time_overflow(call, row, err);
}

/* Weeks and longer units depend only on the date, and a column has few dates. */
enum { REMEMBERED_DAYS = 4096 };

typedef struct TruncationState {
    ZoneCursor cursor; /* first, where `call_cursor` expects it */
    struct RememberedDay {
        int32_t days;
        TimeUnit unit;
        int64_t start_micros;
    } * remembered;
} TruncationState;

static FsStatus truncate_dates(const Call *call, TimeUnit unit, FsError *err) {
    Call to_date = *call;
    to_date.result = vector_new(call->arena, &type_date, call->row_count);
    FS_TRY(time_to_date(&to_date, call->args[1], err));
    const Vector *dates = to_date.result, *stored = dates->encoding == ENCODING_DICTIONARY ? dates->dictionary : dates;

    TruncationState *state = *call->state;
    if (!state->remembered)
        state->remembered = arena_new_array(call->state_arena, struct RememberedDay, REMEMBERED_DAYS);
    Vector *starts = call->result;
    if (dates->encoding != ENCODING_FLAT)
        starts = vector_new(call->arena, &type_timestamp, stored == dates ? 1 : stored->length);
    for (uint32_t row = 0; row < starts->length; row++) {
        int32_t days = ((const int32_t *)stored->values)[row];
        struct RememberedDay *day = &state->remembered[(uint32_t)days % REMEMBERED_DAYS];
        if (day->days != days || day->unit != unit) {
            int64_t start;
            if (!zone_start_of_day(&state->cursor, time_unit_first_day(unit, days), &start))
                return fail_time_overflow(call, row, err);
            *day = (struct RememberedDay){days, unit, start};
        }
        ((int64_t *)starts->values)[row] = day->start_micros;
    }
    starts->bounds = vector_bounds(starts);
    if (starts->bounds.min == starts->bounds.max) return put_constant(call, starts->bounds.min);
    if (stored != dates) *call->result = *vector_dictionary(call->arena, starts, dates->codes, call->row_count);
    return FS_OK;
}

static FsStatus date_trunc_kernel(const Call *call, FsError *err) {
    if (!*call->state) {
        TruncationState state = {zone_cursor(call->function->settings.zone)};
        *call->state = arena_copy(call->state_arena, &state, sizeof(state));
    }
    if (call->args[0]->encoding != ENCODING_CONSTANT) return each_row(call, date_trunc_rule, err);
    TimeUnit unit = time_unit_find(vector_bytes_at(call->args[0], 0));
    if (unit == TIME_UNIT_UNKNOWN) return all_null(call, err);
    if (unit > TIME_UNIT_DAY) return truncate_dates(call, unit, err);
    return time_by_bucket(call, call->args[1],
                          &(TimeBuckets){truncate_rule, unit, time_unit_micros(unit), BUCKET_START}, err);
}

static int32_t cycle_of(TimeUnit unit) { return (int32_t)(time_unit_micros(unit + 1) / time_unit_micros(unit)); }

static bool clock_field_rule(ZoneCursor *cursor, int64_t micros, int unit, int64_t *out) {
    *out = zone_wall_clock(cursor, micros).time_micros / time_unit_micros(unit) % cycle_of(unit);
    return true;
}

static FsStatus clock_field_kernel(const Call *call, FsError *err) {
    TimeUnit unit = call_variant(call);
    TimeBuckets buckets = {clock_field_rule, unit, time_unit_micros(unit), BUCKET_NUMBER, cycle_of(unit)};
    return time_by_bucket(call, call->args[0], &buckets, err);
}

/* The query's start, as the result's type. */
static FsStatus now_kernel(const Call *call, FsError *err) {
    int64_t now = call->query->start_micros;
    WallClock wall = zone_wall_clock(call_cursor(call, &type_timestamp), now);
    TypeKind kind = call->result->type->kind;
    return put_constant(call, kind == TYPE_TIMESTAMP ? now
                              : kind == TYPE_DATE    ? wall.days
                                                     : wall.days * MICROS_PER_DAY + wall.time_micros);
}

static FsStatus current_timezone_rule(const Call *call, uint32_t row, FsError *err) {
    return put_borrowed(call, row, bytes_of(time_zone_name(call->function->settings.zone)));
}

static FsStatus unix_time_rule(const Call *call, uint32_t row, FsError *err) {
    return put_long(call, row, floor_div(arg_long(call, 0, row), call_variant(call)));
}

static FsStatus from_unix_time_rule(const Call *call, uint32_t row, FsError *err) {
    if (type_is_floating(arg_type(call, 0))) {
        double seconds = arg_floating(call, 0, row);
        return isfinite(seconds) ? put_long(call, row, saturate(seconds * MICROS_PER_SECOND, LAYOUT_INT64))
                                 : put_null(call, row);
    }
    Decimal count = arg_decimal(call, 0, row);
    Int128 micros;
    if (count.scale > 6 && count.unscaled % powers_of_ten[count.scale - 6] != 0)
        return fs_fail(err, "ARITHMETIC_OVERFLOW", "A timestamp cannot hold a fraction of a microsecond.");
    bool fits =
        decimal_multiply(count, (Decimal){call_variant(call), 0}, 0, &micros) && layout_holds(LAYOUT_INT64, micros);
    return fits ? put_integer(call, row, micros) : fail_time_overflow(call, row, err);
}

static FsStatus bind_seconds(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    if (type_is_floating(bound->arg_types[0])) bound->flags |= FN_ALWAYS_NULLABLE;
    return FS_OK;
}

/* A cursor over the zone that a row names, kept for as long as the rows name the same one. */
typedef struct NamedZone {
    ZoneCursor cursor;
    Bytes name;
} NamedZone;

static FsStatus enter_zone(NamedZone *zone, Bytes name, FsError *err) {
    if (zone->cursor.zone && bytes_equal(zone->name, name)) return FS_OK;
    const TimeZone *found;
    FS_TRY(time_zone_find(name, &found, err));
    *zone = (NamedZone){zone_cursor(found), name};
    return FS_OK;
}

enum { FROM_UTC, TO_UTC, BETWEEN_ZONES };

/* Reads a wall clock in one zone, and gives that of another. */
static FsStatus convert_zone_kernel(const Call *call, FsError *err) {
    int variant = call_variant(call);
    uint32_t last = call->arg_count - 1;
    NamedZone from = {zone_cursor(variant == BETWEEN_ZONES ? call->function->settings.zone : time_zone_utc())};
    NamedZone to = {zone_cursor(time_zone_utc())};
    bool names_from = variant == TO_UTC || call->arg_count == 3, names_to = variant != TO_UTC;
    if (names_from) from.cursor.zone = NULL;
    if (names_to) to.cursor.zone = NULL;
    for (uint32_t row = 0; row < call->row_count; row++) {
        if (names_from) FS_TRY(enter_zone(&from, text_at(call, variant == TO_UTC, row), err));
        if (names_to) FS_TRY(enter_zone(&to, text_at(call, variant == FROM_UTC ? 1 : last - 1, row), err));
        int64_t micros = long_at(call, variant == BETWEEN_ZONES ? last : 0, row);
        WallClock wall = {floor_div(micros, MICROS_PER_DAY), floor_mod(micros, MICROS_PER_DAY)};
        if (!zone_instant(&from.cursor, wall, &micros) ||
            __builtin_add_overflow(micros, zone_period_of_instant(&to.cursor, micros)->offset_micros, &micros))
            return fail_time_overflow(call, row, err);
        put_long(call, row, micros);
    }
    return FS_OK;
}

static FsStatus refuse_time_type(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    return fs_fail(err, "UNSUPPORTED_TIME_TYPE", "The data type TIME is not supported.");
}

#define TOTAL (FN_CHEAP | FN_NEVER_FAILS)
#define CLOCK (FN_PER_QUERY | FN_NEVER_FAILS)
#define TIME_TYPE .bind = refuse_time_type, .summary = "Fails, as it does in Spark, where the TIME type is off."

/* clang-format off */
const FunctionDef timestamp_functions[] = {
    {"date_trunc", "string, timestamp -> timestamp", TOTAL | FN_TAKES_CONSTANTS | FN_ALWAYS_NULLABLE,
     .kernel = date_trunc_kernel, .summary = "Truncates a timestamp to a unit, from 'microsecond' to 'year'."},
    {"hour", "any_timestamp -> int", TOTAL, .kernel = clock_field_kernel, .variant = TIME_UNIT_HOUR,
     .summary = "The hour of the day."},
    {"minute", "any_timestamp -> int", TOTAL, .kernel = clock_field_kernel, .variant = TIME_UNIT_MINUTE,
     .summary = "The minute of the hour."},
    {"second", "any_timestamp -> int", TOTAL, .kernel = clock_field_kernel, .variant = TIME_UNIT_SECOND,
     .summary = "The second of the minute."},
    {"current_timestamp", "-> timestamp", CLOCK, .kernel = now_kernel,
     .summary = "The time at which the query started."},
    {"now", "-> timestamp", CLOCK, .kernel = now_kernel, .summary = "The same as `current_timestamp`."},
    {"localtimestamp", "-> timestamp_ntz", CLOCK, .kernel = now_kernel,
     .summary = "The wall-clock time at which the query started."},
    {"current_date", "-> date", CLOCK, .kernel = now_kernel, .summary = "The date on which the query started."},
    {"curdate", "-> date", CLOCK, .kernel = now_kernel, .display = "current_date()",
     .summary = "The same as `current_date`."},
    {"current_timezone", "-> string", FN_NEVER_FAILS, .rule = current_timezone_rule,
     .summary = "The session's time zone."},
    {"unix_seconds", "exact timestamp -> bigint", TOTAL, .rule = unix_time_rule, .variant = MICROS_PER_SECOND,
     .summary = "The seconds since 1970."},
    {"unix_millis", "exact timestamp -> bigint", TOTAL, .rule = unix_time_rule, .variant = MICROS_PER_MILLI,
     .summary = "The milliseconds since 1970."},
    {"unix_micros", "exact timestamp -> bigint", TOTAL, .kernel = pass_through,
     .summary = "The microseconds since 1970."},
    {"timestamp_seconds", "exact numeric -> timestamp", .rule = from_unix_time_rule, .bind = bind_seconds,
     .variant = MICROS_PER_SECOND, .summary = "The timestamp so many seconds after 1970."},
    {"timestamp_millis", "integral -> timestamp", .rule = from_unix_time_rule, .variant = MICROS_PER_MILLI,
     .summary = "The timestamp so many milliseconds after 1970."},
    {"timestamp_micros", "exact bigint -> timestamp", TOTAL, .kernel = pass_through,
     .summary = "The timestamp so many microseconds after 1970."},
    {"timestamp_micros", "integral -> timestamp", TOTAL, .rule = from_unix_time_rule, .variant = 1},
    {"from_utc_timestamp", "timestamp, string -> timestamp", FN_TAKES_CONSTANTS, .kernel = convert_zone_kernel,
     .variant = FROM_UTC, .summary = "Adds a zone's offset."},
    {"to_utc_timestamp", "timestamp, string -> timestamp", FN_TAKES_CONSTANTS, .kernel = convert_zone_kernel,
     .variant = TO_UTC, .summary = "Subtracts a zone's offset."},
    {"convert_timezone", "string, string, timestamp_ntz -> timestamp_ntz", FN_TAKES_CONSTANTS,
     .kernel = convert_zone_kernel, .variant = BETWEEN_ZONES,
     .summary = "Converts a wall-clock time from one zone, by default the session's, to another."},
    {"convert_timezone", "string, timestamp_ntz -> timestamp_ntz", FN_TAKES_CONSTANTS, .kernel = convert_zone_kernel,
     .variant = BETWEEN_ZONES, .display = "convert_timezone(current_timezone(), $*)"},
    {"current_time", "[any] -> ?", TIME_TYPE},
    {"make_time", "any, any, any -> ?", TIME_TYPE},
    {"time", "any -> ?", TIME_TYPE},
    {"to_time", "any, [any] -> ?", TIME_TYPE},
    {"try_to_time", "any, [any] -> ?", TIME_TYPE},
    {"time_diff", "any, any, any -> ?", TIME_TYPE},
    {"time_trunc", "any, any -> ?", TIME_TYPE},
    {0},
};
/* clang-format on */
