/* Parsing has two stages, as in Java: the steps gather fields, and then the fields are checked against each other. */
#include <stdlib.h>

#include "text/characters.h"
#include "text/date_pattern_steps.h"
#include "text/scanner.h"
#include "text/zone_names.h"

enum { MAX_OFFSET_SECONDS = 18 * 3600, MAX_YEAR = 999999999, MAX_ZONE_ID_BYTES = 40 };

typedef struct Parsed {
    Scanner scanner;
    uint32_t present; /* a bit for each field */
    int64_t values[FIELD_COUNT];
    const TimeZone *zone;
} Parsed;

static bool has(const Parsed *parsed, DateField field) { return parsed->present >> field & 1; }
static int64_t value_or(const Parsed *parsed, DateField field, int64_t fallback) {
    return has(parsed, field) ? parsed->values[field] : fallback;
}

/* False if the field already has another value. */
static bool set(Parsed *parsed, DateField field, int64_t value) {
    if (has(parsed, field)) return parsed->values[field] == value;
    parsed->present |= 1U << field;
    parsed->values[field] = value;
    return true;
}

static bool accept_text(Scanner *scanner, Bytes text) {
    if (scanner_rest(scanner).size < text.size) return false;
    for (size_t i = 0; i < text.size; i++)
        if (ascii_lower(scanner->at[i]) != ascii_lower(text.data[i])) return false;
    scanner->at += text.size;
    return true;
}

static uint32_t digits_ahead(const Scanner *scanner, uint32_t limit) {
    uint32_t count = 0;
    limit = (uint32_t)FS_MIN((size_t)limit, scanner_rest(scanner).size);
    while (count < limit && ascii_is_digit(scanner->at[count])) count++;
    return count;
}

/* Saturates, far beyond the range of any field. */
static int64_t take_digits(Scanner *scanner, uint32_t count) {
    int64_t value = 0;
    for (; count > 0; count--) value = FS_MIN(value, INT64_MAX / 100) * 10 + (*scanner->at++ - '0');
    return value;
}

static bool parse_number(Parsed *parsed, const DateStep *step) {
    Scanner *scanner = &parsed->scanner;
    bool plus = step->sign == SIGN_IF_NEGATIVE_OR_WIDE && scanner_accept(scanner, '+');
    bool minus = step->sign != SIGN_NEVER && !plus && scanner_accept(scanner, '-');
    uint32_t count = digits_ahead(scanner, step->max_digits + step->digits_after);
    if (count < step->min_digits) return false;
    count -= FS_MIN(step->digits_after, count - step->min_digits);
    int64_t value = take_digits(scanner, count);
    if (minus ? value == 0 : step->sign == SIGN_IF_NEGATIVE_OR_WIDE && plus != (count > step->min_digits)) return false;
    if (step->kind == STEP_TWO_DIGIT_YEAR) value += 2000;
    if (step->kind == STEP_FRACTION) value *= (int64_t)powers_of_ten[NANOSECOND_DIGITS - count];
    return set(parsed, step->field, minus ? -value : value);
}

static bool parse_name(Parsed *parsed, const DateStep *step) {
    for (int value = 0; value <= MONTHS_PER_YEAR; value++) {
        Bytes name = date_field_name(step->field, value, step->letters == 4);
        if (name.size > 0 && accept_text(&parsed->scanner, name)) return set(parsed, step->field, value);
    }
    return false;
}

/* Adds two digits' worth of `unit` seconds, or takes nothing. */
static bool take_offset_part(Scanner *scanner, bool has_colon, int unit, int64_t *seconds) {
    Scanner ahead = *scanner;
    if ((has_colon && !scanner_accept(&ahead, ':')) || digits_ahead(&ahead, 2) != 2 || *ahead.at > '5') return false;
    *seconds += unit * take_digits(&ahead, 2);
    *scanner = ahead;
    return true;
}

/* Takes what "X" to "XXXXX" print for an offset other than zero, or nothing. */
static bool take_offset(Scanner *scanner, uint32_t letters, bool is_gmt, int64_t *seconds) {
    Scanner ahead = *scanner;
    bool minus = scanner_accept(&ahead, '-'), has_colons = is_gmt || letters == 3 || letters == 5;
    if (!minus && !scanner_accept(&ahead, '+')) return false;
    uint32_t hour_digits = digits_ahead(&ahead, 2);
    if (hour_digits < (is_gmt && letters == 1 ? 1U : 2U)) return false;
    *seconds = 3600 * take_digits(&ahead, hour_digits);
    bool has_minutes = take_offset_part(&ahead, has_colons, 60, seconds);
    if (!has_minutes && letters > 1) return false;
    if (has_minutes && (is_gmt || letters > 3)) take_offset_part(&ahead, has_colons, 1, seconds);
    if (minus) *seconds = -*seconds;
    *scanner = ahead;
    return true;
}

