#include "data/time_zone_file.h"

#include "data/calendar.h"

enum { HEADER_BYTES = 44, OFFSET_RECORD_BYTES = 6, MAX_OFFSET_SECONDS = 24 * 3600 - 1 };

/* About the year 10,000, either way. No real transition lies beyond, and arithmetic within is safe. */
#define MAX_TRANSITION_SECONDS (INT64_C(1) << 38)

typedef struct Header {
    size_t transition_count, offset_count, block_bytes;
} Header;

/* A change of offset in a POSIX TZ string: "M3.2.0/2", "J60" or "59". */
typedef struct YearlyChange {
    int form; /* 'M', 'J' or 0 */
    int month, week, day;
    int64_t time_seconds;
} YearlyChange;

static int64_t read_big_endian(const char *bytes, int size) {
    uint64_t value = (uint8_t)bytes[0] >= 0x80 ? UINT64_MAX : 0;
    for (int i = 0; i < size; i++) value = value << 8 | (uint8_t)bytes[i];
    return (int64_t)value;
}

static void skip(Bytes *rest, size_t size) { *rest = (Bytes){rest->data + size, rest->size - size}; }

static bool read_header(Bytes *rest, size_t time_bytes, Header *header) {
    if (rest->size < HEADER_BYTES || memcmp(rest->data, "TZif", 4) != 0) return false;
    size_t counts[6]; /* UT flags, standard flags, leap seconds, transitions, offsets, name bytes */
    for (size_t i = 0; i < 6; i++) counts[i] = (uint32_t)read_big_endian(rest->data + 20 + 4 * i, 4);
    *header = (Header){counts[3], counts[4],
                       counts[0] + counts[1] + counts[2] * (time_bytes + 4) + counts[3] * (time_bytes + 1) +
                           counts[4] * OFFSET_RECORD_BYTES + counts[5]};
    skip(rest, HEADER_BYTES);
    return header->offset_count > 0 && header->block_bytes <= rest->size;
}

/* Leaves out a change that comes too early or changes only the zone's abbreviation. */
static void add_transition(Arena *arena, ZoneRules *rules, int64_t at_seconds, int64_t offset_seconds) {
    ZoneTransition next = {at_seconds * MICROS_PER_SECOND, offset_seconds * MICROS_PER_SECOND};
    if (next.instant_micros == rules->transitions.items[rules->transitions.count - 1].instant_micros)
        rules->transitions.count--;
    ZoneTransition last = rules->transitions.items[rules->transitions.count - 1];
    if (next.instant_micros > last.instant_micros && next.offset_micros != last.offset_micros)
        list_push(arena, &rules->transitions, next);
}

static bool accept(Bytes *rest, char character) {
    if (rest->size == 0 || rest->data[0] != character) return false;
    skip(rest, 1);
    return true;
}

static bool read_number(Bytes *rest, int min, int max, int *out) {
    int digits = 0;
    for (*out = 0; digits < 3 && rest->size > 0 && rest->data[0] >= '0' && rest->data[0] <= '9'; digits++) {
        *out = *out * 10 + (rest->data[0] - '0');
        skip(rest, 1);
    }
    return digits > 0 && *out >= min && *out <= max;
}

static bool read_time(Bytes *rest, int max_hours, int64_t *seconds) {
    bool negative = !accept(rest, '+') && accept(rest, '-');
    int hour, minute = 0, second = 0;
    if (!read_number(rest, 0, max_hours, &hour)) return false;
    if (accept(rest, ':') && !read_number(rest, 0, 59, &minute)) return false;
    if (accept(rest, ':') && !read_number(rest, 0, 59, &second)) return false;
    *seconds = (negative ? -1 : 1) * (((int64_t)hour * 60 + minute) * 60 + second);
    return true;
}

static bool skip_abbreviation(Bytes *rest) {
    size_t before = rest->size;
    if (accept(rest, '<'))
        while (rest->size > 0 && !accept(rest, '>')) skip(rest, 1);
    else
        while (rest->size > 0 && (rest->data[0] | 0x20) >= 'a' && (rest->data[0] | 0x20) <= 'z') skip(rest, 1);
    return rest->size < before;
}

