/* Operators, by precedence climbing. Each becomes a call of a function in the table. */
#include "sql/parser.h"

typedef struct BinaryOperator {
    const char *symbol;
    int precedence;
    const char *function; /* NULL: named like the symbol */
} BinaryOperator;

static const BinaryOperator binary_operators[] = {
    {"=", 1},   {"==", 1}, {"<=>", 1}, {"<>", 1},           {"!=", 1},       {"<", 1}, {"<=", 1}, {"!>", 1, "<="},
    {">>>", 5}, {">>", 5}, {">", 1},   {">=", 1},           {"!<", 1, ">="}, {"|", 2}, {"^", 3},  {"&", 4},
    {"<<", 5},  {"+", 6},  {"-", 6},   {"||", 6, "concat"}, {"*", 7},        {"/", 7}, {"%", 7},  {"div", 7},
};

static const Expr *parse_unary(Parser *parser) {
    static const char *const functions[] = {"-", "positive", "~"};
    if (!parser_enter(parser)) return expr_new(parser->arena, EXPR_STAR);
    const Expr *expr = parse_operand(parser);
    if (!expr) {
        int sign = takes_one_of(parser, "- + ~");
        if (sign < 0) parser_fail_syntax(parser, "an expression");
        expr = syntax_call(parser->arena, functions[FS_MAX(sign, 0)], ARGS(parse_unary(parser)));
    }
    parser_leave(parser);
    return expr;
}

static const BinaryOperator *takes_operator(Parser *parser, int least_precedence) {
    uint32_t position = parser->lexer.position;
    if (is_one_of(peek(parser, 0), ", )")) return NULL;
    for (size_t i = 0; i < FS_COUNT_OF(binary_operators); i++) {
        if (!lexer_accept(&parser->lexer, binary_operators[i].symbol)) continue;
        if (binary_operators[i].precedence >= least_precedence) return &binary_operators[i];
        break;
    }
    parser->lexer.position = position;
    return NULL;
}

static const Expr *parse_binary(Parser *parser, int least_precedence) {
    const Expr *left = parse_unary(parser);
    for (const BinaryOperator *found; (found = takes_operator(parser, least_precedence));) {
        const Expr *right = parse_binary(parser, found->precedence + 1);
        left = syntax_call(parser->arena, found->function ? found->function : found->symbol, ARGS(left, right));
    }
    return left;
}

const Expr *parse_value(Parser *parser) { return parse_binary(parser, 0); }

static const Expr *negated_if(Parser *parser, bool negates, const Expr *expr) {
    return negates ? syntax_call(parser->arena, "not", ARGS(expr)) : expr;
}

/* A call of `value` and the list in brackets. */
static Expr *parse_call_on_list(Parser *parser, const char *name, const Expr *value) {
    Expr *call = syntax_call(parser->arena, name, ARGS(value));
    expect(parser, "(");
    do list_push(parser->arena, &call->args, parse_expression(parser));
    while (takes(parser, ","));
    expect(parser, ")");
    return call;
}

static const Expr *parse_in(Parser *parser, const Expr *value) {
    if (!sees(parser, "(") || !sees_query(parser, 1)) return parse_call_on_list(parser, "in", value);
    bool is_row = value->kind == EXPR_FUNCTION && strcmp(value->name, "row") == 0;
    return parse_subquery(parser, SUBQUERY_IN, is_row ? value->args : ARGS(value));
}

static const Expr *parse_like(Parser *parser, const char *name, bool negates, const Expr *value) {
    Arena *arena = parser->arena;
    if (is_one_of(peek(parser, 0), "ANY SOME ALL") && token_is(peek(parser, 1), "(")) {
        const char *quantifier = token_is(advance(parser), "ALL") ? "all" : "any";
        Expr *call =
            parse_call_on_list(parser, arena_printf(arena, "%slike%s", negates ? "not" : "", quantifier), value);
        for (uint32_t i = 0; *name == 'i' && i < call->args.count; i++)
            call->args.items[i] = syntax_call(arena, "lower", ARGS(call->args.items[i]));
        return call;
    }
    Expr *call = syntax_call(arena, name, ARGS(value, parse_value(parser)));
    if (peek(parser, 1)->kind == TOKEN_STRING && takes(parser, "ESCAPE"))
        list_push(arena, &call->args, string_literal(parser, parse_string(parser)));
    return negated_if(parser, negates, call);
}

