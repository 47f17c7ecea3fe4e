#include <stdlib.h>

#include "text/characters.h"
#include "text/date_pattern_steps.h"
#include "text/number_text.h"
#include "text/zone_names.h"

typedef struct Moment {
    DateField last_field; /* that the value has */
    WallClock wall;
    CivilDate date;
    const TimeZone *zone;
    const ZonePeriod *period;
} Moment;

static FS_ALWAYS_INLINE int64_t field_value(const Moment *moment, DateField field) {
    int32_t days = (int32_t)moment->wall.days, year = moment->date.year;
    int64_t micros = moment->wall.time_micros;
    switch (field) {
    case FIELD_ERA: return year >= 1;
    case FIELD_YEAR: return year;
    case FIELD_YEAR_OF_ERA: return year >= 1 ? year : 1 - year;
    case FIELD_QUARTER: return (moment->date.month + 2) / 3;
    case FIELD_MONTH: return moment->date.month;
    case FIELD_DAY: return moment->date.day;
    case FIELD_DAY_OF_YEAR: return calendar_day_of_year(days);
    case FIELD_WEEKDAY: return calendar_weekday(days);
    case FIELD_ALIGNED_WEEKDAY: return (moment->date.day - 1) % 7 + 1;
    case FIELD_MODIFIED_JULIAN_DAY: return moment->wall.days + MODIFIED_JULIAN_DAY_OF_EPOCH;
    case FIELD_HALF_DAY: return micros / MICROS_PER_HOUR / 12;
    case FIELD_HOUR: return micros / MICROS_PER_HOUR;
    case FIELD_HOUR_FROM_ONE: return (micros / MICROS_PER_HOUR + 23) % 24 + 1;
    case FIELD_HOUR_OF_HALF_DAY: return micros / MICROS_PER_HOUR % 12;
    case FIELD_HOUR_OF_HALF_DAY_FROM_ONE: return (micros / MICROS_PER_HOUR + 11) % 12 + 1;
    case FIELD_MINUTE: return micros / MICROS_PER_MINUTE % 60;
    case FIELD_SECOND: return micros / MICROS_PER_SECOND % 60;
    case FIELD_NANOSECOND: return micros % MICROS_PER_SECOND * 1000;
    default: return moment->period->offset_micros / MICROS_PER_SECOND;
    }
}

static FS_ALWAYS_INLINE char *print_pair(char *out, uint32_t value) {
    out[0] = (char)('0' + value / 10);
    out[1] = (char)('0' + value % 10);
    return out + 2;
}

static FS_ALWAYS_INLINE char *print_digits(char *out, uint32_t value, uint32_t width) {
    if (width == 2 && value < 100) return print_pair(out, value);
    if (width == 4 && value < 10000) return print_pair(print_pair(out, value / 100), value % 100);
    while (value >= powers_of_ten[width]) width++;
    for (uint32_t i = width; i-- > 0; value /= 10) out[i] = (char)('0' + value % 10);
    return out + width;
}

static FS_ALWAYS_INLINE char *print_number(char *out, const DateStep *step, int64_t value) {
    if (step->min_digits == 2 && (uint64_t)value < 100) return print_pair(out, (uint32_t)value);
    if (value < 0) *out++ = '-';
    if (step->sign == SIGN_IF_NEGATIVE_OR_WIDE && value >= powers_of_ten[step->min_digits]) *out++ = '+';
    return print_digits(out, (uint32_t)llabs(value), step->min_digits);
}

static char *print_offset(char *out, const DateStep *step, int64_t offset) {
    uint32_t seconds = (uint32_t)llabs(offset), letters = step->letters;
    bool is_gmt = step->kind == STEP_GMT_OFFSET, has_colons = is_gmt || letters == 3 || letters == 5;
    if (!is_gmt && letters < 4) seconds -= seconds % 60;
    if (is_gmt) out = bytes_write(out, bytes_of("GMT"));
    if (seconds == 0) return bytes_write(out, step->text);
    *out++ = offset < 0 ? '-' : '+';
    out = print_digits(out, seconds / 3600, is_gmt && letters == 1 ? 1 : 2);
    if (letters == 1 && seconds % 3600 == 0) return out;
    if (has_colons) *out++ = ':';
    out = print_digits(out, seconds / 60 % 60, 2);
    if (seconds % 60 == 0) return out;
    if (has_colons) *out++ = ':';
    return print_digits(out, seconds % 60, 2);
}

