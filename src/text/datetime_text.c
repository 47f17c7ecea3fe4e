#include "text/datetime_text.h"

#include <time.h>

#include "text/characters.h"
#include "text/scanner.h"

enum { DATE_YEAR_DIGITS = 7, TIMESTAMP_YEAR_DIGITS = 6 };

static bool scan_field(Scanner *scanner, size_t min_digits, size_t max_digits, int64_t *out) {
    uint64_t value;
    size_t digits = scanner_digits(scanner, &value);
    *out = (int64_t)value;
    return digits >= min_digits && digits <= max_digits;
}

/* Stops at the end, or past the space or 'T' after a whole date. */
static bool scan_date(Scanner *scanner, size_t year_digits, int64_t *days, bool *has_more) {
    bool negative = scanner_minus(scanner);
    int64_t year, month = 1, day = 1;
    *has_more = false;
    if (!scan_field(scanner, 4, year_digits, &year)) return false;
    if (scanner_accept(scanner, '-')) {
        if (!scan_field(scanner, 1, 2, &month)) return false;
        if (scanner_accept(scanner, '-')) {
            if (!scan_field(scanner, 1, 2, &day)) return false;
            *has_more = scanner_accept(scanner, ' ') || scanner_accept(scanner, 'T');
        }
    }
    if (negative) year = -year;
    if (!calendar_is_valid(year, month, day)) return false;
    *days = calendar_days(year, (int)month, (int)day);
    return *has_more || scanner_done(scanner);
}

bool date_parse(Bytes text, int32_t *days) {
    Scanner scanner = scanner_of(text_trim(text));
    int64_t value;
    bool has_more;
    if (!scan_date(&scanner, DATE_YEAR_DIGITS, &value, &has_more)) return false;
    *days = (int32_t)value;
    return *days == value;
}

static bool scan_time(Scanner *scanner, TimestampText *out) {
    int64_t hour, minute = 0, second = 0, micros = 0;
    if (!scan_field(scanner, 1, 2, &hour)) return false;
    if (scanner_accept(scanner, ':')) {
        if (!scan_field(scanner, 1, 2, &minute)) return false;
        if (scanner_accept(scanner, ':')) {
            if (!scan_field(scanner, 1, 2, &second)) return false;
            if (scanner_accept(scanner, '.')) scanner_micros(scanner, &micros);
            if (!scanner_done(scanner)) out->zone = time_zone_lookup(text_trim(scanner_rest(scanner)));
        }
    }
    out->time_micros = hour * MICROS_PER_HOUR + minute * MICROS_PER_MINUTE + second * MICROS_PER_SECOND + micros;
    return (out->zone || scanner_done(scanner)) && hour < 24 && minute < 60 && second < 60;
}

bool timestamp_scan(Bytes text, TimestampText *out) {
    Bytes trimmed = text_trim(text);
    Scanner scanner = scanner_of(trimmed);
    *out = (TimestampText){0};
    bool starts_with_t = trimmed.data == text.data && scanner_accept(&scanner, 'T');
    if (starts_with_t || (trimmed.size > 2 && (trimmed.data[1] == ':' || trimmed.data[2] == ':')))
        return scan_time(&scanner, out);
    out->has_date = true;
    bool has_time;
    return scan_date(&scanner, TIMESTAMP_YEAR_DIGITS, &out->days, &has_time) && (!has_time || scan_time(&scanner, out));
}

bool timestamp_parse(Bytes text, const TimeZone *zone, int64_t *instant_micros) {
    TimestampText parts;
    if (!timestamp_scan(text, &parts)) return false;
    ZoneCursor cursor = zone_cursor(parts.zone ? parts.zone : zone);
    if (!parts.has_date) parts.days = zone_wall_clock(&cursor, time(NULL) * MICROS_PER_SECOND).days;
    return zone_instant(&cursor, (WallClock){parts.days, parts.time_micros}, instant_micros);
}

bool timestamp_ntz_parse(Bytes text, int64_t *wall_micros) {
    TimestampText parts;
    return timestamp_scan(text, &parts) && parts.has_date &&
           calendar_micros(parts.days, parts.time_micros, wall_micros);
}

bool special_time_parse(Bytes text, TypeKind kind, int64_t now_micros, const TimeZone *zone, int64_t *out) {
    enum { YESTERDAY, TODAY, TOMORROW, NOW, EPOCH, NONE };
    static const char *const words[] = {"yesterday", "today", "tomorrow", "now", "epoch"};
    Scanner scanner = scanner_of(text_trim(text));
    int word = 0;
    while (word != NONE && !scanner_accept_word(&scanner, words[word])) word++;
    if (word == NONE || ascii_is_letter(scanner_peek(&scanner))) return false;
    /* A zone may follow, and is ignored. */
    if (!scanner_done(&scanner) && (word == NOW || !time_zone_lookup(text_trim(scanner_rest(&scanner))))) return false;
    ZoneCursor cursor = zone_cursor(zone);
    WallClock wall = zone_wall_clock(&cursor, now_micros);
    if (word != NOW) wall = (WallClock){wall.days + word - TODAY, 0};
    *out = word == EPOCH ? 0 : kind == TYPE_DATE ? wall.days : now_micros;
    if (word == EPOCH || kind == TYPE_DATE) return true;
    if (kind == TYPE_TIMESTAMP_NTZ) return calendar_micros(wall.days, wall.time_micros, out);
    return word == NOW || zone_instant(&cursor, wall, out);
}

static char *print_pair(char *at, int64_t value) {
    at[0] = (char)('0' + value / 10);
    at[1] = (char)('0' + value % 10);
    return at + 2;
}

static char *print_field(char *at, char separator, int64_t value) {
    *at = separator;
    return print_pair(at + 1, value);
}

size_t date_print(char *out, int32_t days) {
    CivilDate date = calendar_date(days);
    char *at = out;
    if (date.year < 0 || date.year > 9999) *at++ = date.year < 0 ? '-' : '+';
    int32_t year = date.year < 0 ? -date.year : date.year;
    at = year > 9999 ? at + integer_print(at, year) : print_pair(print_pair(at, year / 100), year % 100);
    return (size_t)(print_field(print_field(at, '-', date.month), '-', date.day) - out);
}

size_t second_fraction_print(char *out, int64_t micros) {
    if (micros == 0) return 0;
    char *at = print_pair(print_pair(print_field(out, '.', micros / 10000), micros / 100 % 100), micros % 100);
    while (at[-1] == '0') at--;
    return (size_t)(at - out);
}

size_t timestamp_print(char *out, int64_t micros, const TimeZone *zone) {
    ZoneCursor cursor = zone_cursor(zone);
    WallClock wall = zone_wall_clock(&cursor, micros);
    char *at = out + date_print(out, (int32_t)wall.days);
    at = print_field(at, ' ', wall.time_micros / MICROS_PER_HOUR);
    at = print_field(at, ':', wall.time_micros / MICROS_PER_MINUTE % 60);
    at = print_field(at, ':', wall.time_micros / MICROS_PER_SECOND % 60);
    return (size_t)(at - out) + second_fraction_print(at, wall.time_micros % MICROS_PER_SECOND);
}
