/* INSERT. */
#include <strings.h>

#include "sql/statements.h"

bool takes_partition_spec(Parser *parser, TableCommand *table) {
    PartitionSpec spec = {0};
    if (!takes(parser, "PARTITION (")) return false;
    do {
        const Token *start = peek(parser, 0);
        const char *name = parse_name(parser);
        LIST_EACH (earlier, spec.names)
            if (strcasecmp(*earlier, name) == 0)
                parser_fail(parser, start, "DUPLICATE_KEY", "The key `%s` is given twice.", name);
        list_push(parser->arena, &spec.names, name);
        list_push(parser->arena, &spec.values, takes(parser, "=") ? parse_value(parser) : NULL);
    } while (takes(parser, ","));
    expect(parser, ")");
    list_push(parser->arena, &table->partitions, spec);
    return true;
}

static void parse_directory(Parser *parser, Command *command) {
    Table *files = &start_table_command(parser, command, COMMAND_INSERT_DIRECTORY)->given;
    if (peek(parser, 0)->kind == TOKEN_STRING) files->location = parse_text(parser);
    if (takes(parser, "STORED AS PARQUET"))
        files->provider = "parquet";
    else if (takes(parser, "USING"))
        files->provider = parse_option_key(parser);
    else
        parser_refuse(parser, "INSERT OVERWRITE DIRECTORY without USING");
    files->options = parse_options_after(parser, "OPTIONS (");
    if (!files->location == !option_text(files->options, "path", NULL))
        fail_not_allowed(parser, "a DIRECTORY with no path, or with two");
    command->query = parse_query(parser);
}

void parse_insert(Parser *parser, Command *command) {
    if (takes(parser, "OVERWRITE DIRECTORY") || takes(parser, "OVERWRITE LOCAL DIRECTORY")) {
        parse_directory(parser, command);
        return;
    }
    TableCommand *insert = start_table_command(parser, command, COMMAND_INSERT);
    insert->mode = takes(parser, "OVERWRITE") ? SAVE_OVERWRITE : SAVE_APPEND;
    if (insert->mode == SAVE_APPEND) expect(parser, "INTO");
    takes(parser, "TABLE");
    command->name = parse_dotted_name(parser);
    insert->write_options = parse_options_after(parser, "WITH (");
    takes_partition_spec(parser, insert);
    if (sees(parser, "IF NOT EXISTS")) parser_refuse(parser, "INSERT with IF NOT EXISTS");
    insert->by_name = takes(parser, "BY NAME");
    if (!insert->by_name && sees(parser, "(") && !sees_query(parser, 0)) insert->columns = parse_name_list(parser);
    if (insert->mode == SAVE_APPEND && takes(parser, "REPLACE WHERE")) {
        const Token *start = peek(parser, 0);
        insert->mode = SAVE_OVERWRITE;
        insert->condition = parse_expression(parser);
        insert->condition_text = source_since(parser, start);
    }
    command->query = parse_query(parser);
}
