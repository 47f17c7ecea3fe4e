/* Defining, listing and describing functions. */
#include <stdlib.h>

#include "catalog/tables.h"
#include "functions/reference.h"
#include "session/commands.h"

/* A function as listings show it. */
typedef struct Routine {
    const char *name;
    const FunctionDef *built_in;
    const SqlFunction *defined;
} Routine;

typedef LIST_OF(Routine) RoutineList;

/* Both are NULL if there is none. */
static FsStatus find_routine(Statement *statement, NameList name, Routine *out) {
    *out = (Routine){last_part(name), name.count == 1 ? function_find_public(name.items[0]) : NULL};
    FS_TRY(catalog_find_function(&statement->access, name, &out->defined));
    if (out->defined) out->built_in = NULL; /* a Python function hides it */
    return FS_OK;
}

static FsStatus require_routine(Statement *statement, Routine *out) {
    NameList name = statement->command->name;
    FS_TRY(find_routine(statement, name, out));
    if (out->built_in || out->defined) return FS_OK;
    if (name.count == 1 && function_is_missing(out->name))
        return fs_unsupported(statement->err, "The function `%s`", out->name);
    return fs_fail(statement->err, "UNRESOLVED_ROUTINE", "Cannot resolve routine %s.",
                   dotted_name_text(statement->arena, name));
}

static FsStatus declare_parameters(Statement *statement, SqlFunction *function) {
    Arena *arena = statement->arena;
    const Command *command = statement->command;
    function->parameters = type_struct(arena, command->columns.items, command->columns.count);
    const char *repeated = repeated_name(statement, function->parameters);
    if (repeated)
        return fs_fail(statement->err, "DUPLICATE_ROUTINE_PARAMETER_NAMES", "Two parameters are named `%s`.", repeated);
    for (uint32_t i = 0; i < command->columns.count; i++) {
        const Field *parameter = &command->columns.items[i];
        const Expr *name = syntax_name(arena, parameter->name), *fallback = command->values.items[i];
        if (!parameter->nullable)
            return fs_fail(statement->err, "USER_DEFINED_FUNCTIONS.NOT_NULL_ON_FUNCTION_PARAMETERS",
                           "The parameter `%s` cannot be NOT NULL.", parameter->name);
        if (!fallback && i > 0 && command->values.items[i - 1])
            return fs_fail(statement->err, "USER_DEFINED_FUNCTIONS.NOT_A_VALID_DEFAULT_PARAMETER_POSITION",
                           "The parameter `%s` follows one with a default, and has none.", parameter->name);
        const Plan *plan;
        if (fallback) {
            Plan *checked = select_of(statement, ARGS(cast_to(statement, fallback, parameter->type)), NULL);
            FS_TRY(query_resolve(statement->query, checked, NULL, &plan, statement->err));
            /* Resolved now, so that a name in it can never mean a column of the calling query. */
            fallback = syntax_resolved(arena, expr_unaliased(plan->exprs.items[0]));
        }
        list_push(arena, &function->declared, fallback ? syntax_call(arena, "=", ARGS(name, fallback)) : name);
    }
    return FS_OK;
}

/* Analyses the body over a table that has the parameters for its columns. */
static FsStatus check_body(Statement *statement, const SqlFunction *replaced, SqlFunction *function) {
    Plan *values = plan_new(statement->arena, PLAN_VALUES, NULL),
         *parameters = plan_new(statement->arena, PLAN_ALIAS, values);
    values->values.schema = function->parameters;
    parameters->name = function->name;
    const Expr *result = cast_to(statement, function->body, statement->command->type);
    DependencyList dependencies = {0};
    const Plan *plan;
    FS_TRY(query_resolve(statement->query, select_of(statement, ARGS(result), parameters), &dependencies, &plan,
                         statement->err));
    if (plan->kind != PLAN_PROJECT || plan->inputs.items[0]->kind != PLAN_ALIAS || function->body->kind == EXPR_STAR)
        return fs_fail(statement->err, "USER_DEFINED_FUNCTIONS.CANNOT_CONTAIN_COMPLEX_FUNCTIONS",
                       "The function `%s` cannot hold an aggregate, a window or a generator.", function->name);
    if (depends_on(dependencies, replaced))
        return fs_fail(statement->err, "CYCLIC_FUNCTION_REFERENCE", "The function `%s` would call itself.",
                       function->name);
    function->result_type = plan->output.items[0]->type;
    return FS_OK;
}

