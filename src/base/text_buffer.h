/* Builds text or bytes in an arena. */
#pragma once

#include "base/arena.h"

typedef struct TextBuffer {
    Arena *arena;
    char *data;
    size_t size, capacity;
} TextBuffer;

static inline TextBuffer text_make(Arena *arena) { return (TextBuffer){.arena = arena}; }

/* Adds `size` bytes for the caller to fill, and returns where they start. */
char *text_extend(TextBuffer *text, size_t size);
void text_append(TextBuffer *text, Bytes bytes);
void text_repeat(TextBuffer *text, char character, size_t count);
void text_printf(TextBuffer *text, const char *format, ...) FS_PRINTF(2, 3);
static inline void text_puts(TextBuffer *text, const char *string) { text_append(text, bytes_of(string)); }
static inline void text_putc(TextBuffer *text, char character) { *text_extend(text, 1) = character; }
static inline Bytes text_bytes(const TextBuffer *text) { return (Bytes){text->data, text->size}; }

/* The text so far, terminated; valid until the next append. */
const char *text_string(TextBuffer *text);
