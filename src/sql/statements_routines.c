/* Session variables, EXECUTE IMMEDIATE and SQL functions. */
#include "sql/statements.h"

/* Types carry no length here, so it could not be enforced. */
static const Type *parse_declared_type(Parser *parser) {
    const Token *token = peek(parser, 0);
    const Type *type = parse_type(parser);
    for (; token < peek(parser, 0); token++)
        if (is_one_of(token, "CHAR CHARACTER VARCHAR") && token_is(token + 1, "("))
            parser_refuse(parser, "CHAR or VARCHAR in a variable or a function");
    return type;
}

static VariableNames parse_variable_names(Parser *parser) {
    VariableNames names = {0};
    do list_push(parser->arena, &names, parse_dotted_name(parser));
    while (takes(parser, ","));
    return names;
}

void parse_declare(Parser *parser, Command *command) {
    command->kind = COMMAND_DECLARE;
    command->replaces = takes(parser, "OR REPLACE");
    if (is_name(peek(parser, 1))) takes_one_of(parser, "VAR VARIABLE");
    command->variables = parse_variable_names(parser);
    if (at_statement_end(parser))
        parser_fail(parser, peek(parser, 0), "INVALID_SQL_SYNTAX.VARIABLE_TYPE_OR_DEFAULT_REQUIRED",
                    "A variable needs a type or a default.");
    if (!is_one_of(peek(parser, 0), "DEFAULT =")) command->type = parse_declared_type(parser);
    if (takes_one_of(parser, "DEFAULT =") < 0) return;
    const Token *first = peek(parser, 0);
    command->body = parse_expression(parser);
    command->text = source_since(parser, first);
}

void parse_set_variables(Parser *parser, Command *command) {
    command->kind = COMMAND_SET_VARIABLES;
    if (takes(parser, "(")) {
        command->variables = parse_variable_names(parser);
        expect(parser, ") = (");
        command->query = parse_query(parser);
        expect(parser, ")");
        return;
    }
    do {
        list_push(parser->arena, &command->variables, parse_dotted_name(parser));
        expect(parser, "=");
        list_push(parser->arena, &command->values, takes(parser, "DEFAULT") ? NULL : parse_expression(parser));
    } while (takes(parser, ","));
}

static bool brackets_hold_the_rest(const Parser *parser) {
    uint32_t position = parser->lexer.position;
    const Token *after = peek(parser, parser->closers[position] - position + 1);
    return sees(parser, "(") && !sees_query(parser, 1) && (after->kind == TOKEN_END || token_is(after, ";"));
}

void parse_execute(Parser *parser, Command *command) {
    command->kind = COMMAND_EXECUTE;
    command->body = parse_expression(parser);
    if (takes(parser, "INTO")) command->variables = parse_variable_names(parser);
    if (!takes(parser, "USING")) return;
    bool has_brackets = brackets_hold_the_rest(parser) && takes(parser, "(");
    command->values = parse_select_items(parser);
    if (has_brackets) expect(parser, ")");
}

static void parse_parameter(Parser *parser, Command *command) {
    Field parameter = {parse_name(parser), .nullable = true};
    parameter.type = parse_declared_type(parser);
    const Expr *fallback = NULL;
    for (int clause; (clause = takes_one_of(parser, "DEFAULT COMMENT NOT")) >= 0;) {
        enum { DEFAULT, COMMENT, NOT };
        if (clause == DEFAULT) fallback = parse_expression(parser);
        if (clause == COMMENT) parse_string(parser);
        if (clause == NOT) {
            expect(parser, "NULL");
            parameter.nullable = false;
        }
    }
    list_push(parser->arena, &command->columns, parameter);
    list_push(parser->arena, &command->values, fallback);
}

/* Only the comment among them changes anything. */
static bool takes_characteristic(Parser *parser, Command *command) {
    if (sees(parser, "RETURNS NULL ON NULL INPUT")) fail_not_allowed(parser, "RETURNS NULL ON NULL INPUT");
    if (sees(parser, "LANGUAGE") && !sees(parser, "LANGUAGE SQL"))
        fail_not_allowed(parser, "a LANGUAGE other than SQL");
    if (takes(parser, "COMMENT")) {
        command->text = parse_text(parser);
        return true;
    }
    return takes(parser, "LANGUAGE SQL") || takes(parser, "DETERMINISTIC") || takes(parser, "NOT DETERMINISTIC") ||
           takes(parser, "CONTAINS SQL") || takes(parser, "READS SQL DATA") || takes(parser, "CALLED ON NULL INPUT") ||
           takes(parser, "SQL SECURITY DEFINER");
}

static const Expr *parse_function_body(Parser *parser) {
    if (!sees_query(parser, 0)) return parse_expression(parser);
    const Plan *query = parse_query(parser);
    if (parser->failed) return NULL;
    if (query->kind == PLAN_PROJECT && query->inputs.count == 0 && query->exprs.count == 1) {
        const Expr *only = query->exprs.items[0];
        return only->kind == EXPR_ALIAS ? only->args.items[0] : only;
    }
    Expr *body = expr_new(parser->arena, EXPR_SUBQUERY);
    body->subquery = arena_copy(parser->arena, &(Subquery){SUBQUERY_SCALAR, query}, sizeof(Subquery));
    return body;
}

void parse_create_function(Parser *parser, Command *command) {
    const Token *start = peek(parser, 0);
    command->kind = COMMAND_CREATE_FUNCTION;
    if (takes(parser, "IF NOT EXISTS"))
        parser_fail(parser, start,
                    command->replaces ? "INVALID_SQL_SYNTAX.CREATE_ROUTINE_WITH_IF_NOT_EXISTS_AND_REPLACE"
                                      : "INVALID_SQL_SYNTAX.CREATE_TEMP_FUNC_WITH_IF_NOT_EXISTS",
                    "A temporary function takes no IF NOT EXISTS.");
    command->name = parse_dotted_name(parser);
    if (command->name.count > 1)
        parser_fail(parser, start, "INVALID_SQL_SYNTAX.CREATE_TEMP_FUNC_WITH_DATABASE",
                    "A temporary function is in no database.");
    if (sees(parser, "AS")) parser_refuse(parser, "A function from a Java class");
    expect(parser, "(");
    if (!sees(parser, ")")) {
        do parse_parameter(parser, command);
        while (takes(parser, ","));
    }
    expect(parser, ")");
    if (sees(parser, "RETURNS TABLE")) parser_refuse(parser, "A SQL function that returns a table");
    if (!sees(parser, "RETURNS NULL ON") && takes(parser, "RETURNS")) command->type = parse_declared_type(parser);
    while (takes_characteristic(parser, command)) continue;
    expect(parser, "RETURN");
    command->body = parse_function_body(parser);
}

void parse_drop_temporary(Parser *parser, Command *command) {
    command->kind = takes_one_of(parser, "VAR VARIABLE") >= 0 ? COMMAND_DROP_VARIABLE : COMMAND_DROP_FUNCTION;
    if (command->kind == COMMAND_DROP_FUNCTION) expect(parser, "FUNCTION");
    command->if_exists = takes(parser, "IF EXISTS");
    command->name = parse_dotted_name(parser);
}
