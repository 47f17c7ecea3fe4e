#include "base/text_buffer.h"

#include <stdio.h>

char *text_extend(TextBuffer *text, size_t size) {
    if (text->size + size >= text->capacity) { /* keeps a byte for the terminator */
        size_t capacity = FS_MAX(2 * text->capacity, text->size + size + 48);
        char *grown = arena_alloc(text->arena, capacity);
        if (text->size) memcpy(grown, text->data, text->size);
        text->data = grown;
        text->capacity = capacity;
    }
    text->size += size;
    return text->data + text->size - size;
}

void text_append(TextBuffer *text, Bytes bytes) {
    if (bytes.size) memcpy(text_extend(text, bytes.size), bytes.data, bytes.size);
}

void text_repeat(TextBuffer *text, char character, size_t count) { memset(text_extend(text, count), character, count); }

void text_printf(TextBuffer *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int size = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    if (size <= 0) return;
    va_start(arguments, format);
    vsnprintf(text_extend(text, (size_t)size), (size_t)size + 1, format, arguments);
    va_end(arguments);
}

const char *text_string(TextBuffer *text) {
    *text_extend(text, 0) = '\0';
    return text->data;
}
