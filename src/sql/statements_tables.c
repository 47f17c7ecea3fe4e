/* Statements that make tables and stored views. */
#include "sql/statements.h"
#include "text/metadata.h"

TableCommand *start_table_command(Parser *parser, Command *command, CommandKind kind) {
    TableCommand *table = arena_new(parser->arena, TableCommand);
    command->kind = kind;
    command->table = table;
    return table;
}

bool takes_clause(Parser *parser, const char *words, bool was_given) {
    if (was_given && sees(parser, words))
        parser_fail(parser, peek(parser, 0), "DUPLICATE_CLAUSES", "%s is given twice.", words);
    return takes(parser, words);
}

const char *parse_expression_text(Parser *parser) {
    const Token *start = peek(parser, 0);
    parse_expression(parser);
    if (parser->next_parameter > 0 || parser->has_named_parameter)
        parser_refuse(parser, "A parameter in an expression that is stored");
    return source_since(parser, start);
}

static void parse_column_type(Parser *parser, Field *field) {
    const Token *start = peek(parser, 0);
    field->type = parse_type(parser);
    for (const Token *token = start; !parser->failed && token < peek(parser, 0); token++) {
        if (!is_one_of(token, "CHAR CHARACTER VARCHAR") || !token_is(token + 1, "(")) continue;
        if (token != start) parser_refuse(parser, "CHAR or VARCHAR inside an array, map or struct");
        Bytes length = token[2].source;
        if (length.size > 9) parser_refuse(parser, "A CHAR or VARCHAR of a billion characters");
        const char *text = arena_printf(parser->arena, "%s(%s)", token_is(token, "VARCHAR") ? "varchar" : "char",
                                        arena_string(parser->arena, length));
        field->metadata = metadata_with(parser->arena, field->metadata, TEXT_TYPE_KEY, text);
    }
}

static bool takes_column_option(Parser *parser, Field *field) {
    Arena *arena = parser->arena;
    if (takes(parser, "NOT NULL")) {
        field->nullable = false;
    } else if (takes(parser, "COMMENT")) {
        field->metadata = metadata_with(arena, field->metadata, "comment", parse_text(parser));
    } else if (takes(parser, "DEFAULT")) {
        const char *text = parse_expression_text(parser);
        field->metadata = metadata_with(arena, field->metadata, DEFAULT_KEY, text);
        field->metadata = metadata_with(arena, field->metadata, FIRST_DEFAULT_KEY, text);
    } else if (takes(parser, "GENERATED ALWAYS AS (")) {
        field->metadata = metadata_with(arena, field->metadata, GENERATION_KEY, parse_expression_text(parser));
        expect(parser, ")");
    } else {
        return false;
    }
    return true;
}

Field parse_column_definition(Parser *parser) {
    if (sees(parser, "PRIMARY KEY") || sees(parser, "FOREIGN KEY") || sees(parser, "CHECK (") ||
        sees(parser, "UNIQUE (") ||
        (sees(parser, "CONSTRAINT") && is_one_of(peek(parser, 2), "PRIMARY FOREIGN CHECK UNIQUE")))
        parser_refuse(parser, "A constraint in the list of columns");
    Field field = {parse_name(parser), .nullable = true};
    if (sees(parser, ".")) parser_refuse(parser, "Adding a field to a struct");
    parse_column_type(parser, &field);
    while (takes_column_option(parser, &field)) continue;
    if (sees(parser, "GENERATED")) parser_refuse(parser, "An identity column");
    if (is_one_of(peek(parser, 0), "PRIMARY REFERENCES CHECK UNIQUE CONSTRAINT"))
        parser_refuse(parser, "A constraint on a column");
    return field;
}

void parse_table_properties(Parser *parser, Table *table) {
    const Token *start = peek(parser, 0);
    if (!sees(parser, "(")) expect(parser, "(");
    OptionList properties = parse_options_after(parser, "(");
    LIST_EACH (property, properties) {
        if (!strcmp(property->key, "provider") || !strcmp(property->key, "location") ||
            !strcmp(property->key, "owner") || !strcmp(property->key, "external")) {
            bool is_first_error = !parser->failed;
            parser_fail(parser, start, "UNSUPPORTED_FEATURE.SET_TABLE_PROPERTY", "`%s` is a reserved table property.",
                        property->key);
            if (is_first_error) parser->context->err->exception = EXCEPTION_PARSE;
        }
        if (strcmp(property->key, "comment") == 0)
            table->comment = property->value;
        else
            list_push(parser->arena, &table->properties, *property);
    }
}

/* A column with a type is a new one. */
static void parse_partitioning(Parser *parser, Table *table, FieldList *columns) {
    expect(parser, "(");
    do {
        if (token_is(peek(parser, 1), "(")) parser_refuse(parser, "Partitioning by a transform");
        bool is_new = !is_one_of(peek(parser, 1), ", )");
        Field column = is_new ? parse_column_definition(parser) : (Field){parse_name(parser)};
        if (is_new) list_push(parser->arena, columns, column);
        list_push(parser->arena, &table->partition_names, column.name);
    } while (takes(parser, ","));
    expect(parser, ")");
}

