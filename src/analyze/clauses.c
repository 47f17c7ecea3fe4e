/* Filters, sorts and limits. */
#include "analyze/windows.h"

/* Drops what `reach` added to the input. */
static Plan *narrowed(Analyzer *analyzer, Plan *plan, const Plan *original) {
    return plan->output.count == original->output.count ? plan : project_of(analyzer, plan, original->output);
}

FsStatus filter_by(Analyzer *analyzer, Plan *input, const Expr *condition, Plan **out) {
    condition = expr_unaliased(condition);
    if (condition->type->kind != TYPE_BOOLEAN && condition->type->kind != TYPE_NULL)
        return fs_fail(analyzer->err, "DATATYPE_MISMATCH.FILTER_NOT_BOOLEAN",
                       "The filter \"%s\" is \"%s\", not a boolean.", name_of(analyzer, condition),
                       type_sql_name(analyzer->arena, condition->type));
    if (expr_contains(condition, EXPR_AGGREGATE))
        return fs_fail(analyzer->err, "INVALID_WHERE_CONDITION", "The filter \"%s\" holds an aggregate. Use HAVING.",
                       name_of(analyzer, condition));
    if (expr_contains(condition, EXPR_WINDOW))
        return fs_fail(analyzer->err, "_LEGACY_ERROR_TEMP_1034",
                       "A filter cannot hold a window function. Compute it in a select list first.");
    *out = node_above(analyzer, PLAN_FILTER, input);
    return typed_coerce(analyzer->typer, condition, &type_boolean, &(*out)->condition);
}

FsStatus analyze_filter(Analyzer *analyzer, const Plan *node, Plan **inputs, Plan **out) {
    Plan *input = inputs[0];
    const Expr *condition;
    FS_TRY(resolve(analyzer, &(Scope){{input}, .sees_dropped = true}, node->condition, &condition));
    ExprList conditions = {&condition, 1};
    FS_TRY(reach(analyzer, &input, &conditions));
    FS_TRY(filter_by(analyzer, input, conditions.items[0], out));
    *out = narrowed(analyzer, *out, inputs[0]);
    return FS_OK;
}

static const Expr *key_on(Analyzer *analyzer, const Expr *key, const Expr *column) {
    return expr_with_args(analyzer->arena, key, exprs_of(analyzer->arena, syntax_resolved(analyzer->arena, column)));
}

/* Puts the columns in place of ALL and of positions. */
static FsStatus spell_out_keys(Analyzer *analyzer, const Plan *node, ExprList columns, ExprList *out) {
    bool by_all = node->sort.by_all;
    LIST_EACH (column, columns) by_all = by_all && !names_equal(analyzer, (*column)->name, "all");
    for (uint32_t i = 0; by_all && i < columns.count; i++)
        list_push(analyzer->arena, out, key_on(analyzer, node->exprs.items[0], columns.items[i]));
    for (uint32_t i = 0; !by_all && i < node->exprs.count; i++) {
        const Expr *key = node->exprs.items[i], *value = key->args.items[0];
        if (node->sort.by_position && value->kind == EXPR_LITERAL && value->type->kind == TYPE_INT) {
            int64_t position = (int64_t)vector_integer_at(value->value, 0);
            if (position < 1 || position > columns.count)
                return fs_fail(analyzer->err, "ORDER_BY_POS_OUT_OF_RANGE",
                               "ORDER BY %lld, but there are %u select items.", (long long)position, columns.count);
            key = key_on(analyzer, key, columns.items[position - 1]);
        }
        list_push(analyzer->arena, out, key);
    }
    return FS_OK;
}

FsStatus analyze_sort(Analyzer *analyzer, const Plan *node, Plan **inputs, Plan **out) {
    Plan *input = inputs[0];
    ExprList written = {0}, keys = {0};
    FS_TRY(spell_out_keys(analyzer, node, input->output, &written));
    FS_TRY(resolve_all(analyzer, &(Scope){{input}, .sees_dropped = true}, written, &keys));
    FS_TRY(reach(analyzer, &input, &keys));
    LIST_EACH (key, keys) {
        if (needs_groups(*key) || expr_contains(*key, EXPR_WINDOW))
            return fs_fail(analyzer->err, "UNSUPPORTED_EXPR_FOR_OPERATOR", "Cannot sort these rows by \"%s\".",
                           name_of(analyzer, *key));
        if (!type_is_orderable((*key)->type))
            return fs_fail(analyzer->err, "DATATYPE_MISMATCH.INVALID_ORDERING_TYPE",
                           "Cannot sort by \"%s\", of type \"%s\".", name_of(analyzer, *key),
                           type_sql_name(analyzer->arena, (*key)->type));
    }
    Plan *sort = node_above(analyzer, PLAN_SORT, input);
    sort->exprs = keys;
    sort->sort.is_local = node->sort.is_local;
    *out = narrowed(analyzer, sort, inputs[0]);
    return FS_OK;
}

static FsStatus evaluate_count(Analyzer *analyzer, const Plan *input, const Expr *expr, int64_t *out) {
    const Vector *value;
    FS_TRY(resolve(analyzer, &(Scope){{input}}, expr, &expr));
    FS_TRY(constant_value(analyzer, expr, &value));
    const char *condition = !value                         ? "INVALID_LIMIT_LIKE_EXPRESSION.IS_UNFOLDABLE"
                            : expr->type->kind != TYPE_INT ? "INVALID_LIMIT_LIKE_EXPRESSION.DATA_TYPE"
                            : vector_is_null(value, 0)     ? "INVALID_LIMIT_LIKE_EXPRESSION.IS_NULL"
                                                           : NULL;
    if (condition)
        return fs_fail(analyzer->err, condition, "A limit or offset must be a constant INT, not \"%s\".",
                       name_of(analyzer, expr));
    *out = (int64_t)vector_integer_at(value, 0);
    return FS_OK;
}

FsStatus analyze_limit(Analyzer *analyzer, const Plan *node, Plan **inputs, Plan **out) {
    Plan *limit = *out = node_above(analyzer, node->kind, inputs[0]);
    limit->limit = node->exprs.count ? NO_LIMIT : node->limit;
    limit->offset = node->offset;
    for (uint32_t i = 0; i < node->exprs.count; i++)
        if (node->exprs.items[i])
            FS_TRY(evaluate_count(analyzer, inputs[0], node->exprs.items[i], i ? &limit->offset : &limit->limit));
    if (limit->limit >= 0 && limit->offset >= 0) return FS_OK;
    return fs_fail(analyzer->err, "INVALID_LIMIT_LIKE_EXPRESSION.IS_NEGATIVE", "The %s must not be negative.",
                   limit->limit < 0 ? "limit" : "offset");
}
