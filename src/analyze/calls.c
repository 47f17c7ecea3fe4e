/* Resolves function calls. */
#include "analyze/python.h"
#include "analyze/windows.h"
#include "functions/reference.h"

static FsStatus resolve_form(Analyzer *analyzer, const FunctionDef *def, ExprList args, const Expr **out) {
    static const ExprKind kinds[] = {[FORM_AND] = EXPR_AND,
                                     [FORM_OR] = EXPR_OR,
                                     [FORM_CASE] = EXPR_CASE,
                                     [FORM_COALESCE] = EXPR_COALESCE,
                                     [FORM_IN] = EXPR_IN};
    FS_TRY(typed_form(analyzer->typer, kinds[def->form], args, out));
    if (def->display)
        *out = shown_as(analyzer, *out, call_name(analyzer->arena, NULL, def->display, args, analyzer->settings));
    return FS_OK;
}

/* LIKE ANY and its kin, which the parser names likeany, notlikeall and so on. */
static FsStatus resolve_like_list(Analyzer *analyzer, const char *name, ExprList args, const Expr **out) {
    ExprList tests = {0};
    for (uint32_t i = 1; i < args.count; i++) {
        FS_TRY(typed_call(analyzer->typer, "like", ARGS(args.items[0], args.items[i]), out));
        if (*name == 'n') FS_TRY(typed_call(analyzer->typer, "not", ARGS(*out), out));
        list_push(analyzer->arena, &tests, *out);
    }
    FS_TRY(typed_form(analyzer->typer, strstr(name, "all") ? EXPR_AND : EXPR_OR, tests, out));
    *out = shown_as(analyzer, *out, call_name(analyzer->arena, name, NULL, ARGS(args.items[0]), analyzer->settings));
    return FS_OK;
}

FsStatus fail_call_syntax(Analyzer *analyzer, const Expr *call, const char *syntax) {
    error_set(analyzer->err, "INVALID_SQL_SYNTAX.FUNCTION_WITH_UNSUPPORTED_SYNTAX",
              "The function `%s` does not support %s.", call->name, syntax);
    analyzer->err->exception = EXCEPTION_ANALYSIS;
    return FS_FAILED;
}

/* A declared parameter is `name` or `name = default`. */
static const char *parameter_name(const Expr *parameter) {
    return (parameter->kind == EXPR_NAME ? parameter : parameter->args.items[0])->parts.items[0];
}

FsStatus place_arguments(Analyzer *analyzer, const char *function, ExprList declared, ExprList *args) {
    ExprList placed = {arena_new_array(analyzer->arena, const Expr *, declared.count), declared.count};
    for (uint32_t i = 0; i < args->count; i++) {
        const Expr *arg = args->items[i];
        bool is_named = arg->kind == EXPR_NAMED_ARGUMENT;
        if (!is_named && i > 0 && args->items[i - 1]->kind == EXPR_NAMED_ARGUMENT)
            return fs_fail(analyzer->err, "UNEXPECTED_POSITIONAL_ARGUMENT",
                           "In `%s`, a positional argument follows a named one.", function);
        uint32_t place = is_named ? 0 : i;
        while (is_named && place < declared.count && strcmp(parameter_name(declared.items[place]), arg->name) != 0)
            place++;
        if (place >= declared.count)
            return fs_fail(analyzer->err,
                           is_named ? "UNRECOGNIZED_PARAMETER_NAME" : "WRONG_NUM_ARGS.WITHOUT_SUGGESTION",
                           "`%s` has no parameter `%s`.", function,
                           is_named ? arg->name : arena_printf(analyzer->arena, "%u", i + 1));
        if (placed.items[place])
            return fs_fail(analyzer->err,
                           args->items[FS_MIN(place, i)]->kind == EXPR_NAMED_ARGUMENT
                               ? "DUPLICATE_ROUTINE_PARAMETER_ASSIGNMENT.DOUBLE_NAMED_ARGUMENT_REFERENCE"
                               : "DUPLICATE_ROUTINE_PARAMETER_ASSIGNMENT.BOTH_POSITIONAL_AND_NAMED",
                           "`%s` is given `%s` twice.", function, arg->name);
        placed.items[place] = is_named ? arg->args.items[0] : arg;
    }
    for (uint32_t i = 0; i < declared.count; i++) {
        if (!placed.items[i] && declared.items[i]->kind == EXPR_NAME)
            return fs_fail(analyzer->err, "REQUIRED_PARAMETER_NOT_FOUND", "`%s` needs the argument `%s`.", function,
                           parameter_name(declared.items[i]));
        if (!placed.items[i]) placed.items[i] = declared.items[i]->args.items[1];
    }
    *args = placed;
    return FS_OK;
}

