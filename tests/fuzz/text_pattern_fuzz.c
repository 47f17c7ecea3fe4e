/* Every kind of pattern that a string function takes. The input is a pattern, a line feed and a subject. */
#include <stdlib.h>

#include "base/utf8.h"
#include "text/binary_text.h"
#include "text/characters.h"
#include "text/charset.h"
#include "text/date_pattern.h"
#include "text/letter_case.h"
#include "text/like_pattern.h"
#include "text/number_layout.h"
#include "text/number_template.h"
#include "text/printf_format.h"
#include "text/regex.h"
#include "text/url.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum { MAX_WIDTH = 1000 };

typedef struct Case {
    Arena *arena;
    Bytes pattern, subject;
    int64_t integer;
    double real;
    TextBuffer out;
    FsError err;
} Case;

static void require(bool holds) {
    if (!holds) abort();
}

static void check_regex(Case *test) {
    Regex *regex;
    Bytes subject = utf8_repair(test->arena, utf8_cut(test->subject, 12)); /* short, since a pattern may backtrack */
    if (regex_compile(test->arena, test->pattern, &regex, &test->err) != FS_OK ||
        regex_cut_pairs(regex, test->arena, INT64_MAX, &subject, &test->err) != FS_OK)
        return;
    regex_start(regex, subject);
    for (bool found; regex_find(regex, &found, &test->err) == FS_OK && found;) {
        require(regex_match_start(regex) <= regex_match_end(regex) && regex_match_end(regex) <= subject.size);
        if (!regex_expand(regex, test->subject, &test->out)) return;
    }
}

static void check_like(Case *test) {
    LikePattern pattern;
    if (like_compile(test->arena, test->pattern, bytes_of("\\"), &pattern, &test->err) == FS_OK)
        like_matches(&pattern, test->subject);
    const char *found = memmem(test->subject.data, test->subject.size, test->pattern.data, test->pattern.size);
    require(bytes_find(test->subject, 0, test->pattern) == (found ? (size_t)(found - test->subject.data) : NOT_FOUND));
}

static void check_date_pattern(Case *test) {
    const DatePattern *pattern;
    ZoneCursor cursor = zone_cursor(time_zone_utc());
    int64_t micros = test->integer;
    if (date_pattern_compile(test->arena, test->pattern, PATTERN_FOR_PARSING, &pattern, &test->err) == FS_OK &&
        !date_pattern_parse_timestamp(pattern, test->subject, &cursor, &micros))
        micros = test->integer;
    if (date_pattern_compile(test->arena, test->pattern, PATTERN_FOR_PRINTING, &pattern, &test->err) == FS_OK)
        require(date_pattern_print_timestamp(&test->out, pattern, micros, &cursor, &test->err) == FS_OK);
}

static void check_number_formats(Case *test) {
    NumberTemplate template;
    Int128 value;
    if (number_template_compile(test->arena, test->pattern, &template, &test->err) == FS_OK) {
        number_template_print(&test->out, &template, (Decimal){test->integer, 3});
        if (template.precision <= DECIMAL_MAX_PRECISION && number_template_parse(&template, test->subject, &value))
            require(decimal_fits(value, template.precision));
    }
    DecimalFormat format;
    if (decimal_format_compile(test->arena, test->pattern, &format, &test->err) != FS_OK) return;
    decimal_format_print(&test->out, &format, (Decimal){test->integer, 3});
    decimal_format_print_double(&test->out, &format, test->real);
}

static void check_printf(Case *test) {
    PrintfFormat format;
    if (printf_compile(test->arena, test->pattern, &format, &test->err) != FS_OK) return;
    const Vector *values[] = {vector_of_integer(test->arena, &type_int, (int32_t)test->integer),
                              vector_of_floating(test->arena, &type_double, test->real),
                              vector_of_bytes(test->arena, &type_string, test->subject)};
    LIST_EACH (piece, format)
        if (FS_MAX(piece->width, piece->precision) > MAX_WIDTH ||
            printf_print(&test->out, piece, values[piece->argument % FS_COUNT_OF(values)], 0, &test->err) != FS_OK)
            return;
}

static void check_encodings(Case *test) {
    TextBuffer coded = text_make(test->arena);
    base64_mime_print(&coded, test->subject);
    require(base64_mime_parse(&test->out, text_bytes(&coded), true) &&
            bytes_equal(text_bytes(&test->out), test->subject));
    const Charset *charset = charset_find(test->pattern);
    Bytes text = utf8_repair(test->arena, test->subject), mapped;
    Url url;
    if (url_parse(text, &url)) require(url.host.size <= url.authority.size);
    if (charset && charset_decode(charset, test->subject, &coded))
        require(charset_encode(charset, bytes_of("a"), &coded));
    if (hex_parse(&coded, text)) require(base64_mime_parse(&coded, text, false) || text.size % 4 == 1);
    if (url_decode(&coded, text)) require(letter_case_map(test->arena, text, CASE_TITLE, &mapped, &test->err) == FS_OK);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static void (*const checks[])(Case *) = {check_regex,          check_like,   check_date_pattern,
                                             check_number_formats, check_printf, check_encodings};
    Bytes input = {(const char *)data, size};
    size_t split = bytes_find(input, 0, bytes_of("\n"));
    if (split == NOT_FOUND) return 0;
    Arena arena = arena_make(NULL);
    Case test = {&arena, bytes_before(input, split), bytes_from(input, split + 1)};
    memcpy(&test.integer, test.subject.data, FS_MIN(test.subject.size, sizeof(test.integer)));
    memcpy(&test.real, &test.integer, sizeof(test.real));
    for (size_t i = 0; i < FS_COUNT_OF(checks); i++) {
        test.out = text_make(&arena);
        checks[i](&test);
    }
    arena_free(&arena);
    return 0;
}
