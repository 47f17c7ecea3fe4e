#include "functions/time_units.h"

#include "data/calendar.h"
#include "text/number_text.h"

TimeUnit time_unit_find(Bytes name) {
    static const char *const names[][3] = {
        [TIME_UNIT_MICROSECOND] = {"microsecond"},
        [TIME_UNIT_MILLISECOND] = {"millisecond"},
        [TIME_UNIT_SECOND] = {"second"},
        [TIME_UNIT_MINUTE] = {"minute"},
        [TIME_UNIT_HOUR] = {"hour"},
        [TIME_UNIT_DAY] = {"day", "dd"},
        [TIME_UNIT_WEEK] = {"week"},
        [TIME_UNIT_MONTH] = {"month", "mon", "mm"},
        [TIME_UNIT_QUARTER] = {"quarter"},
        [TIME_UNIT_YEAR] = {"year", "yyyy", "yy"},
    };
    for (TimeUnit unit = 0; unit < FS_COUNT_OF(names); unit++)
        for (size_t i = 0; i < FS_COUNT_OF(names[0]) && names[unit][i]; i++)
            if (text_is_word(name, names[unit][i])) return unit;
    return TIME_UNIT_UNKNOWN;
}

int64_t time_unit_micros(TimeUnit unit) {
    static const int64_t sizes[] = {
        1, MICROS_PER_MILLI, MICROS_PER_SECOND, MICROS_PER_MINUTE, MICROS_PER_HOUR, MICROS_PER_DAY};
    return sizes[unit - TIME_UNIT_MICROSECOND];
}

int64_t time_unit_first_day(TimeUnit unit, int32_t days) {
    if (unit == TIME_UNIT_WEEK) return (int64_t)days - calendar_weekday(days);
    CivilDate date = calendar_date(days);
    int months = unit == TIME_UNIT_MONTH ? 1 : unit == TIME_UNIT_QUARTER ? 3 : MONTHS_PER_YEAR;
    return calendar_days(date.year, date.month - (date.month - 1) % months, 1);
}
