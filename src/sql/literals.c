/* Literals, and the parameters that stand for them. */
#include <math.h>

#include "data/time_zone.h"
#include "functions/coercion.h"
#include "functions/kernel.h"
#include "sql/parser.h"
#include "text/datetime_text.h"
#include "text/number_text.h"

static const Expr *null_literal(Parser *parser) {
    return expr_literal(parser->arena, vector_new_nulls(parser->arena, &type_null, 1));
}

static const Expr *integer_literal(Parser *parser, const Type *type, Int128 value) {
    return expr_literal(parser->arena, vector_of_integer(parser->arena, type, value));
}

const Expr *string_literal(Parser *parser, Bytes text) {
    return expr_literal(parser->arena, vector_of_bytes(parser->arena, &type_string, text));
}

static const Expr *fail_range(Parser *parser, const Token *token, Bytes text, const Type *type) {
    parser_fail(parser, token, "INVALID_NUMERIC_LITERAL_RANGE", "The number %s is outside the range of %s.", text.data,
                type_simple_name(parser->arena, type));
    return null_literal(parser);
}

static const Expr *decimal_literal(Parser *parser, const Token *token, Bytes text) {
    DecimalText scanned;
    Int128 unscaled;
    if (decimal_scan(text, &scanned)) {
        int64_t scale = FS_MAX(scanned.scale, 0),
                precision = FS_MAX(scanned.precision - FS_MIN(scanned.scale, 0), scale);
        if (precision <= DECIMAL_MAX_PRECISION && decimal_from_scan(&scanned, (int)precision, (int)scale, &unscaled))
            return integer_literal(parser, type_decimal(parser->arena, (int)precision, (int)scale), unscaled);
    }
    parser_fail(parser, token, "DECIMAL_PRECISION_EXCEEDS_MAX_PRECISION", "The number %s has more than %d digits.",
                text.data, DECIMAL_MAX_PRECISION);
    return null_literal(parser);
}

static const Expr *floating_literal(Parser *parser, const Token *token, Bytes text) {
    const Type *type = token->suffix == 'f' ? &type_float : &type_double;
    double value;
    float single;
    bool is_valid = type == &type_float ? float_parse(text, &single) : double_parse(text, &value);
    if (is_valid && type == &type_float) value = single;
    if (!is_valid || isinf(value)) return fail_range(parser, token, text, type);
    return expr_literal(parser->arena, vector_of_floating(parser->arena, type, value));
}

static bool is_number(const Token *token) { return token->kind >= TOKEN_INTEGER && token->kind <= TOKEN_EXPONENT; }

/* The sign is part of the literal, so that the least value of each type can be written. */
static const Expr *parse_number(Parser *parser) {
    const char *sign = takes(parser, "-") ? "-" : "";
    const Token *token = advance(parser);
    Bytes text = bytes_of(arena_printf(parser->arena, "%s%.*s", sign, (int)token->value.size, token->value.data));
    char suffix = token->suffix;
    if (suffix == 'f' || suffix == 'd' || (token->kind == TOKEN_EXPONENT && !suffix))
        return floating_literal(parser, token, text);
    int64_t value = 0;
    bool is_long = integer_parse(text, false, &value);
    if (suffix == 'b' || (!suffix && !is_long)) return decimal_literal(parser, token, text);
    const Type *type = suffix == 'y'                              ? &type_byte
                       : suffix == 's'                            ? &type_short
                       : suffix == 'l' || value != (int32_t)value ? &type_long
                                                                  : &type_int;
    return is_long && layout_holds(type->layout, value) ? integer_literal(parser, type, value)
                                                        : fail_range(parser, token, text, type);
}

int64_t parse_integer(Parser *parser) {
    const Token *token = peek(parser, 0);
    int64_t value = 0;
    if (token->kind != TOKEN_INTEGER || !integer_parse(token->value, false, &value))
        parser_fail_syntax(parser, "a whole number");
    advance(parser);
    return value;
}

static const Vector *binary_value(Arena *arena, Bytes digits) {
    static const char hex[] = "0123456789abcdef";
    size_t size = (digits.size + 1) / 2;
    uint8_t *bytes = arena_zalloc(arena, size);
    for (size_t i = 0, nibble = digits.size % 2; i < digits.size; i++, nibble++) {
        const char *digit = memchr(hex, ascii_lower(digits.data[i]), strlen(hex));
        if (!digit) return NULL;
        bytes[nibble / 2] = (uint8_t)(bytes[nibble / 2] << 4 | (digit - hex));
    }
    return vector_of_bytes(arena, &type_binary, (Bytes){(char *)bytes, size});
}

