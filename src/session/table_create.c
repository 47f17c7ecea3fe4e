/* CREATE TABLE and `saveAsTable`. The files come first and the catalog's entry last, so a failure leaves no trace. */
#include <strings.h>

#include "io/remote.h"
#include "session/delta_transaction.h"
#include "session/tables.h"

typedef struct Creation {
    Table table;
    const Table *old;   /* that it replaces, or NULL */
    const Plan *rows;   /* analysed, or NULL */
    OptionList options; /* of the write */
    NameList partitions;
    bool replaces;
} Creation;

static FsStatus copy_definition(Statement *statement, NameList name, Table *table) {
    Table *model;
    FS_TRY(find_table(statement, name, &model));
    if (!model) return catalog_fail_no_table(&statement->access, name);
    table->schema = model->schema;
    table->partition_names = model->partition_names;
    table->bucket_names = model->bucket_names;
    table->sort_names = model->sort_names;
    table->bucket_count = model->bucket_count;
    if (table->provider) return FS_OK;
    table->provider = model->provider;
    table->options = model->options;
    return FS_OK;
}

static FsStatus infer_columns(Statement *statement, Table *table) {
    const FileSource *files;
    if (table->partition_names.count > 0)
        return fs_fail(statement->err, "SPECIFY_PARTITION_IS_NOT_ALLOWED",
                       "PARTITIONED BY needs a list of columns. Without both, they are inferred from the files.");
    FS_TRY(read_external_files(statement, table, &files));
    if (!files)
        return fs_fail(statement->err, "UNABLE_TO_INFER_SCHEMA",
                       "Unable to infer schema for %s, as there are no files at %s. It must be specified manually.",
                       table->provider, path_uri(statement->arena, table->location));
    table->schema = files->source.schema;
    table->partition_names = field_names(statement, files->partitions.schema);
    return FS_OK;
}

/* A table without PARTITIONED BY still gets the columns of the folders that it finds, and they go last. */
static FsStatus adopt_folder_columns(Statement *statement, Table *table) {
    const FileSource *files;
    FS_TRY(read_external_files(statement, table, &files));
    if (files) table->schema = files->source.schema;
    return FS_OK;
}

static FsStatus locate(Statement *statement, const Database *database, Creation *creation) {
    Table *table = &creation->table;
    const char *path = option_text(table->options, "path", NULL);
    if (path && table->location)
        return fs_fail(statement->err, "_LEGACY_ERROR_TEMP_0032",
                       "A table takes LOCATION or the option 'path', not both.");
    if (!path) path = table->location;
    if (!path && table->kind == TABLE_EXTERNAL)
        return fs_fail(statement->err, "_LEGACY_ERROR_TEMP_1069", "CREATE EXTERNAL TABLE needs a LOCATION.");
    table->options = options_without(statement->arena, table->options, "path");
    table->kind = path ? TABLE_EXTERNAL : TABLE_MANAGED;
    if (path) return resolve_location(statement, database->location, path, !creation->rows, &table->location);
    table->location = path_join(statement->arena, database->location, table->name);
    return FS_OK;
}

static FsStatus define(Statement *statement, Creation *creation) {
    Table *table = &creation->table;
    if (creation->rows) table->schema = schema_of_rows(statement->arena, creation->rows);
    if (!table->schema && table_is_delta(table)) return FS_OK;
    bool may_adopt = table->schema && !creation->rows && !table_is_delta(table) && table->partition_names.count == 0;
    if (!table->schema) FS_TRY(infer_columns(statement, table));
    FS_TRY(check_columns(statement, table));
    return may_adopt ? adopt_folder_columns(statement, table) : FS_OK;
}

static FsStatus make_delta(Statement *statement, const Creation *creation) {
    const Table *table = &creation->table;
    if (statement->command->table->is_save) {
        SaveRequest save = {"delta",
                            table->location,
                            statement->command->name,
                            .mode = statement->command->table->mode,
                            .options = creation->options,
                            .partition_names = table->partition_names};
        return delta_save(statement, creation->rows, &save);
    }
    DeltaDefinition definition = {table->schema, table->partition_names, table->properties, table->comment};
    return delta_create(statement, table->location, &definition, creation->rows, creation->options, creation->replaces);
}

static FsStatus draft_delta(Statement *statement, Arena *arena, Creation creation) {
    Draft *draft;
    FS_TRY(ON_CORE(statement,
                   draft_begin(arena, &statement->query->context, creation.table.location, &draft, statement->err)));
    creation.table.location = draft->folder;
    FS_TRY(make_delta(statement, &creation));
    return ON_CORE(statement, draft_publish(draft, PUBLISH_REPLACE_ALL, (NameList){0}, statement->err));
}

/* The new table is made beside the folder of plain files, and then takes its place. */
static FsStatus make_delta_over_files(Statement *statement, const Creation *creation) {
    Arena arena = arena_make(query_budget(statement->query));
    FsStatus status = draft_delta(statement, &arena, *creation);
    arena_free(&arena);
    return status;
}

