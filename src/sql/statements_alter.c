/* ALTER, and the other statements about a table that exists. */
#include "sql/statements.h"
#include "text/metadata.h"

/* The structs around a field. */
static NameList parse_parents(Parser *parser) {
    NameList parents = {0};
    for (; token_is(peek(parser, 1), "."); advance(parser)) list_push(parser->arena, &parents, parse_name(parser));
    return parents;
}

static ColumnPlace *parse_place(Parser *parser, TableCommand *alter) {
    ColumnPlace place = {parse_parents(parser)};
    place.name = parse_name(parser);
    list_push(parser->arena, &alter->places, place);
    return &alter->places.items[alter->places.count - 1];
}

static bool takes_position(Parser *parser, ColumnPlace *place) {
    place->is_first = takes(parser, "FIRST");
    if (!place->is_first && takes(parser, "AFTER")) place->after = parse_name(parser);
    return place->is_first || place->after;
}

static void parse_added_columns(Parser *parser, TableCommand *alter) {
    FieldList columns = {0};
    bool has_brackets = takes(parser, "(");
    do {
        ColumnPlace place = {parse_parents(parser)};
        list_push(parser->arena, &columns, parse_column_definition(parser));
        place.name = columns.items[columns.count - 1].name;
        takes_position(parser, &place);
        list_push(parser->arena, &alter->places, place);
    } while (takes(parser, ","));
    if (has_brackets) expect(parser, ")");
    alter->alteration = ALTER_ADD_COLUMNS;
    alter->given.schema = type_struct(parser->arena, columns.items, columns.count);
}

static void parse_altered_column(Parser *parser, TableCommand *alter) {
    Field *field = arena_new(parser->arena, Field);
    takes(parser, "COLUMN");
    ColumnPlace *place = parse_place(parser, alter);
    field->name = place->name;
    alter->alteration = ALTER_COLUMN;
    if (takes_position(parser, place))
        alter->alteration = ALTER_MOVE_COLUMN;
    else if (takes(parser, "DROP NOT NULL"))
        alter->alteration = ALTER_DROP_NOT_NULL;
    else if (takes(parser, "COMMENT"))
        field->metadata = metadata_with(parser->arena, NULL, "comment", parse_text(parser));
    else if (takes(parser, "SET DEFAULT"))
        field->metadata = metadata_with(parser->arena, NULL, DEFAULT_KEY, parse_expression_text(parser));
    else if (takes(parser, "DROP DEFAULT"))
        field->metadata = "{\"" DEFAULT_KEY "\":null}";
    else if (takes(parser, "TYPE"))
        field->type = parse_type(parser);
    else
        parser_refuse(parser, "This form of ALTER COLUMN");
    alter->column = field;
}

static void parse_partition_list(Parser *parser, TableCommand *alter) {
    do {
        if (!takes_partition_spec(parser, alter)) parser_fail_syntax(parser, "'PARTITION'");
        if (sees(parser, "LOCATION")) parser_refuse(parser, "A LOCATION for one partition");
    } while (takes(parser, ",") || sees(parser, "PARTITION"));
}

static bool takes_delta_alteration(Parser *parser, Command *command, TableCommand *alter) {
    if (takes(parser, "RENAME COLUMN")) {
        alter->alteration = ALTER_RENAME_COLUMN;
        parse_place(parser, alter);
        expect(parser, "TO");
        list_push(parser->arena, &command->new_name, parse_name(parser));
    } else if (takes(parser, "DROP COLUMN") || takes(parser, "DROP COLUMNS")) {
        alter->alteration = ALTER_DROP_COLUMNS;
        command->if_exists = takes(parser, "IF EXISTS");
        bool has_brackets = takes(parser, "(");
        do parse_place(parser, alter);
        while (takes(parser, ","));
        if (has_brackets) expect(parser, ")");
    } else if (takes(parser, "ADD CONSTRAINT")) {
        alter->alteration = ALTER_ADD_CONSTRAINT;
        command->key = parse_name(parser);
        if (!sees(parser, "CHECK")) parser_refuse(parser, "A constraint other than CHECK");
        expect(parser, "CHECK (");
        alter->condition_text = parse_expression_text(parser);
        expect(parser, ")");
    } else if (takes(parser, "DROP CONSTRAINT")) {
        alter->alteration = ALTER_DROP_CONSTRAINT;
        command->if_exists = takes(parser, "IF EXISTS");
        command->key = parse_name(parser);
    } else {
        return false;
    }
    return true;
}

