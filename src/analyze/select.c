/* Projections, aggregates, filters and sorts. */
#include "analyze/analyzer.h"

static bool any_contains(ExprList exprs, ExprKind kind) {
    LIST_EACH (expr, exprs)
        if (expr_contains(*expr, kind)) return true;
    return false;
}

static FsStatus check_key(Analyzer *analyzer, const Expr *key) {
    if (expr_contains(key, EXPR_AGGREGATE))
        return fs_fail(analyzer->err, "GROUP_BY_AGGREGATE", "GROUP BY cannot hold an aggregate, but has \"%s\".",
                       name_of(analyzer, expr_unaliased(key)));
    if (type_contains(key->type, TYPE_VARIANT))
        return fs_fail(analyzer->err, "GROUP_EXPRESSION_TYPE_IS_NOT_ORDERABLE",
                       "Cannot group by \"%s\", of type \"%s\".", name_of(analyzer, key),
                       type_sql_name(analyzer->arena, key->type));
    if (type_contains(key->type, TYPE_MAP)) return fs_unsupported(analyzer->err, "Grouping by a map");
    return FS_OK;
}

/* An aggregate with these keys and, as yet, no results. */
static FsStatus group_by(Analyzer *analyzer, Plan *input, ExprList keys, Plan **out) {
    FS_TRY(reach(analyzer, &input, &keys));
    Plan *aggregate = *out = node_above(analyzer, PLAN_AGGREGATE, input);
    LIST_EACH (key, keys) {
        const Expr *value = expr_unaliased(*key);
        bool is_repeat = false;
        LIST_EACH (earlier, aggregate->keys) is_repeat |= expr_equal(*earlier, value);
        if (is_repeat) continue;
        FS_TRY(check_key(analyzer, value));
        list_push(analyzer->arena, &aggregate->keys,
                  value->kind == EXPR_COLUMN ? value : expr_alias(analyzer->arena, value, name_of(analyzer, value)));
    }
    aggregate->output = exprs_references(analyzer->arena, aggregate->keys);
    aggregate->hidden = (ExprList){0};
    return FS_OK;
}

static FsStatus select_grouped(Analyzer *analyzer, Plan *input, ExprList keys, ExprList named, Plan **out) {
    Plan *aggregate;
    FS_TRY(group_by(analyzer, input, keys, &aggregate));
    FS_TRY(restate_over_groups(analyzer, aggregate, &named));
    ExprList read = {0};
    LIST_EACH (item, named) expr_collect_columns(analyzer->arena, *item, &read);
    LIST_EACH (column, read) {
        if (columns_find(aggregate->output, (*column)->id) >= 0) continue;
        if (keys.count == 0)
            return fs_fail(analyzer->err, "MISSING_GROUP_BY",
                           "The query has an aggregate and the plain column \"%s\", but no GROUP BY.", (*column)->name);
        return fs_fail(analyzer->err, "MISSING_AGGREGATION",
                       "The column \"%s\" is neither in GROUP BY nor inside an aggregate. Use \"any_value(%s)\" if any "
                       "value of its group will do.",
                       (*column)->name, (*column)->name);
    }
    *out = project_of(analyzer, aggregate, named);
    return FS_OK;
}

FsStatus select_from(Analyzer *analyzer, Plan *input, ExprList named, Plan **out) {
    if (any_contains(named, EXPR_AGGREGATE)) return select_grouped(analyzer, input, (ExprList){0}, named, out);
    FS_TRY(reach(analyzer, &input, &named));
    *out = project_of(analyzer, input, named);
    return FS_OK;
}

static Plan *one_row(Analyzer *analyzer) {
    Plan *values = plan_new(analyzer->arena, PLAN_VALUES, NULL);
    list_push(analyzer->arena, &values->values.batches, batch_new(analyzer->arena, 1, 0));
    return values;
}

FsStatus analyze_project(Analyzer *analyzer, const Plan *node, Plan **inputs, Plan **out) {
    Plan *input = inputs[0] ? inputs[0] : one_row(analyzer);
    ExprList named = {0};
    FS_TRY(resolve_named(analyzer, &(Scope){{input}}, node->exprs, &named));
    return select_from(analyzer, input, named, out);
}

FsStatus analyze_aggregate(Analyzer *analyzer, const Plan *node, Plan **inputs, Plan **out) {
    Scope scope = {{inputs[0]}};
    ExprList keys = {0}, results = {0};
    FS_TRY(resolve_named(analyzer, &scope, node->keys, &keys));
    FS_TRY(resolve_named(analyzer, &scope, node->exprs, &results));
    return select_grouped(analyzer, inputs[0], keys, exprs_concatenate(analyzer->arena, keys, results), out);
}

