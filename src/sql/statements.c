/* Tells statements apart by their first words. */
#include "sql/statements.h"

bool at_statement_end(const Parser *parser) { return peek(parser, 0)->kind == TOKEN_END || sees(parser, ";"); }

const char *parse_text(Parser *parser) {
    Bytes text = parse_string(parser);
    if (memchr(text.data, '\0', text.size)) parser_refuse(parser, "A NUL character in a name, path or option");
    return arena_string(parser->arena, text);
}

const char *source_since(Parser *parser, const Token *first) {
    if (parser->failed) return "";
    Bytes last = peek(parser, 0)[-1].source;
    return arena_string(parser->arena,
                        (Bytes){first->source.data, (size_t)(last.data + last.size - first->source.data)});
}

void fail_not_allowed(Parser *parser, const char *what) {
    parser_fail(parser, peek(parser, 0), "_LEGACY_ERROR_TEMP_0035", "Operation not allowed: %s.", what);
}

/* The first of the phrases that is next, or NULL. The list ends with NULL. */
static const char *seen_among(const Parser *parser, const char *const *phrases) {
    while (*phrases && !sees(parser, *phrases)) phrases++;
    return *phrases;
}

static void reject_foreign(Parser *parser, const char *statement) {
    parser_fail(parser, peek(parser, 0), "INVALID_STATEMENT_OR_CLAUSE", "Spark SQL has no %s.", statement);
}

static bool takes_lasting(Parser *parser, Command *command) {
    static const char *const refused_kinds[] = {"FUNCTION",        "INDEX", "MATERIALIZED VIEW",
                                                "STREAMING TABLE", "FLOW",  NULL};
    const char *refused = seen_among(parser, refused_kinds);
    if (refused) parser_refuse(parser, arena_printf(parser->arena, "The statement CREATE %s", refused));
    if (sees(parser, "TABLE") || sees(parser, "EXTERNAL TABLE"))
        parse_create_table(parser, command);
    else if (takes(parser, "VIEW"))
        parse_create_stored_view(parser, command);
    else if (!command->replaces && takes_one_of(parser, "DATABASE SCHEMA NAMESPACE") >= 0)
        parse_create_database(parser, command);
    else
        return false;
    return true;
}

static void parse_create(Parser *parser, Command *command) {
    command->replaces = takes(parser, "OR REPLACE");
    if (takes_lasting(parser, command)) return;
    command->is_global = takes(parser, "GLOBAL");
    if (takes_one_of(parser, "TEMP TEMPORARY") < 0) parser_fail_syntax(parser, NULL);
    if (takes(parser, "VIEW"))
        parse_create_view(parser, command);
    else if (!command->is_global && takes(parser, "FUNCTION"))
        parse_create_function(parser, command);
    else if (!command->is_global && !command->replaces && takes(parser, "TABLE"))
        parse_create_table_using(parser, command);
    else
        parser_fail_syntax(parser, "'VIEW'");
}

static void parse_drop(Parser *parser, Command *command) {
    if (takes_one_of(parser, "TEMP TEMPORARY") >= 0) {
        parse_drop_temporary(parser, command);
    } else if (takes(parser, "FUNCTION")) {
        command->kind = COMMAND_DROP_LASTING_FUNCTION;
        command->if_exists = takes(parser, "IF EXISTS");
        command->name = parse_dotted_name(parser);
    } else if (takes_one_of(parser, "DATABASE SCHEMA NAMESPACE") >= 0) {
        parse_drop_database(parser, command);
    } else {
        parse_drop_table(parser, command);
    }
}

static void parse_any_description(Parser *parser, Command *command) {
    (sees_delta_description(parser) ? parse_delta_description : parse_describe)(parser, command);
}

static void parse_clear_cache(Parser *parser, Command *command) { command->kind = COMMAND_CLEAR_CACHE; }

static Plan *parse_statement(Parser *parser);

static void parse_explain(Parser *parser, Command *command) {
    static const ExplainMode modes[] = {EXPLAIN_EXTENDED, EXPLAIN_CODEGEN, EXPLAIN_COST, EXPLAIN_FORMATTED};
    if (sees(parser, "LOGICAL")) reject_foreign(parser, "EXPLAIN LOGICAL");
    int mode = takes_one_of(parser, "EXTENDED CODEGEN COST FORMATTED");
    command->kind = COMMAND_EXPLAIN;
    command->explain_mode = mode < 0 ? EXPLAIN_SIMPLE : modes[mode];
    /* ANALYZE TABLE is a statement of its own. */
    bool is_statement = sees(parser, "ANALYZE TABLE") || sees(parser, "ANALYZE TABLES");
    if (mode < 0 && !is_statement && takes(parser, "ANALYZE")) command->explain_mode = EXPLAIN_ANALYZE;
    if (!parser_enter(parser)) return;
    command->query = parse_statement(parser);
    parser_leave(parser);
}

