/* Time zones, from the IANA files. A zone is loaded once and lives as long as the process. */
#pragma once

#include "base/error.h"
#include "data/calendar.h"

typedef struct TimeZone TimeZone;

/* Takes what Java's ZoneId takes: "Asia/Tehran", "UTC", "+03:30", "GMT-8", "PST". Fails with INVALID_TIMEZONE. */
FS_MUST_CHECK FsStatus time_zone_find(Bytes name, const TimeZone **out, FsError *err);
/* The same, with NULL for an unknown name. */
const TimeZone *time_zone_lookup(Bytes name);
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

/* Converts values one at a time, and remembers the last periods, since neighbouring rows tend to share them. */
typedef struct ZoneCursor {
    const TimeZone *zone;
    ZonePeriod by_instant, by_wall_clock;
} ZoneCursor;

static inline ZoneCursor zone_cursor(const TimeZone *zone) { return (ZoneCursor){zone, {1, 0, 0}, {1, 0, 0}}; }

static inline const ZonePeriod *zone_period_of_instant(ZoneCursor *cursor, int64_t micros) {
    if (FS_UNLIKELY(micros < cursor->by_instant.first || micros > cursor->by_instant.last))
        cursor->by_instant = time_zone_at_instant(cursor->zone, micros);
    return &cursor->by_instant;
}

static inline const ZonePeriod *zone_period_of_wall_clock(ZoneCursor *cursor, int64_t micros) {
    if (FS_UNLIKELY(micros < cursor->by_wall_clock.first || micros > cursor->by_wall_clock.last))
        cursor->by_wall_clock = time_zone_at_wall_clock(cursor->zone, micros);
    return &cursor->by_wall_clock;
}

/* What a wall clock shows. Unlike a count of microseconds, it can hold any instant in any zone. */
typedef struct WallClock {
    int64_t days, time_micros;
} WallClock;

static inline WallClock zone_wall_clock(ZoneCursor *cursor, int64_t instant) {
    int64_t time = instant % MICROS_PER_DAY + zone_period_of_instant(cursor, instant)->offset_micros;
    return (WallClock){instant / MICROS_PER_DAY + floor_div(time, MICROS_PER_DAY), floor_mod(time, MICROS_PER_DAY)};
}

/* These answer false if the instant does not fit. */

/* Java's LocalDateTime.atZone. */
FS_MUST_CHECK bool zone_instant(ZoneCursor *cursor, WallClock wall, int64_t *out);
/* As Java adjusts the ZonedDateTime at `origin`: an overlap keeps the origin's offset. */
FS_MUST_CHECK bool zone_instant_from(ZoneCursor *cursor, WallClock wall, int64_t origin, int64_t *out);
/* Java's LocalDate.atStartOfDay. */
FS_MUST_CHECK bool zone_start_of_day(ZoneCursor *cursor, int64_t days, int64_t *out);
