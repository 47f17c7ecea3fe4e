/* Statements that make, change, drop and cache views. */
#include <strings.h>

#include "sql/statements.h"
#include "text/type_text.h"

const char *parse_option_key(Parser *parser) {
    if (peek(parser, 0)->kind == TOKEN_STRING)
        return arena_string(parser->arena, advance(parser)->value); /* one alone */
    TextBuffer key = text_make(parser->arena);
    NameList parts = parse_dotted_name(parser);
    LIST_EACH (part, parts) text_printf(&key, "%s%s", part == parts.items ? "" : ".", *part);
    return text_string(&key);
}

static const char *parse_option_value(Parser *parser) {
    const Token *token = peek(parser, 0);
    if (is_one_of(token, ", )")) fail_not_allowed(parser, "an option without a value");
    int truth = takes_one_of(parser, "FALSE TRUE");
    if (truth >= 0) return truth ? "true" : "false";
    bool is_number = (token->kind == TOKEN_INTEGER || token->kind == TOKEN_DECIMAL) && !token->suffix;
    return is_number ? arena_string(parser->arena, advance(parser)->source) : parse_text(parser);
}

OptionList parse_options_after(Parser *parser, const char *opening) {
    OptionList options = {0};
    if (!takes(parser, opening)) return options;
    do {
        const Token *start = peek(parser, 0);
        const char *key = parse_option_key(parser);
        LIST_EACH (option, options)
            if (strcmp(option->key, key) == 0)
                parser_fail(parser, start, "DUPLICATE_KEY", "The key `%s` is given twice.", key);
        takes(parser, "=");
        list_push(parser->arena, &options, (Option){key, parse_option_value(parser)});
    } while (takes(parser, ","));
    expect(parser, ")");
    return options;
}

/* [(columns with types)] USING format [OPTIONS (...)] */
static void parse_files(Parser *parser, Command *command) {
    Plan *plan = plan_new(parser->arena, PLAN_READ, NULL);
    ReadRequest *read = &plan->read;
    if (command->name.count > 1)
        parser_fail(parser, peek(parser, 0), "_LEGACY_ERROR_TEMP_1292", "A temporary view is in no database.");
    if (takes(parser, "(")) {
        parser_note(parser, type_parse_columns_at(&parser->lexer, parser->context->settings, &read->schema,
                                                  parser->context->err));
        expect(parser, ")");
    }
    expect(parser, "USING");
    read->format = parse_option_key(parser);
    OptionList options = parse_options_after(parser, "OPTIONS (");
    LIST_EACH (option, options) {
        if (strcasecmp(option->key, "path") == 0)
            list_push(parser->arena, &read->paths, option->value);
        else
            list_push(parser->arena, &read->options, *option);
    }
    command->query = plan;
}

FieldList parse_view_columns(Parser *parser) {
    FieldList columns = {0};
    if (!takes(parser, "(")) return columns;
    do {
        Field column = {parse_name(parser)};
        if (takes(parser, "COMMENT")) column.metadata = metadata_of_comment(parser->arena, parse_string(parser));
        list_push(parser->arena, &columns, column);
    } while (takes(parser, ","));
    expect(parser, ")");
    return columns;
}

void parse_view_query(Parser *parser, Command *command) {
    const Token *start = peek(parser, 0);
    command->query = parse_query(parser);
    if (parser->next_parameter == 0 && !parser->has_named_parameter) command->text = source_since(parser, start);
}

/* Spark shows the comment of a temporary view only in statements that we refuse. */
static void parse_view_clauses(Parser *parser) {
    if (takes(parser, "COMMENT")) parse_string(parser);
    const Token *next = peek(parser, 0);
    if (sees(parser, "COMMENT")) parser_fail(parser, next, "DUPLICATE_CLAUSES", "COMMENT is given twice.");
    if (sees(parser, "TBLPROPERTIES")) fail_not_allowed(parser, "TBLPROPERTIES on a temporary view");
    if (sees(parser, "PARTITIONED ON"))
        parser_fail(parser, next, "INVALID_STATEMENT_OR_CLAUSE", "A view has no partitions.");
    if (sees(parser, "WITH SCHEMA"))
        parser_fail(parser, next, "UNSUPPORTED_FEATURE.TEMPORARY_VIEW_WITH_SCHEMA_BINDING_MODE",
                    "A temporary view takes no WITH SCHEMA.");
    if (sees(parser, "DEFAULT COLLATION")) parser_refuse(parser, "DEFAULT COLLATION");
}

