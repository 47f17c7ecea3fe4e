/* DataFrame calls that add, rename or drop columns. Each becomes a projection. */
#include "analyze/analyzer.h"

static int32_t position_named(const Analyzer *analyzer, ExprList named, const char *name) {
    for (uint32_t i = 0; i < named.count; i++)
        if (names_equal(analyzer, named.items[i]->name, name)) return (int32_t)i;
    return -1;
}

/* With room for `more` columns, since a long chain of wide frames keeps every list. */
static ExprList editable_output(Analyzer *analyzer, const Plan *plan, uint32_t more) {
    ExprList named = {arena_array(analyzer->arena, const Expr *, plan->output.count + more), 0,
                      plan->output.count + more};
    LIST_EACH (column, plan->output) named.items[named.count++] = *column;
    return named;
}

FsStatus analyze_with_columns(Analyzer *analyzer, const Plan *node, Plan **inputs, Plan **out) {
    ExprList aliases = {0}, named = editable_output(analyzer, inputs[0], node->exprs.count);
    FS_TRY(resolve_named(analyzer, &(Scope){{inputs[0]}}, node->exprs, &aliases));
    for (uint32_t i = 0; i < aliases.count; i++) {
        const Expr *alias = aliases.items[i];
        if (position_named(analyzer, (ExprList){aliases.items, i}, alias->name) >= 0)
            return fs_fail(analyzer->err, "COLUMN_ALREADY_EXISTS", "The column `%s` is given twice.", alias->name);
        bool replaces = false;
        LIST_EACH (item, named) {
            if (!names_equal(analyzer, (*item)->name, alias->name)) continue;
            *item = replaces ? expr_alias(analyzer->arena, expr_unaliased(alias), alias->name) : alias;
            replaces = true;
        }
        if (!replaces && node->name)
            return fail_unresolved(analyzer, (NameList){(const char **)&alias->name, 1}, named);
        if (!replaces) list_push(analyzer->arena, &named, alias);
    }
    return select_from(analyzer, inputs[0], named, out);
}

FsStatus analyze_rename(Analyzer *analyzer, const Plan *node, Plan **inputs, Plan **out) {
    ExprList named = editable_output(analyzer, inputs[0], 0);
    for (uint32_t i = 0; i < node->names.count; i++)
        LIST_EACH (item, named)
            if (names_equal(analyzer, (*item)->name, node->names.items[i]))
                *item = expr_alias(analyzer->arena, expr_unaliased(*item), node->new_names.items[i]);
    *out = project_of(analyzer, inputs[0], named);
    return FS_OK;
}

FsStatus analyze_to_df(Analyzer *analyzer, const Plan *node, Plan **inputs, Plan **out) {
    ExprList named = editable_output(analyzer, inputs[0], 0);
    if (named.count != node->names.count)
        return fs_fail(analyzer->err, "ASSIGNMENT_ARITY_MISMATCH", "%u names were given for %u columns.",
                       node->names.count, named.count);
    for (uint32_t i = 0; i < named.count; i++)
        named.items[i] = expr_alias(analyzer->arena, named.items[i], node->names.items[i]);
    *out = project_of(analyzer, inputs[0], named);
    return FS_OK;
}

FsStatus analyze_drop(Analyzer *analyzer, const Plan *node, Plan **inputs, Plan **out) {
    ExprList dropped = {0}, kept = {0};
    LIST_EACH (expr, node->exprs) {
        const Expr *column;
        uint32_t depth = analyzer->depth;
        if (resolve(analyzer, &(Scope){{inputs[0]}}, *expr, &column) == FS_OK) {
            if (column->kind == EXPR_COLUMN) list_push(analyzer->arena, &dropped, column);
        } else if (!error_is(analyzer->err, "UNRESOLVED_COLUMN") &&
                   !error_is(analyzer->err, "CANNOT_RESOLVE_DATAFRAME_COLUMN")) {
            return FS_FAILED; /* dropping a column that is not there does nothing */
        }
        analyzer->depth = depth;
    }
    LIST_EACH (column, inputs[0]->output) {
        bool keeps = columns_find(dropped, (*column)->id) < 0;
        LIST_EACH (name, node->names) keeps &= !names_equal(analyzer, (*column)->name, *name);
        if (keeps) list_push(analyzer->arena, &kept, *column);
    }
    *out = project_of(analyzer, inputs[0], kept);
    return FS_OK;
}
