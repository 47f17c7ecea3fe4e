/* Resolves calls of aggregate functions. */
#include <strings.h>

#include "analyze/analyzer.h"

static FsStatus check_aggregate_args(Analyzer *analyzer, const Expr *call) {
    LIST_EACH (arg, call->args) {
        if (expr_contains(*arg, EXPR_AGGREGATE))
            return fs_fail(analyzer->err, "NESTED_AGGREGATE_FUNCTION",
                           "\"%s\" has an aggregate inside an aggregate. Compute the inner one in a subquery.",
                           name_of(analyzer, call));
        if (!expr_is_deterministic(*arg))
            return fs_fail(analyzer->err, "AGGREGATE_FUNCTION_WITH_NONDETERMINISTIC_EXPRESSION",
                           "The arguments of \"%s\" must be deterministic.", name_of(analyzer, call));
    }
    return FS_OK;
}

FsStatus resolve_aggregate(Analyzer *analyzer, const Scope *scope, const Expr *call, const Expr **out) {
    /* In HAVING and ORDER BY, an aggregate's arguments are the columns of the rows that were grouped. */
    const Plan *grouping = scope->sees_dropped ? aggregate_below(scope->inputs[0]) : NULL;
    Scope inner = *scope;
    inner.grouped_by = NULL;
    if (grouping) inner = (Scope){{grouping->inputs.items[0]}};
    uint32_t mark = outer_mark(analyzer);

    ExprList args = {0};
    const Expr *first = call->args.count == 1U + call->has_filter ? call->args.items[0] : NULL;
    if (first && first->kind == EXPR_STAR && !first->parts.count && !call->is_distinct &&
        !strcasecmp(call->name, "count"))
        list_push(analyzer->arena, &args, typed_integer(analyzer->arena, &type_int, 1));
    else
        FS_TRY(resolve_arguments(analyzer, &inner, call, &args));
    FS_TRY(typed_call(analyzer->typer, call->name, args, out));
    Expr *aggregate = expr_copy(analyzer->arena, *out);
    aggregate->is_distinct = call->is_distinct;
    if (call->order_count > 0 || call->null_treatment == NULLS_IGNORED)
        return fs_unsupported(analyzer->err, "WITHIN GROUP or IGNORE NULLS");
    if ((aggregate->has_filter = call->has_filter)) {
        const Expr *condition;
        FS_TRY(resolve(analyzer, &inner, call->args.items[call->args.count - 1], &condition));
        if (condition->type->kind != TYPE_BOOLEAN)
            return fs_fail(analyzer->err, "INVALID_AGGREGATE_FILTER.NOT_BOOLEAN", "The FILTER \"%s\" is not a boolean.", name_of(analyzer, condition));
        list_push(analyzer->arena, &aggregate->args, condition);
    }
    *out = aggregate;
    FS_TRY(check_aggregate_args(analyzer, aggregate));
    return lift_outer_aggregate(analyzer, mark, out);
}
