/* The statements that change rows, and Delta Lake's own. */
#include "plan/delta_command.h"
#include "sql/statements.h"
#include "text/number_text.h"

static DeltaCommand *start(Parser *parser, Command *command, DeltaVerb verb) {
    DeltaCommand *delta = arena_new(parser->arena, DeltaCommand);
    command->kind = COMMAND_DELTA;
    command->delta = delta;
    delta->verb = verb;
    if (peek(parser, 0)->kind == TOKEN_STRING) {
        list_push(parser->arena, &delta->table, "delta");
        list_push(parser->arena, &delta->table, parse_text(parser));
    } else {
        delta->table = parse_dotted_name(parser);
    }
    return delta;
}

static const Expr *parse_condition(Parser *parser, const char **text) {
    const Token *first = peek(parser, 0);
    const Expr *condition = parse_expression(parser);
    *text = condition->kind == EXPR_SQL ? arena_string(parser->arena, condition->text) : source_since(parser, first);
    return condition;
}

static void parse_assignments(Parser *parser, RowClause *clause) {
    do {
        NameList column = parse_dotted_name(parser);
        expect(parser, "=");
        list_push(parser->arena, &clause->assignments, (Assignment){column, parse_expression(parser)});
    } while (takes(parser, ","));
}

static void parse_single_clause(Parser *parser, Command *command, DeltaVerb verb) {
    DeltaCommand *delta = start(parser, command, verb);
    RowClause clause = {WHEN_MATCHED, .deletes = verb == DELTA_DELETE};
    if (!sees(parser, "SET")) delta->alias = parse_alias(parser);
    if (verb == DELTA_UPDATE) {
        expect(parser, "SET");
        parse_assignments(parser, &clause);
    }
    if (takes(parser, "WHERE")) clause.condition = parse_expression(parser);
    list_push(parser->arena, &delta->clauses, clause);
}

void parse_delete(Parser *parser, Command *command) { parse_single_clause(parser, command, DELTA_DELETE); }
void parse_update(Parser *parser, Command *command) { parse_single_clause(parser, command, DELTA_UPDATE); }

static void parse_inserted_values(Parser *parser, RowClause *clause) {
    const Token *first = peek(parser, 0);
    expect(parser, "(");
    do list_push(parser->arena, &clause->assignments, (Assignment){parse_dotted_name(parser)});
    while (takes(parser, ","));
    expect(parser, ") VALUES (");
    ExprList values = parse_expressions(parser);
    expect(parser, ")");
    if (values.count != clause->assignments.count)
        parser_fail(parser, first, "_LEGACY_ERROR_TEMP_0064", "The number of inserted values cannot match the fields.");
    for (uint32_t i = 0; i < FS_MIN(values.count, clause->assignments.count); i++)
        clause->assignments.items[i].value = values.items[i];
}

static RowClause parse_merge_clause(Parser *parser) {
    RowClause clause = {takes(parser, "NOT") ? WHEN_NOT_MATCHED : WHEN_MATCHED};
    expect(parser, "MATCHED");
    if (clause.match == WHEN_NOT_MATCHED && !takes(parser, "BY TARGET") && takes(parser, "BY SOURCE"))
        clause.match = WHEN_NOT_MATCHED_BY_SOURCE;
    if (takes(parser, "AND")) clause.condition = parse_condition(parser, &clause.condition_text);
    expect(parser, "THEN");
    bool inserts = clause.match == WHEN_NOT_MATCHED;
    clause.deletes = !inserts && takes(parser, "DELETE");
    if (clause.deletes) return clause;
    expect(parser, inserts ? "INSERT" : "UPDATE SET");
    clause.is_star = clause.match != WHEN_NOT_MATCHED_BY_SOURCE && takes(parser, "*");
    if (!clause.is_star) (inserts ? parse_inserted_values : parse_assignments)(parser, &clause);
    return clause;
}

static Plan *parse_merge_source(Parser *parser) {
    Plan *source;
    if (takes(parser, "(")) {
        source = parse_query(parser);
        expect(parser, ")");
    } else {
        source = table_named(parser, parse_dotted_name(parser));
        source->read.options = parse_time_travel(parser);
    }
    return parse_table_alias(parser, source);
}

