#include "base/utf8.h"

#include <unicode/utf8.h>

/* The length of the character at `position`, or minus the length of the ill-formed sequence there. */
static int next_character(Bytes text, size_t position) {
    const uint8_t *start = (const uint8_t *)text.data + position;
    int32_t length = 0, available = (int32_t)FS_MIN(text.size - position, (size_t)U8_MAX_LENGTH);
    UChar32 character;
    U8_NEXT(start, length, available, character);
    /* Java, unlike Unicode's advice, counts an encoded surrogate as one error. */
    if (character < 0 && start[0] == 0xED)
        while (length < FS_MIN(available, 3) && U8_IS_TRAIL(start[length])) length++;
    return character < 0 ? -length : length;
}

static size_t valid_prefix_size(Bytes text) {
    size_t position = 0;
    while (position < text.size) {
        uint64_t word;
        if (text.size - position >= sizeof(word)) {
            memcpy(&word, text.data + position, sizeof(word));
            if (!(word & UINT64_C(0x8080808080808080))) {
                position += sizeof(word);
                continue;
            }
        }
        int length = next_character(text, position);
        if (length < 0) break;
        position += (size_t)length;
    }
    return position;
}

bool utf8_is_valid(Bytes text) { return valid_prefix_size(text) == text.size; }

void utf8_append_repaired(TextBuffer *out, Bytes text) {
    while (text.size > 0) {
        size_t taken = valid_prefix_size(text);
        text_append(out, (Bytes){text.data, taken});
        if (taken < text.size) {
            text_puts(out, "\xEF\xBF\xBD");
            taken += (size_t)-next_character(text, taken);
        }
        text = (Bytes){text.data + taken, text.size - taken};
    }
}

Bytes utf8_repair(Arena *arena, Bytes text) {
    if (utf8_is_valid(text)) return text;
    TextBuffer repaired = text_make(arena);
    utf8_append_repaired(&repaired, text);
    return text_bytes(&repaired);
}

Bytes utf8_cut(Bytes text, size_t limit_bytes) {
    if (text.size <= limit_bytes) return text;
    while (limit_bytes > 0 && U8_IS_TRAIL(text.data[limit_bytes])) limit_bytes--;
    return (Bytes){text.data, limit_bytes};
}
