/* The public C interface. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>

#include "api/firesteel.h"

enum { TEXT_BYTES = 512 };

static bool describe_first_row(void *context, FiresteelRows *rows) {
    for (size_t column = 0, size = 0; column < firesteel_column_count(rows); column++) {
        int64_t integer = -1;
        double real = -1;
        size_t text_size;
        firesteel_get_integer(rows, 0, column, &integer);
        firesteel_get_double(rows, 0, column, &real);
        const char *text = firesteel_get_text(rows, 0, column, &text_size);
        size += (size_t)snprintf((char *)context + size, TEXT_BYTES - size, "%s %s %lld %g %s %zu|",
                                 firesteel_column_name(rows, column), firesteel_column_type(rows, column),
                                 (long long)integer, real, text ? text : "none", text_size);
    }
    return true;
}

static void values_come_by_their_type(void **state) {
    Firesteel *firesteel = firesteel_open(2, 0);
    char text[TEXT_BYTES] = "";
    assert_true(firesteel_sql(
        firesteel, "CREATE TEMP VIEW v AS SELECT 7 a, 0.5D b, 1.50 c, DATE '1970-01-03' d, int(NULL) e, array('x') f",
        NULL, NULL));
    assert_true(firesteel_sql(firesteel, "SELECT * FROM v", describe_first_row, text));
    assert_string_equal(text,
                        "a INT 7 -1 7 1|b DOUBLE -1 0.5 0.5 3|c DECIMAL(3,2) -1 -1 1.50 4|d DATE 2 -1 1970-01-03 10|"
                        "e INT -1 -1 none 0|f ARRAY<STRING> -1 -1 [x] 3|");
    firesteel_close(firesteel);
}

static bool count_in_order(void *context, FiresteelRows *rows) {
    int64_t *count = context, id;
    for (size_t row = 0; row < firesteel_row_count(rows) && *count < 500000; row++)
        if (!firesteel_get_integer(rows, row, 0, &id) || id != (*count)++) return false;
    return *count < 500000;
}

static void a_receiver_can_stop_and_an_error_does_not_last(void **state) {
    Firesteel *firesteel = firesteel_open(0, 64 << 20);
    assert_false(firesteel_sql(firesteel, "SELECT 1 / id FROM range(1)", NULL, NULL));
    assert_non_null(strstr(firesteel_error(firesteel), "[DIVIDE_BY_ZERO]"));
    int64_t count = 0;
    assert_true(firesteel_sql(firesteel, "SELECT * FROM range(1000000000000)", count_in_order, &count));
    assert_int_equal(count, 500000);
    assert_string_equal(firesteel_error(firesteel), "");
    firesteel_close(firesteel);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(values_come_by_their_type),
                                       cmocka_unit_test(a_receiver_can_stop_and_an_error_does_not_last)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
