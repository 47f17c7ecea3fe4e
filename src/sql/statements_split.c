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

bool sql_first_statement(Arena *scratch, Bytes script, Bytes *out) {
    ArenaMark mark = arena_mark(scratch);
    const char *start = NULL, *end = script.data + script.size, *raw = raw_setting_start(scratch, script);
    const char *semicolon = raw ? raw_end(raw, end) : end;
    bool in_hint = false;
    for (Token token;; arena_rewind(scratch, mark)) {
        bool is_closed = lexer_scan(scratch, &script, &in_hint, &token);
        if (!start) start = is_closed ? token.source.data : script.data;
        if (token_is(&token, ";")) semicolon = token.source.data;
        if (raw || semicolon < end || token.kind == TOKEN_END) break;
    }
    *out = (Bytes){start, (size_t)(semicolon - start)};
    return semicolon < end;
}
