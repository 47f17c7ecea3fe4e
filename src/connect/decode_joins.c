/* The relations that bring several frames together. */
#include "connect/decode.h"

static FsStatus decode_pair(Decoder *decoder, PlanKind kind, const Pb__Relation *left, const Pb__Relation *right,
                            Plan **out, FsError *err) {
    FS_TRY(decode_above(decoder, kind, left, out, err));
    return decode_input(decoder, *out, right, err);
}

static FsStatus decode_join_type(Pb__Join__JoinType type, JoinType *out, FsError *err) {
    switch (type) {
    case PB__JOIN__JOIN_TYPE__JOIN_TYPE_INNER:
    case PB__JOIN__JOIN_TYPE__JOIN_TYPE_CROSS: *out = JOIN_INNER; return FS_OK;
    case PB__JOIN__JOIN_TYPE__JOIN_TYPE_LEFT_OUTER: *out = JOIN_LEFT; return FS_OK;
    case PB__JOIN__JOIN_TYPE__JOIN_TYPE_RIGHT_OUTER: *out = JOIN_RIGHT; return FS_OK;
    case PB__JOIN__JOIN_TYPE__JOIN_TYPE_FULL_OUTER: *out = JOIN_FULL; return FS_OK;
    case PB__JOIN__JOIN_TYPE__JOIN_TYPE_LEFT_SEMI: *out = JOIN_SEMI; return FS_OK;
    case PB__JOIN__JOIN_TYPE__JOIN_TYPE_LEFT_ANTI: *out = JOIN_ANTI; return FS_OK;
    default: return fs_unsupported(err, "Join type number %d", (int)type);
    }
}

FsStatus decode_join(Decoder *decoder, const Pb__Relation *relation, Plan **out, FsError *err) {
    const Pb__Join *join = relation->join;
    if (join->_join_data_type_case) return fs_unsupported(err, "`joinWith`");
    if (join->join_condition && join->n_using_columns > 0)
        return fail_invalid_plan(err, "A join has both a condition and columns to use.");
    FS_TRY(decode_pair(decoder, PLAN_JOIN, join->left, join->right, out, err));
    FS_TRY(decode_join_type(join->join_type, &(*out)->join.type, err));
    (*out)->names = decode_names(decoder, join->using_columns, join->n_using_columns);
    return join->join_condition ? decode_expr(decoder, join->join_condition, &(*out)->condition, err) : FS_OK;
}

FsStatus decode_set(Decoder *decoder, const Pb__Relation *relation, Plan **out, FsError *err) {
    const Pb__SetOperation *set = relation->set_op;
    FS_TRY(decode_pair(decoder, PLAN_SET, set->left_input, set->right_input, out, err));
    Plan *plan = *out;
    plan->set.all = set->is_all;
    plan->set.by_name = set->by_name;
    plan->set.allow_missing_columns = set->allow_missing_columns;
    switch (set->set_op_type) {
    case PB__SET_OPERATION__SET_OP_TYPE__SET_OP_TYPE_UNION: plan->set.op = SET_UNION; return FS_OK;
    case PB__SET_OPERATION__SET_OP_TYPE__SET_OP_TYPE_INTERSECT: plan->set.op = SET_INTERSECT; return FS_OK;
    case PB__SET_OPERATION__SET_OP_TYPE__SET_OP_TYPE_EXCEPT: plan->set.op = SET_EXCEPT; return FS_OK;
    default: return fs_unsupported(err, "Set operation number %d", (int)set->set_op_type);
    }
}

FsStatus decode_lateral_join(Decoder *decoder, const Pb__Relation *relation, Plan **out, FsError *err) {
    const Pb__LateralJoin *join = relation->lateral_join;
    FS_TRY(decode_pair(decoder, PLAN_JOIN, join->left, join->right, out, err));
    FS_TRY(decode_join_type(join->join_type, &(*out)->join.type, err));
    if ((*out)->join.type > JOIN_LEFT) return fail_invalid_plan(err, "A lateral join must be inner, cross or left.");
    (*out)->join.is_lateral = true;
    return join->join_condition ? decode_expr(decoder, join->join_condition, &(*out)->condition, err) : FS_OK;
}