static bool parse_offset(Parsed *parsed, const DateStep *step) {
    Scanner *scanner = &parsed->scanner;
    bool is_gmt = step->kind == STEP_GMT_OFFSET;
    if (is_gmt && !scanner_accept_word(scanner, "GMT")) return false;
    bool is_zero =
        is_gmt ? scanner_peek(scanner) != '+' && scanner_peek(scanner) != '-' : accept_text(scanner, step->text);
    int64_t seconds = 0;
    return (is_zero || take_offset(scanner, step->letters, is_gmt, &seconds)) && set(parsed, FIELD_OFFSET, seconds);
}

/* The longest zone id that ends at the end of a word. */
static const TimeZone *take_region(Scanner *scanner) {
    Bytes rest = scanner_rest(scanner);
    size_t size = 0;
    while (size < FS_MIN(rest.size, (size_t)MAX_ZONE_ID_BYTES) && rest.data[size] > ' ') size++;
    for (; size > 1; size--) {
        if (size < rest.size && ascii_is_letter(rest.data[size])) continue;
        const TimeZone *zone = time_zone_lookup(bytes_before(rest, size));
        if (!zone || !bytes_equal(bytes_of(time_zone_name(zone)), bytes_before(rest, size))) continue;
        scanner->at += size;
        return zone;
    }
    return NULL;
}

static bool parse_zone(Parsed *parsed, const DateStep *step) {
    Scanner *scanner = &parsed->scanner;
    if (scanner_done(scanner)) return false;
    bool has_prefix = scanner_accept_word(scanner, "UTC") || scanner_accept_word(scanner, "UT") ||
                      scanner_accept_word(scanner, "GMT");
    const char *start = scanner->at;
    int64_t seconds;
    if (take_offset(scanner, 5, false, &seconds)) {
        parsed->zone = time_zone_lookup((Bytes){start, (size_t)(scanner->at - start)});
        return parsed->zone != NULL;
    }
    const TimeZone *zone = has_prefix ? time_zone_utc() : NULL;
    if (!zone && step->kind == STEP_ZONE_NAME) zone = zone_take_display_name(scanner, step->letters == 4);
    if (!zone && ascii_is_letter(*start)) zone = take_region(scanner);
    if (!zone && scanner_accept_word(scanner, "Z")) zone = time_zone_utc();
    parsed->zone = zone;
    return zone != NULL;
}

static bool parse_steps(Parsed *parsed, const DateStep *steps, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        const DateStep *step = &steps[i];
        bool fits = true;
        switch (step->kind) {
        case STEP_LITERAL: fits = accept_text(&parsed->scanner, step->text); break;
        case STEP_NAME: fits = parse_name(parsed, step); break;
        case STEP_OFFSET:
        case STEP_GMT_OFFSET: fits = parse_offset(parsed, step); break;
        case STEP_ZONE_ID:
        case STEP_ZONE_NAME: fits = parse_zone(parsed, step); break;
        case STEP_OPTIONAL: {
            Parsed attempt = *parsed;
            if (parse_steps(&attempt, step + 1, step->inner_steps)) *parsed = attempt;
            i += step->inner_steps;
            break;
        }
        default: fits = parse_number(parsed, step);
        }
        if (!fits) return false;
    }
    return true;
}

static bool set_date(Parsed *parsed, int64_t days) {
    CivilDate date = calendar_date((int32_t)days);
    return days == (int32_t)days && set(parsed, FIELD_YEAR, date.year) && set(parsed, FIELD_MONTH, date.month) &&
           set(parsed, FIELD_DAY, date.day);
}