/* 'today' and its kin are casts, which know them. */
static const Expr *special_time(Parser *parser, Bytes text, const Type *type) {
    Token word = {.kind = TOKEN_WORD, .source = text_trim(text)};
    if (!is_one_of(&word, "epoch now today tomorrow yesterday")) return NULL;
    Expr *cast = syntax_node(parser->arena, EXPR_CAST, ARGS(string_literal(parser, text)));
    cast->type = type;
    return cast;
}

static const Expr *time_literal(Parser *parser, const Token *name, Bytes text) {
    const SqlSettings *settings = parser->context->settings;
    TimestampText scanned;
    bool names_zone = timestamp_scan(text, &scanned) && scanned.zone;
    const Type *type = token_is(name, "DATE")                       ? &type_date
                       : token_is(name, "TIMESTAMP_NTZ")            ? &type_timestamp_ntz
                       : token_is(name, "TIMESTAMP") && !names_zone ? session_timestamp_type(settings)
                                                                    : &type_timestamp;
    int32_t days;
    int64_t micros;
    if (type == &type_date && date_parse(text, &days)) return integer_literal(parser, type, days);
    if (type == &type_timestamp ? timestamp_parse(text, settings->zone, &micros)
                                : type == &type_timestamp_ntz && !names_zone && timestamp_ntz_parse(text, &micros))
        return integer_literal(parser, type, micros);
    return special_time(parser, text, type);
}

static const Expr *parse_typed_literal(Parser *parser) {
    const Token *name = advance(parser);
    int name_size = (int)name->source.size;
    Bytes text = parse_string(parser);
    const Expr *literal = NULL;
    if (token_is(name, "X")) {
        const Vector *value = binary_value(parser->arena, text);
        if (value) literal = expr_literal(parser->arena, value);
    } else if (is_one_of(name, "DATE TIMESTAMP TIMESTAMP_NTZ TIMESTAMP_LTZ")) {
        literal = time_literal(parser, name, text);
    } else if (token_is(name, "TIME")) {
        parser_note(parser, fs_fail(parser->context->err, "UNSUPPORTED_TIME_TYPE", "The type TIME is not supported."));
    } else {
        parser_fail(parser, name, "UNSUPPORTED_TYPED_LITERAL", "There are no literals of the type \"%.*s\".", name_size,
                    name->source.data);
    }
    if (literal) return literal;
    parser_fail(parser, name, "INVALID_TYPED_LITERAL", "The value of the typed literal \"%.*s\" is invalid: '%s'.",
                name_size, name->source.data, text.data);
    return null_literal(parser);
}

static const Expr *parse_parameter(Parser *parser) {
    const SqlParameters *given = &parser->context->parameters;
    const Token *marker = advance(parser);
    const char *name = token_is(marker, ":") ? parse_name(parser) : NULL;
    parser->has_named_parameter |= name != NULL;
    if (parser->has_named_parameter && (!name || parser->next_parameter > 0) && !parser->failed) {
        parser_fail(parser, marker, "INVALID_QUERY_MIXED_QUERY_PARAMETERS",
                    "Parameters are either all named or all `?`.");
        parser->context->err->exception = EXCEPTION_ANALYSIS;
    }
    if (!name && parser->next_parameter < given->positional.count)
        return given->positional.items[parser->next_parameter++];
    for (uint32_t i = 0; name && i < given->names.count; i++)
        if (strcmp(given->names.items[i], name) == 0) return given->named.items[i];
    if (parser->failed) return null_literal(parser);
    parser_fail(parser, marker, "UNBOUND_SQL_PARAMETER", "No value was given for the parameter %s.", name ? name : "?");
    parser->context->err->exception = EXCEPTION_ANALYSIS;
    return null_literal(parser);
}

const Expr *parse_literal(Parser *parser) {
    const Token *token = peek(parser, 0), *next = peek(parser, 1);
    if (is_number(token) || (is_number(next) && token_is(token, "-"))) return parse_number(parser);
    if (token->kind == TOKEN_STRING) return string_literal(parser, parse_string(parser));
    if (token_is(token, "?") || (token_is(token, ":") && is_name(next))) return parse_parameter(parser);
    ExprList values = parser->context->template_values;
    if (values.count > 0 && takes(parser, "$")) {
        int64_t number = parse_integer(parser);
        return number >= 1 && number <= values.count ? values.items[number - 1] : null_literal(parser);
    }
    if (token->kind != TOKEN_WORD) return NULL;
    if (takes(parser, "NULL")) return null_literal(parser);
    int truth = takes_one_of(parser, "FALSE TRUE");
    if (truth >= 0) return integer_literal(parser, &type_boolean, truth);
    if (token_is(token, "INTERVAL")) return parse_interval(parser);
    return next->kind == TOKEN_STRING && !token_is(token, "CASE") ? parse_typed_literal(parser) : NULL;
}