FsStatus run_create_function(Statement *statement) {
    const Command *command = statement->command;
    Routine old;
    Place place;
    FS_TRY(find_routine(statement, command->name, &old));
    FS_TRY(catalog_function_place(&statement->access, command->name, &place));
    if (old.built_in || (old.defined && old.defined->python))
        return fs_fail(statement->err,
                       command->replaces ? "USER_DEFINED_FUNCTIONS.CANNOT_REPLACE_NON_SQL_UDF_WITH_SQL_UDF"
                                         : "ROUTINE_ALREADY_EXISTS",
                       "`%s` is a built-in or Python function.", old.name);
    SqlFunction *function = arena_new(statement->arena, SqlFunction);
    *function = (SqlFunction){old.name, command->text, .body = command->body, .settings = statement->query->settings};
    FS_TRY(declare_parameters(statement, function));
    FS_TRY(check_body(statement, old.defined, function));
    ShelfResult result = shelf_put(place.shelf, place.key, statement->query->frame, function, command->replaces);
    return catalog_check_stored(result, place.key, "ROUTINE_ALREADY_EXISTS", statement->err);
}

FsStatus run_drop_function(Statement *statement) {
    const Command *command = statement->command;
    Routine routine;
    Place place;
    FS_TRY(find_routine(statement, command->name, &routine));
    if (command->kind == COMMAND_DROP_LASTING_FUNCTION) {
        if (!routine.built_in && !routine.defined)
            return command->if_exists ? FS_OK : require_routine(statement, &routine);
        return fs_fail(statement->err, "_LEGACY_ERROR_TEMP_1017", "`%s` is a built-in or temporary function.",
                       routine.name);
    }
    if (routine.built_in)
        return fs_fail(statement->err, "_LEGACY_ERROR_TEMP_1255", "`%s` is a built-in function.", routine.name);
    FS_TRY(catalog_function_place(&statement->access, command->name, &place));
    if (catalog_remove(place) || command->if_exists) return FS_OK;
    return fs_fail(statement->err, "ROUTINE_NOT_FOUND", "The routine `%s` cannot be found.", routine.name);
}

static const char *usage_of(Arena *arena, const Routine *routine) {
    TextBuffer text = text_make(arena);
    if (routine->built_in) {
        NameList usages = function_usages(arena, routine->built_in);
        LIST_EACH (usage, usages) text_printf(&text, "%s%s", text.size ? "; " : "", *usage);
    } else {
        const Type *parameters = routine->defined->parameters;
        text_printf(&text, "%s(%s", routine->defined->name, routine->defined->python ? "..." : "");
        for (uint32_t i = 0; i < parameters->field_count; i++)
            text_printf(&text, "%s%s %s", i ? ", " : "", parameters->fields[i].name,
                        type_simple_name(arena, parameters->fields[i].type));
        text_printf(&text, ") -> %s", type_simple_name(arena, routine->defined->result_type));
    }
    const char *summary = routine->built_in ? routine->built_in->summary : routine->defined->comment;
    if (summary) text_printf(&text, " - %s", summary);
    return text_string(&text);
}

static const char *class_of(const Routine *routine) {
    return routine->built_in ? "built-in" : routine->defined->python ? "Python" : "sqlFunction.";
}

static const char *family_title(Arena *arena, const FunctionDef *def) {
    for (const FunctionFamily *family = function_families;; family++) {
        FunctionList rows = function_list(arena, family);
        LIST_EACH (row, rows)
            if (*row == def) return family->title;
    }
}