static FsStatus place_named_arguments(Analyzer *analyzer, const char *function, ExprList *args) {
    const FunctionDef *def = function_find(function);
    if (!def || !def->parameters)
        return fs_fail(analyzer->err, "NAMED_PARAMETERS_NOT_SUPPORTED", "`%s` takes no named arguments.", function);
    SqlContext context = sql_context(analyzer);
    ExprList declared;
    FS_TRY(sql_parse_expressions(&context, bytes_of(def->parameters), &declared));
    return place_arguments(analyzer, function, declared, args);
}

FsStatus resolve_arguments(Analyzer *analyzer, const Scope *scope, const Expr *call, ExprList *out) {
    ExprList args = {call->args.items, call->args.count - call->order_count - call->has_filter};
    bool has_names = false;
    LIST_EACH (arg, args) has_names |= (*arg)->kind == EXPR_NAMED_ARGUMENT;
    if (has_names) FS_TRY(place_named_arguments(analyzer, call->name, &args));
    return resolve_all(analyzer, scope, args, out);
}

static FsStatus resolve_scalar_call(Analyzer *analyzer, const char *name, ExprList args, const Expr **out) {
    FS_TRY(rewrite_call(analyzer, name, &args, out));
    if (*out) return FS_OK;
    FS_TRY(typed_call(analyzer->typer, name, args, out));
    const char *expansion = (*out)->function->def->expansion;
    if (!expansion) return FS_OK;
    const char *text = name_of(analyzer, *out);
    FS_TRY(expand_template(analyzer, expansion, (*out)->args, out));
    *out = shown_as(analyzer, *out, text);
    return FS_OK;
}

FsStatus check_plain_call(Analyzer *analyzer, const Expr *call) {
    const char *clause = call->is_distinct                       ? "DISTINCT"
                         : call->has_filter                      ? "FILTER"
                         : call->order_count                     ? "WITHIN GROUP"
                         : call->null_treatment == NULLS_IGNORED ? "IGNORE NULLS"
                                                                 : NULL;
    return clause ? fail_call_syntax(analyzer, call, clause) : FS_OK;
}

static FsStatus resolve_other_name(Analyzer *analyzer, const Scope *scope, const Expr *call, const Expr **out) {
    FS_TRY(resolve_sql_function(analyzer, scope, call, out));
    if (*out) return FS_OK;
    if (function_is_missing(call->name)) return fs_unsupported(analyzer->err, "The function `%s`", call->name);
    return fs_fail(analyzer->err, "UNRESOLVED_ROUTINE", "Cannot resolve routine `%s`.", call->name);
}

FsStatus resolve_function(Analyzer *analyzer, const Scope *scope, const Expr *call, const Expr **out) {
    FS_TRY(find_python_call(analyzer, call, out));
    if (*out) return resolve_python_call(analyzer, scope, *out, out);
    const FunctionDef *def =
        call->is_written && !analyzer->is_own_syntax ? function_find_public(call->name) : function_find(call->name);
    if (!def || def->form == FORM_TABLE || def->form == FORM_SYNTAX)
        return resolve_other_name(analyzer, scope, call, out);
    if (is_time_window(call)) return fs_unsupported(analyzer->err, "`%s` in this place", call->name);
    if (def->is_aggregate) return resolve_aggregate(analyzer, scope, call, out);
    FS_TRY(check_plain_call(analyzer, call));
    if (def->higher_order) return resolve_higher_order(analyzer, scope, def, call, out);
    if (def->flags & FN_GENERATOR && call != scope->select_item)
        return fs_fail(analyzer->err,
                       scope->select_item ? "UNSUPPORTED_GENERATOR.NESTED_IN_EXPRESSIONS"
                                          : "UNSUPPORTED_GENERATOR.OUTSIDE_SELECT",
                       "The generator `%s` must be a whole item of a select list.", call->name);
    ExprList args = {0};
    Scope inner = is_grouping_function(def->name) ? scope_before_grouping(scope) : *scope;
    FS_TRY(resolve_arguments(analyzer, &inner, call, &args));
    FS_TRY(pad_compared_chars(analyzer, def->name, &args));
    if (!def->form) return resolve_scalar_call(analyzer, call->name, args, out);
    FS_TRY(function_check_arity(analyzer->arena, def, args.count, analyzer->err));
    return def->form == FORM_LIKE_LIST ? resolve_like_list(analyzer, def->name, args, out)
                                       : resolve_form(analyzer, def, args, out);
}
