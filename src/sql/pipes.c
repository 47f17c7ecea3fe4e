/* The pipe syntax: each operator is a step of the ordinary plan. */
#include "sql/parser.h"

/* The node's `name` is the operator, which tells the analyzer to refuse aggregates. */
static Plan *step_of(Parser *parser, PlanKind kind, Plan *input, const char *name) {
    Plan *step = plan_new(parser->arena, kind, input);
    step->name = name;
    return step;
}

static Plan *parse_projection(Parser *parser, Plan *input, bool extends) {
    uint32_t first_window_use = parser->window_uses.count;
    Plan *project = step_of(parser, PLAN_PROJECT, input, extends ? "EXTEND" : "SELECT");
    PlanList hints = parse_hints(parser);
    bool is_distinct = !extends && takes_one_of(parser, "ALL DISTINCT") == 1;
    if (extends) list_push(parser->arena, &project->exprs, expr_new(parser->arena, EXPR_STAR));
    ExprList items = parse_select_items(parser);
    LIST_EACH (item, items) list_push(parser->arena, &project->exprs, *item);
    parse_window_clause(parser, first_window_use);
    return hinted(parser, is_distinct ? plan_new(parser->arena, PLAN_DEDUPLICATE, project) : project, hints);
}

static Plan *parse_assignments(Parser *parser, Plan *input) {
    do {
        input = step_of(parser, PLAN_WITH_COLUMNS, input, "SET");
        const char *name = parse_name(parser);
        expect(parser, "=");
        list_push(parser->arena, &input->exprs, syntax_alias(parser->arena, parse_expression(parser), name));
    } while (takes(parser, ","));
    return input;
}

static Plan *parse_drop(Parser *parser, Plan *input) {
    Expr *star = expr_new(parser->arena, EXPR_STAR);
    do list_push(parser->arena, &star->args, syntax_name(parser->arena, parse_name(parser)));
    while (takes(parser, ","));
    Plan *project = plan_new(parser->arena, PLAN_PROJECT, input);
    list_push(parser->arena, &project->exprs, star);
    return project;
}

static Plan *parse_aggregate(Parser *parser, Plan *input) {
    Plan *aggregate = plan_new(parser->arena, PLAN_AGGREGATE, input);
    if (!sees(parser, "GROUP BY")) aggregate->exprs = parse_select_items(parser);
    if (takes(parser, "GROUP BY")) aggregate->keys = parse_select_items(parser);
    LIST_EACH (key, aggregate->keys)
        if ((*key)->kind == EXPR_LITERAL && (*key)->type->kind == TYPE_INT)
            parser_refuse(parser, "A position in the GROUP BY of |> AGGREGATE");
    return aggregate;
}

static Plan *parse_operator(Parser *parser, Plan *input) {
    if (takes(parser, "SELECT")) return parse_projection(parser, input, false);
    if (takes(parser, "EXTEND")) return parse_projection(parser, input, true);
    if (takes(parser, "SET")) return parse_assignments(parser, input);
    if (takes(parser, "DROP")) return parse_drop(parser, input);
    if (takes(parser, "AGGREGATE")) return parse_aggregate(parser, input);
    if (takes(parser, "AS")) return aliased_as(parser, input, parse_name(parser), (NameList){0});
    /* The empty name hides the columns that earlier steps dropped, and keeps the qualifiers. */
    if (takes(parser, "WHERE")) return filter_of(parser, step_of(parser, PLAN_ALIAS, input, ""));
    Plan *plan = parse_join(parser, input);
    if (plan == input) plan = parse_pivot(parser, input);
    if (plan == input) plan = parse_sample(parser, input);
    if (plan == input) plan = parse_set_operation(parser, input, false);
    if (plan == input) plan = parse_ordering(parser, input);
    if (plan == input) parser_fail_syntax(parser, "a pipe operator");
    return plan;
}

Plan *parse_pipes(Parser *parser, Plan *input) {
    while (takes(parser, "|>")) input = parse_operator(parser, input);
    return input;
}
