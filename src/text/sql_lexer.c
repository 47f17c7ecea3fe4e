#include "text/sql_lexer.h"

#include <unicode/uchar.h>
#include <unicode/utf8.h>

#include "base/text_buffer.h"
#include "text/scanner.h"

enum { MAX_TEXT_BYTES = INT32_MAX, SHOWN_BYTES = 120 };

static bool starts_with(const Scanner *scanner, const char *prefix) {
    return scanner_rest(scanner).size >= strlen(prefix) && memcmp(scanner->at, prefix, strlen(prefix)) == 0;
}

/* Negative at the end and for bad UTF-8. */
static UChar32 next_character(Scanner *scanner) {
    if (scanner_done(scanner)) return -1;
    int32_t size = 0;
    UChar32 character;
    U8_NEXT(scanner->at, size, (int32_t)scanner_rest(scanner).size, character);
    scanner->at += size;
    return character;
}

static bool accept_character(Scanner *scanner, bool (*is_wanted)(UChar32)) {
    Scanner ahead = *scanner;
    UChar32 character = next_character(&ahead);
    if (character < 0 || !is_wanted(character)) return false;
    *scanner = ahead;
    return true;
}

static bool is_space(UChar32 character) {
    return u_isUWhiteSpace(character) && character != 0x85 && character != 0x2029;
}
static bool is_word_part(UChar32 character) {
    return character == '_' || (character >= '0' && character <= '9') || u_isalpha(character);
}

/* False if a comment is left open. */
static bool skip_comment(Scanner *scanner) {
    size_t depth = 0;
    do {
        if (scanner_done(scanner)) return false;
        bool opens = starts_with(scanner, "/*") && !starts_with(scanner, "/*+"), closes = starts_with(scanner, "*/");
        depth = depth + opens - closes;
        scanner->at += opens || closes ? 2 : 1;
    } while (depth > 0);
    return true;
}

static bool skip_space_and_comments(Scanner *scanner) {
    for (;;) {
        if (starts_with(scanner, "--")) {
            while (!scanner_done(scanner) && *scanner->at != '\n' && *scanner->at != '\r')
                scanner->at += starts_with(scanner, "\\\n") ? 2 : 1;
        } else if (starts_with(scanner, "/*") && !starts_with(scanner, "/*+")) {
            if (!skip_comment(scanner)) return false;
        } else if (!accept_character(scanner, is_space)) {
            return true;
        }
    }
}

static bool scan_code(Scanner *scanner, int digit_count, uint32_t radix, uint32_t *out) {
    if (scanner_rest(scanner).size < (size_t)digit_count) return false;
    *out = 0;
    for (int i = 0; i < digit_count; i++) {
        char letter = ascii_lower(scanner->at[i]);
        uint32_t digit = ascii_is_digit(letter) ? (uint32_t)(letter - '0') : letter >= 'a' ? letter - 'a' + 10U : radix;
        if (digit >= radix) return false;
        *out = *out * radix + digit;
    }
    scanner->at += digit_count;
    return true;
}

/* \u00e9, \U0001F600 or \101, after the backslash. */
static bool scan_numeric_escape(Scanner *scanner, uint32_t *code) {
    Scanner ahead = *scanner;
    bool found = scanner_accept(&ahead, 'u')   ? scan_code(&ahead, 4, 16, code)
                 : scanner_accept(&ahead, 'U') ? scan_code(&ahead, 8, 16, code)
                                               : scan_code(&ahead, 3, 8, code) && *code < 0x80;
    if (found) *scanner = ahead;
    return found;
}

static void append_escape(Scanner *scanner, TextBuffer *out) {
    uint32_t code, trail;
    if (scan_numeric_escape(scanner, &code)) {
        Scanner ahead = *scanner;
        if (U16_IS_LEAD(code) && scanner_accept(&ahead, '\\') && scan_numeric_escape(&ahead, &trail) &&
            U16_IS_TRAIL(trail)) {
            code = (uint32_t)U16_GET_SUPPLEMENTARY(code, trail);
            *scanner = ahead;
        }
        if (U8_LENGTH(code) == 0) code = '?';
        char *bytes = text_extend(out, U8_LENGTH(code));
        int size = 0;
        U8_APPEND_UNSAFE(bytes, size, code);
        return;
    }
    static const char letters[] = "0bnrtZ", meanings[] = "\0\b\n\r\t\x1a";
    char letter = *scanner->at++;
    const char *known = letter ? strchr(letters, letter) : NULL;
    if (letter == '%' || letter == '_') text_putc(out, '\\'); /* left for LIKE */
    text_putc(out, (char)(known ? meanings[known - letters] : letter));
}