FsStatus run_describe_function(Statement *statement) {
    Arena *arena = statement->access.arena;
    Routine routine;
    FS_TRY(require_routine(statement, &routine));
    statement->rows = TEXT_ROWS(statement->arena, {"function_desc", &type_string});
    ADD_ROW(&statement->rows,
            arena_printf(arena, "Function: %s", routine.built_in ? routine.built_in->name : routine.defined->name));
    ADD_ROW(&statement->rows, arena_printf(arena, "Class: %s", class_of(&routine)));
    ADD_ROW(&statement->rows, arena_printf(arena, "Usage: %s", usage_of(arena, &routine)));
    if (!statement->command->is_extended) return FS_OK;
    TextBuffer more = text_make(arena);
    text_puts(&more, "Extended Usage:\n");
    if (routine.built_in) text_printf(&more, "    Family: %s\n", family_title(arena, routine.built_in));
    if (routine.built_in && routine.built_in->parameters)
        text_printf(&more, "    Parameters: %s\n", routine.built_in->parameters);
    ADD_ROW(&statement->rows, text_string(&more));
    return FS_OK;
}

/* The built-in ones, and then the session's. */
static FsStatus matching_routines(Statement *statement, RoutineList *out) {
    Arena *arena = statement->access.arena;
    const Command *command = statement->command;
    const Database *database;
    NamePattern pattern;
    FS_TRY(catalog_require_database(&statement->access, command->name, &database));
    FS_TRY(name_pattern_compile(statement, &pattern));
    FunctionList built_ins = command->hides_built_ins ? (FunctionList){0} : function_list_public(arena, NULL);
    NameList defined =
        command->hides_user_functions ? (NameList){0} : shelf_names(&statement->access.catalog->functions, arena);
    for (uint32_t i = 0; i < built_ins.count + defined.count; i++) {
        const char *name = i < built_ins.count ? built_ins.items[i]->name : defined.items[i - built_ins.count];
        Routine routine;
        bool matches;
        FS_TRY(name_pattern_test(statement, &pattern, name, &matches));
        FS_TRY(find_routine(statement, (NameList){&name, 1}, &routine));
        if (matches && (i < built_ins.count ? routine.built_in != NULL : routine.defined != NULL))
            list_push(arena, out, routine);
    }
    return FS_OK;
}

static int compare_routines(const void *a, const void *b) {
    return strcmp(((const Routine *)a)->name, ((const Routine *)b)->name);
}

FsStatus run_show_functions(Statement *statement) {
    RoutineList routines = {0};
    FS_TRY(matching_routines(statement, &routines));
    if (routines.count > 0) qsort(routines.items, routines.count, sizeof(Routine), compare_routines);
    statement->rows = TEXT_ROWS(statement->arena, {"function", &type_string});
    LIST_EACH (routine, routines) ADD_ROW(&statement->rows, routine->name);
    return FS_OK;
}

static void list_routines(Statement *statement, RoutineList routines) {
    const Type *strings = type_array(statement->arena, &type_string, true);
    statement->rows = TEXT_ROWS(statement->arena, {"name", &type_string, true}, {"catalog", &type_string, true},
                                {"namespace", strings, true}, {"description", &type_string, true},
                                {"className", &type_string, true}, {"isTemporary", &type_boolean});
    LIST_EACH (routine, routines)
        ADD_ROW(&statement->rows, routine->name, NULL, NULL, usage_of(statement->access.arena, routine),
                class_of(routine), "true");
}

FsStatus run_list_functions(Statement *statement) {
    RoutineList routines = {0};
    FS_TRY(matching_routines(statement, &routines));
    list_routines(statement, routines);
    return FS_OK;
}

FsStatus run_get_function(Statement *statement) {
    Routine routine;
    FS_TRY(require_routine(statement, &routine));
    list_routines(statement, (RoutineList){&routine, 1});
    return FS_OK;
}

FsStatus run_function_exists(Statement *statement) {
    Routine routine;
    FS_TRY(find_routine(statement, statement->command->name, &routine));
    return answer_truth(statement, routine.built_in || routine.defined);
}
