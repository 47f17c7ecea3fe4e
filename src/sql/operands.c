/* What operators apply to: names, brackets, CASE and CAST, with the subscripts and casts that may follow. */
#include "sql/parser.h"
#include "text/type_text.h"

const Type *parse_type(Parser *parser) {
    const Type *type = &type_null;
    if (!parser->failed)
        parser_note(parser, type_parse_at(&parser->lexer, parser->context->settings, &type, parser->context->err));
    return type;
}

static Expr *parse_cast_type(Parser *parser, const Expr *value) {
    Expr *cast = syntax_node(parser->arena, EXPR_CAST, ARGS(value));
    cast->type = parse_type(parser);
    return cast;
}

static const Expr *parse_cast(Parser *parser, bool is_try) {
    const Expr *value = parse_expression(parser);
    expect(parser, "AS");
    Expr *cast = parse_cast_type(parser, value);
    cast->has_cast_mode = is_try;
    cast->cast_mode = CAST_TRY;
    expect(parser, ")");
    return cast;
}

static const Expr *parse_case(Parser *parser) {
    Arena *arena = parser->arena;
    const Expr *subject = sees(parser, "WHEN") ? NULL : parse_expression(parser);
    Expr *call = syntax_call(arena, "when", (ExprList){0});
    do {
        expect(parser, "WHEN");
        const Expr *test = parse_expression(parser);
        list_push(arena, &call->args, subject ? syntax_call(arena, "=", ARGS(subject, test)) : test);
        expect(parser, "THEN");
        list_push(arena, &call->args, parse_expression(parser));
    } while (sees(parser, "WHEN"));
    if (takes(parser, "ELSE")) list_push(arena, &call->args, parse_expression(parser));
    expect(parser, "END");
    return call;
}

const Expr *parse_subquery(Parser *parser, SubqueryKind kind, ExprList values) {
    Subquery *subquery = arena_new(parser->arena, Subquery);
    expect(parser, "(");
    *subquery = (Subquery){kind, parse_query(parser)};
    expect(parser, ")");
    Expr *expr = syntax_node(parser->arena, EXPR_SUBQUERY, values);
    expr->subquery = subquery;
    return expr;
}

static const Expr *parse_lambda(Parser *parser, NameList parameters) {
    expect(parser, "->");
    Expr *lambda = syntax_node(parser->arena, EXPR_LAMBDA, ARGS(parse_expression(parser)));
    lambda->parts = parameters;
    return lambda;
}

static const Expr *parse_brackets(Parser *parser) {
    uint32_t position = parser->lexer.position;
    if (token_is(peek(parser, parser->closers[position] - position + 1), "->"))
        return parse_lambda(parser, parse_name_list(parser));
    if (sees_query(parser, 1)) return parse_subquery(parser, SUBQUERY_SCALAR, (ExprList){0});
    advance(parser);
    ExprList items = parse_select_items(parser);
    if (items.count == 1 && items.items[0]->kind == EXPR_ALIAS) parser_fail_syntax(parser, "','");
    expect(parser, ")");
    return items.count == 1 ? items.items[0] : syntax_call(parser->arena, "row", items);
}

static const Expr *parse_star(Parser *parser, NameList qualifier) {
    Expr *star = expr_new(parser->arena, EXPR_STAR);
    star->parts = qualifier;
    if (!sees(parser, "EXCEPT (") || sees_query(parser, 2)) return star;
    expect(parser, "EXCEPT (");
    do {
        Expr *name = expr_new(parser->arena, EXPR_NAME);
        name->parts = parse_dotted_name(parser);
        list_push(parser->arena, &star->args, name);
    } while (takes(parser, ","));
    expect(parser, ")");
    return star;
}

static const Expr *parse_named(Parser *parser) {
    NameList parts = parse_dotted_name(parser);
    if (parts.count == 1 && sees(parser, "->")) return parse_lambda(parser, parts);
    if (sees(parser, "(")) return parse_call(parser, parts);
    if (takes(parser, ". *")) return parse_star(parser, parts);
    Expr *name = expr_new(parser->arena, EXPR_NAME);
    name->parts = parts;
    return name;
}

static bool sees_case(const Parser *parser) {
    const Token *next = peek(parser, 1);
    return sees(parser, "CASE") && next->kind != TOKEN_END && !is_one_of(next, ", ) . = FROM AS");
}

static const Expr *parse_primary(Parser *parser) {
    const Expr *literal = parse_literal(parser);
    if (literal) return literal;
    if (sees(parser, "(")) return parse_brackets(parser);
    if (takes(parser, "*")) return parse_star(parser, (NameList){0});
    if (!is_name(peek(parser, 0))) return NULL;
    if (sees_case(parser) && advance(parser)) return parse_case(parser);
    if (takes(parser, "CAST (")) return parse_cast(parser, false);
    if (takes(parser, "TRY_CAST (")) return parse_cast(parser, true);
    if (sees(parser, "EXISTS (") && sees_query(parser, 2) && advance(parser))
        return parse_subquery(parser, SUBQUERY_EXISTS, (ExprList){0});
    return parse_named(parser);
}

/* The path in `payload:a.b[0]`, as `variant_get` takes it. */
static const Expr *parse_variant_path(Parser *parser, const Expr *value) {
    const char *name = NULL; /* the last one, which names the column */
    TextBuffer path = text_make(parser->arena);
    text_putc(&path, '$');
    do {
        if (!takes(parser, "[")) {
            const Token *token = peek(parser, 0);
            name = parse_name(parser);
            text_printf(&path, token->kind == TOKEN_WORD ? ".%s" : "['%s']", name);
            continue;
        }
        if (peek(parser, 0)->kind == TOKEN_STRING)
            text_printf(&path, "['%s']", name = parse_string(parser).data);
        else
            text_printf(&path, "[%lld]", (long long)parse_integer(parser));
        expect(parser, "]");
    } while (sees(parser, "[") || takes(parser, "."));
    value =
        syntax_call(parser->arena, "semi_structured_extract", ARGS(value, string_literal(parser, text_bytes(&path))));
    return name ? syntax_alias(parser->arena, value, name) : value;
}

const Expr *parse_operand(Parser *parser) {
    Arena *arena = parser->arena;
    const Expr *expr = parse_primary(parser);
    while (expr) {
        if (takes(parser, "[")) {
            expr = syntax_node(arena, EXPR_EXTRACT, ARGS(expr, parse_value(parser)));
            expect(parser, "]");
        } else if (takes(parser, ".")) {
            expr = syntax_node(arena, EXPR_EXTRACT, ARGS(expr, string_literal(parser, bytes_of(parse_name(parser)))));
        } else if (takes(parser, "::")) {
            expr = parse_cast_type(parser, expr);
        } else if (takes(parser, ":")) {
            expr = parse_variant_path(parser, expr);
        } else if (is_name(peek(parser, 1)) && takes(parser, "COLLATE")) {
            NameList name = parse_dotted_name(parser);
            expr =
                syntax_call(arena, "collate", ARGS(expr, string_literal(parser, bytes_of(name.items[name.count - 1]))));
        } else {
            break;
        }
    }
    return expr;
}
