/* GROUP BY. Keys are listed as they are written, and the analyzer merges those that are equal. */
#include "plan/grouping_sets.h"
#include "sql/parser.h"

static void add_key(Parser *parser, Plan *aggregate, const Expr *key, IndexList *set) {
    list_push(parser->arena, set, aggregate->keys.count);
    list_push(parser->arena, &aggregate->keys, key);
}

/* A key, or any number of them in brackets. */
static IndexList parse_set(Parser *parser, Plan *aggregate) {
    IndexList set = {0};
    if (takes(parser, "( )")) return set;
    const Expr *key = parse_expression(parser);
    ExprList keys = key->kind == EXPR_FUNCTION && strcmp(key->name, "row") == 0 ? key->args : ARGS(key);
    LIST_EACH (item, keys) add_key(parser, aggregate, *item, &set);
    return set;
}

static GroupingSets cube_or_rollup(Parser *parser, bool is_cube, GroupingSets elements) {
    if (!is_cube) return grouping_rollup(parser->arena, elements);
    if (!parser->failed) parser_note(parser, grouping_cube(parser->arena, elements, &elements, parser->context->err));
    return elements;
}

static bool sees_sets(const Parser *parser) {
    return sees(parser, "ROLLUP (") || sees(parser, "CUBE (") || sees(parser, "GROUPING SETS (");
}

static GroupingSets parse_sets(Parser *parser, Plan *aggregate) {
    GroupingSets sets = {0};
    if (!parser_enter(parser)) return sets;
    bool is_cube = takes(parser, "CUBE ("), is_list = !is_cube && !takes(parser, "ROLLUP (");
    if (is_list) expect(parser, "GROUPING SETS (");
    do {
        if (is_list && sees_sets(parser)) {
            GroupingSets inner = parse_sets(parser, aggregate);
            LIST_EACH (set, inner) list_push(parser->arena, &sets, *set);
        } else {
            list_push(parser->arena, &sets, parse_set(parser, aggregate));
        }
    } while (takes(parser, ","));
    expect(parser, ")");
    parser_leave(parser);
    return is_list ? sets : cube_or_rollup(parser, is_cube, sets);
}

void parse_grouping(Parser *parser, Plan *aggregate) {
    Arena *arena = parser->arena;
    if (!is_one_of(peek(parser, 1), ", . (") && takes(parser, "ALL")) {
        aggregate->groups_by_all = true;
        return;
    }
    GroupingSets sets = {arena_new(arena, IndexList), 1};
    IndexList plain_keys = {0};
    do {
        if (!sees_sets(parser)) {
            if (!takes(parser, "( )")) add_key(parser, aggregate, parse_expression(parser), &plain_keys);
            continue;
        }
        GroupingSets more = parse_sets(parser, aggregate);
        if (!parser->failed) parser_note(parser, grouping_product(arena, &sets, more, parser->context->err));
        aggregate->sets = sets;
    } while (takes(parser, ","));
    if (aggregate->sets.count > 0 && !parser->failed) {
        parser_note(parser,
                    grouping_product(arena, &aggregate->sets, (GroupingSets){&plain_keys, 1}, parser->context->err));
    } else if (sees(parser, "GROUPING SETS (")) {
        aggregate->sets = parse_sets(parser, aggregate);
    } else if (sees(parser, "WITH ROLLUP") || sees(parser, "WITH CUBE")) {
        advance(parser);
        aggregate->sets =
            cube_or_rollup(parser, token_is(advance(parser), "CUBE"), grouping_singles(arena, aggregate->keys.count));
    }
}
