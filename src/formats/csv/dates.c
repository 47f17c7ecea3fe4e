#include "formats/csv/dates.h"

#include <strings.h>

#include "text/characters.h"
#include "text/datetime_text.h"
#include "text/scanner.h"

/* As spreadsheets read a year of two digits. */
enum { FIRST_SHORT_YEAR = 1930 };

typedef struct DatePart {
    int64_t value;
    size_t digits; /* none: the name of a month */
} DatePart;

typedef struct WrittenDate {
    DatePart parts[3];
    char separator;
    bool has_time;
    TimestampText time;
} WrittenDate;

/* The position of the name that the next word is or begins, or -1. */
static int take_name(Scanner *scanner, const char *const *names, int count) {
    size_t size = 0;
    while (scanner->at + size < scanner->end && ascii_is_letter(scanner->at[size])) size++;
    for (int i = 0; i < count && size >= 3; i++) {
        if (strncasecmp(scanner->at, names[i], size) != 0) continue;
        scanner->at += size;
        return i;
    }
    return -1;
}

static bool scan_part(Scanner *scanner, DatePart *out) {
    static const char *const ordinals[] = {"st", "nd", "rd", "th"};
    uint64_t value;
    out->digits = scanner_digits(scanner, &value);
    out->value = out->digits ? (int64_t)value : take_name(scanner, month_names, MONTHS_PER_YEAR) + 1;
    for (size_t i = 0; out->digits && i < FS_COUNT_OF(ordinals); i++) scanner_accept_word(scanner, ordinals[i]);
    return out->digits ? out->digits <= 2 || out->digits == 4 : out->value > 0;
}

static bool scan_clock(Bytes text, TimestampText *out) {
    Bytes half = bytes_from(text, text.size - FS_MIN(text.size, 2));
    bool is_late = text_is_word(half, "pm"), has_half = is_late || text_is_word(half, "am");
    if (!timestamp_scan(has_half ? bytes_before(text, text.size - 2) : text, out) || out->has_date) return false;
    if (!has_half) return true;
    bool is_valid = out->time_micros < 13 * MICROS_PER_HOUR;
    out->time_micros = out->time_micros % (12 * MICROS_PER_HOUR) + is_late * (12 * MICROS_PER_HOUR);
    return is_valid;
}

static bool skip_punctuation(Scanner *scanner, const char *marks) {
    const char *start = scanner->at;
    while (scanner_peek(scanner) && strchr(marks, *scanner->at)) scanner->at++;
    return scanner->at > start;
}

static bool scan_date(Bytes text, WrittenDate *out) {
    Scanner scanner = scanner_of(text_trim(text));
    *out = (WrittenDate){0};
    if (take_name(&scanner, weekday_names, 7) >= 0) skip_punctuation(&scanner, "., ");
    char marks[2];
    bool has_name = false;
    for (int i = 0; i < 3; i++) {
        if (!scan_part(&scanner, &out->parts[i])) return false;
        has_name |= out->parts[i].digits == 0;
        if (i == 2) break;
        marks[i] = scanner_peek(&scanner);
        if (!skip_punctuation(&scanner, "/-., ")) return false;
    }
    out->separator = marks[0];
    if (!has_name && (marks[0] != marks[1] || marks[0] == ',' || marks[0] == ' ')) return false;
    if (scanner_done(&scanner)) return true;
    out->has_time = true;
    return skip_punctuation(&scanner, "T, ") && scan_clock(scanner_rest(&scanner), &out->time);
}

static bool days_in_order(const WrittenDate *date, int order, int64_t *days) {
    const DatePart *parts = date->parts;
    bool starts_with_year = parts[0].digits == 4, has_name = !parts[0].digits || !parts[1].digits;
    bool has_dots = date->separator == '.';
    bool is_month_first = starts_with_year || !parts[0].digits || (!has_name && !has_dots && order == MONTH_FIRST);
    DatePart year = parts[starts_with_year ? 0 : 2], month = parts[starts_with_year + !is_month_first],
             day = parts[starts_with_year + is_month_first];
    if (year.digits < 2 || day.digits == 0 || day.digits == 4 || month.digits == 4) return false;
    /* 1.2.10 is a version, and 24-01-31 may start with its year. */
    if (year.digits == 2 && !has_name && date->separator != '/' && !(has_dots && day.digits + month.digits == 4))
        return false;
    if (year.digits == 2) year.value = FIRST_SHORT_YEAR + (year.value + 100 - FIRST_SHORT_YEAR % 100) % 100;
    if (!calendar_is_valid(year.value, month.value, day.value)) return false;
    *days = calendar_days(year.value, (int)month.value, (int)day.value);
    return true;
}

void date_spelling_observe(DateSpelling *spelling, Bytes text) {
    WrittenDate date;
    if (!spelling->orders || !scan_date(text, &date)) {
        spelling->orders = 0;
        return;
    }
    int64_t day_first = 0, month_first = 0;
    if (!days_in_order(&date, DAY_FIRST, &day_first)) spelling->orders &= ~DAY_FIRST;
    if (!days_in_order(&date, MONTH_FIRST, &month_first)) spelling->orders &= ~MONTH_FIRST;
    if (day_first != month_first && !spelling->order_matters)
        memcpy(spelling->example, text.data, FS_MIN(text.size, sizeof(spelling->example) - 1));
    spelling->order_matters |= day_first != month_first;
    spelling->has_date = true;
    spelling->has_time |= date.has_time;
}

void date_spelling_merge(DateSpelling *spelling, const DateSpelling *other) {
    if (!spelling->order_matters) memcpy(spelling->example, other->example, sizeof(spelling->example));
    spelling->orders &= other->orders;
    spelling->order_matters |= other->order_matters;
    spelling->has_date |= other->has_date;
    spelling->has_time |= other->has_time;
}

static bool read_value(const DateSpelling *spelling, const Type *type, const TimeZone *zone, Bytes text, int64_t *out) {
    WrittenDate date;
    if (!scan_date(text, &date) || !days_in_order(&date, spelling->orders, out)) return false;
    ZoneCursor cursor = zone_cursor(date.time.zone ? date.time.zone : zone);
    return type->kind == TYPE_DATE || zone_instant(&cursor, (WallClock){*out, date.time.time_micros}, out);
}

const Vector *date_spelling_convert(Arena *arena, const CsvOptions *options, const DateSpelling *spelling,
                                    const Type *type, FieldColumn fields, bool *malformed) {
    Vector *vector = vector_new(arena, type, fields.count);
    for (uint32_t row = 0; row < fields.count; row++) {
        Bytes text = csv_field_text(options, fields.first[row * fields.stride]);
        int64_t value = 0;
        if (!text.data || !read_value(spelling, type, options->times.zone, text, &value)) {
            vector_set_null(arena, vector, row);
            malformed[row] |= text.data != NULL;
        }
        vector_set_integer(vector, row, value);
    }
    return vector;
}