/* False if the quote is left open. */
static bool scan_quoted(Arena *arena, Scanner *scanner, bool is_raw, Token *token) {
    char quote = *scanner->at++;
    token->kind = quote == '`' ? TOKEN_QUOTED_NAME : TOKEN_STRING;
    TextBuffer value = text_make(arena);
    for (;;) {
        if (scanner_done(scanner)) return false;
        char character = *scanner->at++;
        if (character == quote && (is_raw || !scanner_accept(scanner, quote))) break;
        if (character == '\\' && quote != '`' && !is_raw && !scanner_done(scanner))
            append_escape(scanner, &value);
        else
            text_putc(&value, character);
    }
    token->value = (Bytes){text_string(&value), value.size};
    return true;
}

/* A number that runs on into a word is not one: `1a` is a name, and `t.1a` a qualified one. */
static bool scan_number(Scanner *scanner, bool allow_point, Token *token) {
    Scanner ahead = *scanner;
    uint64_t ignored;
    size_t digits = scanner_digits(&ahead, &ignored);
    bool has_point = allow_point && scanner_accept(&ahead, '.');
    if (digits + scanner_digits(&ahead, &ignored) == 0) return false;
    TokenKind kind = has_point ? TOKEN_DECIMAL : TOKEN_INTEGER;
    Scanner exponent = ahead;
    if (scanner_accept_word(&exponent, "e")) {
        scanner_minus(&exponent);
        if (scanner_digits(&exponent, &ignored) > 0) {
            kind = TOKEN_EXPONENT;
            ahead = exponent;
        }
    }
    Bytes value = {scanner->at, (size_t)(ahead.at - scanner->at)};
    char suffix = ascii_lower(scanner_peek(&ahead));
    if (suffix && strchr(kind == TOKEN_INTEGER ? "yslfd" : "fd", suffix))
        ahead.at++;
    else if (!scanner_accept_word(&ahead, "bd"))
        suffix = 0;
    if (accept_character(&ahead, is_word_part)) return false;
    *token = (Token){.kind = kind, .suffix = suffix, .value = value};
    *scanner = ahead;
    return true;
}

static void scan_symbol(Scanner *scanner, bool *in_hint) {
    static const char *const symbols[] = {
        "/*+", "<=>", "==", "<>", "!=", "<=", "!>", ">=", "!<", "<<", "||", "|>", "::", "->", "=>", "*/"};
    for (size_t i = 0; i < FS_COUNT_OF(symbols); i++) {
        if (!starts_with(scanner, symbols[i]) || (symbols[i][0] == '*' && !*in_hint)) continue;
        if (strchr(symbols[i], '*')) *in_hint = symbols[i][0] == '/';
        scanner->at += strlen(symbols[i]);
        return;
    }
    next_character(scanner);
}

static void scan_token(Arena *arena, Scanner *scanner, bool *in_hint, Token *token) {
    Scanner start = *scanner;
    bool is_raw = scanner_accept_word(scanner, "r");
    char first = scanner_peek(scanner);
    bool is_quoted = first == '\'' || first == '"' || (first == '`' && !is_raw);
    if (!is_quoted) *scanner = start;
    if (is_quoted) {
        /* No rule takes an unclosed quote, so the parser reports it where it stands. */
        if (!scan_quoted(arena, scanner, is_raw, token)) token->kind = TOKEN_SYMBOL;
    } else if (!scan_number(scanner, true, token) && !scan_number(scanner, false, token)) {
        while (accept_character(scanner, is_word_part)) token->kind = TOKEN_WORD;
        if (token->kind != TOKEN_WORD) {
            token->kind = TOKEN_SYMBOL;
            scan_symbol(scanner, in_hint);
        }
    }
    token->source = (Bytes){start.at, (size_t)(scanner->at - start.at)};
    if (!token->value.data) token->value = token->source;
}

bool lexer_scan(Arena *arena, Bytes *text, bool *in_hint, Token *out) {
    Scanner scanner = {text->data, text->data + text->size};
    *out = (Token){.kind = TOKEN_END, .source = {scanner.end, 0}};
    if (!skip_space_and_comments(&scanner)) return false;
    if (!scanner_done(&scanner)) scan_token(arena, &scanner, in_hint, out);
    *text = scanner_rest(&scanner);
    return true;
}

