/* Splits Spark SQL into tokens, and steps through them. All tokens are made up front, so a parser can look ahead any
 * distance, and go back by restoring `position`. Keywords are ordinary words, since most may also be names. */
#pragma once

#include "base/arena.h"

typedef enum TokenKind {
    TOKEN_END,
    TOKEN_WORD,        /* a keyword or a bare name */
    TOKEN_QUOTED_NAME, /* `a b` */
    TOKEN_STRING,      /* 'a', "a", r'a'. The X of X'0A' is a word before it */
    TOKEN_INTEGER,     /* 1, 1L */
    TOKEN_DECIMAL,     /* 1.5, 1.5D */
    TOKEN_EXPONENT,    /* 1e3, 1.5e3BD */
    TOKEN_SYMBOL,      /* an operator, punctuation, either end of a hint, or a character that SQL has no use for */
} TokenKind;

typedef struct Token {
    TokenKind kind;
    char suffix;  /* of a number, in lower case: y, s, l, f, d, b (for BD) or 0 */
    Bytes source; /* as written */
    Bytes value;  /* a name or string without its quotes and escapes; a number without its suffix */
} Token;

typedef struct SqlLexer {
    Arena *arena;
    Bytes text;
    const Token *tokens; /* the last is TOKEN_END */
    uint32_t token_count, position;
} SqlLexer;

/* Takes the next token off the front of `*text`, for text that need not be SQL to its end. False if a comment is left
 * open. `*in_hint` is false at first. */
bool lexer_scan(Arena *arena, Bytes *text, bool *in_hint, Token *out);

/* Borrows `text`. */
FS_MUST_CHECK FsStatus lexer_start(Arena *arena, Bytes text, SqlLexer *out, FsError *err);

static inline const Token *lexer_peek(const SqlLexer *lexer, uint32_t ahead) {
    return &lexer->tokens[FS_MIN(lexer->position + ahead, lexer->token_count - 1)];
}

/* Returns the token at the position and steps past it, but never past the end. */
static inline const Token *lexer_next(SqlLexer *lexer) {
    const Token *token = lexer_peek(lexer, 0);
    lexer->position += token->kind != TOKEN_END;
    return token;
}

/* Whether the token is this symbol, or this word in any letter case. */
bool token_is(const Token *token, const char *text);

/* Steps past the word or symbol if it is next. So that `array<array<int>>` closes twice, ">>" and ">>>" are runs of ">"
 * tokens, and only these two functions see them whole. */
bool lexer_accept(SqlLexer *lexer, const char *text);
FS_MUST_CHECK FsStatus lexer_expect(SqlLexer *lexer, const char *text, FsError *err);

/* Takes a bare or quoted name. */
FS_MUST_CHECK FsStatus lexer_expect_name(SqlLexer *lexer, const char **out, FsError *err);
/* Takes one string or several in a row, which are joined. */
FS_MUST_CHECK FsStatus lexer_expect_string(SqlLexer *lexer, Bytes *out, FsError *err);

/* Sets a parse error that shows the line of `token` with a mark under it. */
void lexer_error(const SqlLexer *lexer, const Token *token, FsError *err, const char *condition, const char *format,
                 ...) FS_PRINTF(5, 6);
#define lexer_fail(lexer, token, err, ...) (lexer_error(lexer, token, err, __VA_ARGS__), FS_FAILED)

/* PARSE_SYNTAX_ERROR at the position. `expected` describes what should be there, or is NULL. */
void lexer_syntax_error(const SqlLexer *lexer, const char *expected, FsError *err);
#define lexer_fail_syntax(lexer, expected, err) (lexer_syntax_error(lexer, expected, err), FS_FAILED)
