/* Finding and locking the table that a statement names. */
#include <stdlib.h>
#include <strings.h>

#include "session/delta.h"
#include "session/tables.h"

int32_t position_of(const Statement *statement, NameList names, const char *name) {
    LIST_EACH (other, names)
        if ((statement->access.case_sensitive ? strcmp : strcasecmp)(*other, name) == 0)
            return (int32_t)(other - names.items);
    return -1;
}

NameIndex index_of_names(const Statement *statement, NameList names) {
    NameIndex index = name_index_make(statement->access.arena, names.count, statement->access.case_sensitive);
    for (uint32_t i = 0; i < names.count; i++) name_index_add(&index, names.items[i], i);
    return index;
}

NameList field_names(Statement *statement, const Type *schema) {
    NameList names = {0};
    for (uint32_t i = 0; i < schema->field_count; i++) list_push(statement->arena, &names, schema->fields[i].name);
    return names;
}

static int by_key(const void *a, const void *b) { return strcmp(((const Option *)a)->key, ((const Option *)b)->key); }

OptionList changed_properties(Statement *statement, OptionList old, OptionList changes) {
    OptionList result = {0};
    LIST_EACH (property, old) {
        bool is_changed = false;
        LIST_EACH (change, changes) is_changed |= by_key(change, property) == 0;
        if (!is_changed) list_push(statement->arena, &result, *property);
    }
    LIST_EACH (change, changes)
        if (change->value) list_push(statement->arena, &result, *change);
    if (result.count > 1) qsort(result.items, result.count, sizeof(Option), by_key);
    return result;
}

FsStatus fail_table_exists(Statement *statement, const Table *table) {
    return fs_fail(statement->err, "TABLE_OR_VIEW_ALREADY_EXISTS",
                   "Cannot create table or view %s because it already exists.",
                   table_full_name(statement->arena, table));
}

FsStatus fail_is_view(Statement *statement, const Table *view, const char *action) {
    bool can_alter =
        statement->command->kind == COMMAND_RENAME_TABLE ||
        (statement->command->kind == COMMAND_ALTER_TABLE && statement->command->table->alteration == ALTER_PROPERTIES);
    return fs_fail(statement->err,
                   can_alter ? "EXPECT_TABLE_NOT_VIEW.USE_ALTER_VIEW" : "EXPECT_TABLE_NOT_VIEW.NO_ALTERNATIVE",
                   "'%s' expects a table but %s is a view.", action, table_full_name(statement->arena, view));
}

bool is_delta_path(NameList name) {
    return name.count == 2 && provider_is_delta(name.items[0]) && strchr(name.items[1], '/');
}

static FsStatus read_log(Statement *statement, Table *table) {
    DeltaDefinition log;
    FS_TRY(delta_describe(statement, table->location, &log));
    if (!log.schema)
        return fs_fail(statement->err, "DELTA_TABLE_NOT_FOUND", "There is no Delta table at %s.",
                       path_uri(statement->arena, table->location));
    table->schema = log.schema;
    table->partition_names = log.partition_names;
    table->properties = changed_properties(statement, log.properties, (OptionList){0});
    table->comment = log.comment;
    return FS_OK;
}

Table stored_form(const Table *table) {
    if (!table_is_delta(table)) return *table;
    return (Table){table->database,
                   table->name,
                   table->kind,
                   .comment = table->comment,
                   .created_seconds = table->created_seconds,
                   .provider = "delta",
                   .location = table->location};
}

static FsStatus find_definition(Statement *statement, NameList name, Table **out) {
    const View *view;
    const Table *found = NULL;
    Table made = {.name = last_part(name)};
    FS_TRY(catalog_find_view(&statement->access, name, &view));
    if (view) {
        made = (Table){name.count > 1 ? GLOBAL_DATABASE : "", made.name, TABLE_TEMPORARY, view->schema};
    } else if (is_delta_path(name)) {
        made = (Table){NULL, made.name, TABLE_EXTERNAL, .provider = "delta"};
        FS_TRY(path_resolve(statement->arena, made.name, &made.location, statement->err));
    } else {
        FS_TRY(catalog_find_table(&statement->access, name, &found));
    }
    *out =
        found || made.kind != TABLE_MANAGED ? arena_copy(statement->arena, found ? found : &made, sizeof(Table)) : NULL;
    return FS_OK;
}

FsStatus find_table(Statement *statement, NameList name, Table **out) {
    FS_TRY(find_definition(statement, name, out));
    return *out && table_is_delta(*out) ? read_log(statement, *out) : FS_OK;
}

FsStatus require_table(Statement *statement, Table **out) {
    FS_TRY(find_table(statement, statement->command->name, out));
    return *out ? FS_OK : catalog_fail_no_table(&statement->access, statement->command->name);
}

FsStatus run_table_exists(Statement *statement) {
    Table *table;
    FS_TRY(find_definition(statement, statement->command->name, &table));
    if (!table || table->database) return answer_truth(statement, table != NULL);
    DeltaDefinition log;
    FS_TRY(delta_describe(statement, table->location, &log));
    return answer_truth(statement, log.schema != NULL);
}

FsStatus lock_name(Statement *statement, const Table *named, LockMode mode, const Table **stored) {
    const CatalogAccess *access = &statement->access;
    const Database *database;
    FS_TRY(catalog_lock(access, named->database, NULL, LOCK_SHARED));
    FS_TRY(catalog_lock(access, named->database, named->name, mode));
    FS_TRY(catalog_load_table(access, named, stored));
    return *stored ? FS_OK
                   : catalog_require_database(access, (NameList){(const char **)&named->database, 1}, &database);
}

FsStatus lock_table(Statement *statement, const char *action, LockMode mode, Table **out) {
    NameList name = statement->command->name;
    FS_TRY(find_definition(statement, name, out));
    const Table *stored = *out;
    if (stored && stored->database && !table_is_view(stored)) FS_TRY(lock_name(statement, *out, mode, &stored));
    if (!stored) return catalog_fail_no_table(&statement->access, name);
    if (table_is_view(stored)) return fail_is_view(statement, stored, action);
    if (stored != *out) **out = *stored;
    return table_is_delta(*out) ? read_log(statement, *out) : FS_OK;
}

FsStatus name_new_table(Statement *statement, NameList name, Table *table, const Database **database) {
    const CatalogAccess *access = &statement->access;
    FS_TRY(catalog_name_table(access, name, table));
    FS_TRY(catalog_check_name(access, table->name));
    return catalog_require_database(access, (NameList){&table->database, 1}, database);
}