/* For any step but a number. NULL for a zone whose name we lack. */
static char *print_step(char *out, const DateStep *step, const Moment *moment) {
    if (step->kind == STEP_LITERAL) return bytes_write(out, step->text);
    int64_t value = field_value(moment, step->field);
    switch (step->kind) {
    case STEP_TWO_DIGIT_YEAR: return print_digits(out, (uint32_t)llabs(value) % 100, 2);
    case STEP_FRACTION: print_digits(out, (uint32_t)value, NANOSECOND_DIGITS); return out + step->max_digits;
    case STEP_NAME: return bytes_write(out, date_field_name(step->field, value, step->letters == 4));
    case STEP_ZONE_ID: return bytes_write(out, bytes_of(time_zone_name(moment->zone)));
    case STEP_ZONE_NAME: {
        const char *name = zone_display_name(moment->zone, moment->period, step->letters == 4);
        return name ? bytes_write(out, bytes_of(name)) : NULL;
    }
    default: return print_offset(out, step, value);
    }
}

/* An optional section is left out if one of its own fields is missing. */
static bool has_fields(const DateStep *steps, uint32_t count, const Moment *moment) {
    for (uint32_t i = 0; i < count && moment->last_field != FIELD_OFFSET; i += 1 + steps[i].inner_steps)
        if (steps[i].field > moment->last_field) return false;
    return true;
}

static FS_ALWAYS_INLINE FsStatus print(TextBuffer *out, const DatePattern *pattern, Moment moment, FsError *err) {
    const DateStep *steps = pattern->steps.items;
    if (!has_fields(steps, pattern->steps.count, &moment))
        return fs_fail(err, "INVALID_DATETIME_PATTERN.WITH_SUGGESTION",
                       "The date pattern asks for a time or a zone that the value does not have.");
    moment.date = calendar_date((int32_t)moment.wall.days);
    char *next = text_extend(out, pattern->max_bytes);
    for (uint32_t i = 0; i < pattern->steps.count && next; i++) {
        if (steps[i].kind == STEP_NUMBER)
            next = print_number(next, &steps[i], field_value(&moment, steps[i].field));
        else if (steps[i].kind == STEP_LITERAL && steps[i].text.size == 1)
            *next++ = steps[i].text.data[0];
        else if (steps[i].kind != STEP_OPTIONAL)
            next = print_step(next, &steps[i], &moment);
        else if (!has_fields(steps + i + 1, steps[i].inner_steps, &moment))
            i += steps[i].inner_steps;
    }
    if (!next) return fs_unsupported(err, "The pattern letter 'z' in the zone %s", time_zone_name(moment.zone));
    out->size = (size_t)(next - out->data);
    return FS_OK;
}

FsStatus date_pattern_print_timestamp(TextBuffer *out, const DatePattern *pattern, int64_t instant_micros,
                                      ZoneCursor *cursor, FsError *err) {
    Moment moment = {FIELD_OFFSET, zone_wall_clock(cursor, instant_micros), .zone = cursor->zone};
    moment.period = zone_period_of_instant(cursor, instant_micros);
    return print(out, pattern, moment, err);
}

FsStatus date_pattern_print_timestamp_ntz(TextBuffer *out, const DatePattern *pattern, int64_t wall_micros,
                                          FsError *err) {
    WallClock wall = {floor_div(wall_micros, MICROS_PER_DAY), floor_mod(wall_micros, MICROS_PER_DAY)};
    return print(out, pattern, (Moment){FIELD_NANOSECOND, wall}, err);
}

FsStatus date_pattern_print_date(TextBuffer *out, const DatePattern *pattern, int32_t days, FsError *err) {
    return print(out, pattern, (Moment){FIELD_MODIFIED_JULIAN_DAY, {days, 0}}, err);
}
