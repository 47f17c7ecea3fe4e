/* Runs the statements that change or describe the session. */
#include "session/commands.h"

#include "base/nesting.h"
#include "formats/names.h"
#include "session/delta.h"

Statement statement_make(Query *query, const Command *command, FsError *err) {
    CatalogAccess access = {&query->session->catalog, &query->arena, query->settings->case_sensitive, err,
                            &query->context};
    return (Statement){query, command, query_arena(query), access, {query_arena(query)}, .err = err};
}

FsStatus answer_truth(Statement *statement, bool truth) {
    statement->rows = TEXT_ROWS(statement->arena, {"value", &type_boolean});
    ADD_ROW(&statement->rows, truth_cell(truth));
    return FS_OK;
}

const char *last_part(NameList name) { return name.items[name.count - 1]; }

bool depends_on(DependencyList dependencies, const void *item) {
    LIST_EACH (dependency, dependencies)
        if (dependency->item == item) return true;
    return false;
}

Plan *select_of(Statement *statement, ExprList values, Plan *input) {
    Plan *select = plan_new(statement->arena, PLAN_PROJECT, input);
    LIST_EACH (value, values) list_push(statement->arena, &select->exprs, *value);
    return select;
}

const Expr *cast_to(Statement *statement, const Expr *value, const Type *type) {
    if (!type) return value;
    Expr *cast = syntax_node(statement->arena, EXPR_CAST, ARGS(value));
    cast->type = type;
    return cast;
}

const char *repeated_name(Statement *statement, const Type *schema) {
    NameIndex names = name_index_of_fields(statement->access.arena, schema, statement->access.case_sensitive);
    for (uint32_t i = 0; i < schema->field_count; i++)
        if (name_index_find(&names, schema->fields[i].name) == NAME_AMBIGUOUS) return schema->fields[i].name;
    return NULL;
}

static CommandHandler run_explain;

#define HANDLER(kind, run) [COMMAND_##kind] = {#kind, run}

static const struct {
    const char *name;
    CommandHandler *run;
} handlers[] = {
    HANDLER(CREATE_VIEW, run_create_view),
    HANDLER(ALTER_VIEW, run_alter_view),
    HANDLER(RENAME_TABLE, run_rename_table),
    HANDLER(CREATE_DATABASE, run_create_database),
    HANDLER(ALTER_DATABASE, run_alter_database),
    HANDLER(DROP_DATABASE, run_drop_database),
    HANDLER(CREATE_TABLE, run_create_table),
    HANDLER(CREATE_STORED_VIEW, run_create_stored_view),
    HANDLER(INSERT, run_insert),
    HANDLER(INSERT_DIRECTORY, run_insert_directory),
    HANDLER(ALTER_TABLE, run_alter_table),
    HANDLER(ADD_PARTITIONS, run_add_partitions),
    HANDLER(DROP_PARTITIONS, run_drop_partitions),
    HANDLER(REPAIR_TABLE, run_repair_table),
    HANDLER(TRUNCATE_TABLE, run_truncate_table),
    HANDLER(ANALYZE_TABLE, run_analyze_table),
    HANDLER(SHOW_PARTITIONS, run_show_partitions),
    HANDLER(SHOW_CREATE_TABLE, run_show_create_table),
    HANDLER(DROP_TABLE, run_drop_table),
    HANDLER(REFRESH_TABLE, run_refresh_table),
    HANDLER(REFRESH_PATH, run_refresh_path),
    HANDLER(CACHE_TABLE, run_cache_table),
    HANDLER(UNCACHE_TABLE, run_uncache_table),
    HANDLER(CLEAR_CACHE, run_clear_cache),
    HANDLER(EXPLAIN, run_explain),
    HANDLER(DESCRIBE_TABLE, run_describe_table),
    HANDLER(DESCRIBE_COLUMN, run_describe_column),
    HANDLER(DESCRIBE_QUERY, run_describe_query),
    HANDLER(DESCRIBE_FUNCTION, run_describe_function),
    HANDLER(DESCRIBE_DATABASE, run_describe_database),
    HANDLER(SHOW_TABLES, run_show_tables),
    HANDLER(SHOW_VIEWS, run_show_tables),
    HANDLER(SHOW_FUNCTIONS, run_show_functions),
    HANDLER(SHOW_DATABASES, run_show_databases),
    HANDLER(SHOW_CATALOGS, run_show_catalogs),
    HANDLER(SHOW_COLUMNS, run_show_columns),
    HANDLER(SHOW_PROPERTIES, run_show_properties),
    HANDLER(SHOW_CURRENT, run_show_current),
    HANDLER(USE, run_use),
    HANDLER(SET_CATALOG, run_set_catalog),
    HANDLER(SET, run_set),
    HANDLER(SHOW_KEYS, run_show_keys),
    HANDLER(RESET, run_reset),
    HANDLER(DECLARE, run_declare),
    HANDLER(SET_VARIABLES, run_set_variables),
    HANDLER(DROP_VARIABLE, run_drop_variable),
    HANDLER(EXECUTE, run_execute),
    HANDLER(CREATE_FUNCTION, run_create_function),
    HANDLER(DROP_FUNCTION, run_drop_function),
    HANDLER(DROP_LASTING_FUNCTION, run_drop_function),
    HANDLER(DELTA, run_delta),
    HANDLER(CURRENT_CATALOG, run_current_name),
    HANDLER(CURRENT_DATABASE, run_current_name),
    HANDLER(LIST_CATALOGS, run_show_catalogs),
    HANDLER(LIST_DATABASES, run_list_databases),
    HANDLER(LIST_TABLES, run_list_tables),
    HANDLER(LIST_VIEWS, run_list_tables),
    HANDLER(LIST_FUNCTIONS, run_list_functions),
    HANDLER(LIST_COLUMNS, run_list_columns),
    HANDLER(GET_DATABASE, run_get_database),
    HANDLER(GET_TABLE, run_get_table),
    HANDLER(GET_FUNCTION, run_get_function),
    HANDLER(DATABASE_EXISTS, run_database_exists),
    HANDLER(TABLE_EXISTS, run_table_exists),
    HANDLER(FUNCTION_EXISTS, run_function_exists),
    HANDLER(DROP_TEMP_VIEW, run_drop_temp_view),
    HANDLER(IS_CACHED, run_is_cached),
};

