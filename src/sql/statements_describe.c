/* DESCRIBE, SHOW and USE. */
#include <strings.h>

#include "sql/statements.h"

/* Takes one of the words if something follows it. Alone, it is a name. */
static bool takes_keyword(Parser *parser, const char *choices) {
    const Token *next = peek(parser, 1);
    return next->kind != TOKEN_END && !is_one_of(next, "; .") && takes_one_of(parser, choices) >= 0;
}

static NameList parse_function_name(Parser *parser) {
    const Token *first = peek(parser, 0);
    NameList name = {0};
    if (first->kind == TOKEN_STRING) {
        list_push(parser->arena, &name, parse_text(parser));
    } else if (first->kind == TOKEN_SYMBOL && !at_statement_end(parser)) {
        do advance(parser);
        while (token_is(first, ">") && sees(parser, ">"));
        list_push(parser->arena, &name, source_since(parser, first));
    } else {
        name = parse_dotted_name(parser);
    }
    return name;
}

static void parse_describe_table(Parser *parser, Command *command) {
    takes_keyword(parser, "TABLE");
    command->is_extended = takes_keyword(parser, "EXTENDED FORMATTED");
    command->name = parse_dotted_name(parser);
    if (sees(parser, "PARTITION (")) parser_refuse(parser, "DESCRIBE of a partition");
    if (!at_statement_end(parser) && !sees(parser, "AS JSON")) command->column = parse_dotted_name(parser);
    if (sees(parser, "AS JSON")) parser_refuse(parser, "DESCRIBE AS JSON");
    command->kind = command->column.count > 0 ? COMMAND_DESCRIBE_COLUMN : COMMAND_DESCRIBE_TABLE;
}

void parse_describe(Parser *parser, Command *command) {
    if (takes_keyword(parser, "FUNCTION")) {
        command->kind = COMMAND_DESCRIBE_FUNCTION;
        command->is_extended = takes_keyword(parser, "EXTENDED");
        command->name = parse_function_name(parser);
    } else if (takes_keyword(parser, "DATABASE SCHEMA NAMESPACE")) {
        command->kind = COMMAND_DESCRIBE_DATABASE;
        command->is_extended = takes_keyword(parser, "EXTENDED");
        command->name = parse_dotted_name(parser);
    } else if (takes_keyword(parser, "PROCEDURE")) {
        parser_refuse(parser, "DESCRIBE PROCEDURE");
    } else if (!sees(parser, "TABLE") && (takes_keyword(parser, "QUERY") || sees_query(parser, 0))) {
        command->kind = COMMAND_DESCRIBE_QUERY;
        command->query = parse_query(parser);
    } else {
        parse_describe_table(parser, command);
    }
}

static NameList parse_database(Parser *parser) {
    return takes_one_of(parser, "FROM IN") >= 0 ? parse_dotted_name(parser) : (NameList){0};
}

static void parse_pattern(Parser *parser, Command *command) {
    if (!takes(parser, "LIKE") && at_statement_end(parser)) return;
    bool is_bare = command->kind == COMMAND_SHOW_FUNCTIONS && is_name(peek(parser, 0));
    NameList name = is_bare ? parse_dotted_name(parser) : (NameList){0};
    command->text = is_bare ? name.items[name.count - 1] : parse_text(parser);
}

static void parse_show_columns(Parser *parser, Command *command) {
    const Token *start = peek(parser, 0);
    NameList table = command->name = parse_database(parser), database = parse_database(parser);
    command->kind = COMMAND_SHOW_COLUMNS;
    if (table.count == 0) parser_fail_syntax(parser, "'IN'");
    if (database.count == 0 || parser->failed) return;
    if (table.count == 1) {
        list_push(parser->arena, &database, table.items[0]);
        command->name = database;
    } else if (strcasecmp(table.items[table.count - 2], database.items[database.count - 1]) != 0) {
        parser_fail(parser, start, "SHOW_COLUMNS_WITH_CONFLICT_NAMESPACE", "Two different databases are given.");
        parser->context->err->exception = EXCEPTION_ANALYSIS;
    }
}

static void parse_show_properties(Parser *parser, Command *command) {
    command->kind = COMMAND_SHOW_PROPERTIES;
    command->name = parse_dotted_name(parser);
    if (!takes(parser, "(")) return;
    command->key = parse_option_key(parser);
    expect(parser, ")");
}

static void parse_function_scope(Parser *parser, Command *command) {
    enum { USER, SYSTEM };
    int scope = takes_one_of(parser, "USER SYSTEM ALL");
    command->hides_built_ins = scope == USER;
    command->hides_user_functions = scope == SYSTEM;
    if (scope < 0)
        parser_fail(parser, peek(parser, 0), "INVALID_SQL_SYNTAX.SHOW_FUNCTIONS_INVALID_SCOPE",
                    "SHOW FUNCTIONS takes USER, SYSTEM or ALL.");
}

static void parse_listing(Parser *parser, Command *command) {
    static const CommandKind kinds[] = {COMMAND_SHOW_TABLES,   COMMAND_SHOW_VIEWS,     COMMAND_SHOW_FUNCTIONS,
                                        COMMAND_SHOW_CATALOGS, COMMAND_SHOW_DATABASES, COMMAND_SHOW_DATABASES,
                                        COMMAND_SHOW_DATABASES};
    if (is_name(peek(parser, 0)) && token_is(peek(parser, 1), "FUNCTIONS")) parse_function_scope(parser, command);
    int listed = takes_one_of(parser, "TABLES VIEWS FUNCTIONS CATALOGS DATABASES SCHEMAS NAMESPACES");
    if (listed < 0) parser_fail_syntax(parser, NULL);
    command->kind = kinds[FS_MAX(listed, 0)];
    if (command->kind != COMMAND_SHOW_CATALOGS) command->name = parse_database(parser);
    parse_pattern(parser, command);
}

static void parse_show_extended(Parser *parser, Command *command) {
    *command = (Command){COMMAND_SHOW_TABLES, parse_database(parser), .is_extended = true};
    expect(parser, "LIKE");
    command->text = parse_text(parser);
    if (sees(parser, "PARTITION (")) parser_refuse(parser, "SHOW TABLE EXTENDED of a partition");
}

void parse_show(Parser *parser, Command *command) {
    if (takes(parser, "COLUMNS"))
        parse_show_columns(parser, command);
    else if (takes(parser, "TBLPROPERTIES"))
        parse_show_properties(parser, command);
    else if (takes(parser, "CURRENT SCHEMA") || takes(parser, "CURRENT DATABASE") || takes(parser, "CURRENT NAMESPACE"))
        command->kind = COMMAND_SHOW_CURRENT;
    else if (takes(parser, "TABLE EXTENDED"))
        parse_show_extended(parser, command);
    else
        parse_listing(parser, command);
}

void parse_use(Parser *parser, Command *command) {
    takes_keyword(parser, "DATABASE SCHEMA NAMESPACE");
    command->kind = COMMAND_USE;
    command->name = parse_dotted_name(parser);
}