FsStatus decode_zip(Decoder *decoder, const Pb__Relation *relation, Plan **out, FsError *err) {
    return decode_pair(decoder, PLAN_ZIP, relation->zip->left, relation->zip->right, out, err);
}

static bool is_word(ProtoBytes text, const char *word) { return bytes_equal(from_proto(text), bytes_of(word)); }

static FsStatus rank_by(Decoder *decoder, Plan *join, ProtoBytes type, const Expr *value, bool descending,
                        FsError *err) {
    Expr *key = syntax_node(decoder->arena, EXPR_SORT_KEY, ARGS(value));
    key->descending = descending;
    join->exprs = exprs_of(decoder->arena, key);
    bool is_left = is_word(type, "left") || is_word(type, "leftouter") || is_word(type, "left_outer");
    join->join.type = is_left ? JOIN_LEFT : JOIN_INNER;
    if (is_left || is_word(type, "inner")) return FS_OK;
    return fs_unsupported(err, "A nearest or as-of join of the type `%.*s`", PROTO_PRINTF_ARGUMENTS(type));
}

/* An exact answer also serves the approximate mode. */
FsStatus decode_nearest_join(Decoder *decoder, const Pb__Relation *relation, Plan **out, FsError *err) {
    const Pb__NearestByJoin *join = relation->nearest_by_join;
    const Expr *ranking;
    FS_TRY(decode_pair(decoder, PLAN_NEAREST, join->left, join->right, out, err));
    FS_TRY(decode_expr(decoder, join->ranking_expression, &ranking, err));
    (*out)->join.match_limit = join->num_results;
    return rank_by(decoder, *out, join->join_type, ranking, is_word(join->direction, "similarity"), err);
}

static void require(Arena *arena, Plan *join, const Expr *condition) {
    join->condition = join->condition ? syntax_call(arena, "and", ARGS(join->condition, condition)) : condition;
}

FsStatus decode_as_of_join(Decoder *decoder, const Pb__Relation *relation, Plan **out, FsError *err) {
    Arena *arena = decoder->arena;
    const Pb__AsOfJoin *join = relation->as_of_join;
    const Expr *left, *right, *tolerance = NULL;
    FS_TRY(decode_pair(decoder, PLAN_NEAREST, join->left, join->right, out, err));
    FS_TRY(decode_expr(decoder, join->left_as_of, &left, err));
    FS_TRY(decode_expr(decoder, join->right_as_of, &right, err));
    if (join->tolerance) FS_TRY(decode_expr(decoder, join->tolerance, &tolerance, err));
    if (join->join_expr) FS_TRY(decode_expr(decoder, join->join_expr, &(*out)->condition, err));
    (*out)->names = decode_names(decoder, join->using_columns, join->n_using_columns);
    (*out)->join.match_limit = 1;

    bool looks_back = !is_word(join->direction, "forward"), looks_ahead = !is_word(join->direction, "backward");
    if (looks_back && looks_ahead && !is_word(join->direction, "nearest"))
        return fail_requirement(err, "The direction of an as-of join is 'backward', 'forward' or 'nearest'.");
    const char *before = join->allow_exact_matches ? "<=" : "<";
    if (looks_back != looks_ahead)
        require(arena, *out, syntax_call(arena, before, looks_back ? ARGS(right, left) : ARGS(left, right)));
    else if (!join->allow_exact_matches)
        require(arena, *out, syntax_call(arena, "!=", ARGS(left, right)));
    if (tolerance && looks_back)
        require(arena, *out, syntax_call(arena, before, ARGS(syntax_call(arena, "-", ARGS(left, tolerance)), right)));
    if (tolerance && looks_ahead)
        require(arena, *out, syntax_call(arena, before, ARGS(right, syntax_call(arena, "+", ARGS(left, tolerance)))));
    const Expr *distance = syntax_call(arena, "abs", ARGS(syntax_call(arena, "-", ARGS(left, right))));
    require(arena, *out, syntax_call(arena, "isnotnull", ARGS(distance)));
    return rank_by(decoder, *out, join->join_type, distance, false, err);
}

