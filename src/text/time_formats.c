#include "text/time_formats.h"

#include "text/datetime_text.h"

FsStatus time_formats_parse(Arena *arena, OptionList options, DatePatternUse use, const SqlSettings *settings,
                            TimeFormats *out, FsError *err) {
    *out = (TimeFormats){.zone = settings->zone};
    const struct {
        const char *key, *written;
        const DatePattern **pattern;
    } formats[] = {{"dateFormat", "yyyy-MM-dd", &out->date},
                   {"timestampFormat", "yyyy-MM-dd'T'HH:mm:ss[.SSS][XXXXX]", &out->timestamp},
                   {"timestampNTZFormat", "yyyy-MM-dd'T'HH:mm:ss[.SSS]", &out->timestamp_ntz}};
    for (size_t i = 0; i < FS_COUNT_OF(formats); i++) {
        const char *text =
            option_text(options, formats[i].key, use == PATTERN_FOR_PRINTING ? formats[i].written : NULL);
        if (text) FS_TRY(date_pattern_compile(arena, bytes_of(text), use, formats[i].pattern, err));
    }
    FS_TRY(options_refuse(options, &(MissingOption){"locale", "en-US"}, 1, err));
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
