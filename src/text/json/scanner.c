#include "text/json/scanner.h"

#include "base/cpu.h"
#include "base/utf8.h"
#include "text/characters.h"
#include "text/number_text.h"

#if FS_X86
#include <emmintrin.h>
#endif

enum { MAX_NUMBER_BYTES = 1000, UNICODE_ESCAPE_DIGITS = 4 };

static const char escape_letters[] = "\"\\/bfnrt", escape_meanings[] = "\"\\/\b\f\n\r\t";

static FS_ALWAYS_INLINE size_t plain_size(const char *text, size_t size, char quote, bool *may_be_wide) {
    size_t at = 0;
#if FS_X86
    for (; at + sizeof(__m128i) <= size; at += sizeof(__m128i)) {
        __m128i bytes = _mm_loadu_si128((const __m128i_u *)(text + at));
        __m128i controls = _mm_cmpeq_epi8(_mm_min_epu8(bytes, _mm_set1_epi8(' ' - 1)), bytes);
        __m128i marks =
            _mm_or_si128(_mm_cmpeq_epi8(bytes, _mm_set1_epi8(quote)), _mm_cmpeq_epi8(bytes, _mm_set1_epi8('\\')));
        unsigned stops = (unsigned)_mm_movemask_epi8(_mm_or_si128(controls, marks));
        *may_be_wide |= ((unsigned)_mm_movemask_epi8(bytes) & (stops ^ (stops - 1))) != 0;
        if (stops) return at + (size_t)__builtin_ctz(stops);
    }
#endif
    /* In a word, subtracting from each byte sets the top bit of the first that is too small. */
    const uint64_t ones = UINT64_MAX / 255, tops = ones * 0x80;
    for (uint64_t word; at + sizeof(word) <= size; at += sizeof(word)) {
        memcpy(&word, text + at, sizeof(word));
        uint64_t stops = (word - ones * ' ') | ((word ^ ones * (uint8_t)quote) - ones) | ((word ^ ones * '\\') - ones);
        stops &= ~word & tops;
        *may_be_wide |= (word & tops) != 0;
        if (stops) return at + (size_t)__builtin_ctzll(stops) / 8;
    }
    for (; at < size && (uint8_t)text[at] >= ' ' && text[at] != quote && text[at] != '\\'; at++)
        *may_be_wide |= (uint8_t)text[at] >= 0x80;
    return at;
}

size_t json_plain_size(Bytes text, char quote, bool *may_be_wide) {
    return plain_size(text.data, text.size, quote, may_be_wide);
}

static FS_ALWAYS_INLINE JsonValue fail(JsonScanner *scanner) {
    if (!scanner->failed) scanner->failed_at = scanner->at;
    scanner->at = scanner->end;
    scanner->failed = true;
    return (JsonValue){JSON_IS_INVALID, .text = {scanner->at}};
}

static FS_ALWAYS_INLINE Bytes rest(const JsonScanner *scanner) {
    return (Bytes){scanner->at, (size_t)(scanner->end - scanner->at)};
}

/* Zero at the end. */
static FS_ALWAYS_INLINE char peek(const JsonScanner *scanner) {
    return (char)(scanner->at < scanner->end ? *scanner->at : 0);
}

static FS_ALWAYS_INLINE bool accept(JsonScanner *scanner, char character) {
    bool matches = peek(scanner) == character;
    scanner->at += matches;
    return matches;
}

static FS_ALWAYS_INLINE bool is_space(char character) {
    return character == ' ' || character == '\n' || character == '\r' || character == '\t';
}

static bool skip_comment(JsonScanner *scanner) {
    if (bytes_start_with(rest(scanner), bytes_of("//"))) {
        while (scanner->at < scanner->end && *scanner->at != '\n' && *scanner->at != '\r') scanner->at++;
        return true;
    }
    size_t end =
        bytes_start_with(rest(scanner), bytes_of("/*")) ? bytes_find(rest(scanner), 2, bytes_of("*/")) : NOT_FOUND;
    if (end != NOT_FOUND) scanner->at += end + 2;
    return end != NOT_FOUND;
}

/* The next character that counts, which it does not take. */
static FS_ALWAYS_INLINE char skip_space(JsonScanner *scanner) {
    for (;;) {
        char next = peek(scanner);
        if (FS_LIKELY(next > ' ' && next != '/')) return next;
        if (is_space(next))
            scanner->at++;
        else if (next != '/' || !(scanner->leniency & JSON_COMMENTS) || !skip_comment(scanner))
            return next;
    }
}

bool json_at_end(JsonScanner *scanner) {
    skip_space(scanner);
    return scanner->at == scanner->end;
}

/* -1 unless the text starts with four hexadecimal digits. */
static int32_t code_unit_at(Bytes text) {
    int32_t unit = 0;
    for (size_t i = 0; i < UNICODE_ESCAPE_DIGITS; i++) {
        if (i == text.size || hex_digit_value(text.data[i]) < 0) return -1;
        unit = unit << 4 | hex_digit_value(text.data[i]);
    }
    return unit;
}

