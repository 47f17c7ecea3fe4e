/* The calendar and the zones, against libc. */
#include <stdlib.h>
#include <time.h>

#include "property.h"
#include "text/datetime_text.h"

static const TimeZone *zone_named(const char *name) {
    const TimeZone *zone = time_zone_lookup(bytes_of(name));
    assert_non_null(zone);
    return zone;
}

static void calendar_agrees_with_libc(void **state) {
    for (int i = 0; i < 50000; i++) {
        int32_t days = i < 2 ? (i ? INT32_MAX : INT32_MIN) : i % 2 ? (int32_t)random_bits() : i - 25000;
        time_t seconds = days * SECONDS_PER_DAY;
        struct tm expected;
        gmtime_r(&seconds, &expected);
        CivilDate date = calendar_date(days);
        assert_int_equal(date.year, expected.tm_year + 1900);
        assert_int_equal(date.month, expected.tm_mon + 1);
        assert_int_equal(date.day, expected.tm_mday);
        assert_int_equal(calendar_days(date.year, date.month, date.day), days);
        assert_int_equal(calendar_weekday(days), (expected.tm_wday + 6) % 7);
        assert_int_equal(calendar_day_of_year(days), expected.tm_yday + 1);
        char text[32], *year;
        strftime(text, sizeof(text), "%V %G", &expected);
        assert_int_equal(calendar_iso_week(days), strtol(text, &year, 10));
        assert_int_equal(calendar_iso_year(days), strtol(year, NULL, 10));
    }
}

static int64_t libc_offset(int64_t micros) {
    time_t seconds = floor_div(micros, MICROS_PER_SECOND);
    struct tm local;
    return localtime_r(&seconds, &local)->tm_gmtoff * MICROS_PER_SECOND;
}

static void zones_agree_with_libc(void **state) {
    static const char *const names[] = {"America/New_York",  "Asia/Tehran",  "Australia/Lord_Howe", "Europe/Dublin",
                                        "Africa/Casablanca", "Pacific/Apia", "America/Nuuk",        "Asia/Jerusalem"};
    for (size_t i = 0; i < FS_COUNT_OF(names); i++) {
        const TimeZone *zone = zone_named(names[i]);
        setenv("TZ", names[i], 1);
        tzset();
        assert_string_equal(time_zone_default_name(), names[i]);
        for (int trial = 0; trial < 2000; trial++) {
            int64_t instant = random_between(-60000 * MICROS_PER_DAY, (trial % 2 ? 30000 : 900000) * MICROS_PER_DAY);
            ZonePeriod period = time_zone_at_instant(zone, instant);
            assert_true(period.first <= instant && instant <= period.last);
            assert_int_equal(period.offset_micros, libc_offset(instant));
            if (period.last == INT64_MAX) continue;
            int64_t next_offset = libc_offset(period.last + 1);
            assert_int_equal(period.offset_micros, libc_offset(period.last));
            assert_int_not_equal(period.offset_micros, next_offset);

            /* The old offset holds through a gap or an overlap. */
            int64_t last_wall = period.last + FS_MAX(period.offset_micros, next_offset);
            assert_int_equal(time_zone_at_wall_clock(zone, last_wall).offset_micros, period.offset_micros);
            assert_int_equal(time_zone_at_wall_clock(zone, last_wall + 1).offset_micros, next_offset);
        }
        assert_true(time_zone_at_instant(zone, INT64_MAX).last == INT64_MAX);
        assert_true(time_zone_at_wall_clock(zone, INT64_MIN).first == INT64_MIN);
    }
}

static void zone_names_are_javas(void **state) {
    static const char *const names[][2] = {
        {"+3:30", "+03:30"}, {"GMT-8", "GMT-08:00"},       {"PST", "America/Los_Angeles"},
        {"-0000", "Z"},      {"UT+010203", "UT+01:02:03"}, {"EST", "-05:00"}};
    for (size_t i = 0; i < FS_COUNT_OF(names); i++)
        assert_string_equal(time_zone_name(zone_named(names[i][0])), names[i][1]);
    assert_true(time_zone_at_instant(zone_named("GMT-8"), 0).offset_micros == -8 * MICROS_PER_HOUR);

    static const char *const bad[] = {"",
                                      "Mars/Base",
                                      "+19:00",
                                      "+1:60",
                                      "Asia",
                                      "utc",
                                      "Asia//Tehran",
                                      "posix/UTC",
                                      "Asia/../UTC",
                                      "../zoneinfo/UTC",
                                      "/usr/share/zoneinfo/UTC",
                                      "zone.tab"};
    for (size_t i = 0; i < FS_COUNT_OF(bad); i++) {
        const TimeZone *zone;
        FsError err;
        assert_int_equal(time_zone_find(bytes_of(bad[i]), &zone, &err), FS_FAILED);
        assert_string_equal(err.condition, "INVALID_TIMEZONE");
    }
}

static void printed_times_read_back(void **state) {
    char text[DATETIME_TEXT_BYTES];
    for (int i = 0; i < 20000; i++) {
        int64_t micros = i < 2 ? (i ? INT64_MAX : INT64_MIN) : (int64_t)random_bits() >> i % 40, read;
        assert_true(timestamp_ntz_parse((Bytes){text, timestamp_print(text, micros, time_zone_utc())}, &read));
        assert_int_equal(read, micros);
        int32_t days;
        assert_true(date_parse((Bytes){text, date_print(text, (int32_t)micros)}, &days));
        assert_int_equal(days, (int32_t)micros);
        assert_true(interval_parse((Bytes){text, interval_print(text, micros, &type_day_time)}, &type_day_time, &read));
        assert_int_equal(read, micros);
        assert_true(
            interval_parse((Bytes){text, interval_print(text, days, &type_year_month)}, &type_year_month, &read));
        assert_int_equal(read, days);
        CalendarInterval interval = {days, days / 7, micros}, parsed;
        assert_true(calendar_interval_parse((Bytes){text, calendar_interval_print(text, interval)}, &parsed));
        assert_memory_equal(&parsed, &interval, sizeof(interval));
    }
}

static void timestamps_read_as_in_spark(void **state) {
    static const char *const cases[][2] = {{"2024", "2024-01-01 00:00:00"},
                                           {" 2024-1-5T1 ", "2024-01-05 01:00:00"},
                                           {"2024-01-01 1:2:3.", "2024-01-01 01:02:03"},
                                           {"2024-01-01 1:2:3 +1:0", "2024-01-01 00:02:03"},
                                           {"2024-01-01 1:2:3.1234567 EST", "2024-01-01 06:02:03.123456"},
                                           {"2024-01-01T"},
                                           {"2024-01-01 1:"},
                                           {"2024-01-01 1:2Z"},
                                           {"2023-02-29"},
                                           {"2024-06-01 24:00:00"},
                                           {"20240310"},
                                           {""}};
    for (size_t i = 0; i < FS_COUNT_OF(cases); i++) {
        int64_t micros;
        assert_int_equal(timestamp_parse(bytes_of(cases[i][0]), time_zone_utc(), &micros), cases[i][1] != NULL);
        if (!cases[i][1]) continue;
        char text[DATETIME_TEXT_BYTES] = {0};
        timestamp_print(text, micros, time_zone_utc());
        assert_string_equal(text, cases[i][1]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(calendar_agrees_with_libc),   cmocka_unit_test(zones_agree_with_libc),
        cmocka_unit_test(zone_names_are_javas),        cmocka_unit_test(printed_times_read_back),
        cmocka_unit_test(timestamps_read_as_in_spark),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
