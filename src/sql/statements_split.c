/* Finds where statements end, without parsing them. */
#include "sql/statements.h"

const char *raw_setting_start(Arena *arena, Bytes text) {
    Token tokens[3] = {0};
    bool in_hint = false;
    if (text.size == 0 || !lexer_scan(arena, &text, &in_hint, &tokens[0]) || !token_is(&tokens[0], "SET")) return NULL;
    const char *start = text.data;
    if (lexer_scan(arena, &text, &in_hint, &tokens[1])) lexer_scan(arena, &text, &in_hint, &tokens[2]);
    return is_raw_setting(&tokens[0], &tokens[1], &tokens[2]) ? start : NULL;
}

/* Only backquotes can protect a semicolon here. */
static const char *raw_end(const char *next, const char *end) {
    for (bool is_quoted = false; next < end && (*next != ';' || is_quoted); next++) is_quoted ^= *next == '`';
    return next;
}

bool sql_take_statement(Arena *scratch, Bytes *script, Bytes *out) {
    Bytes rest = *script;
    ArenaMark mark = arena_mark(scratch);
    const char *start = NULL, *end = rest.data + rest.size, *raw = raw_setting_start(scratch, rest);
    const char *semicolon = raw ? raw_end(raw, end) : end;
    bool in_hint = false;
    for (Token token;; arena_rewind(scratch, mark)) {
        bool is_closed = lexer_scan(scratch, &rest, &in_hint, &token);
        if (!start) start = is_closed ? token.source.data : rest.data;
        if (token_is(&token, ";")) semicolon = token.source.data;
        if (raw || semicolon < end || token.kind == TOKEN_END) break;
    }
    *out = (Bytes){start, (size_t)(semicolon - start)};
    const char *next = semicolon + (semicolon < end);
    *script = (Bytes){next, (size_t)(end - next)};
    return semicolon < end;
}
