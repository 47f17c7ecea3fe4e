/* Reads the characters of a Java pattern. */
#include <unicode/uchar.h>

#include "base/nesting.h"
#include "text/characters.h"
#include "text/regex_syntax.h"

/* PCRE2 takes 250, and the translation adds some. */
enum { MAX_DEPTH = 200 };

int32_t regex_peek(RegexReader *reader) {
    for (bool in_comment = false; reader->flags & REGEX_COMMENTS && *reader->next != REGEX_END; reader->next++) {
        int32_t character = *reader->next;
        in_comment = character == '#' || (in_comment && character != '\n' && character != '\r');
        if (!in_comment && character != ' ' && (character < '\t' || character > '\r')) break;
    }
    return *reader->next;
}

int32_t regex_take(RegexReader *reader) { return regex_peek(reader) == REGEX_END ? REGEX_END : *reader->next++; }

bool regex_accept(RegexReader *reader, int32_t wanted) { return regex_peek(reader) == wanted && regex_take(reader); }

const char *regex_take_until(RegexReader *reader, int32_t closer) {
    TextBuffer text = text_make(reader->arena);
    for (int32_t character; (character = regex_take(reader)) != closer; text_putc(&text, (char)character))
        if (character <= 0 || character >= 0x80) return NULL;
    return text_string(&text);
}

FsStatus regex_fail(const RegexReader *reader, const char *reason) {
    return fs_fail(reader->err, "INVALID_PARAMETER_VALUE.PATTERN", "The regular expression '%s' is invalid: %s.",
                   arena_string(reader->arena, reader->pattern), reason);
}

FsStatus regex_enter(RegexReader *reader) {
    if (++reader->depth <= MAX_DEPTH) return nesting_check(0, reader->err);
    return fs_unsupported(reader->err, "A regular expression nested more than %d deep", MAX_DEPTH);
}

static int digit_value(int32_t character, int base) {
    int value = character > 0 && character < 0x80 ? hex_digit_value((char)character) : -1;
    return value < base ? value : -1;
}

/* Negative if there are too few digits. */
static int32_t take_number(RegexReader *reader, int base, int min_digits, int max_digits, int32_t max) {
    int32_t value = 0, digits = 0;
    for (int digit; digits < max_digits && (digit = digit_value(regex_peek(reader), base)) >= 0; digits++) {
        if (value * base + digit > max) break;
        value = value * base + digit;
        regex_take(reader);
    }
    return digits >= min_digits ? value : -1;
}

static int32_t take_utf16(RegexReader *reader) {
    int32_t unit = take_number(reader, 16, 4, 4, UINT16_MAX);
    RegexReader ahead = *reader;
    if (!U16_IS_LEAD(unit) || !regex_accept(&ahead, '\\') || !regex_accept(&ahead, 'u')) return unit;
    int32_t trail = take_number(&ahead, 16, 4, 4, UINT16_MAX);
    if (!U16_IS_TRAIL(trail)) return unit;
    *reader = ahead;
    return U16_GET_SUPPLEMENTARY(unit, trail);
}

static int32_t take_named(RegexReader *reader) {
    const char *name = regex_accept(reader, '{') ? regex_take_until(reader, '}') : NULL;
    UErrorCode status = U_ZERO_ERROR;
    int32_t character = name ? u_charFromName(U_UNICODE_CHAR_NAME, name, &status) : -1;
    return U_SUCCESS(status) ? character : -1;
}

static int32_t take_escaped(RegexReader *reader) {
    int32_t letter = *reader->next, value;
    if (letter == REGEX_END) return -1;
    reader->next++;
    switch (letter) {
    case 'a': return '\a';
    case 'e': return 0x1B;
    case 'f': return '\f';
    case 'n': return '\n';
    case 'r': return '\r';
    case 't': return '\t';
    case '0': return take_number(reader, 8, 1, 3, 0377);
    case 'c': return regex_peek(reader) == REGEX_END ? -1 : (regex_take(reader) & ~REGEX_QUOTED) ^ 0x40;
    case 'u': return take_utf16(reader);
    case 'N': return take_named(reader);
    case 'x':
        if (!regex_accept(reader, '{')) return take_number(reader, 16, 2, 2, UINT8_MAX);
        value = take_number(reader, 16, 1, INT32_MAX, UCHAR_MAX_VALUE);
        return regex_accept(reader, '}') ? value : -1;
    default: return letter < 0x80 && u_isalnum(letter) ? -1 : letter & ~REGEX_QUOTED;
    }
}

FsStatus regex_read_escaped_character(RegexReader *reader, int32_t *out) {
    *out = take_escaped(reader);
    return *out >= 0 ? FS_OK : regex_fail(reader, "it has an illegal escape");
}