static FsStatus explain_text(Statement *statement, const char **out) {
    const Plan *plan;
    FS_TRY(query_resolve(statement->query, statement->command->query, NULL, &plan, statement->err));
    if (plan->kind != PLAN_COMMAND)
        return query_explain(statement->query, plan, statement->command->explain_mode, out, statement->err);
    if (statement->command->explain_mode == EXPLAIN_ANALYZE)
        return fs_unsupported(statement->err, "EXPLAIN ANALYZE of a statement that is not a query");
    *out = arena_printf(statement->arena, "== Physical Plan ==\nExecute %s\n", handlers[plan->command->kind].name);
    return FS_OK;
}

/* Unless the query is to run, an error of analysis is the result, rather than a failure. */
static FsStatus run_explain(Statement *statement) {
    Arena *arena = statement->arena;
    const FsError *err = statement->err;
    const char *text;
    statement->rows = TEXT_ROWS(arena, {"plan", &type_string, true});
    if (explain_text(statement, &text) != FS_OK) {
        bool runs = statement->command->explain_mode == EXPLAIN_ANALYZE;
        if (runs || err->exception != EXCEPTION_ANALYSIS || error_is_fatal(err)) return FS_FAILED;
        text = error_text(arena, err);
        if (statement->command->explain_mode == EXPLAIN_EXTENDED)
            text =
                arena_printf(arena, "== Analyzed Logical Plan ==\n%s: %s\n", exception_java_name(err->exception), text);
        else
            ADD_ROW(&statement->rows, "Error occurred during query planning: ");
    }
    ADD_ROW(&statement->rows, text);
    return FS_OK;
}

FsStatus run_command(Query *query, const Command *command, const Plan **out, FsError *err) {
    Statement statement = statement_make(query, command, err);
    FS_TRY(nesting_check(++query->command_depth, err));
    FS_TRY(handlers[command->kind].run(&statement));
    query->command_depth--;
    *out = statement.plan;
    return *out ? FS_OK : text_rows_plan(&statement.rows, (Plan **)out, err);
}