/* Drops what `reach` added to the input. */
static Plan *narrowed(Analyzer *analyzer, Plan *plan, const Plan *original) {
    return plan->output.count == original->output.count ? plan : project_of(analyzer, plan, original->output);
}

FsStatus analyze_filter(Analyzer *analyzer, const Plan *node, Plan **inputs, Plan **out) {
    Plan *input = inputs[0];
    const Expr *condition;
    FS_TRY(resolve(analyzer, &(Scope){{input}, .sees_dropped = true}, node->condition, &condition));
    if (condition->type->kind != TYPE_BOOLEAN && condition->type->kind != TYPE_NULL)
        return fs_fail(analyzer->err, "DATATYPE_MISMATCH.FILTER_NOT_BOOLEAN",
                       "The filter \"%s\" is \"%s\", not a boolean.", name_of(analyzer, condition),
                       type_sql_name(analyzer->arena, condition->type));
    FS_TRY(typed_coerce(analyzer->typer, condition, &type_boolean, &condition));
    ExprList conditions = exprs_of(analyzer->arena, condition);
    FS_TRY(reach(analyzer, &input, &conditions));
    if (any_contains(conditions, EXPR_AGGREGATE))
        return fs_fail(analyzer->err, "INVALID_WHERE_CONDITION", "The filter \"%s\" holds an aggregate. Use HAVING.",
                       name_of(analyzer, condition));
    Plan *filter = node_above(analyzer, PLAN_FILTER, input);
    filter->condition = expr_unaliased(conditions.items[0]);
    *out = narrowed(analyzer, filter, inputs[0]);
    return FS_OK;
}

FsStatus analyze_sort(Analyzer *analyzer, const Plan *node, Plan **inputs, Plan **out) {
    Plan *input = inputs[0];
    ExprList keys = {0};
    FS_TRY(resolve_all(analyzer, &(Scope){{input}, .sees_dropped = true}, node->exprs, &keys));
    FS_TRY(reach(analyzer, &input, &keys));
    LIST_EACH (key, keys) {
        if (expr_contains(*key, EXPR_AGGREGATE))
            return fs_fail(analyzer->err, "UNSUPPORTED_EXPR_FOR_OPERATOR", "Cannot sort ungrouped rows by \"%s\".",
                           name_of(analyzer, *key));
        if (!type_is_orderable((*key)->type))
            return fs_fail(analyzer->err, "DATATYPE_MISMATCH.INVALID_ORDERING_TYPE",
                           "Cannot sort by \"%s\", of type \"%s\".", name_of(analyzer, *key),
                           type_sql_name(analyzer->arena, (*key)->type));
    }
    Plan *sort = node_above(analyzer, PLAN_SORT, input);
    sort->exprs = keys;
    *out = narrowed(analyzer, sort, inputs[0]);
    return FS_OK;
}

FsStatus distinct_of(Analyzer *analyzer, Plan *input, ExprList keys, Plan **out) {
    ExprList named = {0};
    LIST_EACH (column, input->output) {
        const Expr *item = *column;
        if (keys.items != input->output.items && columns_find(keys, item->id) < 0) {
            FS_TRY(typed_call(analyzer->typer, "first", ARGS(item), &item));
            Expr *kept = expr_alias(analyzer->arena, item, (*column)->name);
            kept->id = (*column)->id; /* so that `df.x` still finds it */
            kept->qualifier = (*column)->qualifier;
            kept->metadata = (*column)->metadata;
            kept->nullable = (*column)->nullable;
            list_push(analyzer->arena, &named, kept);
        }
    }
    Plan *aggregate;
    if (keys.count == 0) { /* rows without columns are all equal */
        *out = node_above(analyzer, PLAN_LIMIT, input);
        (*out)->limit = 1;
        return FS_OK;
    }
    FS_TRY(group_by(analyzer, input, keys, &aggregate));
    aggregate->exprs = named;
    aggregate->output = exprs_concatenate(analyzer->arena, aggregate->output, exprs_references(analyzer->arena, named));
    *out = project_of(analyzer, aggregate, input->output);
    return FS_OK;
}

FsStatus analyze_deduplicate(Analyzer *analyzer, const Plan *node, Plan **inputs, Plan **out) {
    ExprList keys = node->names.count ? (ExprList){0} : inputs[0]->output;
    LIST_EACH (name, node->names) {
        uint32_t count_before = keys.count;
        LIST_EACH (column, inputs[0]->output)
            if (names_equal(analyzer, (*column)->name, *name)) list_push(analyzer->arena, &keys, *column);
        if (keys.count == count_before)
            return fs_fail(analyzer->err, "UNRESOLVED_COLUMN_AMONG_FIELD_NAMES", "Cannot resolve the column \"%s\".",
                           *name);
    }
    return distinct_of(analyzer, inputs[0], keys, out);
}
