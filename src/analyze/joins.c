/* Joins, on a condition or USING columns. */
#include "analyze/analyzer.h"
#include "plan/column_map.h"

static bool share_columns(Analyzer *analyzer, const Plan *left, const Plan *right) {
    ColumnMap ids = column_map_of(analyzer->arena, exprs_concatenate(analyzer->arena, left->output, left->hidden));
    ExprList right_columns = exprs_concatenate(analyzer->arena, right->output, right->hidden);
    LIST_EACH (column, right_columns)
        if (column_map_get(&ids, (*column)->id)) return true;
    return false;
}

static ExprList padded_if(Analyzer *analyzer, ExprList columns, bool gets_nulls) {
    if (!gets_nulls) return columns;
    ExprList nullable = {0};
    LIST_EACH (column, columns) {
        Expr *copy = expr_copy(analyzer->arena, *column);
        copy->nullable = true;
        list_push(analyzer->arena, &nullable, copy);
    }
    return nullable;
}

static ExprList join_columns(Analyzer *analyzer, JoinType type, ExprList left, ExprList right) {
    if (type == JOIN_SEMI || type == JOIN_ANTI) right = (ExprList){0};
    return exprs_concatenate(analyzer->arena, padded_if(analyzer, left, type == JOIN_RIGHT || type == JOIN_FULL),
                             padded_if(analyzer, right, type == JOIN_LEFT || type == JOIN_FULL));
}

static Plan *join_of(Analyzer *analyzer, JoinType type, Plan *left, Plan *right, const Expr *condition) {
    Plan *join = node_above(analyzer, PLAN_JOIN, left);
    list_push(analyzer->arena, &join->inputs, right);
    join->depth = FS_MAX(left->depth, right->depth) + 1;
    join->join.type = type;
    join->condition = condition;
    join->output = join_columns(analyzer, type, left->output, right->output);
    join->hidden = join_columns(analyzer, type, left->hidden, right->hidden);
    return join;
}

static FsStatus find_using_keys(Analyzer *analyzer, NameList names, const Plan *side, const char *label,
                                ExprList *out) {
    LIST_EACH (name, names) {
        const Expr *key;
        FS_TRY(find_column(analyzer, side->output, (NameList){name, 1}, &key));
        if (!key)
            return fs_fail(analyzer->err, "UNRESOLVED_USING_COLUMN_FOR_JOIN",
                           "USING column `%s` cannot be resolved on the %s side of the join.", *name, label);
        list_push(analyzer->arena, out, key);
    }
    return FS_OK;
}

/* Each key comes first, and once. The copies that are left out stay reachable by a qualified name. */
static FsStatus join_using(Analyzer *analyzer, JoinType type, NameList names, Plan *left, Plan *right, Plan **out) {
    Arena *arena = analyzer->arena;
    ExprList left_keys = {0}, right_keys = {0}, equalities = {0}, named = {0}, hidden = {0};
    FS_TRY(find_using_keys(analyzer, names, left, "left", &left_keys));
    FS_TRY(find_using_keys(analyzer, names, right, "right", &right_keys));
    for (uint32_t i = 0; i < names.count; i++) {
        const Expr *equality;
        FS_TRY(typed_call(analyzer->typer, "=", ARGS(left_keys.items[i], right_keys.items[i]), &equality));
        list_push(arena, &equalities, equality);
    }
    Plan *join = join_of(analyzer, type, left, right, expr_conjunction(arena, equalities));
    for (uint32_t i = 0; i < names.count; i++) {
        int32_t right_position = columns_find(join->output, right_keys.items[i]->id);
        const Expr *left_key = join->output.items[columns_find(join->output, left_keys.items[i]->id)];
        const Expr *right_key = right_position >= 0 ? join->output.items[right_position] : NULL;
        const Expr *shown = type == JOIN_RIGHT ? right_key : left_key;
        if (type == JOIN_FULL) {
            FS_TRY(typed_form(analyzer->typer, EXPR_COALESCE, ARGS(left_key, right_key), &shown));
            shown = expr_alias(arena, shown, left_key->name);
        }
        list_push(arena, &named, shown);
        if (shown != left_key) list_push(arena, &hidden, left_key);
        if (shown != right_key && right_key) list_push(arena, &hidden, right_key);
    }
    LIST_EACH (column, join->output)
        if (columns_find(left_keys, (*column)->id) < 0 && columns_find(right_keys, (*column)->id) < 0)
            list_push(arena, &named, *column);
    *out = project_of(analyzer, join, named);
    (*out)->hidden = exprs_concatenate(arena, hidden, join->hidden);
    return FS_OK;
}

static bool is_same_frame_column(const Analyzer *analyzer, const Expr *a, const Expr *b) {
    return a->kind == EXPR_NAME && b->kind == EXPR_NAME && a->frame_tag && a->frame_tag == b->frame_tag &&
           a->parts.count == 1 && b->parts.count == 1 && names_equal(analyzer, a->parts.items[0], b->parts.items[0]);
}

