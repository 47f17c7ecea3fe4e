/* Steps through short text, for hand-written parsers. */
#pragma once

#include "text/number_text.h"

typedef struct Scanner {
    const char *at, *end;
} Scanner;

static inline Scanner scanner_of(Bytes text) {
    const char *start = text.size ? text.data : "";
    return (Scanner){start, start + text.size};
}

static inline bool scanner_done(const Scanner *scanner) { return scanner->at == scanner->end; }
static inline Bytes scanner_rest(const Scanner *scanner) { return (Bytes){scanner->at, scanner->end - scanner->at}; }

/* Zero at the end. */
static inline char scanner_peek(const Scanner *scanner) { return (char)(scanner_done(scanner) ? 0 : *scanner->at); }

static inline bool scanner_accept(Scanner *scanner, char character) {
    if (scanner_done(scanner) || *scanner->at != character) return false;
    scanner->at++;
    return true;
}

/* Takes a sign if there is one, and answers whether it is a minus. */
static inline bool scanner_minus(Scanner *scanner) {
    return !scanner_accept(scanner, '+') && scanner_accept(scanner, '-');
}

/* Takes `word` in any letter case. */
static inline bool scanner_accept_word(Scanner *scanner, const char *word) {
    size_t size = strlen(word);
    if (scanner_rest(scanner).size < size || !text_is_word((Bytes){scanner->at, size}, word)) return false;
    scanner->at += size;
    return true;
}

/* Answers whether there was any. */
static inline bool scanner_skip_space(Scanner *scanner) {
    const char *start = scanner->at;
    while (!scanner_done(scanner) && (uint8_t)*scanner->at <= ' ') scanner->at++;
    return scanner->at != start;
}

/* Takes a run of digits and returns its length. A value too large for `out` gives UINT64_MAX. */
static inline size_t scanner_digits(Scanner *scanner, uint64_t *out) {
    const char *start = scanner->at;
    uint64_t value = 0;
    for (; ascii_is_digit(scanner_peek(scanner)); scanner->at++)
        value = value >= UINT64_MAX / 10 ? UINT64_MAX : value * 10 + (uint64_t)(*scanner->at - '0');
    *out = value;
    return (size_t)(scanner->at - start);
}

/* Takes the digits after a point, keeps the first six, and returns how many there were. */
static inline size_t scanner_micros(Scanner *scanner, int64_t *out) {
    const char *start = scanner->at;
    *out = 0;
    for (int64_t weight = 100000; ascii_is_digit(scanner_peek(scanner)); weight /= 10)
        *out += weight * (*scanner->at++ - '0');
    return (size_t)(scanner->at - start);
}