static bool read_change(Bytes *rest, YearlyChange *change) {
    if (!accept(rest, ',')) return false;
    *change = (YearlyChange){.form = accept(rest, 'M') ? 'M' : accept(rest, 'J') ? 'J' : 0, .time_seconds = 7200};
    bool valid = change->form == 'M' ? read_number(rest, 1, 12, &change->month) && accept(rest, '.') &&
                                           read_number(rest, 1, 5, &change->week) && accept(rest, '.') &&
                                           read_number(rest, 0, 6, &change->day)
                                     : read_number(rest, change->form == 'J', 365, &change->day);
    return valid && (!accept(rest, '/') || read_time(rest, 167, &change->time_seconds));
}

static int64_t change_wall_seconds(const YearlyChange *change, int year) {
    int64_t days = calendar_days(year, change->form == 'M' ? change->month : 1, 1);
    if (change->form == 'M') {
        int day = (change->day + 6 - calendar_weekday((int32_t)days)) % 7 + 7 * (change->week - 1);
        days += day < calendar_month_length(year, change->month) ? day : day - 7;
    } else {
        days += change->day - (change->form == 'J' && !(change->day >= 60 && calendar_is_leap(year)));
    }
    return days * SECONDS_PER_DAY + change->time_seconds;
}

/* The rule, such as "EST5EDT,M3.2.0,M11.1.0", counts its offsets westwards. */
static bool apply_closing_rule(Arena *arena, Bytes rule, int64_t from_seconds, ZoneRules *rules) {
    int64_t standard_west, summer_west;
    if (!accept(&rule, '\n')) return false;
    if (!skip_abbreviation(&rule)) return true;
    if (!read_time(&rule, 22, &standard_west)) return false;
    if (!skip_abbreviation(&rule)) return true;
    if (!read_time(&rule, 22, &summer_west)) summer_west = standard_west - 3600;
    YearlyChange start, end;
    if (!read_change(&rule, &start) || !read_change(&rule, &end)) return false;

    int first_year = calendar_date((int32_t)(FS_MAX(from_seconds, 0) / SECONDS_PER_DAY)).year;
    for (int year = first_year; year < first_year + 404; year++) {
        int64_t at[] = {change_wall_seconds(&start, year) + standard_west,
                        change_wall_seconds(&end, year) + summer_west};
        int64_t offsets[] = {-summer_west, -standard_west};
        for (int i = 0, which = at[1] < at[0]; i < 2; i++, which = !which)
            if (at[which] > from_seconds) add_transition(arena, rules, at[which], offsets[which]);
    }
    rules->cycle_start_micros = calendar_days(first_year + 2, 1, 1) * MICROS_PER_DAY;
    return true;
}

bool zone_rules_parse(Arena *arena, Bytes file, ZoneRules *out) {
    Header header;
    if (!read_header(&file, 4, &header)) return false;
    skip(&file, header.block_bytes); /* the same again follows, with 64-bit times */
    if (!read_header(&file, 8, &header)) return false;

    const char *indices = file.data + 8 * header.transition_count, *offsets = indices + header.transition_count;
    for (size_t i = 0; i < header.offset_count; i++) {
        int64_t offset = read_big_endian(offsets + i * OFFSET_RECORD_BYTES, 4);
        if (offset < -MAX_OFFSET_SECONDS || offset > MAX_OFFSET_SECONDS) return false;
    }
    *out = (ZoneRules){.cycle_start_micros = INT64_MAX};
    list_push(arena, &out->transitions, (ZoneTransition){INT64_MIN, read_big_endian(offsets, 4) * MICROS_PER_SECOND});
    int64_t at = -MAX_TRANSITION_SECONDS;
    for (size_t i = 0; i < header.transition_count; i++) {
        size_t index = (uint8_t)indices[i];
        int64_t next = read_big_endian(file.data + 8 * i, 8);
        if (index >= header.offset_count || next > MAX_TRANSITION_SECONDS) return false;
        at = FS_MAX(at, next);
        add_transition(arena, out, at, read_big_endian(offsets + index * OFFSET_RECORD_BYTES, 4));
    }
    skip(&file, header.block_bytes);
    return apply_closing_rule(arena, file, at, out);
}
