#include "text/letter_case.h"

#include <pthread.h>
#include <unicode/stringoptions.h>
#include <unicode/ucasemap.h>

#include "base/utf8.h"
#include "text/characters.h"
#include "text/number_text.h"

/* No character's mapping is more than three times as long as it is. */
enum { MAX_GROWTH = 3 };

static void map_ascii(char *out, Bytes text, LetterCase to) {
    uint64_t word;
    if (text.size < sizeof(word)) {
        for (size_t i = 0; i < text.size; i++) out[i] = (to == CASE_UPPER ? ascii_upper : ascii_lower)(text.data[i]);
    } else {
        for (size_t at = 0; at < text.size; at += sizeof(word)) {
            at = FS_MIN(at, text.size - sizeof(word));
            memcpy(&word, text.data + at, sizeof(word));
            word = ascii_word_to_case(word, to == CASE_UPPER);
            memcpy(out + at, &word, sizeof(word));
        }
    }
    for (size_t i = 0; to == CASE_TITLE && i < text.size; i++)
        if (i == 0 || out[i - 1] == ' ') out[i] = ascii_upper(out[i]);
}

/* Threads can share it: with these options, no mapping uses the break iterator, its one part that changes. */
static UCaseMap *case_map;

static void open_case_map(void) {
    UErrorCode status = U_ZERO_ERROR;
    case_map = ucasemap_open("", U_TITLECASE_WHOLE_STRING | U_TITLECASE_NO_BREAK_ADJUSTMENT, &status);
}

static int32_t map_unicode(char *out, int32_t room, Bytes text, LetterCase to, UErrorCode *status) {
    if (to == CASE_LOWER) return ucasemap_utf8ToLower(case_map, out, room, text.data, (int32_t)text.size, status);
    if (to == CASE_UPPER) return ucasemap_utf8ToUpper(case_map, out, room, text.data, (int32_t)text.size, status);
    int32_t size = 0;
    while (text.size > 0 && U_SUCCESS(*status)) {
        size_t space = bytes_find(text, 0, bytes_of(" ")), end = space == NOT_FOUND ? text.size : space + 1;
        size += ucasemap_utf8ToTitle(case_map, out + size, room - size, text.data, (int32_t)end, status);
        text = bytes_from(text, end);
    }
    return size;
}

FsStatus letter_case_map(Arena *arena, Bytes text, LetterCase to, Bytes *out, FsError *err) {
    if (bytes_are_ascii(text)) {
        char *mapped = arena_alloc(arena, text.size);
        map_ascii(mapped, text, to);
        *out = (Bytes){mapped, text.size};
        return FS_OK;
    }
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_case_map);
    text = utf8_repair(arena, text);
    size_t room = FS_MIN(text.size * MAX_GROWTH, (size_t)INT32_MAX);
    char *mapped;
    FS_TRY(arena_try_alloc(arena, room, &mapped, err));
    UErrorCode status = case_map && text.size <= room ? U_ZERO_ERROR : U_MEMORY_ALLOCATION_ERROR;
    *out = (Bytes){mapped, U_SUCCESS(status) ? (size_t)map_unicode(mapped, (int32_t)room, text, to, &status) : 0};
    return U_SUCCESS(status) ? FS_OK : fs_fail(err, "SIZE_LIMIT_EXCEEDED", "A string is too long to change its case.");
}
