/* PIVOT and UNPIVOT. */
#include "sql/parser.h"

/* A column, or several in brackets. */
static ExprList parse_columns(Parser *parser) {
    ExprList columns = {0};
    bool has_brackets = takes(parser, "(");
    do {
        Expr *name = expr_new(parser->arena, EXPR_NAME);
        name->parts = parse_dotted_name(parser);
        list_push(parser->arena, &columns, name);
    } while (has_brackets && takes(parser, ","));
    if (has_brackets) expect(parser, ")");
    return columns;
}

static Plan *parse_unpivot(Parser *parser, Plan *input) {
    Plan *plan = plan_new(parser->arena, PLAN_UNPIVOT, input);
    plan->unpivot.has_groups = true;
    plan->unpivot.drops_nulls = takes(parser, "EXCLUDE NULLS") || !takes(parser, "INCLUDE NULLS");
    expect(parser, "(");
    ExprList values = parse_columns(parser);
    LIST_EACH (value, values) list_push(parser->arena, &plan->names, (*value)->parts.items[0]);
    expect(parser, "FOR");
    plan->name = parse_name(parser);
    expect(parser, "IN (");
    do {
        UnpivotGroup group = {parse_columns(parser)};
        group.label = parse_alias(parser);
        list_push(parser->arena, &plan->unpivot.groups, group);
    } while (takes(parser, ","));
    expect(parser, ") )");
    return parse_table_alias(parser, plan);
}

Plan *parse_pivot(Parser *parser, Plan *input) {
    if (takes(parser, "UNPIVOT")) return parse_unpivot(parser, input);
    if (!takes(parser, "PIVOT (")) return input;
    Plan *plan = plan_new(parser->arena, PLAN_PIVOT, input);
    plan->exprs = parse_select_items(parser);
    expect(parser, "FOR");
    plan->pivot.columns = parse_columns(parser);
    expect(parser, "IN (");
    plan->pivot.values = parse_select_items(parser);
    plan->pivot.has_values = true;
    expect(parser, ") )");
    return plan;
}