FsStatus lexer_start(Arena *arena, Bytes text, SqlLexer *out, FsError *err) {
    if (text.size > MAX_TEXT_BYTES) return fs_fail(err, "SIZE_LIMIT_EXCEEDED", "The SQL text is longer than 2 GiB.");
    *out = (SqlLexer){.arena = arena, .text = text.size ? text : bytes_of("")};
    text = out->text;
    Token *tokens = NULL;
    bool in_hint = false;
    for (size_t capacity = 0;;) {
        if (out->token_count == capacity) {
            size_t old_bytes = capacity * sizeof(Token);
            capacity = FS_MAX(2 * capacity, 16);
            FS_TRY(arena_try_grow(arena, &tokens, old_bytes, capacity * sizeof(Token), err));
            out->tokens = tokens;
        }
        Token *token = &tokens[out->token_count++];
        if (!lexer_scan(arena, &text, &in_hint, token))
            return lexer_fail(out, token, err, "UNCLOSED_BRACKETED_COMMENT", "A comment is not closed with */.");
        if (token->kind == TOKEN_END) return FS_OK;
    }
}

bool token_is(const Token *token, const char *text) {
    return (token->kind == TOKEN_WORD || token->kind == TOKEN_SYMBOL) && text_is_word(token->source, text);
}

bool lexer_accept(SqlLexer *lexer, const char *text) {
    const Token *first = lexer_peek(lexer, 0);
    if (text[0] != '>' || text[1] != '>') return token_is(first, text) && lexer_next(lexer);
    uint32_t run = 0;
    while (run < 3 && token_is(lexer_peek(lexer, run), ">") &&
           lexer_peek(lexer, run)->source.data == first->source.data + run)
        run++;
    if (run != strlen(text)) return false;
    lexer->position += run;
    return true;
}

FsStatus lexer_expect(SqlLexer *lexer, const char *text, FsError *err) {
    if (lexer_accept(lexer, text)) return FS_OK;
    return lexer_fail_syntax(lexer, arena_printf(lexer->arena, "'%s'", text), err);
}

FsStatus lexer_expect_name(SqlLexer *lexer, const char **out, FsError *err) {
    TokenKind kind = lexer_peek(lexer, 0)->kind;
    if (kind != TOKEN_WORD && kind != TOKEN_QUOTED_NAME) return lexer_fail_syntax(lexer, "a name", err);
    *out = arena_string(lexer->arena, lexer_next(lexer)->value);
    return FS_OK;
}

FsStatus lexer_expect_string(SqlLexer *lexer, Bytes *out, FsError *err) {
    if (lexer_peek(lexer, 0)->kind != TOKEN_STRING) return lexer_fail_syntax(lexer, "a string", err);
    TextBuffer joined = text_make(lexer->arena);
    while (lexer_peek(lexer, 0)->kind == TOKEN_STRING) text_append(&joined, lexer_next(lexer)->value);
    *out = (Bytes){text_string(&joined), joined.size};
    return FS_OK;
}

static size_t count_characters(const char *start, const char *end) {
    size_t count = 0;
    for (; start < end; start++) count += !U8_IS_TRAIL(*start);
    return count;
}

/* How much of the text from `start` is worth showing: whole characters of one line. */
static int shown_size(const char *start, const char *end) {
    const char *at = start;
    while (at < end && *at != '\n' && (at - start < SHOWN_BYTES || U8_IS_TRAIL(*at))) at++;
    return (int)(at - start);
}

void lexer_error(const SqlLexer *lexer, const Token *token, FsError *err, const char *condition, const char *format,
                 ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *message = arena_vprintf(lexer->arena, format, arguments);
    va_end(arguments);

    const char *place = token->source.data, *line_start = lexer->text.data;
    size_t line = 1;
    for (const char *at = line_start; at < place; at++) {
        if (*at != '\n') continue;
        line++;
        line_start = at + 1;
    }
    const char *shown = place - FS_MIN(place - line_start, SHOWN_BYTES);
    while (shown < place && U8_IS_TRAIL(*shown)) shown++;
    TextBuffer dashes = text_make(lexer->arena);
    text_repeat(&dashes, '-', count_characters(shown, place));
    error_set(err, condition, "%s (line %zu, pos %zu)\n\n== SQL ==\n%.*s\n%s^^^\n", message, line,
              count_characters(line_start, place),
              (int)(place - shown) + shown_size(place, lexer->text.data + lexer->text.size), shown,
              text_string(&dashes));
    err->exception = EXCEPTION_PARSE;
    err->line = (uint32_t)line;
}

void lexer_syntax_error(const SqlLexer *lexer, const char *expected, FsError *err) {
    const Token *token = lexer_peek(lexer, 0);
    Bytes source = token->source;
    const char *place =
        token->kind == TOKEN_END
            ? "end of input"
            : arena_printf(lexer->arena, "'%.*s'", shown_size(source.data, source.data + source.size), source.data);
    lexer_error(lexer, token, err, "PARSE_SYNTAX_ERROR", "Syntax error at or near %s%s%s.", place,
                expected ? ": expected " : "", expected ? expected : "");
}
