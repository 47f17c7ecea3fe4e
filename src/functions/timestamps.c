/* Functions of timestamps, and of the clock. */
#include "functions/cast.h"
#include "functions/coercion.h"
#include "functions/families.h"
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
enum { REMEMBERED_DAYS = 2048 };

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

/* Without a pattern, `to_date` and its kin are casts. */
static FsStatus bind_conversion(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    if (bound->arg_count > 1) return fs_unsupported(err, "`%s` with a pattern", bound->def->name);
    const Type *to = bound->def->variant ? session_timestamp_type(&bound->settings) : bound->result_type;
    if (type_is_numeric(bound->arg_types[0]) && to->kind != TYPE_TIMESTAMP) bound->arg_types[0] = &type_string;
    return cast_adopt(arena, to, bound, err);
}

#define TOTAL (FN_CHEAP | FN_NEVER_FAILS)
#define CLOCK (FN_PER_QUERY | FN_NEVER_FAILS)
enum { SESSION_TIMESTAMP = 1 };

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
    {"to_date", "string|date|any_timestamp, [string] -> date", .bind = bind_conversion,
     .summary = "Converts to a date."},
    {"try_to_date", "string|date|any_timestamp, [string] -> date", FN_TRY, .bind = bind_conversion,
     .summary = "Converts to a date, or to null."},
    {"to_timestamp", "string|date|any_timestamp|numeric, [string] -> timestamp", .bind = bind_conversion,
     .variant = SESSION_TIMESTAMP, .summary = "Converts to a timestamp."},
    {"try_to_timestamp", "string|date|any_timestamp|numeric, [string] -> timestamp", FN_TRY, .bind = bind_conversion,
     .variant = SESSION_TIMESTAMP, .summary = "Converts to a timestamp, or to null."},
    {"to_timestamp_ltz", "string|date|any_timestamp|numeric, [string] -> timestamp", .bind = bind_conversion,
     .summary = "Converts to a timestamp with a zone."},
    {"to_timestamp_ntz", "string|date|any_timestamp, [string] -> timestamp_ntz", .bind = bind_conversion,
     .summary = "Converts to a timestamp without a zone."},
    {0},
};
/* clang-format on */
