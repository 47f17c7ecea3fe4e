#include "data/time_zone.h"

#include "data/time_zone_file.h"

static const int64_t ERA_MICROS = DAYS_PER_ERA * MICROS_PER_DAY;

/* Where a transition falls on the chosen clock. The wall clock keeps the old offset until both clocks have passed. */
static int64_t transition_time(const ZoneTransition *all, uint32_t index, bool on_wall_clock) {
    if (index == 0 || !on_wall_clock) return all[index].instant_micros;
    return all[index].instant_micros + FS_MAX(all[index - 1].offset_micros, all[index].offset_micros);
}

static ZonePeriod find_period(const ZoneRules *rules, int64_t micros, bool on_wall_clock) {
    int64_t shift = 0;
    if (micros > rules->cycle_start_micros) shift = (micros - rules->cycle_start_micros) / ERA_MICROS * ERA_MICROS;
    const ZoneTransition *all = rules->transitions.items;
    uint32_t low = 0, high = rules->transitions.count;
    while (high - low > 1) {
        uint32_t middle = low + (high - low) / 2;
        *(transition_time(all, middle, on_wall_clock) <= micros - shift ? &low : &high) = middle;
    }
    ZonePeriod period = {transition_time(all, low, on_wall_clock) + shift, INT64_MAX, all[low].offset_micros};
    if (high < rules->transitions.count)
        period.last = FS_MIN(transition_time(all, high, on_wall_clock) - 1, INT64_MAX - shift) + shift;
    return period;
}

ZonePeriod time_zone_at_instant(const TimeZone *zone, int64_t instant_micros) {
    return find_period(&zone->rules, instant_micros, false);
}

ZonePeriod time_zone_at_wall_clock(const TimeZone *zone, int64_t wall_micros) {
    return find_period(&zone->rules, wall_micros, true);
}

static int64_t wall_clock_offset(ZoneCursor *cursor, WallClock wall) {
    int64_t micros;
    if (!calendar_micros(wall.days, wall.time_micros, &micros)) micros = wall.days < 0 ? INT64_MIN : INT64_MAX;
    return zone_period_of_wall_clock(cursor, micros)->offset_micros;
}

bool zone_instant(ZoneCursor *cursor, WallClock wall, int64_t *out) {
    return calendar_micros(wall.days, wall.time_micros - wall_clock_offset(cursor, wall), out);
}

bool zone_instant_from(ZoneCursor *cursor, WallClock wall, int64_t origin, int64_t *out) {
    int64_t offset = zone_period_of_instant(cursor, origin)->offset_micros;
    bool still_holds = calendar_micros(wall.days, wall.time_micros - offset, out) &&
                       zone_period_of_instant(cursor, *out)->offset_micros == offset;
    return still_holds || zone_instant(cursor, wall, out);
}

bool zone_start_of_day(ZoneCursor *cursor, int64_t days, int64_t *out) {
    int64_t offset = wall_clock_offset(cursor, (WallClock){days, 0});
    if (!calendar_micros(days, -offset, out)) return false;
    const ZonePeriod *period = zone_period_of_instant(cursor, *out);
    if (period->offset_micros != offset) *out = period->first; /* midnight lies in a gap */
    return true;
}