/* The references are the frames that SQL text names, or else the subqueries of the root's expressions. */
FsStatus decode_with_relations(Decoder *decoder, const Pb__Relation *relation, Plan **out, FsError *err) {
    const Pb__WithRelations *with = relation->with_relations;
    *out = plan_new(decoder->arena, PLAN_WITH, NULL);
    for (size_t i = 0; i < with->n_references; i++) FS_TRY(decode_input(decoder, *out, with->references[i], err));
    if (with->root && with->root->rel_type_case == PB__RELATION__REL_TYPE_SQL) {
        LIST_EACH (frame, (*out)->inputs) {
            if ((*frame)->kind != PLAN_ALIAS || !(*frame)->name)
                return fail_invalid_plan(err, "A frame for SQL text has no name.");
            list_push(decoder->arena, &(*out)->names, (*frame)->name);
        }
        return decode_input(decoder, *out, with->root, err);
    }
    PlanList enclosing = decoder->subqueries;
    decoder->subqueries = (*out)->inputs;
    FS_TRY(decode_relation(decoder, with->root, out, err));
    decoder->subqueries = enclosing;
    return FS_OK;
}

static FsStatus decode_placement(Decoder *decoder, const Pb__SubqueryExpression__TableArgOptions *options,
                                 Subquery *table, FsError *err) {
    table->is_one_partition = options->with_single_partition;
    for (size_t i = 0; i < options->n_order_spec; i++) {
        const Expr *key;
        FS_TRY(decode_sort_key(decoder, options->order_spec[i], &key, err));
        list_push(decoder->arena, &table->order, key);
    }
    return decode_exprs(decoder, options->partition_spec, options->n_partition_spec, &table->partition, err);
}

FsStatus decode_subquery(Decoder *decoder, const Pb__SubqueryExpression *message, const Expr **out, FsError *err) {
    Subquery *subquery = arena_new(decoder->arena, Subquery);
    switch (message->subquery_type) {
    case PB__SUBQUERY_EXPRESSION__SUBQUERY_TYPE__SUBQUERY_TYPE_SCALAR: subquery->kind = SUBQUERY_SCALAR; break;
    case PB__SUBQUERY_EXPRESSION__SUBQUERY_TYPE__SUBQUERY_TYPE_EXISTS: subquery->kind = SUBQUERY_EXISTS; break;
    case PB__SUBQUERY_EXPRESSION__SUBQUERY_TYPE__SUBQUERY_TYPE_IN: subquery->kind = SUBQUERY_IN; break;
    case PB__SUBQUERY_EXPRESSION__SUBQUERY_TYPE__SUBQUERY_TYPE_TABLE_ARG:
        subquery->kind = SUBQUERY_TABLE;
        if (message->_table_arg_options_case)
            FS_TRY(decode_placement(decoder, message->table_arg_options, subquery, err));
        break;
    default: return fs_unsupported(err, "A subquery of type %d", (int)message->subquery_type);
    }
    LIST_EACH (plan, decoder->subqueries)
        if ((*plan)->frame_tag == decode_frame_tag(true, message->plan_id)) subquery->plan = *plan;
    if (!subquery->plan) return fail_invalid_plan(err, "The plan of a subquery is missing.");
    Expr *expr = expr_new(decoder->arena, EXPR_SUBQUERY);
    expr->subquery = subquery;
    *out = expr;
    if (subquery->kind != SUBQUERY_IN) return FS_OK;
    FS_TRY(decode_exprs(decoder, message->in_subquery_values, message->n_in_subquery_values, &expr->args, err));
    if (expr->args.count == 0) return fail_invalid_plan(err, "IN has no value on its left.");
    const Expr *first = expr->args.items[0];
    if (expr->args.count == 1 && first->kind == EXPR_FUNCTION && strcmp(first->name, "struct") == 0)
        expr->args = first->args;
    return FS_OK;
}
