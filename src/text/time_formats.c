#include "text/time_formats.h"

#include <strings.h>
#include <unicode/unum.h>
#include <unicode/ustring.h>

#include "text/characters.h"
#include "text/datetime_text.h"
#include "text/inference.h"
#include "text/number_text.h"

static Bytes number_symbol(Arena *arena, const UNumberFormat *format, UNumberFormatSymbol which, UErrorCode *status) {
    UChar symbol[8];
    char *text = arena_zalloc(arena, 3 * FS_COUNT_OF(symbol) + 1);
    if (U_FAILURE(*status)) return bytes_of(text);
    int32_t size = unum_getSymbol(format, which, symbol, FS_COUNT_OF(symbol), status);
    u_strToUTF8(text, 3 * FS_COUNT_OF(symbol), NULL, symbol, size, status);
    return bytes_of(text);
}

/* Months, weekdays and the like are known only in English. */
static bool has_words(const char *pattern) {
    bool is_quoted = false;
    for (const char *next = pattern; *next; next++) {
        is_quoted ^= *next == '\'';
        if (!is_quoted && (strchr("GEaz", *next) || (strchr("MLQq", *next) && next[1] == *next && next[2] == *next)))
            return true;
    }
    return false;
}

static FsStatus parse_locale(Arena *arena, const char *locale, TimeFormats *out, FsError *err) {
    UErrorCode status = U_ZERO_ERROR;
    UNumberFormat *format = unum_open(UNUM_DECIMAL, NULL, 0, locale, NULL, &status);
    out->decimal_point = number_symbol(arena, format, UNUM_DECIMAL_SEPARATOR_SYMBOL, &status);
    out->group_separator = number_symbol(arena, format, UNUM_GROUPING_SEPARATOR_SYMBOL, &status);
    unum_close(format);
    return U_SUCCESS(status) ? FS_OK : fs_unsupported(err, "The reader option `locale` = '%s'", locale);
}

Bytes decimal_without_locale(Arena *arena, const TimeFormats *formats, Bytes text) {
    if (formats->decimal_point.size == 0) return without_commas(arena, text);
    char *plain = arena_alloc(arena, text.size);
    size_t size = 0;
    for (bool in_fraction = false; text.size > 0;) {
        size_t taken = 1;
        if (bytes_start_with(text, formats->decimal_point)) {
            plain[size++] = '.';
            taken = formats->decimal_point.size;
            in_fraction = true;
        } else if (!in_fraction && formats->group_separator.size && bytes_start_with(text, formats->group_separator)) {
            taken = formats->group_separator.size;
        } else if (strchr(".+e", text.data[0])) {
            return (Bytes){plain, 0};
        } else {
            plain[size++] = text.data[0];
        }
        text = bytes_from(text, taken);
    }
    return (Bytes){plain, size};
}

FsStatus time_formats_parse(Arena *arena, OptionList options, DatePatternUse use, const SqlSettings *settings,
                            TimeFormats *out, FsError *err) {
    *out = (TimeFormats){.zone = settings->zone, .prints_as_usual = true};
    const char *locale = option_text(options, "locale", "en-US");
    if (strcasecmp(locale, "en-US") != 0) FS_TRY(parse_locale(arena, locale, out, err));
    const struct {
        const char *key, *written;
        const DatePattern **pattern;
    } formats[] = {{"dateFormat", "yyyy-MM-dd", &out->date},
                   {"timestampFormat", "yyyy-MM-dd'T'HH:mm:ss[.SSS][XXXXX]", &out->timestamp},
                   {"timestampNTZFormat", "yyyy-MM-dd'T'HH:mm:ss[.SSS]", &out->timestamp_ntz}};
    for (size_t i = 0; i < FS_COUNT_OF(formats); i++) {
        const char *text =
            option_text(options, formats[i].key, use == PATTERN_FOR_PRINTING ? formats[i].written : NULL);
        out->prints_as_usual &= !option_text(options, formats[i].key, NULL);
        if (text && strncasecmp(locale, "en", 2) != 0 && has_words(text))
            return fs_unsupported(err, "The pattern '%s' with the option `locale` = '%s'", text, locale);
        if (text) FS_TRY(date_pattern_compile(arena, bytes_of(text), use, formats[i].pattern, err));
    }
    const char *zone = option_text(options, "timeZone", NULL);
    if (zone) FS_TRY(time_zone_find(bytes_of(zone), &out->zone, err));
    return option_flag(options, "enableDateTimeParsingFallback", &out->falls_back, err);
}

static bool read_date(const TimeFormats *formats, Bytes text, int32_t *days) {
    if (formats->date && date_pattern_parse_date(formats->date, text, days)) return true;
    return (!formats->date || formats->falls_back) && date_parse(text, days);
}

static bool read_timestamp(const TimeFormats *formats, Bytes text, int64_t *out) {
    ZoneCursor cursor = zone_cursor(formats->zone);
    if (formats->timestamp && date_pattern_parse_timestamp(formats->timestamp, text, &cursor, out)) return true;
    return (!formats->timestamp || formats->falls_back) && timestamp_parse(text, formats->zone, out);
}

/* Spark refuses a zone here, where a cast would ignore it. */
static bool read_wall_clock(const TimeFormats *formats, Bytes text, int64_t *out) {
    if (formats->timestamp_ntz) return date_pattern_parse_timestamp_ntz(formats->timestamp_ntz, text, out);
    TimestampText scanned;
    return timestamp_scan(text, &scanned) && !scanned.zone && timestamp_ntz_parse(text, out);
}

bool time_read(const TimeFormats *formats, const Type *type, Bytes text, int64_t *out) {
    if (type->kind == TYPE_TIMESTAMP) return read_timestamp(formats, text, out);
    if (type->kind == TYPE_TIMESTAMP_NTZ) return read_wall_clock(formats, text, out);
    if (type->kind != TYPE_DATE) return interval_parse(text, type, out);
    int32_t days = 0;
    bool parsed = read_date(formats, text, &days);
    *out = days;
    return parsed;
}

FsStatus time_write(TextBuffer *out, const TimeFormats *formats, ZoneCursor *cursor, const Type *type, int64_t value,
                    FsError *err) {
    if (type->kind == TYPE_DATE) return date_pattern_print_date(out, formats->date, (int32_t)value, err);
    if (type->kind == TYPE_TIMESTAMP) return date_pattern_print_timestamp(out, formats->timestamp, value, cursor, err);
    return date_pattern_print_timestamp_ntz(out, formats->timestamp_ntz, value, err);
}

const Type *time_infer(const TimeFormats *formats, const SqlSettings *settings, Bytes text) {
    int64_t micros;
    TimestampText scanned;
    if (settings->timestamp_means_ntz && read_wall_clock(formats, text, &micros)) return &type_timestamp_ntz;
    bool fits = formats->timestamp ? read_timestamp(formats, text, &micros) : timestamp_scan(text, &scanned);
    return fits ? &type_timestamp : NULL;
}

bool grouped_decimal_parse(Arena *arena, const TimeFormats *formats, Bytes text, const Type *type, Int128 *out) {
    return decimal_parse(decimal_without_locale(arena, formats, text), type->precision, type->scale, out);
}
