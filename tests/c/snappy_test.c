#include <snappy-c.h>
#include <stdlib.h>

#include "io/snappy.h"
#include "property.h"

enum { MAX_BYTES = 5000 };

/* Noise, and repeats at short and long distances. */
static size_t make_text(char *text) {
    size_t size = (size_t)random_between(0, MAX_BYTES);
    for (size_t at = 0; at < size;) {
        size_t run = (size_t)random_between(1, random_bits() % 4 ? 12 : 150), farthest = random_bits() % 2 ? 20 : at;
        size_t distance = random_bits() % 3 ? (size_t)random_between(0, (int64_t)FS_MIN(at, farthest)) : 0;
        for (; run > 0 && at < size; run--, at++)
            text[at] = (char)(distance ? text[at - distance] : (char)random_bits());
    }
    return size;
}

/* Exact allocations, so that a sanitizer sees any step past an end. */
static bool expands_to(const char *block, size_t block_size, const char *expected, size_t size) {
    char *input = memcpy(malloc(block_size + 1), block, block_size), *output = malloc(size + 1);
    bool is_whole = snappy_expand((Bytes){input, block_size}, output + 1, size);
    if (is_whole) assert_memory_equal(output + 1, expected, size);
    free(input);
    free(output);
    return is_whole;
}

static void agrees_with_the_library(void **state) {
    for (int round = 0; round < 3000; round++) {
        char text[MAX_BYTES], block[2 * MAX_BYTES];
        size_t size = make_text(text), block_size = sizeof(block), made = size;
        assert_int_equal(snappy_compress(text, size, block, &block_size), SNAPPY_OK);
        assert_true(expands_to(block, block_size, text, size));
        assert_false(expands_to(block, block_size - 1, text, size));
        block[random_bits() % block_size] = (char)random_bits();
        bool is_valid = snappy_uncompress(block, block_size, text, &made) == SNAPPY_OK && made == size;
        assert_int_equal(expands_to(block, block_size, text, size), is_valid);
    }
}

int main(void) {
    return cmocka_run_group_tests(((struct CMUnitTest[]){cmocka_unit_test(agrees_with_the_library)}), NULL, NULL);
}