static FsStatus make_data(Statement *statement, Creation *creation, bool is_in_place) {
    const Table *table = &creation->table;
    if (table_is_delta(table)) return (is_in_place ? make_delta_over_files : make_delta)(statement, creation);
    if (!creation->rows && table->kind == TABLE_EXTERNAL) return FS_OK;
    TableWrite write = {creation->rows, creation->options, PUBLISH_REPLACE_ALL, .notes_partitions = is_in_place};
    if (!creation->rows && !is_in_place)
        return ON_CORE(statement, folder_make(&statement->query->context, table->location, statement->err));
    FS_TRY(write_table_files(statement, table, &write));
    creation->partitions = write.partitions;
    return FS_OK;
}

static bool lies_in(const char *path, const char *folder) {
    size_t size = strlen(folder);
    return strncmp(path, folder, size) == 0 && (!path[size] || path[size] == '/');
}

static FsStatus commit(Statement *statement, const Creation *creation) {
    const Table *old = creation->old;
    Table entry = stored_form(&creation->table);
    bool drops_old = old && old->kind == TABLE_MANAGED && !lies_in(entry.location, old->location) &&
                     !lies_in(old->location, entry.location);
    FS_TRY(catalog_put_table(&statement->access, &entry, &creation->partitions, drops_old ? old->location : NULL));
    note_table_change(statement, old ? old : &entry);
    return drops_old ? remove_leftover(statement, old->location) : FS_OK;
}

/* The new files take the place of the old ones, and of the marker among them. */
static FsStatus replace_in_place(Statement *statement, Creation *creation) {
    const char *marker;
    Table successor = stored_form(&creation->table);
    FS_TRY(plan_successor(statement, creation->old, &successor, &marker));
    if (make_data(statement, creation, true) == FS_OK) return commit(statement, creation);
    Statement undoing = *statement;
    undoing.access.err = undoing.err = arena_new(statement->access.arena, FsError);
    const Table *now;
    if (catalog_load_table(&undoing.access, creation->old, &now) == FS_OK && now &&
        catalog_put_table(&undoing.access, now, NULL, NULL) == FS_OK)
        (void)!ON_CORE(statement, path_remove(&statement->query->context, marker, undoing.err));
    return FS_FAILED;
}

static FsStatus create_managed(Statement *statement, Creation *creation) {
    const char *location = creation->table.location;
    FS_TRY(claim_location(statement, &creation->table));
    FS_TRY(catalog_note_leftover(&statement->access, location, true));
    if (make_data(statement, creation, false) == FS_OK) return commit(statement, creation);
    Statement undoing = *statement;
    undoing.access.err = undoing.err = arena_new(statement->access.arena, FsError);
    (void)!remove_leftover(&undoing, location);
    return FS_FAILED;
}

static FsStatus check_nothing_is_lost(Statement *statement, const Creation *creation) {
    bool is_safe = !creation->rows || creation->replaces || table_is_delta(&creation->table);
    if (!is_safe) FS_TRY(holds_nothing(statement, creation->table.location, &is_safe));
    if (is_safe) return FS_OK;
    return fs_fail(statement->err, "_LEGACY_ERROR_TEMP_1241",
                   "A table cannot be created from a query in the non-empty directory %s, unless it overwrites.",
                   path_uri(statement->arena, creation->table.location));
}

static FsStatus create(Statement *statement, Creation *creation) {
    Table *table = &creation->table;
    const Table *old = creation->old;
    bool keeps_log = old && table_is_delta(old) && table_is_delta(table);
    if (old && table->kind == TABLE_MANAGED && (keeps_log || old->kind == TABLE_MANAGED)) {
        table->kind = old->kind;
        table->location = old->location;
    }
    bool is_in_place = old && table->kind >= old->kind && strcmp(old->location, table->location) == 0;
    if (is_in_place && table_is_delta(table) && !keeps_log && !path_is_local(table->location))
        return fs_unsupported(statement->err, "Replacing a remote %s table by a Delta table", old->provider);
    if (is_in_place && !keeps_log && (creation->rows || table->kind == TABLE_MANAGED))
        return replace_in_place(statement, creation);
    if (!is_in_place && table->kind == TABLE_MANAGED) return create_managed(statement, creation);
    FS_TRY(check_nothing_is_lost(statement, creation));
    FS_TRY(make_data(statement, creation, false));
    return commit(statement, creation);
}

static bool same_names(const Statement *statement, NameList a, NameList b) {
    for (uint32_t i = 0; i < a.count; i++)
        if (position_of(statement, b, a.items[i]) != (int32_t)i) return false;
    return a.count == b.count;
}

