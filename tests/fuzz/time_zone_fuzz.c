/* TZif files: any that parses must give a period that holds the time asked about. */
#include <stdlib.h>

#include "data/time_zone.h"
#include "data/time_zone_file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const int64_t times[] = {INT64_MIN, 0, INT64_C(1) << 51, INT64_MAX};
    Arena arena = arena_make(NULL);
    TimeZone zone = {0};
    bool parsed = zone_rules_parse(&arena, (Bytes){(const char *)data, size}, &zone.rules);
    for (size_t i = 0; parsed && i < 2 * FS_COUNT_OF(times); i++) {
        ZonePeriod period = (i % 2 ? time_zone_at_instant : time_zone_at_wall_clock)(&zone, times[i / 2]);
        if (period.first > times[i / 2] || period.last < times[i / 2]) abort();
    }
    arena_free(&arena);
    return 0;
}