void parse_create_view(Parser *parser, Command *command) {
    const Token *start = peek(parser, 0);
    command->kind = COMMAND_CREATE_VIEW;
    if (takes(parser, "IF NOT EXISTS"))
        parser_fail(parser, start, command->replaces ? "_LEGACY_ERROR_TEMP_0052" : "_LEGACY_ERROR_TEMP_0053",
                    "A temporary view takes no IF NOT EXISTS.");
    command->name = parse_dotted_name(parser);
    uint32_t position = parser->lexer.position;
    if (token_is(peek(parser, sees(parser, "(") ? parser->closers[position] - position + 1 : 0), "USING")) {
        parse_files(parser, command);
        return;
    }
    if (command->name.count > 1)
        parser_fail(parser, start,
                    command->name.count > 2 ? "IDENTIFIER_TOO_MANY_NAME_PARTS" : "TEMP_VIEW_NAME_TOO_MANY_NAME_PARTS",
                    "A temporary view takes a name of one part.");
    command->columns = parse_view_columns(parser);
    parse_view_clauses(parser);
    expect(parser, "AS");
    command->query = parse_query(parser);
}

void parse_create_table_using(Parser *parser, Command *command) {
    command->kind = COMMAND_CREATE_VIEW;
    command->name = parse_dotted_name(parser);
    if (sees(parser, "AS")) fail_not_allowed(parser, "CREATE TEMPORARY TABLE ... AS; make a temporary view");
    parse_files(parser, command);
}

void parse_alter_view_query(Parser *parser, Command *command) {
    command->kind = COMMAND_ALTER_VIEW;
    takes(parser, "AS");
    parse_view_query(parser, command);
}

void parse_drop_table(Parser *parser, Command *command) {
    bool is_view = takes(parser, "VIEW");
    if (!is_view) expect(parser, "TABLE");
    command->kind = COMMAND_DROP_TABLE;
    command->subject = is_view ? SUBJECT_VIEW : SUBJECT_TABLE;
    command->if_exists = takes(parser, "IF EXISTS");
    command->name = parse_dotted_name(parser);
    if (!is_view) takes(parser, "PURGE");
}

void parse_refresh(Parser *parser, Command *command) {
    const Token *start = peek(parser, 0);
    command->kind = takes(parser, "TABLE") ? COMMAND_REFRESH_TABLE : COMMAND_REFRESH_PATH;
    if (command->kind == COMMAND_REFRESH_TABLE) {
        command->name = parse_dotted_name(parser);
        return;
    }
    bool is_quoted = start->kind == TOKEN_STRING;
    while (!is_quoted && !at_statement_end(parser)) advance(parser);
    command->text = is_quoted ? parse_text(parser) : peek(parser, 0) == start ? "" : source_since(parser, start);
    if (!*command->text || (!is_quoted && strpbrk(command->text, " \t\r\n")))
        parser_fail(parser, start, "_LEGACY_ERROR_TEMP_0064", "REFRESH takes a path, in quotes if it has spaces.");
}

static StorageLevel storage_level_named(Parser *parser, const char *name) {
    static const char names[] =
        "NONE OFF_HEAP DISK_ONLY DISK_ONLY_2 DISK_ONLY_3 MEMORY_ONLY MEMORY_ONLY_2 MEMORY_ONLY_SER "
        "MEMORY_ONLY_SER_2 MEMORY_AND_DISK MEMORY_AND_DISK_2 MEMORY_AND_DISK_SER MEMORY_AND_DISK_SER_2";
    if (!is_one_of(&(Token){.kind = TOKEN_WORD, .source = bytes_of(name)}, names)) {
        if (!parser->failed) parser_note(parser, option_fail(parser->context->err, "Invalid StorageLevel: %s", name));
        return (StorageLevel){0};
    }
    bool is_off_heap = strcasestr(name, "HEAP"), in_memory = strcasestr(name, "MEMORY");
    char last = name[strlen(name) - 1];
    return (StorageLevel){is_off_heap || strcasestr(name, "DISK"), is_off_heap || in_memory, is_off_heap,
                          in_memory && !strcasestr(name, "SER"), last == '2' || last == '3' ? last - '0' : 1};
}

void parse_cache(Parser *parser, Command *command) {
    command->kind = COMMAND_CACHE_TABLE;
    command->is_lazy = takes(parser, "LAZY");
    expect(parser, "TABLE");
    const Token *start = peek(parser, 0);
    command->name = parse_dotted_name(parser);
    command->storage_level = storage_level_named(
        parser, option_text(parse_options_after(parser, "OPTIONS ("), "storageLevel", "MEMORY_AND_DISK"));
    if (at_statement_end(parser)) return;
    takes(parser, "AS");
    command->query = parse_query(parser);
    if (command->name.count > 1)
        parser_fail(parser, start, "_LEGACY_ERROR_TEMP_0037", "CACHE TABLE AS takes a name of one part.");
}

void parse_uncache(Parser *parser, Command *command) {
    command->kind = COMMAND_UNCACHE_TABLE;
    command->if_exists = takes(parser, "IF EXISTS");
    command->name = parse_dotted_name(parser);
}
