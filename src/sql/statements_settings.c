/* SET and RESET. */
#include <ctype.h>
#include <stdlib.h>

#include "catalog/config_keys.h"
#include "data/time_zone.h"
#include "sql/statements.h"
#include "text/number_text.h"

bool is_raw_setting(const Token *first, const Token *second, const Token *third) {
    if (!token_is(first, "SET") || token_is(second, "ROLE")) return false;
    if (is_one_of(second, "VAR VARIABLE")) return !is_name(third) && !token_is(third, "(");
    if (token_is(second, "CATALOG")) return !is_name(third) && third->kind != TOKEN_STRING;
    return !token_is(second, "TIME") || !token_is(third, "ZONE");
}

/* Takes all that follows the last token, but for spaces and semicolons at its end. */
static Bytes take_raw_text(Parser *parser) {
    Bytes last = peek(parser, 0)[-1].source, whole = parser->lexer.text;
    const char *start = last.data + last.size;
    Bytes text = text_trim((Bytes){start, (size_t)(whole.data + whole.size - start)});
    while (text.size > 0 && text.data[text.size - 1] == ';') text = text_trim((Bytes){text.data, text.size - 1});
    if (memchr(text.data, '\0', text.size)) parser_refuse(parser, "A NUL character in a setting");
    parser->lexer.position = parser->lexer.token_count - 1;
    return text;
}

static Bytes after(Bytes text, size_t size) { return text_trim((Bytes){text.data + size, text.size - size}); }

/* Takes `a name in backquotes` off the front. NULL if there is none. */
static const char *take_quoted(Parser *parser, Bytes *text) {
    Bytes rest = *text;
    Token token;
    bool in_hint = false;
    if (text->size == 0 || *text->data != '`' || !lexer_scan(parser->arena, &rest, &in_hint, &token) ||
        token.kind != TOKEN_QUOTED_NAME)
        return NULL;
    *text = text_trim(rest);
    return arena_string(parser->arena, token.value);
}

static const char *take_key(Parser *parser, Bytes *text) {
    const char *key = take_quoted(parser, text);
    if (key) return key;
    size_t size = 0;
    while (size < text->size && (isalnum((unsigned char)text->data[size]) || strchr("_.:\\", text->data[size]))) size++;
    if (size > 0) key = arena_string(parser->arena, (Bytes){text->data, size});
    *text = after(*text, size);
    return key;
}

/* NULL if it is not well formed. */
static const char *setting_value(Parser *parser, Bytes text) {
    Bytes rest = text;
    const char *quoted = take_quoted(parser, &rest);
    if (quoted && rest.size == 0) return quoted;
    return memchr(text.data, ';', text.size) ? NULL : arena_string(parser->arena, text);
}

static void parse_raw_setting(Parser *parser, Command *command) {
    const Token *set = peek(parser, 0) - 1;
    Bytes text = take_raw_text(parser);
    if (bytes_equal(text, bytes_of("-v"))) command->kind = COMMAND_SHOW_KEYS;
    if (text.size == 0 || command->kind == COMMAND_SHOW_KEYS) return;
    command->key = take_key(parser, &text);
    if (text.size > 0 && *text.data == '=') command->text = setting_value(parser, after(text, 1));
    if (!command->key || (text.size > 0 && !command->text))
        parser_fail(parser, set, "INVALID_SET_SYNTAX",
                    "Expected SET, SET key or SET key=value. Put a key with unusual characters, or a value with a "
                    "semicolon, in backquotes.");
}

static const char *parse_zone_offset(Parser *parser) {
    enum { MICROS = 1000000, MAX_SECONDS = 18 * 3600 };
    const Token *start = peek(parser, 0);
    const Expr *interval = sees(parser, "INTERVAL") ? parse_interval(parser) : NULL;
    if (!interval) parser_fail(parser, start, "_LEGACY_ERROR_TEMP_0045", "Invalid time zone displacement value.");
    if (!interval || parser->failed) return "";
    int64_t micros = (int64_t)vector_integer_at(interval->value, 0), seconds = llabs(micros / MICROS);
    if ((interval->value->type->kind != TYPE_DAY_TIME && micros != 0) || micros % MICROS || seconds > MAX_SECONDS)
        parser_fail(parser, start, "INVALID_INTERVAL_FORMAT.TIMEZONE_INTERVAL_OUT_OF_RANGE",
                    "A zone's offset is whole seconds, up to 18 hours either way.");
    if (seconds == 0) return "Z";
    return arena_printf(parser->arena, "%c%02d:%02d%s", micros < 0 ? '-' : '+', (int)(seconds / 3600),
                        (int)(seconds / 60 % 60),
                        seconds % 60 ? arena_printf(parser->arena, ":%02d", (int)(seconds % 60)) : "");
}

void parse_set(Parser *parser, Command *command) {
    command->kind = COMMAND_SET;
    if (is_raw_setting(peek(parser, 0) - 1, peek(parser, 0), peek(parser, 1))) {
        parse_raw_setting(parser, command);
    } else if (takes(parser, "TIME ZONE")) {
        command->key = CONFIG_TIME_ZONE;
        command->text = takes(parser, "LOCAL")                  ? time_zone_default_name()
                        : peek(parser, 0)->kind == TOKEN_STRING ? parse_text(parser)
                                                                : parse_zone_offset(parser);
    } else if (takes(parser, "CATALOG")) {
        command->kind = COMMAND_SET_CATALOG;
        if (peek(parser, 0)->kind == TOKEN_STRING)
            list_push(parser->arena, &command->name, parse_text(parser));
        else
            command->name = parse_dotted_name(parser);
    } else {
        advance(parser);
        parse_set_variables(parser, command);
    }
}

void parse_reset(Parser *parser, Command *command) {
    const Token *reset = peek(parser, 0) - 1;
    Bytes text = take_raw_text(parser);
    command->kind = COMMAND_RESET;
    command->key = take_key(parser, &text);
    if (text.size > 0)
        parser_fail(parser, reset, "INVALID_RESET_COMMAND_FORMAT",
                    "Expected RESET or RESET key. Put a key with unusual characters in backquotes.");
}
