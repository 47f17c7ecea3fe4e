#include "data/calendar.h"

int32_t calendar_day_of_year(int32_t days) {
    return (int32_t)(days - calendar_days(calendar_date(days).year, 1, 1)) + 1;
}

/* Works within one era, because the Thursday of the first or last week may not be a 32-bit day. */
static int32_t thursday_in_era(int32_t days) { return days % DAYS_PER_ERA - calendar_weekday(days) + 3; }

int32_t calendar_iso_week(int32_t days) { return (calendar_day_of_year(thursday_in_era(days)) - 1) / 7 + 1; }

int32_t calendar_iso_year(int32_t days) {
    return calendar_date(thursday_in_era(days)).year + days / DAYS_PER_ERA * 400;
}

int64_t calendar_add_months(int32_t days, int32_t months) {
    CivilDate date = calendar_date(days);
    int64_t total = (int64_t)date.year * MONTHS_PER_YEAR + date.month - 1 + months;
    int64_t year = floor_div(total, MONTHS_PER_YEAR);
    int month = (int)floor_mod(total, MONTHS_PER_YEAR) + 1;
    return calendar_days(year, month, FS_MIN(date.day, calendar_month_length(year, month)));
}
