/* TextRows, describing and choosing catalogs and databases. */
#include <limits.h>
#include <strings.h>
#include <unistd.h>

#include "session/commands.h"

static bool is_catalog(NameList name) { return name.count == 1 && strcasecmp(name.items[0], SESSION_CATALOG) == 0; }

static const char *warehouse_location(Statement *statement) {
    const char *path = config_get(statement->query->session->config, statement->arena, "spark.sql.warehouse.dir");
    char folder[PATH_MAX];
    if (!path) path = "spark-warehouse";
    if (strchr(path, ':')) return path;
    if (*path == '/' || !getcwd(folder, sizeof(folder))) return arena_printf(statement->arena, "file:%s", path);
    return arena_printf(statement->arena, "file:%s/%s", folder, path);
}

static FsStatus current_user(Statement *statement, const char **out) {
    Query *query = statement->query;
    const Expr *user;
    FS_TRY(typed_call(&(Typer){statement->arena, &query->context, query->settings, statement->err}, "current_user",
                      (ExprList){0}, &user));
    *out = arena_string(statement->arena, vector_bytes_at(user->constant, 0));
    return FS_OK;
}

FsStatus run_describe_database(Statement *statement) {
    const Database *database;
    const char *owner;
    FS_TRY(catalog_require_database(&statement->access, statement->command->name, &database));
    FS_TRY(current_user(statement, &owner));
    statement->rows = TEXT_ROWS(statement->arena, {"info_name", &type_string}, {"info_value", &type_string, true});
    ADD_ROW(&statement->rows, "Catalog Name", SESSION_CATALOG);
    ADD_ROW(&statement->rows, "Namespace Name", database->name);
    ADD_ROW(&statement->rows, "Comment", database->description);
    ADD_ROW(&statement->rows, "Location", warehouse_location(statement));
    ADD_ROW(&statement->rows, "Owner", owner);
    if (statement->command->is_extended) ADD_ROW(&statement->rows, "Properties", "");
    return FS_OK;
}

static FsStatus matching_databases(Statement *statement, DatabaseList *out) {
    DatabaseList all = catalog_databases(&statement->access);
    NamePattern pattern;
    FS_TRY(name_pattern_compile(statement, &pattern));
    LIST_EACH (database, all) {
        bool matches;
        FS_TRY(name_pattern_test(statement, &pattern, database->name, &matches));
        if (matches) list_push(statement->access.arena, out, *database);
    }
    return FS_OK;
}

FsStatus run_show_databases(Statement *statement) {
    NameList parent = statement->command->name;
    DatabaseList databases = {0};
    const Database *without_children;
    statement->rows = TEXT_ROWS(statement->arena, {"namespace", &type_string});
    if (parent.count > 0 && !is_catalog(parent))
        return catalog_require_database(&statement->access, parent, &without_children);
    FS_TRY(matching_databases(statement, &databases));
    LIST_EACH (database, databases) ADD_ROW(&statement->rows, database->name);
    return FS_OK;
}

static void list_databases(Statement *statement, DatabaseList databases) {
    statement->rows = TEXT_ROWS(statement->arena, {"name", &type_string, true}, {"catalog", &type_string, true},
                                {"description", &type_string, true}, {"locationUri", &type_string, true});
    LIST_EACH (database, databases)
        ADD_ROW(&statement->rows, database->name, SESSION_CATALOG, database->description,
                warehouse_location(statement));
}

FsStatus run_list_databases(Statement *statement) {
    DatabaseList databases = {0};
    FS_TRY(matching_databases(statement, &databases));
    list_databases(statement, databases);
    return FS_OK;
}

FsStatus run_get_database(Statement *statement) {
    const Database *database;
    FS_TRY(catalog_require_database(&statement->access, statement->command->name, &database));
    list_databases(statement, (DatabaseList){(Database *)database, 1});
    return FS_OK;
}

FsStatus run_database_exists(Statement *statement) {
    return answer_truth(statement, catalog_find_database(&statement->access, statement->command->name) != NULL);
}

FsStatus run_show_catalogs(Statement *statement) {
    NamePattern pattern;
    bool matches;
    FS_TRY(name_pattern_compile(statement, &pattern));
    FS_TRY(name_pattern_test(statement, &pattern, SESSION_CATALOG, &matches));
    if (statement->command->kind == COMMAND_SHOW_CATALOGS)
        statement->rows = TEXT_ROWS(statement->arena, {"catalog", &type_string});
    else
        statement->rows =
            TEXT_ROWS(statement->arena, {"name", &type_string, true}, {"description", &type_string, true});
    if (matches) ADD_ROW(&statement->rows, SESSION_CATALOG, NULL);
    return FS_OK;
}

FsStatus run_show_current(Statement *statement) {
    statement->rows = TEXT_ROWS(statement->arena, {"catalog", &type_string}, {"namespace", &type_string});
    ADD_ROW(&statement->rows, SESSION_CATALOG, DEFAULT_DATABASE);
    return FS_OK;
}

FsStatus run_current_name(Statement *statement) {
    statement->rows = TEXT_ROWS(statement->arena, {"value", &type_string, true});
    ADD_ROW(&statement->rows, statement->command->kind == COMMAND_CURRENT_CATALOG ? SESSION_CATALOG : DEFAULT_DATABASE);
    return FS_OK;
}

FsStatus run_use(Statement *statement) {
    NameList name = statement->command->name;
    const Database *database;
    if (name.count == 1 && strcasecmp(name.items[0], GLOBAL_DATABASE) == 0)
        return fs_fail(statement->err, "_LEGACY_ERROR_TEMP_1068", "`global_temp` cannot be the current database.");
    return is_catalog(name) ? FS_OK : catalog_require_database(&statement->access, name, &database);
}

FsStatus run_set_catalog(Statement *statement) {
    NameList name = statement->command->name;
    if (is_catalog(name)) return FS_OK;
    return fs_fail(statement->err, "CATALOG_NOT_FOUND", "The catalog %s cannot be found.",
                   dotted_name_text(statement->arena, name));
}
