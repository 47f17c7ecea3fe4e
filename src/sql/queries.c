/* Queries: WITH, SELECT, set operations, and the clauses that order and cut the result. */
#include <strings.h>

#include "sql/parser.h"

static bool starts_query(const Token *word, const Token *next) {
    if (!is_one_of(word, "SELECT WITH FROM TABLE VALUES") || next->kind == TOKEN_END) return false;
    if (token_is(word, "VALUES") && is_one_of(next, "AS FROM WHERE AND OR IS")) return false;
    if (is_one_of(word, "SELECT VALUES")) return !is_one_of(next, ", ) . = < > [");
    return is_name(next) || token_is(next, "(");
}

static bool may_open_query(const Parser *parser, uint32_t position) {
    if (!token_is(&parser->lexer.tokens[position], "(")) return false;
    const Token *after = peek(parser, parser->closers[position] - parser->lexer.position + 1);
    return after->kind == TOKEN_END ||
           is_one_of(after, ") ; UNION EXCEPT MINUS INTERSECT ORDER SORT CLUSTER DISTRIBUTE LIMIT OFFSET |>");
}

/* Each level of a deep nest asks again, so the way through it is remembered. */
bool sees_query(const Parser *parser, uint32_t ahead) {
    uint32_t start = (uint32_t)(peek(parser, ahead) - parser->lexer.tokens), stop = parser->query_stops[start];
    if (!stop) {
        for (stop = start; may_open_query(parser, stop);) stop++;
        for (uint32_t position = start; position < stop; position++) parser->query_stops[position] = stop;
    }
    ahead = stop - parser->lexer.position;
    return starts_query(peek(parser, ahead), peek(parser, ahead + 1));
}

/* Only hints about partitions matter. Each is a node that still lacks its input. */
PlanList parse_hints(Parser *parser) {
    PlanList hints = {0};
    while (takes(parser, "/*+")) {
        for (int depth = 0; peek(parser, 0)->kind != TOKEN_END && !sees(parser, "*/");) {
            if (depth > 0 || !is_one_of(peek(parser, 0), "COALESCE REPARTITION REPARTITION_BY_RANGE REBALANCE")) {
                depth += sees(parser, "(") - sees(parser, ")");
                advance(parser);
                continue;
            }
            Plan *hint = plan_new(parser->arena, PLAN_HINT, NULL);
            hint->name = parse_name(parser);
            if (takes(parser, "(")) {
                hint->exprs = parse_expressions(parser);
                expect(parser, ")");
            }
            list_push(parser->arena, &hints, hint);
        }
        expect(parser, "*/");
    }
    return hints;
}

/* The first is the outermost. */
Plan *hinted(Parser *parser, Plan *plan, PlanList hints) {
    for (uint32_t i = hints.count; i-- > 0; plan = hints.items[i])
        list_push(parser->arena, &hints.items[i]->inputs, plan);
    return plan;
}

Plan *filter_of(Parser *parser, Plan *input) {
    Plan *filter = plan_new(parser->arena, PLAN_FILTER, input ? input : plan_new(parser->arena, PLAN_PROJECT, NULL));
    filter->condition = parse_expression(parser);
    return filter;
}

/* `from` is set where the FROM clause came first. */
static Plan *parse_select(Parser *parser, Plan *from) {
    Arena *arena = parser->arena;
    uint32_t first_window_use = parser->window_uses.count;
    PlanList hints = parse_hints(parser);
    bool is_distinct = !is_one_of(peek(parser, 1), ", . FROM") && takes_one_of(parser, "ALL DISTINCT") == 1;
    ExprList items = parse_select_items(parser);
    if (sees(parser, "USING") && peek(parser, 1)->kind == TOKEN_STRING)
        parser_refuse(parser, "TRANSFORM with a script");
    if (!from && takes(parser, "FROM")) from = parse_from(parser);
    if (!from && sees(parser, "LATERAL VIEW")) from = plan_new(arena, PLAN_PROJECT, NULL);
    from = parse_lateral_views(parser, from);
    if (takes(parser, "WHERE")) from = filter_of(parser, from);

    bool aggregates = sees(parser, "GROUP BY") || sees(parser, "HAVING");
    if (aggregates && !from) from = plan_new(arena, PLAN_PROJECT, NULL);
    Plan *select = plan_new(arena, aggregates ? PLAN_AGGREGATE : PLAN_PROJECT, from);
    select->exprs = items;
    if (aggregates) select->is_select = true;
    if (takes(parser, "GROUP BY")) parse_grouping(parser, select);
    if (takes(parser, "HAVING")) select->condition = parse_expression(parser);
    parse_window_clause(parser, first_window_use);
    return hinted(parser, is_distinct ? plan_new(arena, PLAN_DEDUPLICATE, select) : select, hints);
}

static Plan *parse_primary(Parser *parser) {
    if (takes(parser, "SELECT")) return parse_select(parser, NULL);
    if (takes(parser, "VALUES")) return parse_inline_table(parser);
    if (takes(parser, "TABLE")) return table_named(parser, parse_dotted_name(parser));
    if (takes(parser, "FROM")) {
        Plan *from = parse_from(parser);
        return takes(parser, "SELECT") ? parse_select(parser, from) : from;
    }
    if (!takes(parser, "(")) parser_fail_syntax(parser, "a query");
    Plan *query = parse_query(parser);
    expect(parser, ")");
    return query;
}