/* Classic Spark reads `a.id == a.id` in a self-join as one column from each side. */
static FsStatus resolve_classic_condition(Analyzer *analyzer, const Scope *scope, const Expr *condition,
                                          const Expr **out) {
    bool is_binary = condition->kind == EXPR_FUNCTION && condition->args.count == 2;
    const Expr *const *args = condition->args.items, *left, *right;
    if (is_binary && strcmp(condition->name, "and") == 0) {
        FS_TRY(resolve_classic_condition(analyzer, scope, args[0], &left));
        FS_TRY(resolve_classic_condition(analyzer, scope, args[1], &right));
        return typed_form(analyzer->typer, EXPR_AND, ARGS(left, right), out);
    }
    bool is_equality = is_binary && (strcmp(condition->name, "==") == 0 || strcmp(condition->name, "<=>") == 0);
    if (!is_equality || !is_same_frame_column(analyzer, args[0], args[1]))
        return resolve(analyzer, scope, condition, out);
    FS_TRY(find_column(analyzer, scope->inputs[0]->output, args[0]->parts, &left));
    FS_TRY(find_column(analyzer, scope->inputs[1]->output, args[0]->parts, &right));
    if (!left || !right) return resolve(analyzer, scope, condition, out);
    return typed_call(analyzer->typer, condition->name, ARGS(left, right), out);
}

static FsStatus check_condition(Analyzer *analyzer, const Expr *condition) {
    if (condition->type->kind != TYPE_BOOLEAN)
        return fs_fail(analyzer->err, "JOIN_CONDITION_IS_NOT_BOOLEAN_TYPE",
                       "The join condition \"%s\" is \"%s\", not a boolean.", name_of(analyzer, condition),
                       type_sql_name(analyzer->arena, condition->type));
    if (expr_contains(condition, EXPR_AGGREGATE) || expr_contains(condition, EXPR_WINDOW))
        return fs_fail(analyzer->err, "UNSUPPORTED_EXPR_FOR_OPERATOR",
                       "A join condition cannot hold an aggregate or a window: \"%s\".", name_of(analyzer, condition));
    if (!expr_is_deterministic(condition))
        return fs_fail(analyzer->err, "INVALID_NON_DETERMINISTIC_EXPRESSIONS",
                       "The join condition \"%s\" is not deterministic.", name_of(analyzer, condition));
    return FS_OK;
}

/* Makes a side supply those of its hidden columns that the expressions read. */
static FsStatus reach_hidden(Analyzer *analyzer, ExprList exprs, Plan **side) {
    ExprList read = {0}, hidden = {0};
    LIST_EACH (expr, exprs) expr_collect_columns(analyzer->arena, *expr, &read);
    LIST_EACH (column, read)
        if (columns_find((*side)->hidden, (*column)->id) >= 0) list_push(analyzer->arena, &hidden, *column);
    return reach_columns(analyzer, side, hidden, (ExprList){0});
}

static NameList common_names(Analyzer *analyzer, const Plan *left, const Plan *right) {
    NameList names = {0};
    LIST_EACH (column, left->output) {
        bool is_common = false;
        LIST_EACH (other, right->output) is_common |= names_equal(analyzer, (*column)->name, (*other)->name);
        if (is_common) list_push(analyzer->arena, &names, (*column)->name);
    }
    return names;
}

FsStatus analyze_join(Analyzer *analyzer, const Plan *node, Plan **inputs, Plan **out) {
    Plan *left = inputs[0];
    ExprList parameters = {0}, values = {0};
    if (node->join.is_lateral) {
        FS_TRY(join_if_generator(analyzer, node, left, out));
        if (*out) return FS_OK;
        FS_TRY(analyze_correlated(analyzer, &(Scope){{left}}, node->inputs.items[1], &inputs[1], &parameters, &values));
    }
    Plan *right = share_columns(analyzer, left, inputs[1]) ? renumbered(analyzer, inputs[1]) : inputs[1];
    NameList names = node->join.is_natural ? common_names(analyzer, left, right) : node->names;
    if (names.count > 0) return join_using(analyzer, node->join.type, names, left, right, out);
    Plan *join = *out = join_of(analyzer, node->join.type, left, right, NULL);
    join->join.parameters = parameters;
    join->exprs = values;
    FS_TRY(reach_hidden(analyzer, values, &join->inputs.items[0]));
    if (!node->condition) return FS_OK;

    /* Renumbering is not a step that the user took, so a frame just below it still counts as the join's own input. */
    if (right != inputs[1]) right->frame_tag = inputs[1]->frame_tag;
    Scope scope = {{left, right}};
    FS_TRY((analyzer->settings->classic ? resolve_classic_condition : resolve)(analyzer, &scope, node->condition,
                                                                               &join->condition));
    FS_TRY(check_condition(analyzer, join->condition));
    FS_TRY(reach_hidden(analyzer, ARGS(join->condition), &join->inputs.items[0]));
    return reach_hidden(analyzer, ARGS(join->condition), &join->inputs.items[1]);
}
