/* Python functions in expressions. */
#include "analyze/python.h"
#include "analyze/windows.h"
#include "eval/typed_window.h"
#include "udf/python_function.h"

FsStatus find_python_call(Analyzer *analyzer, const Expr *call, const Expr **out) {
    CatalogAccess access = access_of(analyzer);
    const SqlFunction *function = NULL;
    *out = call->kind == EXPR_PYTHON_UDF ? call : NULL;
    if (call->kind == EXPR_FUNCTION && !analyzer->is_own_syntax)
        FS_TRY(catalog_find_function(&access, (NameList){(const char **)&call->name, 1}, &function));
    if (!function || !function->python) return FS_OK;
    note_dependency(analyzer, (Dependency){function});
    FS_TRY(check_plain_call(analyzer, call));
    Expr *python = syntax_node(analyzer->arena, EXPR_PYTHON_UDF, call->args);
    python->python = function->python;
    *out = python;
    return FS_OK;
}

FsStatus resolve_python_arguments(Analyzer *analyzer, const Scope *scope, const Expr *call, PythonFunction *function,
                                  ExprList *args) {
    NameList keywords = {0};
    bool has_keywords = false;
    LIST_EACH (arg, call->args) {
        const char *keyword = (*arg)->kind == EXPR_NAMED_ARGUMENT ? (*arg)->name : NULL;
        if (has_keywords && !keyword)
            return fs_fail(analyzer->err, "UNEXPECTED_POSITIONAL_ARGUMENT",
                           "In `%s`, a positional argument follows a named one.", function->name);
        LIST_EACH (earlier, keywords)
            if (*earlier && keyword && strcmp(*earlier, keyword) == 0)
                return fs_fail(analyzer->err, "DUPLICATE_ROUTINE_PARAMETER_ASSIGNMENT.DOUBLE_NAMED_ARGUMENT_REFERENCE",
                               "`%s` is given `%s` twice.", function->name, keyword);
        has_keywords = keyword != NULL;
        FS_TRY(resolve_all(analyzer, scope, keyword ? (*arg)->args : ARGS(*arg), args));
        while (keywords.count < args->count) list_push(analyzer->arena, &keywords, keyword);
    }
    if (has_keywords) function->keywords = keywords;
    return FS_OK;
}

Expr *python_call_of(Analyzer *analyzer, const PythonFunction *function, ExprList args, const Type *type) {
    Expr *call = syntax_node(analyzer->arena, EXPR_PYTHON_UDF, args);
    call->python = function;
    call->type = type;
    call->nullable = true;
    call->python_settings = analyzer->settings;
    call->python_call = python_function_bind(analyzer->arena, analyzer->context->python, call);
    return call;
}

FsStatus python_row_of(Analyzer *analyzer, ExprList values, bool by_position, const Expr **out) {
    Arena *arena = analyzer->arena;
    ExprList args = {0};
    for (uint32_t i = 0; i < values.count; i++) {
        list_push(arena, &args,
                  typed_string(arena, by_position ? arena_printf(arena, "_%u", i) : values.items[i]->name));
        list_push(arena, &args, expr_unaliased(values.items[i]));
    }
    return typed_call(analyzer->typer, "named_struct", args, out);
}

/* The call as it was written, whatever its kind. */
static FsStatus resolve_written(Analyzer *analyzer, const Scope *scope, const Expr *call, const Expr **out) {
    PythonFunction *function = arena_copy(analyzer->arena, call->python, sizeof(PythonFunction));
    ExprList args = {0};
    FS_TRY(resolve_python_arguments(analyzer, scope, call, function, &args));
    *out = python_call_of(analyzer, function, args, function->result_type);
    return FS_OK;
}

/* The unresolved aggregate that gathers the arguments of a resolved call. */
static FsStatus gather_arguments(Analyzer *analyzer, const Expr *call, const Expr **out) {
    FS_TRY(python_row_of(analyzer, call->args, true, out));
    *out = syntax_call(analyzer->arena, "collect_list", ARGS(syntax_resolved(analyzer->arena, *out)));
    return FS_OK;
}

static FsStatus resolve_python_aggregate(Analyzer *analyzer, const Scope *scope, const Expr *call, const Expr **out) {
    Scope inner = scope_before_grouping(scope);
    const Expr *rows;
    FS_TRY(resolve_written(analyzer, &inner, call, &call));
    FS_TRY(gather_arguments(analyzer, call, &rows));
    FS_TRY(resolve_aggregate(analyzer, scope, rows, &rows));
    *out = shown_as(analyzer, python_call_of(analyzer, call->python, ARGS(rows), call->type), name_of(analyzer, call));
    return FS_OK;
}

static bool takes_column(const Expr *expr, const void *column) {
    return expr_is_python(expr, PYTHON_AGGREGATE) && expr->args.items[0]->kind == EXPR_COLUMN &&
           expr->args.items[0]->id == ((const Expr *)column)->id;
}

