#include "ui/page.h"

/* Enough for times, without the noise of the 17th digit. */
enum { SIGNIFICANT_DIGITS = 13 };

/* A "<" stands only inside strings, where it could close the element or open a comment. */
static int append_escaped(const char *chunk, size_t size, void *out) {
    const char *end = chunk + size;
    for (const char *bracket; (bracket = memchr(chunk, '<', (size_t)(end - chunk))); chunk = bracket + 1) {
        text_append(out, (Bytes){chunk, (size_t)(bracket - chunk)});
        text_puts(out, "\\u003c");
    }
    text_append(out, (Bytes){chunk, (size_t)(end - chunk)});
    return 0;
}

void page_print_json(TextBuffer *out, const json_t *value) {
    json_dump_callback(value, append_escaped, out, JSON_COMPACT | JSON_REAL_PRECISION(SIGNIFICANT_DIGITS));
}

void page_print(TextBuffer *out, const json_t *report) {
    text_puts(out, page_start);
    if (report) page_print_json(out, report);
    text_puts(out, page_end);
}
