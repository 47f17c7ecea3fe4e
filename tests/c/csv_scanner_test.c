#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/text_buffer.h"
#include "text/csv_scanner.h"

enum { MAX_FIELDS = 8 };

static const CsvDialect plain = {{",", 1}, '"', '\\', '#'};

/* Prints each whole record as its fields in angle brackets, then a slash. Returns how much text that used. */
static size_t print_records(TextBuffer *out, const CsvDialect *dialect, Bytes text, bool is_last) {
    text.data = arena_copy(out->arena, text.data, text.size);
    CsvScanner scanner = csv_scanner_make(out->arena, dialect, text, is_last);
    Bytes fields[MAX_FIELDS];
    CsvRecord record;
    while (csv_next_record(&scanner, out->arena, (CsvProjection){NULL, MAX_FIELDS}, fields, &record)) {
        for (size_t i = 0; i < record.field_count; i++)
            text_printf(out, fields[i].data ? "<%.*s>" : "-", (int)fields[i].size, fields[i].data);
        text_putc(out, '/');
    }
    return scanner.position;
}

/* The records must be the same wherever the text lies among the blocks, and wherever a window cuts it. */
static void check(const CsvDialect *dialect, const char *text, const char *expected) {
    Arena arena = arena_make(NULL);
    for (size_t padding = 0; padding < 64; padding++) {
        TextBuffer input = text_make(&arena);
        text_repeat(&input, '#', padding + 1);
        text_printf(&input, "%s%s", dialect->is_multi_line ? dialect->line_end.data : "\n", text);
        for (size_t cut = padding; cut <= input.size; cut++) {
            TextBuffer out = text_make(&arena);
            size_t used = print_records(&out, dialect, (Bytes){input.data, cut}, false);
            print_records(&out, dialect, (Bytes){input.data + used, input.size - used}, true);
            assert_string_equal(text_string(&out), expected);
        }
        arena_reset(&arena);
    }
    arena_free(&arena);
}

static void splits_lines_and_fields(void **state) {
    check(&plain, "a,,\"\",\"b,c\"\r\n\n  \n#note,\nd\re,", "<a>-<><b,c>/<d>/<e>-/");
}

static void follows_spark_on_odd_quotes(void **state) {
    check(&plain, "5\" disk,\"a \\\"b\\\" c\",\"a \"\"b\"\" c\",\"x\" ,\"open,end\nnext",
          "<5\" disk><a \"b\" c><\"a \"\"b\"\" c\"><x><open,end>/<next>/");
}

static void reads_line_ends_in_quotes(void **state) {
    CsvDialect excel = {{",", 1}, '"', '"', '#', .is_multi_line = true, .line_end = {"\r\n", 2}};
    check(&excel, "\"a\r\n\"\"b\"\"\",c\nd\r\n\r\n \r\ne", "<a\n\"b\"><c\nd>/< >/<e>/");
}

static void trims_around_a_long_separator(void **state) {
    CsvDialect spaced = {{"||", 2}, '"', '\\', '#', true, true};
    check(&spaced, " a|b ||  \" c \"  |||d|| \ne", "<a|b>< c ><|d>-/<e>/");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(splits_lines_and_fields),
        cmocka_unit_test(follows_spark_on_odd_quotes),
        cmocka_unit_test(reads_line_ends_in_quotes),
        cmocka_unit_test(trims_around_a_long_separator),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
