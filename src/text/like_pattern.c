#include "text/like_pattern.h"

#include "base/utf8.h"
#include "text/characters.h"

#define WILDCARD '\xFF'

static bool is_character(Bytes character, char wanted) { return character.data[0] == wanted; }

FsStatus like_compile(Arena *arena, Bytes pattern, Bytes escape, LikePattern *out, FsError *err) {
    pattern = utf8_repair(arena, pattern);
    char *next = arena_alloc(arena, pattern.size);
    LikePiece piece = {{next, 0}};
    *out = (LikePattern){0};
    for (size_t at = 0; at < pattern.size;) {
        Bytes character = character_at(pattern, at);
        at += character.size;
        if (bytes_equal(character, escape)) {
            if (at == pattern.size)
                return fs_fail(err, "INVALID_FORMAT.ESC_AT_THE_END", "The pattern '%s' ends with its escape character.",
                               arena_string(arena, pattern));
            character = character_at(pattern, at);
            at += character.size;
            if (!is_character(character, '%') && !is_character(character, '_') && !bytes_equal(character, escape))
                return fs_fail(err, "INVALID_FORMAT.ESC_IN_THE_MIDDLE",
                               "In the pattern '%s', the escape character may not come before '%s'.",
                               arena_string(arena, pattern), arena_string(arena, character));
        } else if (is_character(character, '_')) {
            character = bytes_of("\xFF");
            piece.has_wildcard = true;
        } else if (is_character(character, '%')) {
            if (!out->has_percent)
                out->first = piece;
            else if (piece.text.size > 0)
                list_push(arena, &out->middle, piece);
            out->has_percent = true;
            piece = (LikePiece){{next, 0}};
            continue;
        }
        next = bytes_write(next, character);
        piece.text.size += character.size;
    }
    *(out->has_percent ? &out->last : &out->first) = piece;
    return FS_OK;
}

/* Each of these gives the other end of the match, or NOT_FOUND. */

static size_t match_forward(const LikePiece *piece, Bytes text, size_t at) {
    if (!piece->has_wildcard)
        return bytes_start_with(bytes_from(text, at), piece->text) ? at + piece->text.size : NOT_FOUND;
    for (size_t i = 0; i < piece->text.size; i++) {
        char wanted = piece->text.data[i];
        if (at == text.size || (wanted != WILDCARD && wanted != text.data[at])) return NOT_FOUND;
        at += wanted == WILDCARD ? character_at(text, at).size : 1;
    }
    return at;
}

static size_t match_backward(const LikePiece *piece, Bytes text) {
    if (!piece->has_wildcard) return bytes_end_with(text, piece->text) ? text.size - piece->text.size : NOT_FOUND;
    size_t at = text.size;
    for (size_t i = piece->text.size; i-- > 0;) {
        char wanted = piece->text.data[i];
        if (at == 0 || (wanted != WILDCARD && wanted != text.data[at - 1])) return NOT_FOUND;
        at = wanted == WILDCARD ? character_start_before(text, at) : at - 1;
    }
    return at;
}

static size_t match_anywhere(const LikePiece *piece, Bytes text, size_t at) {
    if (!piece->has_wildcard) {
        at = bytes_find(text, at, piece->text);
        return at == NOT_FOUND ? at : at + piece->text.size;
    }
    for (; text.size - at >= piece->text.size; at += character_at(text, at).size) {
        size_t end = match_forward(piece, text, at);
        if (end != NOT_FOUND) return end;
    }
    return NOT_FOUND;
}

bool like_matches(const LikePattern *pattern, Bytes text) {
    size_t at = match_forward(&pattern->first, text, 0);
    if (!pattern->has_percent || at == NOT_FOUND) return at == text.size;
    text.size = match_backward(&pattern->last, text);
    if (text.size == NOT_FOUND || text.size < at) return false;
    for (uint32_t i = 0; i < pattern->middle.count && at != NOT_FOUND; i++)
        at = match_anywhere(&pattern->middle.items[i], text, at);
    return at != NOT_FOUND;
}