static bool resolve_date(Parsed *parsed, int64_t *days) {
    const int64_t *values = parsed->values;
    if (has(parsed, FIELD_YEAR_OF_ERA) && has(parsed, FIELD_ERA)) {
        int64_t year = values[FIELD_YEAR_OF_ERA];
        if (year < 1 || !set(parsed, FIELD_YEAR, values[FIELD_ERA] ? year : 1 - year)) return false;
    }
    if (has(parsed, FIELD_MODIFIED_JULIAN_DAY) &&
        !set_date(parsed, values[FIELD_MODIFIED_JULIAN_DAY] - MODIFIED_JULIAN_DAY_OF_EPOCH))
        return false;
    int64_t year = value_or(parsed, FIELD_YEAR, 1970);
    if (llabs(year) > MAX_YEAR) return false;
    if (has(parsed, FIELD_DAY_OF_YEAR)) {
        set(parsed, FIELD_YEAR, year);
        if (!set_date(parsed, calendar_days(year, 1, 1) + values[FIELD_DAY_OF_YEAR] - 1)) return false;
    }
    int64_t month = value_or(parsed, FIELD_MONTH, 1), day = value_or(parsed, FIELD_DAY, 1);
    if (!calendar_is_valid(year, month, day)) return false;
    *days = calendar_days(year, (int)month, (int)day);
    return true;
}

/* Turns an hour that counts from 1 to `cycle` into one that counts from 0. */
static bool resolve_clock_hour(Parsed *parsed, DateField from, DateField to, int cycle) {
    int64_t hour = value_or(parsed, from, 1);
    return !has(parsed, from) || (hour >= 1 && hour <= cycle && set(parsed, to, hour % cycle));
}

static bool resolve_time(Parsed *parsed, int64_t *micros) {
    if (!resolve_clock_hour(parsed, FIELD_HOUR_FROM_ONE, FIELD_HOUR, 24) ||
        !resolve_clock_hour(parsed, FIELD_HOUR_OF_HALF_DAY_FROM_ONE, FIELD_HOUR_OF_HALF_DAY, 12))
        return false;
    int64_t hour = value_or(parsed, FIELD_HOUR_OF_HALF_DAY, 0);
    if (hour < 0 || hour > 11) return false;
    hour = value_or(parsed, FIELD_HOUR, hour + 12 * value_or(parsed, FIELD_HALF_DAY, 0));
    int64_t minute = value_or(parsed, FIELD_MINUTE, 0), second = value_or(parsed, FIELD_SECOND, 0);
    if (hour < 0 || hour > 23 || minute < 0 || minute > 59 || second < 0 || second > 59) return false;
    *micros = ((hour * 60 + minute) * 60 + second) * MICROS_PER_SECOND + value_or(parsed, FIELD_NANOSECOND, 0) / 1000;
    return set(parsed, FIELD_HALF_DAY, hour / 12) && set(parsed, FIELD_HOUR_OF_HALF_DAY, hour % 12);
}

static bool parse(const DatePattern *pattern, Bytes text, Parsed *parsed, WallClock *wall) {
    parsed->scanner = scanner_of(text);
    parsed->present = 0;
    parsed->zone = NULL;
    return parse_steps(parsed, pattern->steps.items, pattern->steps.count) && scanner_done(&parsed->scanner) &&
           resolve_date(parsed, &wall->days) && resolve_time(parsed, &wall->time_micros);
}

bool date_pattern_parse_timestamp(const DatePattern *pattern, Bytes text, ZoneCursor *cursor, int64_t *instant_micros) {
    Parsed parsed;
    WallClock wall;
    if (!parse(pattern, text, &parsed, &wall)) return false;
    if (parsed.zone) {
        ZoneCursor named = zone_cursor(parsed.zone);
        return zone_instant(&named, wall, instant_micros);
    }
    if (!has(&parsed, FIELD_OFFSET)) return zone_instant(cursor, wall, instant_micros);
    int64_t offset = parsed.values[FIELD_OFFSET];
    return llabs(offset) <= MAX_OFFSET_SECONDS &&
           calendar_micros(wall.days, wall.time_micros - offset * MICROS_PER_SECOND, instant_micros);
}

bool date_pattern_parse_timestamp_ntz(const DatePattern *pattern, Bytes text, int64_t *wall_micros) {
    Parsed parsed;
    WallClock wall;
    return parse(pattern, text, &parsed, &wall) && calendar_micros(wall.days, wall.time_micros, wall_micros);
}

bool date_pattern_parse_date(const DatePattern *pattern, Bytes text, int32_t *days) {
    Parsed parsed;
    WallClock wall;
    if (!parse(pattern, text, &parsed, &wall)) return false;
    *days = (int32_t)wall.days;
    return *days == wall.days;
}
