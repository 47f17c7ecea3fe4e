#include "data/calendar.h"

int32_t calendar_iso_year(int32_t days) {
    return calendar_date(calendar_thursday_in_era(days)).year + days / DAYS_PER_ERA * 400;
}

/* Counts from the start of an era, where all numbers are small and none is negative. */
int64_t calendar_add_months(int32_t days, int32_t months) {
    enum { ERA_YEARS = 400, ERA_MONTHS = ERA_YEARS * MONTHS_PER_YEAR };
    CivilDate date = calendar_date(days % DAYS_PER_ERA);
    uint32_t total = (uint32_t)(date.year * MONTHS_PER_YEAR + date.month - 1 + months % ERA_MONTHS);
    uint32_t year = total / MONTHS_PER_YEAR;
    int month = (int)(total % MONTHS_PER_YEAR) + 1, day = FS_MIN(date.day, calendar_month_length(year, month));
    return calendar_days(year, month, day) + (int64_t)(days / DAYS_PER_ERA + months / ERA_MONTHS) * DAYS_PER_ERA;
}
