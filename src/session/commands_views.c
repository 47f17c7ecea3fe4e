/* Making, changing and dropping views. */
#include <strings.h>

#include "session/tables.h"

Plan *named_table(Statement *statement) {
    Plan *table = plan_new(statement->arena, PLAN_TABLE, NULL);
    table->names = statement->command->name;
    return table;
}

static FsStatus place_of(Statement *statement, const char *name, bool is_global, Place *out) {
    const char *parts[] = {GLOBAL_DATABASE, name};
    return catalog_view_place(&statement->access, (NameList){parts + !is_global, 1 + is_global}, out);
}

static FsStatus store_view(Statement *statement, Place place, View view, const Plan *analyzed, bool replace) {
    const View *old = replace ? catalog_get(&statement->access, place) : NULL;
    /* A frame may still be in use under no name, and stays cached. */
    if (old && old->query) FS_TRY(uncache_view(statement, place, analyzed));
    view.defining_frame = statement->query->frame;
    view.defined_plan = view.plan;
    view.database = arena_string(statement->arena, bytes_of(catalog_current_database(&statement->access)));
    view.settings = statement->query->settings;
    ShelfResult result = shelf_put(place.shelf, place.key, view.defining_frame,
                                   arena_copy(statement->arena, &view, sizeof(view)), replace);
    return catalog_check_stored(result, place.key, "TEMP_TABLE_OR_VIEW_ALREADY_EXISTS", statement->err);
}

FsStatus query_create_view(Query *query, const Plan *plan, const char *name, bool is_global, bool replace,
                           FsError *err) {
    Statement statement = statement_make(query, NULL, err);
    Place place;
    FS_TRY(place_of(&statement, name, is_global, &place));
    return store_view(&statement, place, (View){plan_schema(statement.arena, plan), plan}, plan, replace);
}

static FsStatus apply_column_list(Statement *statement, const Type **schema) {
    FieldList given = statement->command->columns;
    uint32_t count = (*schema)->field_count;
    if (given.count == 0) return FS_OK;
    if (given.count != count)
        return fs_fail(statement->err,
                       given.count > count ? "CREATE_VIEW_COLUMN_ARITY_MISMATCH.NOT_ENOUGH_DATA_COLUMNS"
                                           : "CREATE_VIEW_COLUMN_ARITY_MISMATCH.TOO_MANY_DATA_COLUMNS",
                       "The view names %u columns, and its query has %u.", given.count, count);
    Field *fields = arena_copy(statement->arena, (*schema)->fields, count * sizeof(Field));
    for (uint32_t i = 0; i < count; i++) {
        fields[i].name = given.items[i].name;
        if (given.items[i].metadata) fields[i].metadata = given.items[i].metadata;
    }
    *schema = type_struct(statement->arena, fields, count);
    return FS_OK;
}

FsStatus name_view_columns(Statement *statement, const Type **schema) {
    FS_TRY(apply_column_list(statement, schema));
    const char *repeated = repeated_name(statement, *schema);
    return repeated ? fail_repeated_column(statement, repeated) : FS_OK;
}

static FsStatus define_view(Statement *statement, Place place, bool replace) {
    const Plan *query = statement->command->query, *plan;
    DependencyList dependencies = {0};
    FS_TRY(query_resolve(statement->query, query, &dependencies, &plan, statement->err));
    if (replace && depends_on(dependencies, catalog_get(&statement->access, place)))
        return fs_fail(statement->err, "RECURSIVE_VIEW", "The view `%s` would read itself.", place.key);
    View view = {plan_schema(statement->arena, plan)};
    if (query->kind == PLAN_READ) {
        view.plan = plan;
    } else {
        view.query = query;
        LIST_EACH (column, plan->output) list_push(statement->arena, &view.query_names, (*column)->name);
    }
    FS_TRY(name_view_columns(statement, &view.schema));
    return store_view(statement, place, view, plan, replace);
}

FsStatus run_create_view(Statement *statement) {
    const Command *command = statement->command;
    Place place;
    FS_TRY(place_of(statement, command->name.items[0], command->is_global, &place));
    return define_view(statement, place, command->replaces);
}

/* Of the temporary view that the command names. It has no shelf if there is none. */
static FsStatus place_of_existing(Statement *statement, Place *out) {
    FS_TRY(catalog_view_place(&statement->access, statement->command->name, out));
    if (!catalog_get(&statement->access, *out)) *out = (Place){0};
    return FS_OK;
}

FsStatus run_alter_view(Statement *statement) {
    Place place;
    FS_TRY(place_of_existing(statement, &place));
    return place.shelf ? define_view(statement, place, true) : alter_stored_view(statement);
}

FsStatus run_rename_table(Statement *statement) {
    NameList new_name = statement->command->new_name;
    bool is_global = statement->command->name.count > 1;
    Place old, new;
    FS_TRY(place_of_existing(statement, &old));
    if (!old.shelf) return rename_stored(statement);
    if (new_name.count > 1U + is_global || (new_name.count > 1 && strcasecmp(new_name.items[0], GLOBAL_DATABASE) != 0))
        return fs_fail(statement->err, is_global ? "_LEGACY_ERROR_TEMP_1073" : "_LEGACY_ERROR_TEMP_1074",
                       "A temporary view cannot move to another database.");
    FS_TRY(place_of(statement, last_part(new_name), is_global, &new));
    return catalog_check_stored(shelf_rename(old.shelf, old.key, new.key), new.key, "TABLE_OR_VIEW_ALREADY_EXISTS",
                                statement->err);
}

FsStatus run_drop_table(Statement *statement) {
    Place place;
    FS_TRY(place_of_existing(statement, &place));
    FS_TRY(uncache_view(statement, place, NULL));
    return catalog_remove(place) ? FS_OK : drop_by_name(statement);
}

FsStatus run_drop_temp_view(Statement *statement) {
    Place place;
    FS_TRY(place_of(statement, statement->command->name.items[0], statement->command->is_global, &place));
    if (catalog_get(&statement->access, place)) FS_TRY(uncache_view(statement, place, NULL));
    return answer_truth(statement, catalog_remove(place));
}
