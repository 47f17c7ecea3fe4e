#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/arena.h"
#include "formats/parquet/bit_packing.h"

enum { MAX_COUNT = 70, UNTOUCHED = 0x5A5A5A5A };

static uint32_t bit_by_bit(const uint8_t *data, size_t first_bit, uint32_t width) {
    uint32_t value = 0;
    for (uint32_t i = 0; i < width; i++) value |= (uint32_t)(data[(first_bit + i) / 8] >> (first_bit + i) % 8 & 1) << i;
    return value;
}

static void unpacks_every_width_from_every_start(void **state) {
    uint8_t data[4 * (MAX_COUNT + 8) + ARENA_SLACK_BYTES];
    uint32_t seed = 1;
    for (size_t i = 0; i < sizeof(data); i++) data[i] = (uint8_t)((seed = seed * 1664525 + 1013904223) >> 24);
    for (uint32_t width = 0; width <= 32; width++) {
        for (size_t first = 0; first < 8; first++) {
            for (uint32_t count = 0; count < MAX_COUNT; count++) {
                uint32_t out[MAX_COUNT];
                out[count] = UNTOUCHED;
                unpack_bits(out, data, first * width, width, count);
                for (size_t i = 0; i < count; i++)
                    assert_int_equal(out[i], bit_by_bit(data, (first + i) * width, width));
                assert_int_equal(out[count], UNTOUCHED);
            }
        }
    }
}

static void reads_bits_as_it_reads_levels(void **state) {
    enum { COUNT = 3000, RUN_BYTES = 4000 };
    uint8_t data[RUN_BYTES + 64 + ARENA_SLACK_BYTES] = {0};
    uint32_t seed = 7, size = 0, levels[COUNT];
    while (size < RUN_BYTES) {
        uint32_t random = (seed = seed * 1664525 + 1013904223) >> 16, is_packed = random & 1;
        uint32_t length = 1 + (random >> 1) % (is_packed ? 9 : 63);
        data[size++] = (uint8_t)(length << 1 | is_packed);
        for (uint32_t i = 0; i < (is_packed ? length : 1); i++)
            data[size++] = (uint8_t)(is_packed ? seed >> i : random >> 9 & 1);
    }
    Hybrid as_levels = hybrid_make((Bytes){(char *)data, size}, 1), as_bits = as_levels;
    for (uint32_t count = 1; count < COUNT; count = count * 3 / 2 + 1) {
        uint64_t bits[COUNT / 64 + 2];
        assert_true(hybrid_read(&as_levels, levels, count) && hybrid_read_bits(&as_bits, bits, count));
        for (uint32_t i = 0; i < count; i++) assert_int_equal(bits[i / 64] >> i % 64 & 1, levels[i]);
    }
}

/* Five times 6, then 0 to 7 packed in three bits each. */
static const char runs[6 + ARENA_SLACK_BYTES] = "\x0A\x06\x03\x88\xC6\xFA";

static void reads_across_runs(void **state) {
    Hybrid hybrid = hybrid_make((Bytes){runs, 6}, 3);
    uint32_t out[8];
    assert_false(hybrid_skip_repeated(&hybrid, 6, 6));
    assert_false(hybrid_skip_repeated(&hybrid, 5, 2));
    assert_true(hybrid_skip_repeated(&hybrid, 6, 3));
    assert_true(hybrid_read(&hybrid, out, 5));
    assert_memory_equal(out, ((uint32_t[]){6, 6, 0, 1, 2}), 5 * sizeof(uint32_t));
    assert_true(hybrid_read(&hybrid, out, 5));
    assert_memory_equal(out, ((uint32_t[]){3, 4, 5, 6, 7}), 5 * sizeof(uint32_t));
    assert_false(hybrid_read(&hybrid, out, 1));
}

static void a_short_run_gives_only_its_whole_values(void **state) {
    Hybrid hybrid = hybrid_make((Bytes){runs + 2, 3}, 3);
    uint32_t out[8];
    assert_true(hybrid_read(&hybrid, out, 5));
    assert_false(hybrid_read(&hybrid, out, 1));
}

static void a_repeated_value_must_fit_the_width(void **state) {
    Hybrid hybrid = hybrid_make((Bytes){runs, 2}, 2);
    uint32_t out[1];
    assert_false(hybrid_read(&hybrid, out, 1));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(unpacks_every_width_from_every_start),
        cmocka_unit_test(reads_bits_as_it_reads_levels),
        cmocka_unit_test(reads_across_runs),
        cmocka_unit_test(a_short_run_gives_only_its_whole_values),
        cmocka_unit_test(a_repeated_value_must_fit_the_width),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
