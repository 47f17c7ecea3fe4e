/* The interval half of datetime_text.h. */
#include "text/datetime_text.h"
#include "text/scanner.h"

static const struct {
    const char *name;
    int64_t size;
    char separator;    /* what precedes the field when it is not the first */
    size_t max_digits; /* when it is the first */
} units[] = {
    [UNIT_YEAR] = {"YEAR", MONTHS_PER_YEAR, 0, SIZE_MAX},
    [UNIT_MONTH] = {"MONTH", 1, '-', SIZE_MAX},
    [UNIT_DAY] = {"DAY", MICROS_PER_DAY, 0, 9},
    [UNIT_HOUR] = {"HOUR", MICROS_PER_HOUR, ' ', 10},
    [UNIT_MINUTE] = {"MINUTE", MICROS_PER_MINUTE, ':', 12},
    [UNIT_SECOND] = {"SECOND", MICROS_PER_SECOND, ':', 13},
};

const char *interval_unit_name(IntervalUnit unit) { return units[unit].name; }
int64_t interval_unit_size(IntervalUnit unit) { return units[unit].size; }

/* Reads "-1 2:03:04.5". */
static IntervalParse scan_fields(Bytes text, const Type *type, bool negative, int64_t *out) {
    Scanner scanner = scanner_of(text);
    negative ^= scanner_minus(&scanner);
    Int128 total = 0;
    bool in_range = true;
    for (IntervalUnit unit = type->start_unit; unit <= type->end_unit; unit++) {
        bool is_first = unit == type->start_unit;
        if (!is_first && !scanner_accept(&scanner, units[unit].separator)) return INTERVAL_BAD_SHAPE;
        uint64_t value;
        size_t digits = scanner_digits(&scanner, &value);
        if (digits == 0 || digits > (is_first || unit == UNIT_MONTH ? units[unit].max_digits : 2))
            return INTERVAL_BAD_SHAPE;
        in_range &= is_first || value < (uint64_t)(units[unit - 1].size / units[unit].size);
        total += (Int128)value * units[unit].size;
    }
    if (type->end_unit == UNIT_SECOND && scanner_accept(&scanner, '.')) {
        int64_t micros;
        size_t digits = scanner_micros(&scanner, &micros);
        if (digits == 0 || digits > 9) return INTERVAL_BAD_SHAPE;
        total += micros;
    }
    if (!scanner_done(&scanner)) return INTERVAL_BAD_SHAPE;
    if (negative) total = -total;
    *out = type->kind == TYPE_YEAR_MONTH ? (int32_t)total : (int64_t)total;
    return in_range && *out == total ? INTERVAL_OK : INTERVAL_OUT_OF_RANGE;
}

static bool scan_spaced_word(Scanner *scanner, const char *word) {
    return scanner_skip_space(scanner) && scanner_accept_word(scanner, word);
}

IntervalParse interval_scan(Bytes text, const Type *type, int64_t *out) {
    Scanner scanner = scanner_of(text_trim(text));
    if (!scanner_accept_word(&scanner, "interval")) return scan_fields(scanner_rest(&scanner), type, false, out);
    if (!scanner_skip_space(&scanner)) return INTERVAL_BAD_SHAPE;
    bool negative = scanner_minus(&scanner);
    if (!scanner_accept(&scanner, '\'')) return INTERVAL_BAD_SHAPE;
    const char *start = scanner.at, *quote = memchr(start, '\'', scanner_rest(&scanner).size);
    if (!quote) return INTERVAL_BAD_SHAPE;
    scanner.at = quote + 1;
    bool units_match = scan_spaced_word(&scanner, units[type->start_unit].name) &&
                       (type->start_unit == type->end_unit ||
                        (scan_spaced_word(&scanner, "to") && scan_spaced_word(&scanner, units[type->end_unit].name)));
    if (!units_match || !scanner_done(&scanner)) return INTERVAL_BAD_SHAPE;
    return scan_fields((Bytes){start, (size_t)(quote - start)}, type, negative, out);
}

bool interval_parse(Bytes text, const Type *type, int64_t *out) {
    return interval_scan(text, type, out) == INTERVAL_OK;
}

