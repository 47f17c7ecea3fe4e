/* Numbers, times and intervals: whatever parses must print to text that parses to the same value. */
#include <stdlib.h>

#include "text/datetime_text.h"
#include "text/number_text.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require(bool holds) {
    if (!holds) abort();
}

static void check_numbers(Bytes input) {
    char text[NUMBER_TEXT_BYTES];
    int64_t integer[2];
    if (integer_parse(input, true, &integer[0]))
        require(integer_parse((Bytes){text, integer_print(text, integer[0])}, false, &integer[1]) &&
                integer[0] == integer[1]);
    double real[2];
    if (double_parse(input, &real[0]) && real[0] == real[0])
        require(double_parse((Bytes){text, double_print(text, real[0])}, &real[1]) && real[0] == real[1]);
    Int128 decimal[2];
    if (decimal_parse(input, 38, 9, &decimal[0]))
        require(decimal_parse((Bytes){text, decimal_print(text, (Decimal){decimal[0], 9})}, 38, 9, &decimal[1]) &&
                decimal[0] == decimal[1]);
}

static void check_times(Bytes input) {
    char text[DATETIME_TEXT_BYTES];
    int32_t days[2];
    if (date_parse(input, &days[0]))
        require(date_parse((Bytes){text, date_print(text, days[0])}, &days[1]) && days[0] == days[1]);
    int64_t micros[2];
    if (timestamp_parse(input, time_zone_utc(), &micros[0]))
        require(timestamp_ntz_parse((Bytes){text, timestamp_print(text, micros[0], time_zone_utc())}, &micros[1]) &&
                micros[0] == micros[1]);
    for (int i = 0; i < 2; i++) {
        const Type *type = i ? &type_day_time : &type_year_month;
        if (interval_parse(input, type, &micros[0]))
            require(interval_parse((Bytes){text, interval_print(text, micros[0], type)}, type, &micros[1]) &&
                    micros[0] == micros[1]);
    }
    CalendarInterval interval[2];
    if (calendar_interval_parse(input, &interval[0]))
        require(calendar_interval_parse((Bytes){text, calendar_interval_print(text, interval[0])}, &interval[1]) &&
                memcmp(&interval[0], &interval[1], sizeof(interval[0])) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    check_numbers((Bytes){(const char *)data, size});
    check_times((Bytes){(const char *)data, size});
    return 0;
}
