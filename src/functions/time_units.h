/* The units that `date_trunc` and `trunc` name. */
#pragma once

#include "base/common.h"

typedef enum TimeUnit {
    TIME_UNIT_UNKNOWN,
    TIME_UNIT_MICROSECOND,
    TIME_UNIT_MILLISECOND,
    TIME_UNIT_SECOND,
    TIME_UNIT_MINUTE,
    TIME_UNIT_HOUR,
    TIME_UNIT_DAY,
    TIME_UNIT_WEEK,
    TIME_UNIT_MONTH,
    TIME_UNIT_QUARTER,
    TIME_UNIT_YEAR,
} TimeUnit;

TimeUnit time_unit_find(Bytes name);

/* For units of up to a day. */
int64_t time_unit_micros(TimeUnit unit);

/* The first day of the week, month, quarter or year that holds `days`. */
int64_t time_unit_first_day(TimeUnit unit, int32_t days);