static const struct {
    const char *words;
    CommandRule *parse;
} rules[] = {
    {"CREATE", parse_create},
    {"DROP", parse_drop},
    {"ALTER", parse_alter},
    {"REPLACE", parse_replace_table},
    {"INSERT", parse_insert},
    {"TRUNCATE TABLE", parse_truncate},
    {"MSCK REPAIR TABLE", parse_repair},
    {"REPAIR TABLE", parse_repair},
    {"ANALYZE", parse_analyze},
    {"COMMENT ON", parse_comment_on},
    {"REFRESH", parse_refresh},
    {"CACHE", parse_cache},
    {"UNCACHE TABLE", parse_uncache},
    {"CLEAR CACHE", parse_clear_cache},
    {"EXPLAIN", parse_explain},
    {"DESCRIBE", parse_any_description},
    {"DESC", parse_any_description},
    {"SHOW PARTITIONS", parse_show_partitions},
    {"SHOW CREATE TABLE", parse_show_create},
    {"SHOW", parse_show},
    {"USE", parse_use},
    {"SET", parse_set},
    {"RESET", parse_reset},
    {"DECLARE", parse_declare},
    {"EXECUTE IMMEDIATE", parse_execute},
    {"DELETE FROM", parse_delete},
    {"UPDATE", parse_update},
    {"MERGE", parse_merge},
    {"OPTIMIZE", parse_optimize},
    {"VACUUM", parse_vacuum},
    {"RESTORE", parse_restore},
};

/* clang-format off */
/* Spark has these, and we do not. */
static const char *const refused_statements[] = {
    "ADD ARCHIVE", "ADD ARCHIVES", "ADD FILE", "ADD FILES", "ADD JAR", "ADD JARS", "BEGIN", "CALL", "CONVERT TO DELTA",
    "DROP INDEX", "FSCK REPAIR TABLE", "GENERATE", "LIST ARCHIVE", "LIST ARCHIVES", "LIST FILE", "LIST FILES",
    "LIST JAR", "LIST JARS", "LOAD DATA", "REFRESH FUNCTION", "REORG TABLE", "SHOW PROCEDURES", NULL,
};

/* Hive has these, and Spark says that it does not. */
static const char *const foreign_statements[] = {
    "ALTER INDEX", "COMMIT", "CREATE ROLE", "CREATE TEMPORARY MACRO", "DFS", "DROP ROLE", "DROP TEMPORARY MACRO",
    "EXPORT TABLE", "GRANT", "IMPORT TABLE", "LOCK DATABASE", "LOCK TABLE", "REVOKE", "ROLLBACK", "SET ROLE",
    "SHOW COMPACTIONS", "SHOW CURRENT ROLES", "SHOW GRANT", "SHOW INDEXES", "SHOW LOCKS", "SHOW PRINCIPALS",
    "SHOW ROLE GRANT", "SHOW ROLES", "SHOW TRANSACTIONS", "START TRANSACTION", "UNLOCK DATABASE", "UNLOCK TABLE", NULL,
};
/* clang-format on */

/* Whether INSERT comes later, outside all brackets. */
static bool sees_insert_ahead(const Parser *parser) {
    uint32_t position = parser->lexer.position;
    for (uint32_t ahead = 1; peek(parser, ahead)->kind != TOKEN_END; ahead++) {
        if (token_is(peek(parser, ahead), "INSERT") && is_one_of(peek(parser, ahead + 1), "INTO OVERWRITE"))
            return true;
        if (token_is(peek(parser, ahead), "(")) ahead = parser->closers[position + ahead] - position;
    }
    return false;
}

static Plan *parse_insert_with(Parser *parser) {
    Command command = {0};
    Plan *with = parse_with(parser);
    expect(parser, "INSERT");
    parse_insert(parser, &command);
    list_push(parser->arena, &with->inputs, (Plan *)command.query);
    command.query = with;
    return plan_of_command(parser->arena, command);
}

static Plan *parse_statement(Parser *parser) {
    if (sees(parser, "FROM") && sees_insert_ahead(parser)) parser_refuse(parser, "The statement FROM ... INSERT");
    if (sees(parser, "WITH") && sees_insert_ahead(parser)) return parse_insert_with(parser);
    if (sees(parser, "WITH") && sees_merge_ahead(parser)) return parse_merge_with(parser);
    if (sees_query(parser, 0)) return parse_query(parser);
    const char *refused = seen_among(parser, refused_statements), *foreign = seen_among(parser, foreign_statements);
    if (refused) parser_refuse(parser, arena_printf(parser->arena, "The statement %s", refused));
    if (foreign) reject_foreign(parser, foreign);
    for (size_t i = 0; i < FS_COUNT_OF(rules); i++) {
        if (!takes(parser, rules[i].words)) continue;
        Command command = {0};
        rules[i].parse(parser, &command);
        return plan_of_command(parser->arena, command);
    }
    return parse_query(parser);
}

FsStatus sql_parse_statement(const SqlContext *context, Bytes text, Plan **out) {
    Parser parser;
    const char *raw = raw_setting_start(context->arena, text);
    FS_TRY(parser_start(context, raw ? (Bytes){text.data, (size_t)(raw - text.data)} : text, &parser));
    if (raw) parser.lexer.text = text; /* the rest need not split into tokens */
    if (peek(&parser, 0)->kind == TOKEN_END)
        parser_fail(&parser, peek(&parser, 0), "PARSE_EMPTY_STATEMENT", "The statement is empty.");
    *out = parse_statement(&parser);
    while (takes(&parser, ";")) continue;
    return parser_finish(&parser);
}

FsStatus sql_parse_expression(const SqlContext *context, Bytes text, const Expr **out) {
    Parser parser;
    FS_TRY(parser_start(context, text, &parser));
    *out = parse_select_item(&parser);
    return parser_finish(&parser);
}

FsStatus sql_parse_expressions(const SqlContext *context, Bytes text, ExprList *out) {
    Parser parser;
    FS_TRY(parser_start(context, text, &parser));
    *out = parse_select_items(&parser);
    return parser_finish(&parser);
}