static FsStatus check_appended_files(Statement *statement, const Table *table, const Table *given, const Plan *rows) {
    const char *name = table_full_name(statement->arena, table);
    NameList columns = field_names(statement, plan_schema(statement->arena, rows));
    if (columns.count != table->schema->field_count)
        return fs_fail(statement->err, "_LEGACY_ERROR_TEMP_1161", "The table %s has %u columns, and the data has %u.",
                       name, table->schema->field_count, columns.count);
    NameIndex index = index_of_names(statement, columns);
    for (uint32_t i = 0; i < columns.count; i++)
        if (name_index_find(&index, table->schema->fields[i].name) == NAME_MISSING)
            return fs_fail(statement->err, "_LEGACY_ERROR_TEMP_1162", "Cannot resolve '%s' given input columns: %s.",
                           table->schema->fields[i].name, dotted_name_text(statement->arena, columns));
    if (!same_names(statement, given->partition_names, table->partition_names))
        return fs_fail(statement->err, "_LEGACY_ERROR_TEMP_1163",
                       "Specified partitioning does not match that of the existing table %s.", name);
    if (given->bucket_count != table->bucket_count ||
        !same_names(statement, given->bucket_names, table->bucket_names) ||
        !same_names(statement, given->sort_names, table->sort_names))
        return fs_fail(statement->err, "_LEGACY_ERROR_TEMP_1164",
                       "Specified bucketing does not match that of the existing table %s.", name);
    return FS_OK;
}

static FsStatus append(Statement *statement, Creation *creation) {
    const Table *table = creation->old, *given = &statement->command->table->given;
    if (given->provider && strcasecmp(given->provider, table->provider) != 0)
        return fs_fail(statement->err, "_LEGACY_ERROR_TEMP_1159", "The format of the existing table %s is %s, not %s.",
                       table_full_name(statement->arena, table), table->provider, given->provider);
    if (table_is_delta(table)) {
        creation->table.location = table->location;
        return make_delta(statement, creation);
    }
    FS_TRY(check_appended_files(statement, table, given, creation->rows));
    TableCommand insert = {.mode = SAVE_APPEND, .write_options = creation->options, .by_name = true};
    return insert_rows(statement, table, &insert, creation->rows);
}

static FsStatus create_at_path(Statement *statement, Creation *creation) {
    DeltaDefinition log;
    creation->table.provider = "delta";
    FS_TRY(
        path_resolve(statement->arena, last_part(statement->command->name), &creation->table.location, statement->err));
    FS_TRY(delta_describe(statement, creation->table.location, &log));
    if (log.schema && statement->command->table->mode == SAVE_IGNORE) return FS_OK;
    if (log.schema && statement->command->table->mode == SAVE_ERROR_IF_EXISTS)
        return fail_table_exists(statement, &creation->table);
    FS_TRY(define(statement, creation));
    return make_delta(statement, creation);
}

static FsStatus create_by_name(Statement *statement, Creation *creation) {
    const TableCommand *command = statement->command->table;
    Table *table = &creation->table;
    const Database *database;
    FS_TRY(name_new_table(statement, statement->command->name, table, &database));
    FS_TRY(locate(statement, database, creation));
    FS_TRY(refuse_storage_options(table->location, table->options, statement->err));
    FS_TRY(lock_name(statement, table, LOCK_ALONE, &creation->old));
    const Table *old = creation->old;
    if (!old && command->must_exist) return catalog_fail_no_table(&statement->access, statement->command->name);
    if (old && command->mode == SAVE_IGNORE) return FS_OK;
    if (old && command->mode == SAVE_ERROR_IF_EXISTS) return fail_table_exists(statement, table);
    if (old && table_is_view(old)) {
        if (!command->is_save || !creation->replaces) return fail_is_view(statement, old, "Saving a table");
        creation->old = NULL;
    }
    if (old && command->mode == SAVE_APPEND) return append(statement, creation);
    FS_TRY(define(statement, creation));
    return create(statement, creation);
}

/* The client runs the frame of `createTable` at once and discards the rows, so that first run has none. */
static FsStatus pin_table(Statement *statement, const char *handle) {
    const Plan *plan;
    FS_TRY(query_resolve(statement->query, named_table(statement), NULL, &plan, statement->err));
    statement->plan = plan_of_rows(statement->arena, plan_schema(statement->arena, plan), (BatchList){0});
    ShelfResult result = shelf_put(&statement->access.catalog->pinned, handle, statement->query->frame, plan, true);
    return catalog_check_stored(result, handle, NULL, statement->err);
}

FsStatus run_create_table(Statement *statement) {
    const TableCommand *command = statement->command->table;
    Creation creation = {command->given, .replaces = command->mode == SAVE_OVERWRITE};
    Table *table = &creation.table;
    creation.options = options_without(statement->arena, table->options, "path");
    table->name = last_part(statement->command->name);
    table->created_seconds = statement->query->context.start_micros / 1000000;
    table->properties = changed_properties(statement, (OptionList){0}, table->properties);
    if (command->like.count > 0) FS_TRY(copy_definition(statement, command->like, table));
    if (!table->provider) table->provider = "parquet";
    if (statement->command->query)
        FS_TRY(query_resolve(statement->query, statement->command->query, NULL, &creation.rows, statement->err));
    FS_TRY((is_delta_path(statement->command->name) ? create_at_path : create_by_name)(statement, &creation));
    return command->frame_handle ? pin_table(statement, command->frame_handle) : FS_OK;
}
