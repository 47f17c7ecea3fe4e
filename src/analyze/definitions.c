/* The views, variables and SQL functions that the session has defined. */
#include "analyze/analyzer.h"
#include "functions/coercion.h"
#include "text/value_text.h"

CatalogAccess access_of(const Analyzer *analyzer) {
    const View *view = analyzer->view;
    return (CatalogAccess){analyzer->context->catalog,
                           analyzer->arena,
                           analyzer->settings->case_sensitive,
                           analyzer->err,
                           analyzer->typer->query,
                           .holds_core = true,
                           .database = view ? view->database : NULL,
                           .hides_temporary = view && view->stored};
}

void note_dependency(const Analyzer *analyzer, Dependency dependency) {
    if (analyzer->context->dependencies) list_push(analyzer->arena, analyzer->context->dependencies, dependency);
}

/* An analyzer for a definition, which sees nothing of the query around it and has the settings of its own time. */
static Analyzer enter_definition(const Analyzer *outer, Dependency definition, const SqlSettings *settings) {
    note_dependency(outer, definition);
    Typer *typer = arena_copy(outer->arena, outer->typer, sizeof(Typer));
    typer->settings = settings;
    return (Analyzer){outer->context, typer, outer->arena, settings, outer->err, outer->depth};
}

static bool loses_nothing(Analyzer *analyzer, const Type *from, const Type *to) {
    if (type_same(from, to) || (to->kind == TYPE_STRING && !type_is_nested(from))) return true;
    const Type *common = coerce_common_type_without_strings(analyzer->arena, from, to, analyzer->settings);
    return common && type_same(common, to);
}

/* What the view's query reads may have changed, so its columns are found by name and cast back. */
static FsStatus view_column(Analyzer *analyzer, const View *view, ExprList columns, uint32_t index, const Expr **out) {
    const Field *field = &view->schema->fields[index];
    const char **name = &view->query_names.items[index];
    const Expr *value =
        index < columns.count && strcmp(columns.items[index]->name, *name) == 0 ? columns.items[index] : NULL;
    if (!value) FS_TRY(find_column(analyzer, columns, (NameList){name, 1}, &value));
    if (!value)
        return fs_fail(analyzer->err, "INCOMPATIBLE_VIEW_SCHEMA_CHANGE",
                       "The query of a view no longer has the column `%s`.", *name);
    SchemaMode mode = view->stored ? view->stored->schema_mode : SCHEMA_BINDING;
    if (mode == SCHEMA_COMPENSATION && !type_same(value->type, field->type))
        FS_TRY(typed_cast(analyzer->typer, value, field->type, CAST_ANSI, &value));
    if (mode == SCHEMA_BINDING && !loses_nothing(analyzer, value->type, field->type))
        return fs_fail(analyzer->err, "CANNOT_UP_CAST_DATATYPE",
                       "The column `%s` of a view was \"%s\", and is now \"%s\".", *name,
                       type_sql_name(analyzer->arena, field->type), type_sql_name(analyzer->arena, value->type));
    if (mode == SCHEMA_BINDING && !type_same(value->type, field->type))
        FS_TRY(typed_coerce(analyzer->typer, value, field->type, &value));
    *out = value;
    if (value->kind == EXPR_COLUMN && strcmp(value->name, field->name) == 0 && !field->metadata && !value->metadata)
        return FS_OK;
    Expr *alias = expr_alias(analyzer->arena, value, field->name);
    alias->metadata = field->metadata;
    *out = alias;
    return FS_OK;
}

FsStatus analyze_view(Analyzer *analyzer, const View *view, NameList name, Plan **out) {
    Analyzer inner = enter_definition(analyzer, (Dependency){view, name}, view->settings);
    *out = (Plan *)view->plan;
    if (*out) return FS_OK;

    inner.view = view;
    const Plan *query = view->stored ? &(Plan){PLAN_SQL, .sql.text = bytes_of(view->stored->view_text)} : view->query;
    FS_TRY(analyze_plan(&inner, query, out));
    if (view->stored && view->stored->schema_mode == SCHEMA_EVOLUTION) return FS_OK;
    ExprList columns = (*out)->output;
    ExprList named = {arena_array(analyzer->arena, const Expr *, view->schema->field_count), view->schema->field_count};
    bool is_unchanged = named.count == columns.count;
    for (uint32_t i = 0; i < named.count; i++) {
        FS_TRY(view_column(&inner, view, columns, i, &named.items[i]));
        is_unchanged = is_unchanged && named.items[i] == columns.items[i];
    }
    if (!is_unchanged) *out = project_of(analyzer, *out, named);
    return FS_OK;
}

static const Expr *variable_value(Analyzer *analyzer, const char *name, const Vector *value) {
    TextBuffer text = text_make(analyzer->arena);
    text_printf(&text, "variablereference(system.session.%s=", name);
    if (vector_is_null(value, 0))
        text_printf(&text, "CAST(NULL AS %s)", type_sql_name(analyzer->arena, value->type));
    else
        value_print(&text, value, 0, VALUE_AS_SQL, analyzer->settings->zone);
    text_putc(&text, ')');
    return shown_as(analyzer, expr_literal(analyzer->arena, value), text_string(&text));
}

