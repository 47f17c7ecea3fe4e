#include "doctor/wording.h"

#include "base/utf8.h"
#include "doctor/syntax.h"

enum { BRIEF_BYTES = 160, MAX_ARGUMENTS = 4, MAX_LIST_BYTES = 4096, MAX_VARIABLE_BYTES = 40 };

const char *size_words(Arena *arena, int64_t bytes) {
    if (bytes < KIB) return arena_printf(arena, "%d B", (int)bytes);
    const char *prefix = "KMGTPE";
    double size = (double)bytes / KIB;
    for (; size >= KIB; prefix++) size /= KIB;
    return arena_printf(arena, "%.1f %ciB", size, *prefix);
}

const char *count_words(Arena *arena, int64_t count) {
    if (count < 1000) return arena_printf(arena, "%d", (int)count);
    return arena_printf(arena, "%s,%03d", count_words(arena, count / 1000), (int)(count % 1000));
}

const char *time_words(Arena *arena, int64_t milliseconds) {
    double seconds = (double)milliseconds / 1000;
    if (seconds < 1) return arena_printf(arena, "%d ms", (int)milliseconds);
    if (seconds < 120) return arena_printf(arena, "%.1f s", seconds);
    return seconds < 7200 ? arena_printf(arena, "%.1f min", seconds / 60)
                          : arena_printf(arena, "%.1f h", seconds / 3600);
}

const char *shortened(Arena *arena, Bytes text, size_t limit_bytes) {
    TextBuffer out = text_make(arena);
    utf8_append_repaired(&out, utf8_cut(text, limit_bytes));
    if (text.size > limit_bytes) text_puts(&out, "...");
    return text_string(&out);
}

const char *brief(Arena *arena, Bytes text) {
    return shortened(arena, without_ids(arena, utf8_cut(text, 4 * BRIEF_BYTES)), BRIEF_BYTES);
}

const char *python_string(Arena *arena, Bytes text) {
    TextBuffer out = text_make(arena);
    text_putc(&out, '"');
    for (const char *next = shortened(arena, text, 2 * BRIEF_BYTES); *next; next++) {
        if ((uint8_t)*next < ' ')
            text_printf(&out, "\\x%02x", *next);
        else
            text_printf(&out, "%s%c", ascii_is_one_of(*next, "\"\\") ? "\\" : "", *next);
    }
    text_putc(&out, '"');
    return text_string(&out);
}

static const char *python_arguments(Arena *arena, Bytes items, int limit, const char *placeholder) {
    TextBuffer out = text_make(arena);
    items = utf8_cut(items, MAX_LIST_BYTES);
    for (Bytes item; limit > 0 && next_item(&items, &item);) {
        if (item.size == 0 || omitted_item_count(item) != UNKNOWN) continue;
        text_printf(&out, "%s%s", out.size ? ", " : "", python_string(arena, first_mention(item).name));
        limit--;
    }
    return out.size ? text_string(&out) : placeholder;
}

const char *python_columns(Arena *arena, Bytes items, const char *placeholder) {
    return python_arguments(arena, items, MAX_ARGUMENTS, placeholder);
}

const char *python_column(Arena *arena, Bytes items, const char *placeholder) {
    return python_arguments(arena, items, 1, placeholder);
}

const char *python_variable(Arena *arena, Bytes text, const char *placeholder) {
    Bytes word = leading_word(utf8_cut(text, MAX_LIST_BYTES));
    bool is_name = word.size > 0 && word.size <= MAX_VARIABLE_BYTES && ascii_is_letter(word.data[0]) &&
                   bytes_are_ascii(word) &&
                   !text_is_among(word, "and as assert async await break class continue def del elif else except "
                                        "finally for from global if import in is lambda nonlocal not or pass raise "
                                        "return try while with yield F spark");
    return is_name ? arena_string(arena, word) : placeholder;
}
