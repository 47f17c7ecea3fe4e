#include "text/charset.h"

#include <unicode/utf16.h>

#include "base/utf8.h"
#include "text/characters.h"
#include "text/number_text.h"

enum { BYTE_ORDER_MARK = 0xFEFF, MAX_CODE_POINT = 0x10FFFF };

struct Charset {
    const char *name;
    uint32_t unit_bytes; /* 0 for UTF-8 */
    uint32_t max_code_point;
    bool little_endian, reads_mark, writes_mark;
};

static const Charset charsets[] = {
    {"utf-8"},
    {"us-ascii", 1, 0x7F},
    {"iso-8859-1", 1, 0xFF},
    {"utf-16", 2, MAX_CODE_POINT, .reads_mark = true, .writes_mark = true},
    {"utf-16be", 2, MAX_CODE_POINT},
    {"utf-16le", 2, MAX_CODE_POINT, .little_endian = true},
    {"utf-32", 4, MAX_CODE_POINT, .reads_mark = true},
};

const Charset *charset_find(Bytes name) {
    for (const Charset *charset = charsets; charset < charsets + FS_COUNT_OF(charsets); charset++)
        if (text_is_word(name, charset->name)) return charset;
    return NULL;
}

static uint32_t byte_shift(const Charset *charset, uint32_t index) {
    return 8 * (charset->little_endian ? index : charset->unit_bytes - 1 - index);
}

static void put_unit(const Charset *charset, uint32_t unit, TextBuffer *out) {
    char *bytes = text_extend(out, charset->unit_bytes);
    for (uint32_t i = 0; i < charset->unit_bytes; i++) bytes[i] = (char)(unit >> byte_shift(charset, i));
}

static uint32_t unit_at(const Charset *charset, Bytes bytes, size_t at) {
    uint32_t unit = 0;
    for (uint32_t i = 0; i < charset->unit_bytes; i++)
        unit |= (uint32_t)(uint8_t)bytes.data[at + i] << byte_shift(charset, i);
    return unit;
}

bool charset_encode(const Charset *charset, Bytes text, TextBuffer *out) {
    if (!charset->unit_bytes) return charset_decode(charset, text, out);
    if (charset->writes_mark && text.size > 0) put_unit(charset, BYTE_ORDER_MARK, out);
    for (size_t at = 0; at < text.size;) {
        uint32_t character = (uint32_t)code_point_next(text, &at);
        if (character > charset->max_code_point) return false;
        bool is_pair = charset->unit_bytes == 2 && character > UINT16_MAX;
        if (is_pair) put_unit(charset, U16_LEAD(character), out);
        put_unit(charset, is_pair ? U16_TRAIL(character) : character, out);
    }
    return true;
}

bool charset_decode(const Charset *charset, Bytes bytes, TextBuffer *out) {
    if (!charset->unit_bytes) {
        text_append(out, bytes);
        return utf8_is_valid(bytes);
    }
    if (bytes.size % charset->unit_bytes != 0) return false;
    Charset swapped = *charset;
    swapped.little_endian = true;
    bool may_have_mark = charset->reads_mark && bytes.size > 0;
    if (may_have_mark && unit_at(&swapped, bytes, 0) == BYTE_ORDER_MARK) charset = &swapped;
    size_t at = may_have_mark && unit_at(charset, bytes, 0) == BYTE_ORDER_MARK ? charset->unit_bytes : 0;
    for (; at < bytes.size; at += charset->unit_bytes) {
        uint32_t character = unit_at(charset, bytes, at);
        if (charset->unit_bytes == 2 && U16_IS_LEAD(character) && at + 2 < bytes.size) {
            uint32_t trail = unit_at(charset, bytes, at += 2);
            if (U16_IS_TRAIL(trail)) character = (uint32_t)U16_GET_SUPPLEMENTARY(character, trail);
        }
        if (character > charset->max_code_point || U_IS_SURROGATE(character)) return false;
        code_point_append(out, (int32_t)character);
    }
    return true;
}