/* Takes what follows a backslash. */
static bool accept_escape(JsonScanner *scanner) {
    if (scanner->at == scanner->end) return false;
    char letter = *scanner->at++;
    if (letter == 'u') return code_unit_at(rest(scanner)) >= 0;
    return memchr(escape_letters, letter, sizeof(escape_letters) - 1) || scanner->leniency & JSON_ANY_ESCAPE ||
           (letter == '\'' && scanner->leniency & JSON_SINGLE_QUOTES);
}

static FS_ALWAYS_INLINE JsonValue read_string(JsonScanner *scanner) {
    char quote = *scanner->at++;
    const char *start = scanner->at;
    bool has_escapes = false, may_be_wide = false;
    for (;;) {
        scanner->at += plain_size(scanner->at, rest(scanner).size, quote, &may_be_wide);
        if (scanner->at == scanner->end) return fail(scanner);
        char stop = *scanner->at++;
        if (FS_LIKELY(stop == quote)) break;
        if (stop == '\\' ? !accept_escape(scanner) : !(scanner->leniency & JSON_CONTROL_CHARACTERS))
            return fail(scanner);
        has_escapes |= stop == '\\';
    }
    return (JsonValue){JSON_IS_STRING, has_escapes, may_be_wide, {start, (size_t)(scanner->at - 1 - start)}};
}

static bool is_identifier_part(char character) {
    return ascii_is_letter(character) || ascii_is_digit(character) || character == '_' || character == '$' ||
           (uint8_t)character >= 0x80;
}

static JsonValue read_word(JsonScanner *scanner, const char *word, JsonKind kind) {
    Bytes text = {scanner->at, strlen(word)};
    if (!bytes_start_with(rest(scanner), bytes_of(word))) return fail(scanner);
    scanner->at += text.size;
    return is_identifier_part(peek(scanner)) ? fail(scanner) : (JsonValue){kind, .text = text};
}

bool json_is_non_number(Bytes text) {
    static const char *const words[] = {"NaN", "Infinity", "+Infinity", "-Infinity", "+INF", "-INF"};
    for (size_t i = 0; i < FS_COUNT_OF(words); i++)
        if (bytes_equal(text, bytes_of(words[i]))) return true;
    return false;
}

/* `start` is where the value began, before any minus. */
static JsonValue read_non_number(JsonScanner *scanner, const char *start) {
    accept(scanner, '+');
    while (is_identifier_part(peek(scanner))) scanner->at++;
    JsonValue number = {JSON_IS_FRACTION, .text = {start, (size_t)(scanner->at - start)}};
    return scanner->leniency & JSON_NON_NUMERIC_NUMBERS && json_is_non_number(number.text) ? number : fail(scanner);
}

static FS_ALWAYS_INLINE size_t skip_digits(JsonScanner *scanner) {
    const char *start = scanner->at, *at = start;
    while (at < scanner->end && ascii_is_digit(*at)) at++;
    scanner->at = at;
    return (size_t)(at - start);
}

static FS_ALWAYS_INLINE JsonValue read_number(JsonScanner *scanner) {
    JsonValue number = {JSON_IS_INTEGER, .text = {scanner->at}};
    accept(scanner, '-');
    bool starts_with_zero = peek(scanner) == '0';
    size_t digits = skip_digits(scanner);
    if (digits == 0) return read_non_number(scanner, number.text.data);
    if (starts_with_zero && digits > 1 && !(scanner->leniency & JSON_LEADING_ZEROS)) return fail(scanner);
    if (accept(scanner, '.')) {
        number.kind = JSON_IS_FRACTION;
        if (skip_digits(scanner) == 0) return fail(scanner);
    }
    if (accept(scanner, 'e') || accept(scanner, 'E')) {
        number.kind = JSON_IS_FRACTION;
        if (!accept(scanner, '-')) accept(scanner, '+');
        if (skip_digits(scanner) == 0) return fail(scanner);
    }
    number.text.size = (size_t)(scanner->at - number.text.data);
    bool runs_on = scanner->depth == 0 && scanner->at < scanner->end && !is_space(*scanner->at);
    return runs_on || number.text.size > MAX_NUMBER_BYTES ? fail(scanner) : number;
}

static FS_ALWAYS_INLINE JsonValue open_container(JsonScanner *scanner, JsonKind kind) {
    if (++scanner->depth > JSON_MAX_DEPTH) return fail(scanner);
    scanner->just_opened = true;
    return (JsonValue){kind, .text = {scanner->at++, 1}};
}

