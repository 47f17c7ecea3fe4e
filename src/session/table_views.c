/* Views that outlive the process. */
#include "catalog/config_keys.h"
#include "session/tables.h"

/* The settings that can change what a query means. */
static OptionList captured_settings(Statement *statement) {
    static const char *const keys[] = {CONFIG_ANSI,
                                       CONFIG_TIME_ZONE,
                                       CONFIG_CASE_SENSITIVE,
                                       CONFIG_MAP_KEY_POLICY,
                                       CONFIG_PRECISION_LOSS,
                                       CONFIG_LEGACY_SIZE_OF_NULL,
                                       CONFIG_TIMESTAMP_TYPE,
                                       CONFIG_RECURSION_LIMIT,
                                       CONFIG_DOUBLE_QUOTED_NAMES,
                                       CONFIG_JSON_IGNORE_NULL_FIELDS};
    OptionList settings = {0};
    for (size_t i = 0; i < FS_COUNT_OF(keys); i++) {
        const char *value = config_get(statement->query->session->config, statement->arena, keys[i]);
        if (value) list_push(statement->arena, &settings, (Option){keys[i], value});
    }
    return settings;
}

static FsStatus check_dependencies(Statement *statement, const Table *view, DependencyList dependencies) {
    const char *name = table_full_name(statement->arena, view);
    LIST_EACH (dependency, dependencies) {
        const Table *read = dependency->view_name.count > 0 ? ((const View *)dependency->item)->stored : NULL;
        if (!read)
            return fs_fail(statement->err, "INVALID_TEMP_OBJ_REFERENCE",
                           "The view %s would outlive a temporary view, function or variable that it uses.", name);
        if (strcmp(read->database, view->database) == 0 && strcmp(read->name, view->name) == 0)
            return fs_fail(statement->err, "RECURSIVE_VIEW", "The view %s would read itself.", name);
    }
    return FS_OK;
}

static FsStatus define(Statement *statement, Table *view) {
    DependencyList dependencies = {0};
    const Plan *plan;
    if (!statement->command->text) return fs_unsupported(statement->err, "A parameter in a view that is stored");
    FS_TRY(query_resolve(statement->query, statement->command->query, &dependencies, &plan, statement->err));
    FS_TRY(check_dependencies(statement, view, dependencies));
    view->schema = plan_schema(statement->arena, plan);
    view->query_names = field_names(statement, view->schema);
    view->view_text = statement->command->text;
    view->view_database = catalog_current_database(&statement->access);
    view->view_settings = captured_settings(statement);
    return name_view_columns(statement, &view->schema);
}

static FsStatus replace(Statement *statement, const Table *view) {
    const char *parts[] = {view->database, view->name};
    FS_TRY(uncache_name(statement, (NameList){parts, 2}, NULL));
    return catalog_put_table(&statement->access, view, NULL, NULL);
}

FsStatus run_create_stored_view(Statement *statement) {
    const TableCommand *command = statement->command->table;
    Table view = command->given;
    const Table *old;
    const Database *database;
    view.created_seconds = statement->query->context.start_micros / 1000000;
    view.properties = changed_properties(statement, (OptionList){0}, view.properties);
    if (view.schema_mode == SCHEMA_EVOLUTION && statement->command->columns.count > 0)
        view.schema_mode = SCHEMA_TYPE_EVOLUTION;
    FS_TRY(name_new_table(statement, statement->command->name, &view, &database));
    FS_TRY(define(statement, &view));
    FS_TRY(lock_name(statement, &view, LOCK_ALONE, &old));
    if (old && command->mode == SAVE_IGNORE) return FS_OK;
    if (old && !table_is_view(old))
        return fs_fail(statement->err, "EXPECT_VIEW_NOT_TABLE.NO_ALTERNATIVE", "%s is a table, and not a view.",
                       table_full_name(statement->arena, old));
    return old && command->mode != SAVE_OVERWRITE ? fail_table_exists(statement, old) : replace(statement, &view);
}

FsStatus lock_view(Statement *statement, Table **out) {
    FS_TRY(require_table(statement, out));
    const Table *stored = *out;
    if (stored->kind == TABLE_TEMPORARY)
        return fs_fail(statement->err, "EXPECT_PERMANENT_VIEW_NOT_TEMP", "%s is a temporary view.",
                       table_full_name(statement->arena, stored));
    if (stored->kind == TABLE_VIEW) FS_TRY(lock_name(statement, *out, LOCK_ALONE, &stored));
    if (!stored) return catalog_fail_no_table(&statement->access, statement->command->name);
    if (stored->kind != TABLE_VIEW)
        return fs_fail(statement->err,
                       statement->command->query ? "EXPECT_VIEW_NOT_TABLE.NO_ALTERNATIVE"
                                                 : "EXPECT_VIEW_NOT_TABLE.USE_ALTER_TABLE",
                       "The table %s does not support ALTER VIEW.", table_full_name(statement->arena, stored));
    **out = *stored;
    return FS_OK;
}

FsStatus alter_stored_view(Statement *statement) {
    Table *view;
    FS_TRY(lock_view(statement, &view));
    FS_TRY(define(statement, view));
    return replace(statement, view);
}