/* Adds one "-3 days" to the months, days and microseconds. */
static bool scan_amount(Scanner *scanner, Int128 totals[3]) {
    static const struct {
        const char *name;
        int part;
        int64_t size;
    } names[] = {{"year", 0, MONTHS_PER_YEAR},
                 {"month", 0, 1},
                 {"week", 1, 7},
                 {"day", 1, 1},
                 {"hour", 2, MICROS_PER_HOUR},
                 {"minute", 2, MICROS_PER_MINUTE},
                 {"second", 2, MICROS_PER_SECOND},
                 {"millisecond", 2, MICROS_PER_MILLI},
                 {"microsecond", 2, 1}};
    int sign = scanner_minus(scanner) ? -1 : 1;
    scanner_skip_space(scanner);
    uint64_t value;
    int64_t micros = 0;
    size_t digits = scanner_digits(scanner, &value);
    size_t fraction_digits = scanner_accept(scanner, '.') ? scanner_micros(scanner, &micros) : 0;
    if (digits + fraction_digits == 0 || fraction_digits > 9 || !scanner_skip_space(scanner)) return false;
    for (size_t i = 0; i < FS_COUNT_OF(names); i++) {
        if (!scanner_accept_word(scanner, names[i].name)) continue;
        scanner_accept_word(scanner, "s");
        Int128 *total = &totals[names[i].part];
        *total += sign * ((Int128)value * names[i].size + micros);
        return (micros == 0 || names[i].size == MICROS_PER_SECOND) &&
               *total == (names[i].part == 2 ? (int64_t)*total : (int32_t)*total);
    }
    return false;
}

bool calendar_interval_parse(Bytes text, CalendarInterval *out) {
    Scanner scanner = scanner_of(text_trim(text));
    if (scanner_accept_word(&scanner, "interval") && !scanner_skip_space(&scanner)) return false;
    Int128 totals[3] = {0};
    do {
        if (!scan_amount(&scanner, totals)) return false;
    } while (scanner_skip_space(&scanner));
    *out = (CalendarInterval){(int32_t)totals[0], (int32_t)totals[1], (int64_t)totals[2]};
    return scanner_done(&scanner);
}

static char *print_count(char *at, uint64_t count, bool two_digits) {
    if (two_digits && count < 10) *at++ = '0';
    return at + decimal_print(at, (Decimal){count, 0});
}

size_t interval_print(char *out, int64_t value, const Type *type) {
    char *at = stpcpy(out, value < 0 ? "INTERVAL '-" : "INTERVAL '");
    uint64_t rest = (uint64_t)int128_magnitude(value);
    for (IntervalUnit unit = type->start_unit; unit <= type->end_unit; unit++) {
        if (unit != type->start_unit) *at++ = units[unit].separator;
        at = print_count(at, rest / (uint64_t)units[unit].size, unit >= UNIT_HOUR);
        rest %= (uint64_t)units[unit].size;
    }
    if (type->end_unit == UNIT_SECOND) at += second_fraction_print(at, (int64_t)rest);
    at = stpcpy(stpcpy(at, "' "), units[type->start_unit].name);
    if (type->end_unit != type->start_unit) at = stpcpy(stpcpy(at, " TO "), units[type->end_unit].name);
    return (size_t)(at - out);
}

size_t calendar_interval_print(char *out, CalendarInterval value) {
    static const char *const names[] = {" years ", " months ", " days ", " hours ", " minutes "};
    int64_t counts[] = {value.months / MONTHS_PER_YEAR, value.months % MONTHS_PER_YEAR, value.days,
                        value.micros / MICROS_PER_HOUR, value.micros / MICROS_PER_MINUTE % 60};
    char *at = out;
    for (size_t i = 0; i < FS_COUNT_OF(counts); i++)
        if (counts[i] != 0) at = stpcpy(at + integer_print(at, counts[i]), names[i]);
    int64_t micros = value.micros % MICROS_PER_MINUTE, magnitude = micros < 0 ? -micros : micros;
    if (micros != 0 || at == out) {
        if (micros < 0) *at++ = '-';
        at += integer_print(at, magnitude / MICROS_PER_SECOND);
        at = stpcpy(at + second_fraction_print(at, magnitude % MICROS_PER_SECOND), " seconds ");
    }
    return (size_t)(at - out) - 1;
}
