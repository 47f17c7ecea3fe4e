#include "text/base64.h"

void base64_print(char *out, Bytes bytes) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t at = 0; at < bytes.size; at += 3) {
        size_t count = FS_MIN(bytes.size - at, 3);
        uint32_t group = 0;
        for (size_t i = 0; i < 3; i++) group = group << 8 | (i < count ? (uint8_t)bytes.data[at + i] : 0);
        for (size_t i = 0; i < 4; i++) *out++ = (char)(i <= count ? digits[group >> (18 - 6 * i) & 63] : '=');
    }
}

int base64_digit_value(char digit) {
    if (digit >= 'A' && digit <= 'Z') return digit - 'A';
    if (digit >= 'a' && digit <= 'z') return digit - 'a' + 26;
    if (digit >= '0' && digit <= '9') return digit - '0' + 52;
    return digit == '+' ? 62 : digit == '/' ? 63 : -1;
}

bool base64_parse(Bytes text, char *out, size_t *size) {
    *size = 0;
    for (size_t at = 0;; at += 4) {
        while (at < text.size && (uint8_t)text.data[at] <= ' ') at++;
        if (text.size - at < 4) return at == text.size;
        const char *digits = text.data + at;
        int count = digits[3] != '=' ? 4 : digits[2] != '=' ? 3 : 2;
        uint32_t group = 0;
        for (int i = 0; i < 4; i++) {
            int value = i < count ? base64_digit_value(digits[i]) : 0;
            if (value < 0) return false;
            group = group << 6 | (uint32_t)value;
        }
        for (int i = 0; i < count - 1; i++) out[(*size)++] = (char)(group >> (16 - 8 * i));
    }
}
