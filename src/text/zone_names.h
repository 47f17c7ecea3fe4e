/* What Java calls the common zones in US English: "PST", "Pacific Standard Time". */
#pragma once

#include "data/time_zone.h"
#include "text/scanner.h"

/* NULL if the zone is not among those that we know. */
const char *zone_display_name(const TimeZone *zone, const ZonePeriod *period, bool in_full);

/* Takes a name in any letter case, and gives the zone that Java reads it as. Otherwise takes nothing and gives NULL. */
const TimeZone *zone_take_display_name(Scanner *scanner, bool in_full);
