#include "doctor/syntax.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "text/scanner.h"

Bytes text_before(Bytes text, const char *part) {
    size_t at = bytes_find(text, 0, bytes_of(part));
    return at == NOT_FOUND ? text : bytes_before(text, at);
}

Bytes text_after(Bytes text, const char *part) {
    return bytes_from(text, FS_MIN(text_before(text, part).size + strlen(part), text.size));
}

bool text_is_among(Bytes text, const char *words) {
    for (const char *end; *words; words = end + (*end != '\0')) {
        end = strchrnul(words, ' ');
        if (bytes_equal(text, (Bytes){words, (size_t)(end - words)})) return true;
    }
    return false;
}

Bytes leading_word(Bytes text) {
    size_t size = 0;
    while (size < text.size && is_word_character(text.data[size])) size++;
    return bytes_before(text, size);
}

int64_t leading_number(Bytes text) {
    Scanner scanner = scanner_of(text);
    uint64_t value;
    return scanner_digits(&scanner, &value) ? (int64_t)FS_MIN(value, (uint64_t)INT64_MAX) : UNKNOWN;
}

Bytes in_lower_case(Arena *arena, Bytes text) {
    char *lower = arena_alloc(arena, text.size);
    for (size_t i = 0; i < text.size; i++) lower[i] = ascii_lower(text.data[i]);
    return (Bytes){lower, text.size};
}

int64_t bracket_balance(Bytes text) {
    int64_t depth = 0;
    for (size_t i = 0; i < text.size; i++) depth += bracket_step(text.data[i]);
    return depth;
}

bool bracket_contents(Bytes text, Bytes *inside) {
    size_t start = 0;
    while (start < text.size && bracket_step(text.data[start++]) <= 0) continue;
    *inside = bytes_from(text, start);
    int64_t depth = 1;
    for (size_t i = 0; i < inside->size; i++) {
        depth += bracket_step(inside->data[i]);
        if (depth > 0) continue;
        inside->size = i;
        return true;
    }
    return false;
}

bool next_item(Bytes *rest, Bytes *item) {
    if (rest->size == 0) return false;
    size_t end = 0;
    for (int64_t depth = 0; end < rest->size && (depth > 0 || rest->data[end] != ','); end++)
        depth += bracket_step(rest->data[end]);
    *item = text_trim(bytes_before(*rest, end));
    *rest = bytes_from(*rest, FS_MIN(end + 1, rest->size));
    return true;
}

int64_t omitted_item_count(Bytes item) {
    if (!text_starts(item, "...")) return UNKNOWN;
    int64_t count = leading_number(text_trim(text_after(item, "...")));
    return FS_MAX(FS_MIN(count, INT32_MAX), 0);
}

int64_t item_count(Bytes items) {
    int64_t count = 0;
    for (Bytes item; next_item(&items, &item);) {
        int64_t omitted = omitted_item_count(item);
        count += omitted == UNKNOWN ? item.size > 0 : omitted;
    }
    return count;
}

/* The size of the "#12L" that the text starts with, or 0. */
static size_t id_size(Bytes text, Bytes *digits) {
    size_t size = 1;
    if (!text_starts(text, "#")) return 0;
    while (size < text.size && ascii_is_digit(text.data[size])) size++;
    if (size == 1) return 0;
    *digits = bytes_between(text, 1, size);
    return size + (size < text.size && text.data[size] == 'L');
}

bool next_mention(Bytes *rest, bool has_ids, Mention *mention) {
    while (rest->size > 0) {
        *mention = (Mention){.name = leading_word(*rest)};
        size_t size = mention->name.size + id_size(bytes_from(*rest, mention->name.size), &mention->id);
        mention->text = bytes_before(*rest, size);
        *rest = bytes_from(*rest, FS_MAX(size, 1));
        if (mention->id.size) return true;
        if (!has_ids && size > 0 && !ascii_is_digit(mention->name.data[0]) && !text_starts(*rest, "(")) return true;
    }
    return false;
}

Mention first_mention(Bytes item) {
    Mention mention;
    Bytes rest = item;
    if (!next_mention(&rest, text_has(item, "#"), &mention)) return (Mention){item, item};
    Bytes name = bytes_before(item, (size_t)(mention.name.data - item.data) + mention.name.size);
    if (bracket_balance(name) != 0) return mention;
    return (Mention){bytes_before(item, item.size - rest.size), name, mention.id};
}

Bytes without_ids(Arena *arena, Bytes text) {
    char *start = arena_alloc(arena, text.size), *out = start;
    for (Bytes digits; text.size > 0;) {
        size_t skipped = text.data[0] == '#' ? id_size(text, &digits) : 0;
        if (!skipped) *out++ = text.data[0];
        text = bytes_from(text, FS_MAX(skipped, 1));
    }
    return (Bytes){start, (size_t)(out - start)};
}

uint64_t hash_text(Bytes text, uint64_t seed) { return XXH64(text.size ? text.data : "", text.size, seed); }
