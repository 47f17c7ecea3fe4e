#include "sql/parser.h"

/* With its offset, so that it means one instant in any zone. */
static const char *parse_instant(Parser *parser) {
    const SqlContext *context = parser->context;
    const Token *start = peek(parser, 0);
    Expr *instant = syntax_node(parser->arena, EXPR_CAST, ARGS(parse_value(parser)));
    instant->type = &type_timestamp;
    instant->has_cast_mode = true;
    instant->cast_mode = CAST_TRY;
    const Expr *pattern = string_literal(parser, bytes_of("yyyy-MM-dd HH:mm:ss.SSSSSSXXX"));
    const Expr *printed = syntax_call(parser->arena, "date_format", ARGS(instant, pattern));
    Bytes text = bytes_of("");
    if (parser->failed) return "";
    if (context->evaluate_text(context->evaluate_context, printed, &text) == FS_OK)
        return arena_string(parser->arena, text);
    if (error_is_fatal(context->err)) {
        parser_note(parser, FS_FAILED);
    } else {
        parser_fail(parser, start, "INVALID_TIME_TRAVEL_TIMESTAMP_EXPR.INPUT", "This is not a constant timestamp.");
        context->err->exception = EXCEPTION_ANALYSIS;
    }
    return "";
}

OptionList parse_time_travel(Parser *parser) {
    OptionList options = {0};
    uint32_t ahead = sees(parser, "FOR");
    const Token *word = peek(parser, ahead);
    if (!is_one_of(word, "VERSION SYSTEM_VERSION TIMESTAMP SYSTEM_TIME") || !token_is(peek(parser, ahead + 1), "AS"))
        return options;
    takes(parser, "FOR");
    advance(parser);
    expect(parser, "AS OF");
    if (is_one_of(word, "TIMESTAMP SYSTEM_TIME")) {
        list_push(parser->arena, &options, (Option){"timestampAsOf", parse_instant(parser)});
        return options;
    }
    const Token *version = peek(parser, 0);
    if (version->kind != TOKEN_INTEGER && version->kind != TOKEN_STRING) parser_fail_syntax(parser, "a version");
    list_push(parser->arena, &options, (Option){"versionAsOf", arena_string(parser->arena, advance(parser)->value)});
    return options;
}
