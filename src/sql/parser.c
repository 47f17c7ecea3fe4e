/* Stepping through tokens, and failing. */
#include "sql/parser.h"

#include <strings.h>

#include "base/nesting.h"

FsStatus parser_start(const SqlContext *context, Bytes text, Parser *out) {
    Arena *arena = context->arena;
    *out = (Parser){context, arena};
    FS_TRY(lexer_start(arena, text, &out->lexer, context->err));
    uint32_t count = out->lexer.token_count, *closers;
    FS_TRY(arena_try_alloc(arena, count * sizeof(*closers), &closers, context->err));
    IndexList open = {0};
    for (uint32_t i = 0; i < count; i++) {
        Token *token = (Token *)&out->lexer.tokens[i];
        closers[i] = count - 1;
        if (token_is(token, "(")) list_push(arena, &open, i);
        if (token_is(token, ")") && open.count > 0) closers[open.items[--open.count]] = i;
        if (token->kind == TOKEN_STRING && *token->source.data == '"' && context->settings->double_quoted_names)
            token->kind = TOKEN_QUOTED_NAME;
    }
    out->closers = closers;
    out->query_stops = arena_new_array(arena, uint32_t, count);
    return FS_OK;
}

FsStatus parser_finish(Parser *parser) {
    if (peek(parser, 0)->kind != TOKEN_END) parser_fail_syntax(parser, NULL);
    check_windows_defined(parser, 0);
    return parser->failed ? FS_FAILED : arena_check(parser->arena, parser->context->err);
}

/* Compares the token with the first of `*words`, and steps past that. */
static bool matches_next(const Token *token, const char **words) {
    const char *word = *words;
    size_t size = strcspn(word, " ");
    *words += size + (word[size] == ' ');
    return (token->kind == TOKEN_WORD || token->kind == TOKEN_SYMBOL) && token->source.size == size &&
           strncasecmp(token->source.data, word, size) == 0;
}

static int position_among(const Token *token, const char *choices) {
    for (int position = 0; *choices; position++)
        if (matches_next(token, &choices)) return position;
    return -1;
}

bool is_one_of(const Token *token, const char *choices) { return position_among(token, choices) >= 0; }

int takes_one_of(Parser *parser, const char *choices) {
    int position = position_among(peek(parser, 0), choices);
    if (position >= 0) advance(parser);
    return position;
}

/* How many tokens the words cover; 0 if they are not next. */
static uint32_t match(const Parser *parser, const char *words) {
    uint32_t count = 0;
    while (*words)
        if (!matches_next(peek(parser, count++), &words)) return 0;
    return count;
}

bool sees(const Parser *parser, const char *words) { return match(parser, words) > 0; }

bool takes(Parser *parser, const char *words) {
    uint32_t count = match(parser, words);
    parser->lexer.position += count;
    return count > 0;
}

void expect(Parser *parser, const char *words) {
    if (!takes(parser, words)) parser_fail_syntax(parser, arena_printf(parser->arena, "'%s'", words));
}

void parser_note(Parser *parser, FsStatus status) {
    if (status == FS_OK) return;
    parser->failed = true;
    parser->lexer.position = parser->lexer.token_count - 1;
}

void parser_fail(Parser *parser, const Token *token, const char *condition, const char *format, ...) {
    if (parser->failed) return;
    va_list arguments;
    va_start(arguments, format);
    const char *message = arena_vprintf(parser->arena, format, arguments);
    va_end(arguments);
    parser_note(parser, lexer_fail(&parser->lexer, token, parser->context->err, condition, "%s", message));
}

void parser_fail_syntax(Parser *parser, const char *expected) {
    if (!parser->failed) parser_note(parser, lexer_fail_syntax(&parser->lexer, expected, parser->context->err));
}

void parser_refuse(Parser *parser, const char *feature) {
    if (!parser->failed) parser_note(parser, fs_unsupported(parser->context->err, "%s", feature));
}

bool parser_enter(Parser *parser) {
    if (!parser->failed) parser_note(parser, nesting_check(++parser->depth, parser->context->err));
    if (!parser->failed) parser_note(parser, arena_check(parser->arena, parser->context->err));
    return !parser->failed;
}
