/* A zone's table of offsets, and the reader of TZif files (RFC 8536) that fills it. Private to time_zone*.c. */
#pragma once

#include "base/list.h"

typedef struct ZoneTransition {
    int64_t instant_micros, offset_micros; /* the offset holds from this instant on */
} ZoneTransition;

typedef struct ZoneRules {
    /* The first starts at INT64_MIN, and neighbours differ in offset. */
    LIST_OF(ZoneTransition) transitions;
    /* The file's closing rule is written out for more than 400 years from here, after which it repeats. INT64_MAX if
     * the last offset holds for ever. */
    int64_t cycle_start_micros;
} ZoneRules;

struct TimeZone {
    const char *name;
    ZoneRules rules;
};

FS_MUST_CHECK bool zone_rules_parse(Arena *arena, Bytes file, ZoneRules *out);
