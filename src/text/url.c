#include "text/url.h"

#include <arpa/inet.h>
#include <unicode/uchar.h>

#include "text/binary_text.h"
#include "text/characters.h"
#include "text/scanner.h"

/* What each part may hold besides letters, digits, marks, escapes and visible characters beyond ASCII. */
#define MARKS "_-!.~'()*"
#define IN_USER_INFO ";:&=+$,"
#define IN_AUTHORITY IN_USER_INFO "@"
#define IN_PATH IN_AUTHORITY "/"
#define ANYWHERE IN_PATH "?[]"

static bool is_alphanumeric(char character) { return ascii_is_letter(character) || ascii_is_digit(character); }

/* -1 unless two hexadecimal digits follow the "%" at `at`. */
static int escape_value(Bytes text, size_t at) {
    if (text.size - at < 3) return -1;
    int high = hex_digit_value(text.data[at + 1]), low = hex_digit_value(text.data[at + 2]);
    return high < 0 || low < 0 ? -1 : high << 4 | low;
}

static bool holds_only(Bytes text, const char *allowed) {
    for (size_t at = 0; at < text.size;) {
        char character = text.data[at];
        if (character & 0x80) {
            if (U_GET_GC_MASK(code_point_next(text, &at)) & (U_GC_Z_MASK | U_GC_CC_MASK)) return false;
            continue;
        }
        if (!is_alphanumeric(character) && !ascii_is_one_of(character, allowed) && !ascii_is_one_of(character, MARKS) &&
            (character != '%' || escape_value(text, at) < 0))
            return false;
        at++;
    }
    return true;
}

static Bytes take_until(Scanner *scanner, const char *stops) {
    const char *start = scanner->at;
    while (!scanner_done(scanner) && (is_alphanumeric(*scanner->at) || !ascii_is_one_of(*scanner->at, stops)))
        scanner->at++;
    return (Bytes){start, (size_t)(scanner->at - start)};
}

static bool is_word_of(Bytes text, const char *besides_alphanumerics) {
    for (size_t i = 0; i < text.size; i++)
        if (!is_alphanumeric(text.data[i]) && !ascii_is_one_of(text.data[i], besides_alphanumerics)) return false;
    return text.size > 0;
}

static bool is_ipv4(Bytes host) {
    Scanner scanner = scanner_of(host);
    for (int part = 0; part < 4; part++) {
        uint64_t value;
        if ((part > 0 && !scanner_accept(&scanner, '.')) || !scanner_digits(&scanner, &value) || value > UINT8_MAX)
            return false;
    }
    return scanner_done(&scanner);
}

static bool is_ipv6(Bytes text) {
    Scanner scanner = scanner_of(text);
    Bytes address = take_until(&scanner, "%");
    char terminated[INET6_ADDRSTRLEN] = {0};
    if (address.size >= sizeof(terminated) || !is_word_of(address, ":.")) return false;
    bytes_write(terminated, address);
    return inet_pton(AF_INET6, terminated, &(struct in6_addr){0}) == 1 &&
           (!scanner_accept(&scanner, '%') || is_word_of(scanner_rest(&scanner), "_."));
}

static bool is_host_name(Bytes host) {
    Scanner scanner = scanner_of(host);
    Bytes label;
    do {
        label = take_until(&scanner, ".");
        if (!is_word_of(label, "-") || label.data[0] == '-' || label.data[label.size - 1] == '-') return false;
    } while (scanner_accept(&scanner, '.') && !scanner_done(&scanner));
    return label.data == host.data || ascii_is_letter(label.data[0]);
}

static bool parse_server(Url *url) {
    Scanner scanner = scanner_of(url->authority);
    Bytes user_info = memchr(url->authority.data, '@', url->authority.size) ? take_until(&scanner, "@") : (Bytes){0};
    scanner_accept(&scanner, '@');
    Bytes host = take_until(&scanner, scanner_peek(&scanner) == '[' ? "]" : ":");
    host.size += scanner_accept(&scanner, ']');
    uint64_t port = 0;
    if (scanner_accept(&scanner, ':')) scanner_digits(&scanner, &port);
    if (!scanner_done(&scanner) || port > INT32_MAX || host.size == 0 || !holds_only(user_info, IN_USER_INFO))
        return false;
    bool has_brackets = host.data[0] == '[' && host.data[host.size - 1] == ']';
    if (has_brackets ? !is_ipv6(bytes_between(host, 1, host.size - 1)) : !is_ipv4(host) && !is_host_name(host))
        return false;
    url->user_info = user_info;
    url->host = host;
    return true;
}

/* An authority that is no user, host and port may still be valid, without having those parts. */
static bool parse_hierarchy(Scanner *scanner, Url *url) {
    if (scanner_accept_word(scanner, "//")) {
        Bytes authority = take_until(scanner, "/?#");
        if (authority.size == 0 && scanner_done(scanner)) return false;
        if (authority.size > 0) url->authority = authority;
        if (authority.size > 0 && !parse_server(url) && !holds_only(authority, IN_AUTHORITY)) return false;
    }
    url->path = take_until(scanner, "?#");
    if (scanner_accept(scanner, '?')) url->query = take_until(scanner, "#");
    url->file = (Bytes){url->path.data, (size_t)(scanner->at - url->path.data)};
    return holds_only(url->path, IN_PATH) && holds_only(url->query, ANYWHERE);
}

bool url_parse(Bytes text, Url *out) {
    *out = (Url){0};
    Scanner scanner = {text.data, text.data + text.size};
    Bytes scheme = take_until(&scanner, ":/?#");
    if (scanner_accept(&scanner, ':')) {
        if (!is_word_of(scheme, "+-.") || !ascii_is_letter(scheme.data[0])) return false;
        out->scheme = scheme;
    } else {
        scanner.at = text.data;
    }
    if (out->scheme.data && scanner_peek(&scanner) != '/') {
        Bytes opaque = take_until(&scanner, "#");
        if (opaque.size == 0 || !holds_only(opaque, ANYWHERE)) return false;
    } else if (!parse_hierarchy(&scanner, out)) {
        return false;
    }
    if (scanner_accept(&scanner, '#')) out->fragment = scanner_rest(&scanner);
    return holds_only(out->fragment, ANYWHERE);
}

void url_encode(TextBuffer *out, Bytes text) {
    for (size_t i = 0; i < text.size; i++) {
        char character = text.data[i];
        bool is_safe = is_alphanumeric(character) || ascii_is_one_of(character, "-_.*");
        text_putc(out, (char)(is_safe ? character : character == ' ' ? '+' : '%'));
        if (!is_safe && character != ' ') hex_print(out, (Bytes){&character, 1}, true);
    }
}

bool url_decode(TextBuffer *out, Bytes text) {
    char *next = text_extend(out, text.size);
    for (size_t at = 0; at < text.size; at++) {
        int value = text.data[at] == '+' ? ' ' : (uint8_t)text.data[at];
        if (value == '%') {
            /* Java reads the two characters as a number, which may have a sign. */
            bool has_plus = text.size - at > 2 && text.data[at + 1] == '+';
            value = has_plus ? hex_digit_value(text.data[at + 2]) : escape_value(text, at);
            if (value < 0) return false;
            at += 2;
        }
        *next++ = (char)value;
    }
    out->size = (size_t)(next - out->data);
    return true;
}
