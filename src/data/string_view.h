/* A string in 16 bytes: short ones inline, long ones as a prefix and a borrowed pointer. */
#pragma once

#include "base/arena.h"

enum { STRING_INLINE_BYTES = 12 };
#define STRING_MAX_BYTES ((size_t)INT32_MAX)

/* Unused inline bytes are zero, so short strings are equal exactly when their words are. */
typedef union StringView {
    struct {
        uint32_t size;
        char inlined[STRING_INLINE_BYTES];
    };
    struct {
        uint32_t size_again;
        char prefix[4];
        const char *pointer;
    };
    uint64_t words[2];
} StringView;

/* Short strings live in the view, so the result is valid only as long as `view` stays where it is. */
static inline const char *string_data(const StringView *view) {
    return view->size <= STRING_INLINE_BYTES ? view->inlined : view->pointer;
}

static inline Bytes string_bytes(const StringView *view) { return (Bytes){string_data(view), view->size}; }

/* Borrows the bytes if they are too long to inline. */
static inline StringView string_borrow(const char *data, size_t size) {
    StringView view = {.words = {size, 0}};
    if (size > STRING_INLINE_BYTES) {
        memcpy(view.prefix, data, sizeof(view.prefix));
        view.pointer = data;
    } else if (size > 0) {
        memcpy(view.inlined, data, size);
    }
    return view;
}

static inline StringView string_copy(Arena *arena, const char *data, size_t size) {
    return string_borrow(size > STRING_INLINE_BYTES ? arena_copy(arena, data, size) : data, size);
}

static inline bool string_equal(const StringView *a, const StringView *b) {
    if (a->words[0] != b->words[0]) return false;
    if (a->words[1] == b->words[1]) return true;
    return a->size > STRING_INLINE_BYTES && memcmp(a->pointer, b->pointer, a->size) == 0;
}

/* Orders by unsigned bytes, as Spark does. */
static inline int string_compare(const StringView *a, const StringView *b) {
    uint32_t a_prefix = __builtin_bswap32((uint32_t)(a->words[0] >> 32));
    uint32_t b_prefix = __builtin_bswap32((uint32_t)(b->words[0] >> 32));
    if (a_prefix != b_prefix) return a_prefix < b_prefix ? -1 : 1;
    int order = memcmp(string_data(a), string_data(b), FS_MIN(a->size, b->size));
    return order ? order : (a->size > b->size) - (a->size < b->size);
}
