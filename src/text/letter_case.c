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

/* Latin, Greek and Cyrillic letters take two bytes, and nearly all map to two. Here are those mappings, for the lower
 * and the upper case; 0 stands for any other. */
enum { PAIR_LIMIT = 0x800, CAPITAL_SIGMA = 0x3A3 /* whose small form depends on its place */ };
static uint16_t mapped_pairs[2][PAIR_LIMIT];

static void open_case_map(void) {
    UErrorCode status = U_ZERO_ERROR;
    case_map = ucasemap_open("", U_TITLECASE_WHOLE_STRING | U_TITLECASE_NO_BREAK_ADJUSTMENT, &status);
    for (int32_t point = 0x80; case_map && point < PAIR_LIMIT; point++) {
        char pair[CHARACTER_MAX_BYTES], mapped[sizeof(pair) * MAX_GROWTH];
        Bytes text = {pair, code_point_print(pair, point)};
        for (int is_upper = point == CAPITAL_SIGMA; is_upper < 2; is_upper++)
            if (map_unicode(mapped, sizeof(mapped), text, is_upper ? CASE_UPPER : CASE_LOWER, &status) == 2)
                memcpy(&mapped_pairs[is_upper][point], mapped, 2);
    }
}

/* False if the text has a character that the table lacks. */
static bool map_pairs(char *out, Bytes text, LetterCase to) {
    map_ascii(out, text, to);
    for (size_t at = 0; (at += ascii_prefix_size(bytes_from(text, at))) < text.size; at += 2) {
        uint8_t lead = (uint8_t)text.data[at], trail = at + 1 < text.size ? (uint8_t)text.data[at + 1] : 0;
        uint16_t mapped = mapped_pairs[to == CASE_UPPER][(lead & 0x1F) << 6 | (trail & 0x3F)];
        if ((lead & 0xE0) != 0xC0 || (trail & 0xC0) != 0x80 || !mapped) return false;
        memcpy(out + at, &mapped, sizeof(mapped));
    }
    return true;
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
    if (to != CASE_TITLE) {
        char *mapped = arena_alloc(arena, text.size);
        *out = (Bytes){mapped, text.size};
        if (map_pairs(mapped, text, to)) return FS_OK;
    }
    text = utf8_repair(arena, text);
    size_t room = FS_MIN(text.size * MAX_GROWTH, (size_t)INT32_MAX);
    char *mapped;
    FS_TRY(arena_try_alloc(arena, room, &mapped, err));
    UErrorCode status = case_map && text.size <= room ? U_ZERO_ERROR : U_MEMORY_ALLOCATION_ERROR;
    *out = (Bytes){mapped, U_SUCCESS(status) ? (size_t)map_unicode(mapped, (int32_t)room, text, to, &status) : 0};
    return U_SUCCESS(status) ? FS_OK : fs_fail(err, "SIZE_LIMIT_EXCEEDED", "A string is too long to change its case.");
}
