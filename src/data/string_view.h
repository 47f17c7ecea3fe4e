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

static inline uint64_t load_four_bytes(const char *data) {
    uint32_t word;
    memcpy(&word, data, sizeof(word));
    return word;
}

/* Borrows the bytes if they are too long to inline. Overlapping loads spare short strings a call of memcpy. */
static inline StringView string_borrow(const char *data, size_t size) {
    uint64_t head = 0, tail = 0;
    if (size > STRING_INLINE_BYTES) {
        StringView view = {.words = {size | load_four_bytes(data) << 32}};
        view.pointer = data;
        return view;
    }
    if (size >= 4) {
        uint64_t last = load_four_bytes(data + size - 4);
        head = load_four_bytes(data);
        tail = size >= 8 ? load_four_bytes(data + 4) | last << 8 * (size - 8) : last >> 8 * (8 - size);
    } else {
        for (size_t i = 0; i < size; i++) head |= (uint64_t)(uint8_t)data[i] << 8 * i;
    }
    return (StringView){.words = {size | head << 32, tail}};
}

static inline StringView string_copy(Arena *arena, const char *data, size_t size) {
    return string_borrow(size > STRING_INLINE_BYTES ? arena_copy(arena, data, size) : data, size);
}

static inline bool string_equal(const StringView *a, const StringView *b) {
    if (a->words[0] != b->words[0]) return false;
    if (a->words[1] == b->words[1]) return true;
    return a->size > STRING_INLINE_BYTES && memcmp(a->pointer, b->pointer, a->size) == 0;
}

/* Most strings differ in the bytes that the view itself holds. */
static inline bool string_starts_with(const StringView *view, Bytes start) {
    if (start.size == 0 || view->size < start.size) return start.size == 0;
    if (start.size >= sizeof(view->prefix) ? memcmp(view->prefix, start.data, sizeof(view->prefix)) != 0
                                           : view->prefix[0] != start.data[0])
        return false;
    return memcmp(string_data(view), start.data, start.size) == 0;
}

/* Orders by unsigned bytes, as Spark does. */
static inline int string_compare(const StringView *a, const StringView *b) {
    uint32_t a_prefix = __builtin_bswap32((uint32_t)(a->words[0] >> 32));
    uint32_t b_prefix = __builtin_bswap32((uint32_t)(b->words[0] >> 32));
    if (a_prefix != b_prefix) return a_prefix < b_prefix ? -1 : 1;
    const char *a_data = string_data(a), *b_data = string_data(b);
    size_t size = FS_MIN(a->size, b->size);
    if (size >= STRING_INLINE_BYTES) { /* most differ by now, without a call */
        uint64_t a_word, b_word;
        memcpy(&a_word, a_data + sizeof(a->prefix), sizeof(a_word));
        memcpy(&b_word, b_data + sizeof(b->prefix), sizeof(b_word));
        if (a_word != b_word) return __builtin_bswap64(a_word) < __builtin_bswap64(b_word) ? -1 : 1;
    }
    int order = memcmp(a_data, b_data, size);
    return order ? order : (a->size > b->size) - (a->size < b->size);
}
