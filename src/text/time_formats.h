/* Dates, timestamps, intervals and decimals as JSON and CSV spell them, under the options that the two share. */
#pragma once

#include "data/settings.h"
#include "data/type.h"
#include "text/date_pattern.h"
#include "text/options.h"

typedef struct TimeFormats {
    const DatePattern *date, *timestamp, *timestamp_ntz; /* in parsing, NULL reads what a cast does */
    const TimeZone *zone;
    bool falls_back;      /* to a cast's rules, where a pattern does not fit */
    bool prints_as_usual; /* no pattern was given */
    /* How the `locale` option spells decimals. Empty: as in the US. */
    Bytes decimal_point, group_separator;
} TimeFormats;

FS_MUST_CHECK FsStatus time_formats_parse(Arena *arena, OptionList options, DatePatternUse use,
                                          const SqlSettings *settings, TimeFormats *out, FsError *err);

/* The decimal as Java's BigDecimal spells it; empty if it cannot be one. Spark drops group separators wherever they
 * are. */
Bytes decimal_without_locale(Arena *arena, const TimeFormats *formats, Bytes text);
FS_MUST_CHECK bool grouped_decimal_parse(Arena *arena, const TimeFormats *formats, Bytes text, const Type *type,
                                         Int128 *out);

/* For any such type but a calendar interval. */
FS_MUST_CHECK bool time_read(const TimeFormats *formats, const Type *type, Bytes text, int64_t *out);

/* For a date or a timestamp. `cursor` is over `formats->zone`. */
FS_MUST_CHECK FsStatus time_write(TextBuffer *out, const TimeFormats *formats, ZoneCursor *cursor, const Type *type,
                                  int64_t value, FsError *err);

/* The type of timestamp that the text is, or NULL. */
const Type *time_infer(const TimeFormats *formats, const SqlSettings *settings, Bytes text);