static bool takes_table_alteration(Parser *parser, Command *command, TableCommand *alter) {
    if (takes(parser, "ADD COLUMNS") || takes(parser, "ADD COLUMN")) {
        parse_added_columns(parser, alter);
    } else if (takes_one_of(parser, "ALTER CHANGE") >= 0) {
        parse_altered_column(parser, alter);
    } else if (takes(parser, "SET LOCATION")) {
        alter->alteration = ALTER_SET_LOCATION;
        alter->given.location = parse_text(parser);
    } else if (takes(parser, "RECOVER PARTITIONS")) {
        command->kind = COMMAND_REPAIR_TABLE;
    } else if (sees(parser, "ADD PARTITION") || sees(parser, "ADD IF NOT EXISTS")) {
        advance(parser);
        command->kind = COMMAND_ADD_PARTITIONS;
        alter->mode = parse_create_mode(parser, command);
        parse_partition_list(parser, alter);
    } else if (sees(parser, "DROP PARTITION") || sees(parser, "DROP IF EXISTS")) {
        advance(parser);
        command->kind = COMMAND_DROP_PARTITIONS;
        command->if_exists = takes(parser, "IF EXISTS");
        parse_partition_list(parser, alter);
        takes(parser, "PURGE");
    } else {
        return takes_delta_alteration(parser, command, alter);
    }
    return true;
}

static bool takes_alteration(Parser *parser, Command *command, TableCommand *alter) {
    if (takes(parser, "RENAME TO")) {
        command->kind = COMMAND_RENAME_TABLE;
        command->new_name = parse_dotted_name(parser);
    } else if (takes(parser, "SET TBLPROPERTIES")) {
        parse_table_properties(parser, &alter->given);
    } else if (takes(parser, "UNSET TBLPROPERTIES")) {
        alter->given.properties = parse_unset_keys(parser);
    } else if (command->subject == SUBJECT_VIEW && takes(parser, "WITH SCHEMA")) {
        alter->alteration = ALTER_SCHEMA_MODE;
        alter->given.schema_mode = parse_schema_mode(parser);
    } else {
        return command->subject == SUBJECT_TABLE && takes_table_alteration(parser, command, alter);
    }
    return true;
}

void parse_alter(Parser *parser, Command *command) {
    if (takes_one_of(parser, "DATABASE SCHEMA NAMESPACE") >= 0) {
        parse_alter_database(parser, command);
        return;
    }
    bool is_view = takes(parser, "VIEW");
    if (!is_view) expect(parser, "TABLE");
    TableCommand *alter = start_table_command(parser, command, COMMAND_ALTER_TABLE);
    command->subject = is_view ? SUBJECT_VIEW : SUBJECT_TABLE;
    command->name = parse_dotted_name(parser);
    if (takes_alteration(parser, command, alter)) return;
    const Token *verb = peek(parser, 0);
    if (is_one_of(verb, "ADD ALTER CHANGE CLUSTER DEFAULT DROP PARTITION RECOVER RENAME REPLACE SET UNSET")) {
        advance(parser);
        if (is_name(peek(parser, 0))) advance(parser);
        parser_refuse(parser, arena_printf(parser->arena, "ALTER %s with %s", is_view ? "VIEW" : "TABLE",
                                           source_since(parser, verb)));
    }
    if (!is_view) parser_fail_syntax(parser, NULL);
    parse_alter_view_query(parser, command);
}

static TableCommand *parse_table_and_partition(Parser *parser, Command *command, CommandKind kind) {
    TableCommand *table = start_table_command(parser, command, kind);
    command->name = parse_dotted_name(parser);
    takes_partition_spec(parser, table);
    return table;
}

void parse_truncate(Parser *parser, Command *command) {
    parse_table_and_partition(parser, command, COMMAND_TRUNCATE_TABLE);
}

void parse_show_partitions(Parser *parser, Command *command) {
    parse_table_and_partition(parser, command, COMMAND_SHOW_PARTITIONS);
}

void parse_show_create(Parser *parser, Command *command) {
    command->kind = COMMAND_SHOW_CREATE_TABLE;
    command->name = parse_dotted_name(parser);
    if (sees(parser, "AS SERDE")) parser_refuse(parser, "SHOW CREATE TABLE AS SERDE");
}

void parse_repair(Parser *parser, Command *command) {
    enum { ADD, DROP, SYNC };
    TableCommand *repair = start_table_command(parser, command, COMMAND_REPAIR_TABLE);
    command->name = parse_dotted_name(parser);
    int action = takes_one_of(parser, "ADD DROP SYNC");
    if (action >= 0) expect(parser, "PARTITIONS");
    repair->skips_new_partitions = action == DROP;
    repair->drops_partitions = action > ADD;
}

void parse_analyze(Parser *parser, Command *command) {
    if (sees(parser, "TABLES")) parser_refuse(parser, "The statement ANALYZE TABLES");
    expect(parser, "TABLE");
    TableCommand *analyze = parse_table_and_partition(parser, command, COMMAND_ANALYZE_TABLE);
    expect(parser, "COMPUTE STATISTICS");
    analyze->skips_scan = takes(parser, "NOSCAN");
    if (analyze->skips_scan || takes(parser, "FOR ALL COLUMNS") || !takes(parser, "FOR COLUMNS")) return;
    do list_push(parser->arena, &analyze->columns, parse_name(parser));
    while (takes(parser, ","));
}
