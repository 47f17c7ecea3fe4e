#include "text/binary_text.h"

#include "text/base64.h"
#include "text/characters.h"

enum { BASE64_LINE_BYTES = 76 / 4 * 3 };

void hex_print(TextBuffer *out, Bytes bytes, bool in_capitals) {
    char *restrict digits = text_extend(out, 2 * bytes.size);
    uint8_t letter_step = (uint8_t)((in_capitals ? 'A' : 'a') - '0' - 10);
    for (size_t i = 0; i < bytes.size; i++) { /* without a table, so that it vectorises */
        uint8_t high = (uint8_t)bytes.data[i] >> 4, low = bytes.data[i] & 15;
        digits[2 * i] = (char)('0' + high + (high > 9 ? letter_step : 0));
        digits[2 * i + 1] = (char)('0' + low + (low > 9 ? letter_step : 0));
    }
}

bool hex_parse(TextBuffer *out, Bytes text) {
    char *next = text_extend(out, (text.size + 1) / 2);
    for (size_t end = 2 - text.size % 2; end <= text.size; end += 2) {
        int high = end > 1 ? hex_digit_value(text.data[end - 2]) : 0, low = hex_digit_value(text.data[end - 1]);
        if (high < 0 || low < 0) return false;
        *next++ = (char)(high << 4 | low);
    }
    return true;
}

void base64_mime_print(TextBuffer *out, Bytes bytes) {
    for (size_t at = 0; at < bytes.size; at += BASE64_LINE_BYTES) {
        Bytes line = bytes_between(bytes, at, FS_MIN(at + BASE64_LINE_BYTES, bytes.size));
        if (at > 0) text_puts(out, "\r\n");
        base64_print(text_extend(out, base64_size(line.size)), line);
    }
}

bool base64_mime_parse(TextBuffer *out, Bytes text, bool strict) {
    char *next = text_extend(out, text.size);
    size_t digits = 0, padding = 0;
    uint32_t bits = 0;
    for (size_t at = 0; at < text.size; at++) {
        char character = text.data[at];
        int value = base64_digit_value(character);
        if (value >= 0) {
            if (padding > 0) return false;
            bits = bits << 6 | (uint32_t)value;
            if (++digits % 4 != 1) *next++ = (char)(bits >> (8 - 2 * (digits % 4)) % 8);
        } else if (character == '=') {
            if (digits % 4 < 2 || (++padding + digits % 4 > 4 && strict)) return false;
        } else if (strict ? character != ' ' && (character < '\t' || character > '\r')
                          : padding + digits % 4 == 3 && padding) {
            return false;
        }
    }
    out->size = (size_t)(next - out->data);
    return padding > 0 ? padding + digits % 4 >= 4 : digits % 4 != 1;
}

void uuid_print(TextBuffer *out, const char *bytes) {
    static const size_t groups[] = {4, 2, 2, 2, 6};
    for (size_t i = 0; i < FS_COUNT_OF(groups); bytes += groups[i++]) {
        if (i > 0) text_putc(out, '-');
        hex_print(out, (Bytes){bytes, groups[i]}, false);
    }
}