FsStatus check_python_aggregates(Analyzer *analyzer, const Plan *aggregate, ExprList named, const Expr **having) {
    uint32_t count = 0;
    LIST_EACH (result, aggregate->exprs) {
        bool is_taken = false;
        for (uint32_t i = 0; !is_taken && expr_calls(expr_unaliased(*result), "collect_list") && i < named.count; i++)
            is_taken = expr_any(named.items[i], takes_column, *result);
        count += is_taken;
    }
    if (count > 0 && count < aggregate->exprs.count)
        return fs_fail(analyzer->err, "INVALID_PANDAS_UDF_PLACEMENT",
                       "A pandas or Arrow aggregate cannot be invoked together with other aggregate functions.");
    if (count == 0 || aggregate->keys.count > 0) return FS_OK;
    const Expr *has_rows, *rows = expr_reference(analyzer->arena, aggregate->exprs.items[0]);
    FS_TRY(expand_template(analyzer, "size($1) > 0", ARGS(rows), &has_rows));
    *having = *having ? expr_conjunction(analyzer->arena, ARGS(has_rows, *having)) : has_rows;
    return FS_OK;
}

FsStatus resolve_python_call(Analyzer *analyzer, const Scope *scope, const Expr *call, const Expr **out) {
    switch (python_kind(call->python)) {
    case PYTHON_ROW:
    case PYTHON_BATCH:
    case PYTHON_ITERATOR: return resolve_written(analyzer, scope, call, out);
    case PYTHON_AGGREGATE: return resolve_python_aggregate(analyzer, scope, call, out);
    case PYTHON_TABLE:
        return fs_fail(analyzer->err, "UNRESOLVED_ROUTINE", "`%s` is a table function, which belongs in FROM.",
                       call->python->name);
    default:
        return fs_unsupported(analyzer->err, "The Python function `%s` (eval type %d) in an expression",
                              call->python->name, call->python->eval_type);
    }
}

/* Where the frame is the whole partition, its first row makes the call and the others take the result from there. */
static FsStatus call_once_a_partition(Analyzer *analyzer, const Expr *rows, const Expr **call) {
    const Typer *typer = analyzer->typer;
    const Expr *number, *is_first, *result, *first;
    ExprList partition = window_partition(rows), order = window_order(rows);
    FS_TRY(typed_row_number(typer, partition, order, &number));
    FS_TRY(typed_call(typer, "=",
                      ARGS(shown_as(analyzer, number, "row_number"), typed_integer(analyzer->arena, &type_int, 1)),
                      &is_first));
    FS_TRY(typed_form(typer, EXPR_CASE, ARGS(is_first, *call), &result));
    FS_TRY(typed_call(typer, "first", ARGS(result, typed_integer(analyzer->arena, &type_boolean, true)), &first));
    *call =
        window_new(analyzer->arena, first, rows->window->lower, rows->window->upper, (ExprList){0}, order, partition);
    return FS_OK;
}

FsStatus resolve_python_window(Analyzer *analyzer, const Scope *scope, const Expr *over, const Expr **out) {
    const Expr *call = over->args.items[0], *rows;
    *out = NULL;
    FS_TRY(parse_if_text(analyzer, &call));
    FS_TRY(find_python_call(analyzer, call, &call));
    if (!call || !expr_is_python(call, PYTHON_AGGREGATE)) return FS_OK;
    FS_TRY(resolve_written(analyzer, scope, call, &call));
    FS_TRY(gather_arguments(analyzer, call, &rows));
    FS_TRY(
        resolve_window(analyzer, scope, expr_with_args(analyzer->arena, over, exprs_of(analyzer->arena, rows)), &rows));
    *out = python_call_of(analyzer, call->python, ARGS(rows), call->type);
    if (rows->window->lower.kind == EDGE_PARTITION && rows->window->upper.kind == EDGE_PARTITION)
        FS_TRY(call_once_a_partition(analyzer, rows, out));
    const char *clause = strstr(rows->name, ") OVER (") + 1;
    *out = shown_as(analyzer, *out, arena_printf(analyzer->arena, "%s%s", name_of(analyzer, call), clause));
    return FS_OK;
}

typedef struct Extraction {
    Arena *arena;
    const Plan *window;
    ExprList aliases;
} Extraction;

static const Expr *extract_call(void *context, const Expr *expr) {
    Extraction *job = context;
    const Expr *call = expr->kind == EXPR_CASE && expr->args.count == 2 ? expr->args.items[1] : expr;
    if (!expr_is_python(call, PYTHON_AGGREGATE) || call->args.items[0]->kind != EXPR_COLUMN ||
        columns_find(job->window->exprs, call->args.items[0]->id) < 0 || !expr_reads_only(expr, job->window->exprs))
        return NULL;
    const Expr *alias = expr_alias(job->arena, expr, call->python->name);
    list_push(job->arena, &job->aliases, alias);
    return expr_reference(job->arena, alias);
}

void extract_python_windows(Analyzer *analyzer, Plan **window, ExprList *exprs) {
    Extraction job = {analyzer->arena, *window};
    *exprs = exprs_rewrite(analyzer->arena, *exprs, extract_call, &job);
    if (job.aliases.count > 0)
        *window = project_of(analyzer, *window, exprs_concatenate(analyzer->arena, (*window)->output, job.aliases));
}