static const Expr *parse_is(Parser *parser, const Expr *value) {
    Arena *arena = parser->arena;
    bool negates = takes_one_of(parser, "NOT !") >= 0;
    if (takes_one_of(parser, "NULL UNKNOWN") >= 0)
        return syntax_call(arena, negates ? "isnotnull" : "isnull", ARGS(value));
    if (is_one_of(peek(parser, 0), "TRUE FALSE"))
        return negated_if(parser, negates, syntax_call(arena, "<=>", ARGS(value, parse_literal(parser))));
    expect(parser, "DISTINCT FROM");
    return negated_if(parser, !negates, syntax_call(arena, "<=>", ARGS(value, parse_value(parser))));
}

static const Expr *parse_predicate(Parser *parser) {
    enum { BETWEEN, IN, LIKE, ILIKE };
    static const char predicates[] = "BETWEEN IN LIKE ILIKE RLIKE REGEXP";
    const Expr *value = parse_value(parser);
    if (takes(parser, "IS")) return parse_is(parser, value);
    bool negates = is_one_of(peek(parser, 1), predicates) && takes_one_of(parser, "NOT !") >= 0;
    int predicate = takes_one_of(parser, predicates);
    if (predicate < 0) return value;
    if (predicate == IN) return negated_if(parser, negates, parse_in(parser, value));
    if (predicate == LIKE || predicate == ILIKE)
        return parse_like(parser, predicate == LIKE ? "like" : "ilike", negates, value);
    Expr *call =
        syntax_call(parser->arena, predicate == BETWEEN ? "between" : "rlike", ARGS(value, parse_value(parser)));
    if (predicate == BETWEEN) {
        expect(parser, "AND");
        list_push(parser->arena, &call->args, parse_value(parser));
    }
    return negated_if(parser, negates, call);
}

static const Expr *parse_negation(Parser *parser) {
    uint32_t count = 0;
    while (takes_one_of(parser, "NOT !") >= 0) count++;
    const Expr *expr = parse_predicate(parser);
    while (count-- > 0) expr = negated_if(parser, true, expr);
    return expr;
}

/* As in Spark, a long chain becomes a balanced tree, so generated SQL stays shallow. */
static const Expr *balanced(Arena *arena, const char *name, const Expr **operands, uint32_t count) {
    if (count == 1) return operands[0];
    uint32_t half = (count + 1) / 2;
    return syntax_call(
        arena, name, ARGS(balanced(arena, name, operands, half), balanced(arena, name, operands + half, count - half)));
}

static const Expr *parse_chain(Parser *parser, const char *word, const Expr *(*parse_link)(Parser *)) {
    const Expr *first = parse_link(parser);
    if (!sees(parser, word)) return first;
    ExprList operands = {0};
    list_push(parser->arena, &operands, first);
    while (takes(parser, word)) list_push(parser->arena, &operands, parse_link(parser));
    return balanced(parser->arena, word, operands.items, operands.count);
}

static const Expr *parse_conjunction(Parser *parser) { return parse_chain(parser, "and", parse_negation); }

const Expr *parse_expression(Parser *parser) { return parse_chain(parser, "or", parse_conjunction); }

static ExprList parse_list(Parser *parser, const Expr *(*parse_item)(Parser *)) {
    ExprList items = {0};
    do list_push(parser->arena, &items, parse_item(parser));
    while (takes(parser, ","));
    return items;
}

ExprList parse_expressions(Parser *parser) { return parse_list(parser, parse_expression); }

const Expr *parse_select_item(Parser *parser) {
    const Expr *value = parse_expression(parser);
    if (sees(parser, "AS (")) {
        advance(parser);
        Expr *aliases = syntax_node(parser->arena, EXPR_MULTI_ALIAS, ARGS(value));
        aliases->parts = parse_name_list(parser);
        return aliases;
    }
    const char *name = parse_alias(parser);
    return name ? syntax_alias(parser->arena, value, name) : value;
}

ExprList parse_select_items(Parser *parser) { return parse_list(parser, parse_select_item); }

const Expr *parse_sort_direction(Parser *parser, const Expr *value) {
    Expr *key = syntax_node(parser->arena, EXPR_SORT_KEY, ARGS(value));
    key->descending = takes_one_of(parser, "ASC DESC") == 1;
    key->nulls_first = takes(parser, "NULLS FIRST") || (!takes(parser, "NULLS LAST") && !key->descending);
    return key;
}

static const Expr *parse_sort_key(Parser *parser) { return parse_sort_direction(parser, parse_expression(parser)); }

ExprList parse_sort_keys(Parser *parser) { return parse_list(parser, parse_sort_key); }