static Plan *parse_set_operations(Parser *parser, bool intersections_only) {
    Plan *plan = parse_primary(parser);
    for (Plan *before = NULL; plan != before;) plan = parse_set_operation(parser, before = plan, intersections_only);
    return plan;
}

Plan *parse_set_operation(Parser *parser, Plan *input, bool intersections_only) {
    static const SetOperator operators[] = {SET_INTERSECT, SET_UNION, SET_EXCEPT, SET_EXCEPT};
    int word = takes_one_of(parser, intersections_only ? "INTERSECT" : "INTERSECT UNION EXCEPT MINUS");
    if (word < 0) return input;
    Plan *set = plan_new(parser->arena, PLAN_SET, input);
    set->set.op = operators[word];
    set->set.all = takes_one_of(parser, "DISTINCT ALL") == 1;
    list_push(parser->arena, &set->inputs, word == 0 ? parse_primary(parser) : parse_set_operations(parser, true));
    return set;
}

Plan *limit_of(Parser *parser, Plan *input, const Expr *limit, const Expr *offset) {
    Plan *plan = plan_new(parser->arena, PLAN_LIMIT, input);
    list_push(parser->arena, &plan->exprs, limit);
    list_push(parser->arena, &plan->exprs, offset);
    return plan;
}

static Plan *sort_of(Parser *parser, Plan *input, ExprList keys) {
    Plan *sort = plan_new(parser->arena, PLAN_SORT, input);
    sort->exprs = keys;
    sort->sort.by_position = true;
    const Expr *first = keys.items[0]->args.items[0];
    sort->sort.by_all = keys.count == 1 && first->kind == EXPR_NAME && first->parts.count == 1 &&
                        strcasecmp(first->parts.items[0], "all") == 0;
    return sort;
}

static Plan *parse_arrangement(Parser *parser, Plan *plan) {
    if (takes(parser, "ORDER BY")) return sort_of(parser, plan, parse_sort_keys(parser));
    bool clusters = takes(parser, "CLUSTER BY");
    if (clusters || takes(parser, "DISTRIBUTE BY")) {
        plan = plan_new(parser->arena, PLAN_REPARTITION, plan);
        plan->exprs = parse_expressions(parser);
    }
    if (!clusters && !takes(parser, "SORT BY")) return plan;
    ExprList keys = clusters ? (ExprList){0} : parse_sort_keys(parser);
    for (uint32_t i = 0; clusters && i < plan->exprs.count; i++)
        list_push(parser->arena, &keys, parse_sort_direction(parser, plan->exprs.items[i]));
    plan = sort_of(parser, plan, keys);
    plan->sort.is_local = true;
    return plan;
}

Plan *parse_ordering(Parser *parser, Plan *input) {
    Plan *plan = parse_arrangement(parser, input);
    if (plan != input && token_is(peek(parser, 1), "BY"))
        parser_fail(parser, peek(parser, 0), "UNSUPPORTED_FEATURE.COMBINATION_QUERY_RESULT_CLAUSES",
                    "ORDER BY and CLUSTER BY go with no other clause that arranges rows.");
    if (sees(parser, "WINDOW")) parse_window_clause(parser, 0);
    const Expr *limit = !takes(parser, "LIMIT ALL") && takes(parser, "LIMIT") ? parse_expression(parser) : NULL;
    const Expr *offset = takes(parser, "OFFSET") ? parse_expression(parser) : NULL;
    return limit || offset ? limit_of(parser, plan, limit, offset) : plan;
}

static void parse_common_table(Parser *parser, Plan *with) {
    const Token *start = peek(parser, 0);
    const char *name = parse_name(parser);
    LIST_EACH (earlier, with->names)
        if (strcasecmp(*earlier, name) == 0)
            parser_fail(parser, start, "DUPLICATED_CTE_NAMES", "WITH defines `%s` twice.", name);
    NameList columns = sees(parser, "(") && !sees_query(parser, 1) ? parse_name_list(parser) : (NameList){0};
    int64_t level_limit = takes(parser, "MAX RECURSION LEVEL") ? parse_integer(parser) : 0;
    takes(parser, "AS");
    expect(parser, "(");
    list_push(parser->arena, &with->inputs, aliased_as(parser, parse_query(parser), name, columns));
    expect(parser, ")");
    list_push(parser->arena, &with->names, name);
    list_push(parser->arena, &with->with.level_limits, (uint32_t)FS_MIN(level_limit, INT32_MAX));
}

Plan *parse_with(Parser *parser) {
    if (!takes(parser, "WITH")) return NULL;
    Plan *with = plan_new(parser->arena, PLAN_WITH, NULL);
    with->with.is_recursive = !token_is(peek(parser, 1), "AS") && takes(parser, "RECURSIVE");
    do parse_common_table(parser, with);
    while (takes(parser, ","));
    return with;
}

Plan *parse_query(Parser *parser) {
    if (!parser_enter(parser)) return plan_new(parser->arena, PLAN_PROJECT, NULL);
    uint32_t first_window_use = parser->window_uses.count;
    Plan *with = parse_with(parser);
    if (with && is_one_of(peek(parser, 0), "MERGE UPDATE DELETE")) parser_refuse(parser, "Changing a table after WITH");
    Plan *query = parse_pipes(parser, parse_ordering(parser, parse_set_operations(parser, false)));
    check_windows_defined(parser, first_window_use);
    if (with) list_push(parser->arena, &with->inputs, query);
    parser_leave(parser);
    return with ? with : query;
}
