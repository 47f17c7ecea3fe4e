/* Statements that make, change and drop databases, and COMMENT ON. */
#include "sql/statements.h"

static bool takes_properties(Parser *parser, Table *database) {
    if (takes_one_of(parser, "DBPROPERTIES PROPERTIES") < 0) return false;
    if (!sees(parser, "(")) expect(parser, "(");
    database->properties = parse_options_after(parser, "(");
    return true;
}

void parse_create_database(Parser *parser, Command *command) {
    TableCommand *create = start_table_command(parser, command, COMMAND_CREATE_DATABASE);
    Table *database = &create->given;
    create->mode = parse_create_mode(parser, command);
    command->name = parse_dotted_name(parser);
    for (;;) {
        if (takes_clause(parser, "COMMENT", database->comment))
            database->comment = parse_text(parser);
        else if (takes_clause(parser, "LOCATION", database->location))
            database->location = parse_text(parser);
        else if (!takes_clause(parser, "WITH", database->properties.count > 0))
            return;
        else if (!takes_properties(parser, database))
            parser_fail_syntax(parser, "'DBPROPERTIES'");
    }
}

OptionList parse_unset_keys(Parser *parser) {
    OptionList keys = {0};
    takes(parser, "IF EXISTS");
    expect(parser, "(");
    do list_push(parser->arena, &keys, (Option){parse_option_key(parser)});
    while (takes(parser, ","));
    expect(parser, ")");
    return keys;
}

void parse_alter_database(Parser *parser, Command *command) {
    Table *database = &start_table_command(parser, command, COMMAND_ALTER_DATABASE)->given;
    command->name = parse_dotted_name(parser);
    if (takes(parser, "UNSET DBPROPERTIES") || takes(parser, "UNSET PROPERTIES")) {
        database->properties = parse_unset_keys(parser);
        return;
    }
    expect(parser, "SET");
    if (takes_properties(parser, database)) return;
    expect(parser, "LOCATION");
    database->location = parse_text(parser);
}

void parse_drop_database(Parser *parser, Command *command) {
    TableCommand *drop = start_table_command(parser, command, COMMAND_DROP_DATABASE);
    command->if_exists = takes(parser, "IF EXISTS");
    command->name = parse_dotted_name(parser);
    drop->cascades = takes_one_of(parser, "RESTRICT CASCADE") == 1;
}

void parse_comment_on(Parser *parser, Command *command) {
    int subject = takes_one_of(parser, "TABLE DATABASE SCHEMA NAMESPACE");
    if (subject < 0) parser_fail_syntax(parser, "'TABLE'");
    TableCommand *alter = start_table_command(parser, command, subject ? COMMAND_ALTER_DATABASE : COMMAND_ALTER_TABLE);
    command->subject = SUBJECT_TABLE;
    command->name = parse_dotted_name(parser);
    expect(parser, "IS");
    alter->given.comment = takes(parser, "NULL") ? "" : parse_text(parser);
}