static FS_ALWAYS_INLINE JsonValue read_value(JsonScanner *scanner) {
    switch (skip_space(scanner)) {
    case '"': return read_string(scanner);
    case '\'': return scanner->leniency & JSON_SINGLE_QUOTES ? read_string(scanner) : fail(scanner);
    case '{': return open_container(scanner, JSON_IS_OBJECT);
    case '[': return open_container(scanner, JSON_IS_ARRAY);
    case 't': return read_word(scanner, "true", JSON_IS_TRUE);
    case 'f': return read_word(scanner, "false", JSON_IS_FALSE);
    case 'n': return read_word(scanner, "null", JSON_IS_NULL);
    default: return read_number(scanner);
    }
}

JsonValue json_next_value(JsonScanner *scanner) { return read_value(scanner); }

/* Field by field: copying the whole would wait for the stores that have just made it. */
static FS_ALWAYS_INLINE void put_value(JsonValue *out, JsonValue value) {
    out->kind = value.kind;
    out->has_escapes = value.has_escapes;
    out->may_be_wide = value.may_be_wide;
    out->text.data = value.text.data;
    out->text.size = value.text.size;
}

/* Steps to the next item of a container, or out of it. */
static FS_ALWAYS_INLINE bool next_item(JsonScanner *scanner, char closer) {
    bool is_first = scanner->just_opened;
    scanner->just_opened = false;
    if (skip_space(scanner) == closer) {
        scanner->at++;
        scanner->depth--;
        return false;
    }
    if (!is_first && !accept(scanner, ',')) fail(scanner);
    return !scanner->failed;
}

bool json_next_element(JsonScanner *scanner, JsonValue *element) {
    if (!next_item(scanner, ']')) return false;
    put_value(element, read_value(scanner));
    return !scanner->failed;
}

static JsonValue read_odd_name(JsonScanner *scanner) {
    if (peek(scanner) == '\'' && scanner->leniency & JSON_SINGLE_QUOTES) return read_string(scanner);
    JsonValue name = {JSON_IS_STRING, .may_be_wide = true, .text = {scanner->at}};
    while (is_identifier_part(peek(scanner)) || (peek(scanner) && strchr("@#*+-", peek(scanner)))) scanner->at++;
    name.text.size = (size_t)(scanner->at - name.text.data);
    return name.text.size > 0 && scanner->leniency & JSON_UNQUOTED_NAMES ? name : fail(scanner);
}

bool json_next_field(JsonScanner *scanner, JsonValue *name, JsonValue *value) {
    if (!next_item(scanner, '}')) return false;
    if (FS_LIKELY(skip_space(scanner) == '"'))
        put_value(name, read_string(scanner));
    else
        *name = read_odd_name(scanner);
    if (scanner->failed) return false;
    skip_space(scanner);
    bool has_colon = accept(scanner, ':');
    char first = (char)skip_space(scanner);
    if (has_colon && first == '"')
        put_value(value, read_string(scanner));
    else
        put_value(value, has_colon ? read_value(scanner) : fail(scanner));
    if (scanner->failed) scanner->failed_after_name = !has_colon || (first != '"' && first != '\'');
    return !scanner->failed;
}

void json_skip_container(JsonScanner *scanner, JsonKind kind) {
    JsonValue name, inner;
    while (kind == JSON_IS_ARRAY ? json_next_element(scanner, &inner) : json_next_field(scanner, &name, &inner))
        if (inner.kind >= JSON_IS_ARRAY) json_skip_container(scanner, inner.kind);
}

/* `*at` is past the "\u". Half of a surrogate pair is '?', as Java encodes it. */
static int32_t decode_unicode_escape(Bytes text, size_t *at) {
    int32_t unit = code_unit_at(bytes_from(text, *at));
    *at += UNICODE_ESCAPE_DIGITS;
    if (unit < 0xD800 || unit > 0xDFFF) return unit;
    int32_t low =
        bytes_start_with(bytes_from(text, *at), bytes_of("\\u")) ? code_unit_at(bytes_from(text, *at + 2)) : 0;
    if (unit >= 0xDC00 || low < 0xDC00 || low > 0xDFFF) return '?';
    *at += 2 + UNICODE_ESCAPE_DIGITS;
    return 0x10000 + ((unit - 0xD800) << 10) + (low - 0xDC00);
}

Bytes json_decode(Arena *arena, JsonValue string) {
    Bytes text = string.text;
    if (!string.has_escapes) return utf8_repair(arena, text);
    char *decoded = arena_alloc(arena, text.size), *out = decoded;
    for (size_t at = 0; at < text.size;) {
        const char *backslash = memchr(text.data + at, '\\', text.size - at);
        size_t end = backslash ? (size_t)(backslash - text.data) : text.size;
        out = bytes_write(out, bytes_between(text, at, end));
        if (!backslash) break;
        const char *known = memchr(escape_letters, backslash[1], sizeof(escape_letters) - 1);
        at = end + 2;
        if (backslash[1] == 'u')
            out += code_point_print(out, decode_unicode_escape(text, &at));
        else
            *out++ = (char)(known ? escape_meanings[known - escape_letters] : backslash[1]);
    }
    return utf8_repair(arena, (Bytes){decoded, (size_t)(out - decoded)});
}
