/* Dates, timestamps and intervals to and from text, as Spark's casts do. Parsers skip white space at both ends, and
 * answer false for bad text. A printer writes no terminator and returns the length. */
#pragma once

#include "data/time_zone.h"
#include "data/type.h"

/* Room for anything that a printer writes. */
enum { DATETIME_TEXT_BYTES = 128 };

/* "[+-]yyyy[-m[-d[ anything]]]" */
FS_MUST_CHECK bool date_parse(Bytes text, int32_t *days);

/* "[+-]yyyy[-m[-d[ h[:m[:s[.fraction][zone]]]]]]", or a time alone. */
typedef struct TimestampText {
    bool has_date;
    int64_t days, time_micros;
    const TimeZone *zone; /* NULL if the text names none */
} TimestampText;

FS_MUST_CHECK bool timestamp_scan(Bytes text, TimestampText *out);
/* Text without a zone is read in `zone`, and a time alone is on today's date. */
FS_MUST_CHECK bool timestamp_parse(Bytes text, const TimeZone *zone, int64_t *instant_micros);
/* Ignores a zone in the text. */
FS_MUST_CHECK bool timestamp_ntz_parse(Bytes text, int64_t *wall_micros);

/* "epoch", "now", "today", "yesterday" or "tomorrow" as a date or a timestamp of either kind. Spark takes these only in
 * literals and casts of constants. */
FS_MUST_CHECK bool special_time_parse(Bytes text, TypeKind kind, int64_t now_micros, const TimeZone *zone,
                                      int64_t *out);

/* "2024-01-31" */
size_t date_print(char *out, int32_t days);
/* "2024-01-31 23:59:59.5". A timestamp without a zone is printed in `time_zone_utc()`. */
size_t timestamp_print(char *out, int64_t micros, const TimeZone *zone);
/* ".25", or nothing for zero. */
size_t second_fraction_print(char *out, int64_t micros);

/* Reads a year-month interval as months or a day-time interval as microseconds. The text has the fields of `type`,
 * bare ("1-2") or as a literal ("INTERVAL '1-2' YEAR TO MONTH"). */
FS_MUST_CHECK bool interval_parse(Bytes text, const Type *type, int64_t *out);
/* The same, saying what is wrong. */
typedef enum IntervalParse { INTERVAL_OK, INTERVAL_BAD_SHAPE, INTERVAL_OUT_OF_RANGE } IntervalParse;
IntervalParse interval_scan(Bytes text, const Type *type, int64_t *out);
/* "[interval] 1 year -2 days 3.5 seconds" */
FS_MUST_CHECK bool calendar_interval_parse(Bytes text, CalendarInterval *out);

/* "INTERVAL '1 02:03' DAY TO MINUTE" */
size_t interval_print(char *out, int64_t value, const Type *type);
/* "1 years 2 days 3.5 seconds" */
size_t calendar_interval_print(char *out, CalendarInterval value);

/* "YEAR" */
const char *interval_unit_name(IntervalUnit unit);
/* The unit in months or in microseconds. */
int64_t interval_unit_size(IntervalUnit unit);
