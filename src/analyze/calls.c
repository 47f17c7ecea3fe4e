/* Resolves function calls. */
#include <strings.h>

#include "analyze/analyzer.h"
#include "udf/python_function.h"

/* Functions that evaluate their arguments lazily, and so are forms of expression rather than kernels. */
typedef struct Form {
    const char *name;
    ExprKind kind;
    uint32_t min_args, max_args;
    const char *display;
} Form;

static const Form forms[] = {
    {"and", EXPR_AND, 2, 2},
    {"or", EXPR_OR, 2, 2},
    {"when", EXPR_CASE, 2, UINT32_MAX},
    {"if", EXPR_CASE, 3, 3, "(IF($*))"},
    {"coalesce", EXPR_COALESCE, 1, UINT32_MAX},
    {"nvl", EXPR_COALESCE, 2, 2, "nvl($*)"},
    {"ifnull", EXPR_COALESCE, 2, 2, "ifnull($*)"},
    {"in", EXPR_IN, 1, UINT32_MAX},
};

static const Form *find_form(const char *name) {
    for (const Form *form = forms; form < forms + FS_COUNT_OF(forms); form++)
        if (strcasecmp(form->name, name) == 0) return form;
    return NULL;
}

static FsStatus resolve_form(Analyzer *analyzer, const Form *form, ExprList args, const Expr **out) {
    if (args.count < form->min_args || args.count > form->max_args)
        return fs_fail(analyzer->err, "WRONG_NUM_ARGS.WITHOUT_SUGGESTION", "`%s` takes %s%u arguments, not %u.",
                       form->name, form->min_args < form->max_args ? "at least " : "", form->min_args, args.count);
    FS_TRY(typed_form(analyzer->typer, form->kind, args, out));
    if (form->display)
        *out = shown_as(analyzer, *out, call_name(analyzer->arena, NULL, form->display, args, analyzer->settings));
    return FS_OK;
}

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

static FsStatus resolve_aggregate(Analyzer *analyzer, const Scope *scope, const Expr *call, const Expr **out) {
    /* In HAVING and ORDER BY, an aggregate's arguments are the columns of the rows that were grouped. */
    const Plan *grouping = scope->sees_dropped ? aggregate_below(scope->inputs[0]) : NULL;
    Scope inner = *scope;
    if (grouping) inner = (Scope){{grouping->inputs.items[0]}};

    ExprList args = {0};
    const Expr *first = call->args.count == 1 ? call->args.items[0] : NULL;
    if (first && first->kind == EXPR_STAR && !first->parts.count && !call->is_distinct &&
        !strcasecmp(call->name, "count"))
        list_push(analyzer->arena, &args, typed_integer(analyzer->arena, &type_int, 1));
    else
        FS_TRY(resolve_all(analyzer, &inner, call->args, &args));
    FS_TRY(typed_call(analyzer->typer, call->name, args, out));
    Expr *aggregate = expr_copy(analyzer->arena, *out);
    aggregate->is_distinct = call->is_distinct;
    *out = aggregate;
    return check_aggregate_args(analyzer, aggregate);
}

FsStatus resolve_function(Analyzer *analyzer, const Scope *scope, const Expr *call, const Expr **out) {
    const Form *form = find_form(call->name);
    const FunctionDef *def = form ? NULL : function_find(call->name);
    if (!form && !def) return fs_unsupported(analyzer->err, "The function `%s`", call->name);
    if (def && def->is_aggregate) return resolve_aggregate(analyzer, scope, call, out);
    if (call->is_distinct)
        return fs_fail(analyzer->err, "INVALID_SQL_SYNTAX.FUNCTION_WITH_UNSUPPORTED_SYNTAX",
                       "The function `%s` does not support DISTINCT.", call->name);
    if (def && def->higher_order) return resolve_higher_order(analyzer, scope, def, call, out);
    ExprList args = {0};
    FS_TRY(resolve_all(analyzer, scope, call->args, &args));
    return form ? resolve_form(analyzer, form, args, out) : typed_call(analyzer->typer, call->name, args, out);
}

FsStatus resolve_python_call(Analyzer *analyzer, const Scope *scope, const Expr *call, const Expr **out) {
    Expr *resolved = expr_copy(analyzer->arena, call);
    resolved->args = (ExprList){0};
    FS_TRY(resolve_all(analyzer, scope, call->args, &resolved->args));
    resolved->type = call->python->result_type;
    resolved->nullable = true;
    resolved->python_settings = analyzer->settings;
    resolved->python_call = python_function_bind(analyzer->arena, analyzer->context->python, resolved);
    *out = resolved;
    return FS_OK;
}
