/* Catalogs and databases. */
#include <strings.h>

#include "session/tables.h"

static bool is_catalog(NameList name) { return name.count == 1 && strcasecmp(name.items[0], SESSION_CATALOG) == 0; }

static FsStatus current_user(Statement *statement, const char **out) {
    Query *query = statement->query;
    const Expr *user;
    FS_TRY(typed_call(&(Typer){statement->arena, &query->context, query->settings, statement->err}, "current_user",
                      (ExprList){0}, &user));
    *out = arena_string(statement->arena, vector_bytes_at(user->constant, 0));
    return FS_OK;
}

static const char *properties_text(Arena *arena, OptionList properties) {
    TextBuffer text = text_make(arena);
    LIST_EACH (property, properties)
        text_printf(&text, "%s(%s,%s)", property > properties.items ? ", " : "(", property->key, shown_value(property));
    if (properties.count > 0) text_putc(&text, ')');
    return text_string(&text);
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
    ADD_ROW(&statement->rows, "Location", path_uri(statement->arena, database->location));
    ADD_ROW(&statement->rows, "Owner", owner);
    if (statement->command->is_extended)
        ADD_ROW(&statement->rows, "Properties", properties_text(statement->arena, database->properties));
    return FS_OK;
}

static FsStatus matching_databases(Statement *statement, DatabaseList *out) {
    DatabaseList all;
    NamePattern pattern;
    FS_TRY(catalog_databases(&statement->access, &all));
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
                path_uri(statement->arena, database->location));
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
    const Database *database;
    FS_TRY(catalog_find_database(&statement->access, statement->command->name, &database));
    return answer_truth(statement, database != NULL);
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
    ADD_ROW(&statement->rows, SESSION_CATALOG, catalog_current_database(&statement->access));
    return FS_OK;
}

FsStatus run_current_name(Statement *statement) {
    statement->rows = TEXT_ROWS(statement->arena, {"value", &type_string, true});
    ADD_ROW(&statement->rows, statement->command->kind == COMMAND_CURRENT_CATALOG
                                  ? SESSION_CATALOG
                                  : catalog_current_database(&statement->access));
    return FS_OK;
}

FsStatus run_use(Statement *statement) {
    NameList name = statement->command->name;
    const Database *database;
    if (name.count == 1 && strcasecmp(name.items[0], GLOBAL_DATABASE) == 0)
        return fs_fail(statement->err, "_LEGACY_ERROR_TEMP_1068", "`global_temp` cannot be the current database.");
    if (is_catalog(name)) return FS_OK;
    FS_TRY(catalog_require_database(&statement->access, name, &database));
    catalog_use_database(statement->access.catalog, database->name);
    return FS_OK;
}

FsStatus run_set_catalog(Statement *statement) {
    NameList name = statement->command->name;
    if (is_catalog(name)) return FS_OK;
    return fs_fail(statement->err, "CATALOG_NOT_FOUND", "The catalog %s cannot be found.",
                   dotted_name_text(statement->arena, name));
}

/* `*out` is NULL if there is none. */
static FsStatus lock_database(Statement *statement, const char *name, const Database **out) {
    FS_TRY(catalog_lock(&statement->access, name, NULL, LOCK_ALONE));
    return catalog_find_database(&statement->access, statement->command->name, out);
}

static FsStatus store_database(Statement *statement, Database database) {
    const Table *given = &statement->command->table->given;
    const char *warehouse;
    FS_TRY(catalog_warehouse(&statement->access, &warehouse));
    if (!database.location)
        database.location =
            path_join(statement->arena, warehouse, arena_printf(statement->arena, "%s.db", database.name));
    if (given->location) FS_TRY(resolve_location(statement, warehouse, given->location, false, &database.location));
    if (given->comment) database.description = given->comment;
    database.properties = changed_properties(statement, database.properties, given->properties);
    FS_TRY(ON_CORE(statement, folder_make(&statement->query->context, database.location, statement->err)));
    return catalog_put_database(&statement->access, &database);
}

FsStatus run_create_database(Statement *statement) {
    const char *name;
    const Database *old;
    FS_TRY(catalog_database_name(&statement->access, statement->command->name, &name));
    FS_TRY(catalog_check_name(&statement->access, name));
    if (strcasecmp(name, GLOBAL_DATABASE) == 0)
        return fs_fail(statement->err, "_LEGACY_ERROR_TEMP_1066", "The name `global_temp` is kept for global views.");
    FS_TRY(catalog_find_database(&statement->access, statement->command->name, &old));
    if (!old) FS_TRY(lock_database(statement, name, &old));
    if (!old) return store_database(statement, (Database){name, ""});
    if (statement->command->table->mode == SAVE_IGNORE) return FS_OK;
    return fs_fail(statement->err, "SCHEMA_ALREADY_EXISTS", "Cannot create schema `%s` because it already exists.",
                   name);
}

static FsStatus lock_existing(Statement *statement, const Database **out) {
    FS_TRY(catalog_require_database(&statement->access, statement->command->name, out));
    FS_TRY(lock_database(statement, (*out)->name, out));
    return *out ? FS_OK : catalog_require_database(&statement->access, statement->command->name, out);
}

FsStatus run_alter_database(Statement *statement) {
    const Database *database;
    FS_TRY(lock_existing(statement, &database));
    return store_database(statement, *database);
}

/* Its folder goes only if nothing is left in it, since it may hold external tables or other files. */
FsStatus run_drop_database(Statement *statement) {
    const Database *database;
    TableList tables = {0};
    bool is_empty;
    if (lock_existing(statement, &database) != FS_OK)
        return statement->command->if_exists && error_is(statement->err, "SCHEMA_NOT_FOUND") ? FS_OK : FS_FAILED;
    if (strcmp(database->name, DEFAULT_DATABASE) == 0)
        return fs_fail(statement->err, "UNSUPPORTED_FEATURE.DROP_DATABASE", "The default database cannot be dropped.");
    FS_TRY(catalog_stored_tables(&statement->access, database->name, &tables));
    if (tables.count > 0 && !statement->command->table->cascades)
        return fs_fail(statement->err, "SCHEMA_NOT_EMPTY",
                       "Cannot drop the schema `%s` because it contains objects. Use CASCADE.", database->name);
    LIST_EACH (table, tables) FS_TRY(drop_stored(statement, table));
    FS_TRY(catalog_remove_database(&statement->access, database->name));
    FS_TRY(holds_nothing(statement, database->location, &is_empty));
    return is_empty ? ON_CORE(statement, path_remove(&statement->query->context, database->location, statement->err))
                    : FS_OK;
}