FsStatus find_session_variable(Analyzer *analyzer, NameList parts, const Expr **out) {
    enum { MOST_PARTS = 3 }; /* system.session.name */
    CatalogAccess access = access_of(analyzer);
    *out = NULL;
    for (uint32_t used = FS_MIN(parts.count, MOST_PARTS); used > 0 && !*out; used--) {
        Place place;
        FS_TRY(catalog_variable_place(&access, (NameList){parts.items, used}, &place));
        const Variable *variable = catalog_get(&access, place);
        if (!variable) continue;
        note_dependency(analyzer, (Dependency){variable});
        *out = variable_value(analyzer, place.key, variable->value);
        for (uint32_t i = used; i < parts.count; i++)
            FS_TRY(extract_value(analyzer, *out, typed_string(analyzer->arena, parts.items[i]), out));
    }
    return FS_OK;
}

typedef struct Inlining {
    ExprList parameters, arguments;
    uint32_t *use_counts;
} Inlining;

static const Expr *argument_for(void *context, const Expr *expr) {
    const Inlining *inlining = context;
    int32_t index = expr->kind == EXPR_COLUMN ? columns_find(inlining->parameters, expr->id) : -1;
    if (index < 0) return NULL;
    inlining->use_counts[index]++;
    return inlining->arguments.items[index];
}

/* The body is resolved over a column for each parameter, and the arguments then take the columns' places. */
static FsStatus inline_body(Analyzer *analyzer, const SqlFunction *function, ExprList arguments, const Expr **out) {
    Analyzer inner = enter_definition(analyzer, (Dependency){function}, function->settings);
    Inlining inlining = {columns_of_schema(analyzer->arena, function->parameters), arguments,
                         arena_new_array(analyzer->arena, uint32_t, arguments.count)};
    for (uint32_t i = 0; i < arguments.count; i++) {
        Expr *parameter = (Expr *)inlining.parameters.items[i];
        parameter->qualifier = function->name;
        parameter->nullable = arguments.items[i]->nullable;
    }
    const Expr *body;
    FS_TRY(resolve(&inner, &(Scope){{&(Plan){PLAN_VALUES, .output = inlining.parameters}}}, function->body, &body));
    if (!type_same(body->type, function->result_type))
        FS_TRY(typed_cast(inner.typer, body, function->result_type, cast_mode_of(inner.settings), &body));
    analyzer->subquery_depth = FS_MAX(analyzer->subquery_depth, inner.subquery_depth);
    *out = expr_rewrite(analyzer->arena, body, argument_for, &inlining);
    for (uint32_t i = 0; i < arguments.count; i++) {
        if (inlining.use_counts[i] > 1 && !expr_is_deterministic(arguments.items[i]))
            return fs_unsupported(analyzer->err, "A random argument that the function `%s` uses twice", function->name);
        if (analyzer->variables.count > 0 && expr_contains(arguments.items[i], EXPR_VARIABLE) &&
            expr_contains(body, EXPR_LAMBDA))
            return fs_unsupported(analyzer->err, "A lambda's variable as an argument of `%s`", function->name);
    }
    return FS_OK;
}

static FsStatus resolve_sql_arguments(Analyzer *analyzer, const Scope *scope, const SqlFunction *function,
                                      ExprList written, ExprList *out) {
    bool has_names = false;
    LIST_EACH (argument, written) has_names |= (*argument)->kind == EXPR_NAMED_ARGUMENT;
    if (!has_names && written.count < function->declared.count &&
        function->declared.items[written.count]->kind == EXPR_NAME)
        return fs_fail(analyzer->err, "WRONG_NUM_ARGS.WITHOUT_SUGGESTION", "`%s` needs more than %u arguments.",
                       function->name, written.count);
    FS_TRY(place_arguments(analyzer, function->name, function->declared, &written));
    LIST_EACH (argument, written) {
        const Expr *value;
        FS_TRY(resolve(analyzer, scope, *argument, &value));
        list_push(analyzer->arena, out, expr_unaliased(value));
    }
    return FS_OK;
}

FsStatus resolve_sql_function(Analyzer *analyzer, const Scope *scope, const Expr *call, const Expr **out) {
    CatalogAccess access = access_of(analyzer);
    const SqlFunction *function;
    *out = NULL;
    FS_TRY(query_check_cancelled(analyzer->typer->query, analyzer->err));
    FS_TRY(arena_check(analyzer->arena, analyzer->err));
    FS_TRY(catalog_find_function(&access, (NameList){(const char **)&call->name, 1}, &function));
    if (!function || function->python) return FS_OK;
    FS_TRY(check_plain_call(analyzer, call));
    ExprList arguments = {0};
    FS_TRY(resolve_sql_arguments(analyzer, scope, function, call->args, &arguments));
    ExprList shown = {arguments.items, call->args.count};
    const char *name = call_name(analyzer->arena, function->name, NULL, shown, analyzer->settings);
    for (uint32_t i = 0; i < arguments.count; i++) {
        const Type *type = function->parameters->fields[i].type;
        const Expr **argument = &arguments.items[i];
        if (!type_same((*argument)->type, type))
            FS_TRY(typed_cast(analyzer->typer, *argument, type, cast_mode_of(analyzer->settings), argument));
    }
    FS_TRY(inline_body(analyzer, function, arguments, out));
    *out = shown_as(analyzer, *out, name);
    return FS_OK;
}
