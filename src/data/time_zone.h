/* Time zones, from the IANA files. A zone is loaded once and lives as long as the process. */
#pragma once

#include "base/error.h"

typedef struct TimeZone TimeZone;

/* Takes what Java's ZoneId takes: "Asia/Tehran", "UTC", "+03:30", "GMT-8", "PST". Fails with INVALID_TIMEZONE. */
FS_MUST_CHECK FsStatus time_zone_find(Bytes name, const TimeZone **out, FsError *err);
const TimeZone *time_zone_utc(void);
const char *time_zone_name(const TimeZone *zone);

/* The name of the process's zone, from TZ or the system, as Java would choose it. */
const char *time_zone_default_name(void);

/* A stretch of time with one offset. `first` and `last` are inclusive microseconds on the clock that was asked about,
 * so a kernel looks a zone up once for all the values between them. */
typedef struct ZonePeriod {
    int64_t first, last;
    int64_t offset_micros; /* wall clock minus UTC */
} ZonePeriod;

ZonePeriod time_zone_at_instant(const TimeZone *zone, int64_t instant_micros);

/* As Java resolves a wall-clock time: one in a gap or an overlap takes the offset from before the transition. */
ZonePeriod time_zone_at_wall_clock(const TimeZone *zone, int64_t wall_micros);
