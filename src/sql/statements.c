/* Whole statements. */
#include "plan/command.h"
#include "sql/parser.h"

static Command *command_new(Parser *parser, CommandKind kind, Plan **out) {
    Command *command = arena_new(parser->arena, Command);
    command->kind = kind;
    *out = plan_new(parser->arena, PLAN_COMMAND, NULL);
    (*out)->command = command;
    return command;
}

static Plan *parse_create(Parser *parser) {
    Plan *plan;
    Command *command = command_new(parser, COMMAND_CREATE_VIEW, &plan);
    command->replaces = takes(parser, "OR REPLACE");
    if (!takes(parser, "TEMPORARY VIEW") && !takes(parser, "TEMP VIEW"))
        parser_refuse(parser, "CREATE of anything but a temporary view");
    command->name = parse_dotted_name(parser);
    if (sees(parser, "(")) command->columns = parse_name_list(parser);
    expect(parser, "AS");
    command->query = parse_query(parser);
    return plan;
}

static Plan *parse_explain(Parser *parser) {
    static const ExplainMode modes[] = {EXPLAIN_SIMPLE, EXPLAIN_EXTENDED, EXPLAIN_COST, EXPLAIN_FORMATTED};
    Plan *plan;
    Command *command = command_new(parser, COMMAND_EXPLAIN, &plan);
    int mode = takes_one_of(parser, "CODEGEN EXTENDED COST FORMATTED");
    command->explain_mode = modes[FS_MAX(mode, 0)];
    command->query = parse_query(parser);
    return plan;
}

static Plan *parse_execute_immediate(Parser *parser) {
    Bytes text = parse_constant_text(parser);
    SqlContext context = *parser->context;
    SqlParameters *parameters = memset(&context.parameters, 0, sizeof(SqlParameters));
    if (sees(parser, "INTO")) parser_refuse(parser, "EXECUTE IMMEDIATE with INTO");
    if (takes(parser, "USING")) {
        bool has_brackets = takes(parser, "(");
        ExprList items = parse_select_items(parser);
        if (has_brackets) expect(parser, ")");
        LIST_EACH (item, items) {
            const Expr *value = (*item)->kind == EXPR_ALIAS ? (*item)->args.items[0] : *item;
            list_push(parser->arena, &parameters->positional, value);
            if (value == *item) continue;
            list_push(parser->arena, &parameters->names, (*item)->name);
            list_push(parser->arena, &parameters->named, value);
        }
    }
    Plan *plan = NULL;
    if (parser_enter(parser)) parser_note(parser, sql_parse_statement(&context, text, &plan));
    return plan;
}

static Plan *parse_statement(Parser *parser) {
    const Token *first = peek(parser, 0);
    if (first->kind == TOKEN_END) parser_fail(parser, first, "PARSE_EMPTY_STATEMENT", "The statement is empty.");
    if (takes(parser, "CREATE")) return parse_create(parser);
    if (takes(parser, "EXPLAIN")) return parse_explain(parser);
    if (takes(parser, "EXECUTE IMMEDIATE")) return parse_execute_immediate(parser);
    if (is_one_of(first,
                  "ADD ALTER ANALYZE BEGIN CACHE CALL CLEAR COMMENT DECLARE DELETE DESC DESCRIBE DROP INSERT LIST "
                  "LOAD MERGE MSCK REFRESH REPAIR REPLACE RESET SET SHOW TRUNCATE UNCACHE UPDATE USE"))
        parser_refuse(parser, arena_printf(parser->arena, "The statement %s", parse_name(parser)));
    return parse_query(parser);
}

FsStatus sql_parse_statement(const SqlContext *context, Bytes text, Plan **out) {
    Parser parser;
    FS_TRY(parser_start(context, text, &parser));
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
