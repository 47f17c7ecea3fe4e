/* The vectorised check of UTF-8 against the one that reads a character at a time. */
#include "base/utf8.h"
#include "property.h"
#include "text/characters.h"

static void long_texts_are_judged_as_short_ones(void **state) {
    static const char *const pieces[] = {
        "é",       "€", "😀", "\xC0\x80", "\xC1\xBF", "\xC2", "\x80", "\xED\xA0\x80", "\xE0\x80\x80", "\xF4\x90\x80\x80",
        "\xDF\xBF"};
    static const size_t places[] = {0, 4096, 8192, 8290}; /* the ends, and where the runs of the check meet */
    char text[8300];
    for (int trial = 0; trial < 20000; trial++) {
        memset(text, 'a', sizeof(text));
        for (int count = (int)random_between(1, 2); count > 0; count--) {
            const char *piece = random_choice(pieces);
            bytes_write(text + random_choice(places) + random_between(0, 6), bytes_of(piece));
        }
        Bytes whole = {text, (size_t)random_between(8291, sizeof(text))};
        assert_int_equal(utf8_is_valid(whole), utf8_valid_size(whole) == whole.size);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(long_texts_are_judged_as_short_ones)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