void parse_merge(Parser *parser, Command *command) {
    bool evolves_schema = takes(parser, "WITH SCHEMA EVOLUTION");
    expect(parser, "INTO");
    DeltaCommand *delta = start(parser, command, DELTA_MERGE);
    delta->evolves_schema = evolves_schema;
    delta->alias = parse_alias(parser);
    expect(parser, "USING");
    delta->source = parse_merge_source(parser);
    expect(parser, "ON");
    delta->condition = parse_expression(parser);
    while (takes(parser, "WHEN")) list_push(parser->arena, &delta->clauses, parse_merge_clause(parser));
    if (!parser->failed) parser_note(parser, merge_check_clauses(delta->clauses, parser->context->err));
}

bool sees_merge_ahead(const Parser *parser) {
    for (const Token *token = peek(parser, 0); token->kind != TOKEN_END; token++)
        if (token_is(token, ")") && token_is(token + 1, "MERGE") && is_one_of(token + 2, "INTO WITH")) return true;
    return false;
}

Plan *parse_merge_with(Parser *parser) {
    Plan *with = parse_with(parser);
    Command command = {0};
    expect(parser, "MERGE");
    parse_merge(parser, &command);
    DeltaCommand *merge = (DeltaCommand *)command.delta;
    if (with) list_push(parser->arena, &with->inputs, (Plan *)merge->source);
    merge->source = with;
    bool has_subquery = expr_contains(merge->condition, EXPR_SUBQUERY);
    LIST_EACH (clause, merge->clauses) {
        has_subquery |= clause->condition && expr_contains(clause->condition, EXPR_SUBQUERY);
        LIST_EACH (assignment, clause->assignments)
            has_subquery |= assignment->value && expr_contains(assignment->value, EXPR_SUBQUERY);
    }
    if (has_subquery) parser_refuse(parser, "A subquery in the clauses of a MERGE after WITH");
    return plan_of_command(parser->arena, command);
}

/* A table may itself be called `history` or `detail`. */
bool sees_delta_description(const Parser *parser) {
    const Token *table = peek(parser, 1);
    return is_one_of(peek(parser, 0), "HISTORY DETAIL") && (is_name(table) || table->kind == TOKEN_STRING);
}

void parse_delta_description(Parser *parser, Command *command) {
    DeltaCommand *delta = start(parser, command, token_is(advance(parser), "HISTORY") ? DELTA_HISTORY : DELTA_DETAIL);
    delta->limit = delta->verb == DELTA_HISTORY && takes(parser, "LIMIT") ? parse_integer(parser) : NO_LIMIT;
}

void parse_optimize(Parser *parser, Command *command) {
    DeltaCommand *delta = start(parser, command, DELTA_OPTIMIZE);
    if (sees(parser, "FULL")) parser_refuse(parser, "OPTIMIZE FULL");
    if (takes(parser, "WHERE")) delta->condition = parse_condition(parser, &delta->condition_text);
    if (!takes(parser, "ZORDER BY")) return;
    bool has_brackets = takes(parser, "(");
    do list_push(parser->arena, &delta->columns, parse_dotted_name(parser));
    while (takes(parser, ","));
    if (has_brackets) expect(parser, ")");
}

void parse_vacuum(Parser *parser, Command *command) {
    DeltaCommand *delta = start(parser, command, DELTA_VACUUM);
    for (;;) {
        if (sees(parser, "USING INVENTORY") || sees(parser, "LITE")) {
            parser_refuse(parser, sees(parser, "LITE") ? "VACUUM LITE" : "VACUUM USING INVENTORY");
        } else if (takes(parser, "RETAIN")) {
            const Token *number = peek(parser, 0);
            delta->has_retention = true;
            if (number->kind < TOKEN_INTEGER || !double_parse(number->value, &delta->retain_hours))
                parser_fail_syntax(parser, "a number that is not negative");
            advance(parser);
            expect(parser, "HOURS");
        } else if (takes(parser, "DRY RUN")) {
            delta->is_dry_run = true;
        } else if (!takes(parser, "FULL")) {
            return;
        }
    }
}

void parse_restore(Parser *parser, Command *command) {
    takes(parser, "TABLE");
    DeltaCommand *delta = start(parser, command, DELTA_RESTORE);
    takes(parser, "TO");
    delta->options = parse_time_travel(parser);
    if (delta->options.count == 0) parser_fail_syntax(parser, "'VERSION AS OF' or 'TIMESTAMP AS OF'");
}