static void parse_buckets(Parser *parser, Table *table) {
    table->bucket_names = parse_name_list(parser);
    if (takes(parser, "SORTED BY (")) {
        do {
            list_push(parser->arena, &table->sort_names, parse_name(parser));
            if (takes_one_of(parser, "ASC DESC") == 1) fail_not_allowed(parser, "buckets that are sorted downward");
        } while (takes(parser, ","));
        expect(parser, ")");
    }
    expect(parser, "INTO");
    int64_t count = parse_integer(parser);
    table->bucket_count = (int32_t)FS_MIN(count, INT32_MAX);
    expect(parser, "BUCKETS");
}

static bool takes_table_clause(Parser *parser, Table *table, FieldList *columns) {
    if (takes_clause(parser, "USING", table->provider))
        table->provider = parse_option_key(parser);
    else if (takes_clause(parser, "STORED AS PARQUET", table->provider))
        table->provider = "parquet";
    else if (takes_clause(parser, "OPTIONS", table->options.count > 0))
        table->options = parse_options_after(parser, "(");
    else if (takes_clause(parser, "PARTITIONED BY", table->partition_names.count > 0))
        parse_partitioning(parser, table, columns);
    else if (takes_clause(parser, "CLUSTERED BY", table->bucket_names.count > 0))
        parse_buckets(parser, table);
    else if (takes_clause(parser, "LOCATION", table->location))
        table->location = parse_text(parser);
    else if (takes_clause(parser, "COMMENT", table->comment))
        table->comment = parse_text(parser);
    else if (takes_clause(parser, "TBLPROPERTIES", table->properties.count > 0))
        parse_table_properties(parser, table);
    else
        return false;
    return true;
}

static void refuse_other_clauses(Parser *parser) {
    static const char *const clauses[] = {"CLUSTER BY", "ROW FORMAT",        "STORED AS",     "STORED BY",
                                          "SKEWED BY",  "DEFAULT COLLATION", "SHALLOW CLONE", "DEEP CLONE"};
    for (size_t i = 0; i < FS_COUNT_OF(clauses); i++)
        if (sees(parser, clauses[i])) parser_refuse(parser, arena_printf(parser->arena, "The clause %s", clauses[i]));
}

SaveMode parse_create_mode(Parser *parser, const Command *command) {
    if (command->replaces) return SAVE_OVERWRITE;
    return takes(parser, "IF NOT EXISTS") ? SAVE_IGNORE : SAVE_ERROR_IF_EXISTS;
}

void parse_create_table(Parser *parser, Command *command) {
    TableCommand *create = start_table_command(parser, command, COMMAND_CREATE_TABLE);
    Table *table = &create->given;
    FieldList columns = {0};
    if (takes(parser, "EXTERNAL")) table->kind = TABLE_EXTERNAL;
    expect(parser, "TABLE");
    create->mode = parse_create_mode(parser, command);
    command->name = parse_dotted_name(parser);
    if (takes(parser, "LIKE")) {
        create->like = parse_dotted_name(parser);
    } else if (!sees_query(parser, 0) && takes(parser, "(")) {
        do list_push(parser->arena, &columns, parse_column_definition(parser));
        while (takes(parser, ","));
        expect(parser, ")");
    }
    while (takes_table_clause(parser, table, &columns)) continue;
    refuse_other_clauses(parser);
    if (columns.count > 0) table->schema = type_struct(parser->arena, columns.items, columns.count);
    if (at_statement_end(parser) || create->like.count > 0) return;
    takes(parser, "AS");
    command->query = parse_query(parser);
    if (table->schema) fail_not_allowed(parser, "a list of columns in CREATE TABLE ... AS");
}

void parse_replace_table(Parser *parser, Command *command) {
    command->replaces = true;
    parse_create_table(parser, command);
    ((TableCommand *)command->table)->must_exist = true;
}

SchemaMode parse_schema_mode(Parser *parser) {
    for (SchemaMode mode = SCHEMA_BINDING; mode <= SCHEMA_EVOLUTION; mode++)
        if (takes(parser, schema_mode_name(mode))) return mode;
    parser_fail_syntax(parser, NULL);
    return SCHEMA_BINDING;
}

void parse_create_stored_view(Parser *parser, Command *command) {
    TableCommand *create = start_table_command(parser, command, COMMAND_CREATE_STORED_VIEW);
    Table *view = &create->given;
    *view = (Table){.kind = TABLE_VIEW, .schema_mode = SCHEMA_COMPENSATION};
    if (command->replaces && sees(parser, "IF NOT EXISTS"))
        parser_fail(parser, peek(parser, 0), "_LEGACY_ERROR_TEMP_0052", "A view takes OR REPLACE or IF NOT EXISTS.");
    create->mode = parse_create_mode(parser, command);
    command->name = parse_dotted_name(parser);
    command->columns = parse_view_columns(parser);
    for (;;) {
        if (takes_clause(parser, "COMMENT", view->comment))
            view->comment = parse_text(parser);
        else if (takes_clause(parser, "TBLPROPERTIES", view->properties.count > 0))
            parse_table_properties(parser, view);
        else if (takes(parser, "WITH SCHEMA"))
            view->schema_mode = parse_schema_mode(parser);
        else
            break;
    }
    refuse_other_clauses(parser);
    expect(parser, "AS");
    parse_view_query(parser, command);
}
