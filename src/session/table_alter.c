/* Changing, renaming, measuring and dropping what is stored. */
#include <inttypes.h>
#include <stdio.h>

#include "formats/format.h"
#include "session/delta.h"
#include "session/tables.h"
#include "text/metadata.h"

/* A table or view, which must be what the statement calls it. */
static FsStatus lock_subject(Statement *statement, Table **out) {
    const Command *command = statement->command;
    if (command->subject != SUBJECT_VIEW) return lock_table(statement, "ALTER TABLE", LOCK_ALONE, out);
    return lock_view(statement, out);
}

static FsStatus add_columns(Statement *statement, Table *table, const Type *added) {
    FieldList fields = {0};
    for (uint32_t i = 0; i < table->schema->field_count; i++)
        list_push(statement->arena, &fields, table->schema->fields[i]);
    for (const Field *field = added->fields; field < added->fields + added->field_count; field++) {
        if (metadata_text(statement->arena, field->metadata, DEFAULT_KEY))
            return fs_unsupported(statement->err, "A DEFAULT for a column that is added to a table");
        list_push(statement->arena, &fields, *field);
    }
    table->schema = type_struct(statement->arena, fields.items, fields.count);
    return check_columns(statement, table);
}

static FsStatus fail_no_column(Statement *statement, const Table *table, const char *condition, const char *name) {
    return fs_fail(statement->err, condition, "The table %s has no column `%s`.",
                   table_full_name(statement->arena, table), name);
}

static FsStatus alter_column(Statement *statement, Table *table, const Field *change) {
    Arena *arena = statement->arena;
    uint32_t count = table->schema->field_count;
    int32_t position = position_of(statement, field_names(statement, table->schema), change->name);
    if (position < 0) return fail_no_column(statement, table, "UNRESOLVED_COLUMN.WITH_SUGGESTION", change->name);
    Field *fields = arena_copy(arena, table->schema->fields, count * sizeof(Field));
    if (change->type && !type_same(change->type, fields[position].type))
        return fs_fail(statement->err, "NOT_SUPPORTED_CHANGE_COLUMN", "The type of the column `%s` cannot change.",
                       change->name);
    fields[position].metadata = metadata_merge(arena, fields[position].metadata, change->metadata);
    table->schema = type_struct(arena, fields, count);
    return check_columns(statement, table);
}

static FsStatus set_location(Statement *statement, Table *table, const char *text) {
    const Database *database;
    FS_TRY(catalog_require_database(&statement->access, (NameList){&table->database, 1}, &database));
    note_table_change(statement, table);
    table->statistics = NULL;
    return resolve_location(statement, database->location, text, true, &table->location);
}

static FsStatus apply(Statement *statement, Table *table, const TableCommand *alter) {
    const Table *given = &alter->given;
    LIST_EACH (place, alter->places)
        if (place->parent.count > 0 || place->is_first || place->after)
            return fs_unsupported(statement->err, "A position or a nested field in ALTER TABLE of a %s table",
                                  table->provider);
    switch (alter->alteration) {
    case ALTER_SET_LOCATION: return set_location(statement, table, given->location);
    case ALTER_ADD_COLUMNS: return add_columns(statement, table, given->schema);
    case ALTER_COLUMN: return alter_column(statement, table, alter->column);
    case ALTER_SCHEMA_MODE: table->schema_mode = given->schema_mode; return FS_OK;
    case ALTER_PROPERTIES: break;
    default: return fs_unsupported(statement->err, "This ALTER TABLE of a table that is not a Delta table");
    }
    table->properties = changed_properties(statement, table->properties, given->properties);
    if (given->comment) table->comment = given->comment;
    return FS_OK;
}

FsStatus run_alter_table(Statement *statement) {
    const TableCommand *alter = statement->command->table;
    Table *table;
    FS_TRY(lock_subject(statement, &table));
    if (table_is_delta(table) && (alter->alteration != ALTER_SET_LOCATION || !table->database))
        return delta_alter(statement, table->location);
    FS_TRY(apply(statement, table, alter));
    Table entry = stored_form(table);
    FS_TRY(catalog_put_table(&statement->access, &entry, NULL, NULL));
    note_table_change(statement, table);
    return FS_OK;
}

/* The marker moves with the folder, so the entry follows the folder even if the process is killed. */
static FsStatus move_folder(Statement *statement, const Table *table, const Table *renamed) {
    const char *marker;
    FS_TRY(claim_location(statement, renamed));
    FS_TRY(plan_successor(statement, table, renamed, &marker));
    bool has_moved = rename(table->location, renamed->location) == 0;
    FsStatus status = has_moved ? FS_OK : output_fail("move", table->location, statement->err);
    if (has_moved) marker = path_join(statement->arena, renamed->location, path_name(marker));
    FS_TRY(catalog_plan_successor(&statement->access, renamed, has_moved ? renamed : table, NULL));
    FS_TRY(ON_CORE(statement, path_remove(&statement->query->context, marker, statement->err)));
    return status;
}

/* Both names are locked, in their order, so that two renames cannot wait for one another. */
static FsStatus lock_both(Statement *statement, const Table *old, const Table *new, Table **table) {
    const Table *taken = old;
    int order = strcmp(old->name, new->name);
    if (order > 0) FS_TRY(lock_name(statement, new, LOCK_ALONE, &taken));
    FS_TRY(lock_subject(statement, table));
    if (order < 0) FS_TRY(lock_name(statement, new, LOCK_ALONE, &taken));
    return taken ? fail_table_exists(statement, new) : FS_OK;
}

FsStatus rename_stored(Statement *statement) {
    const CatalogAccess *access = &statement->access;
    NameList name = statement->command->name, new_name = statement->command->new_name;
    Table new = {0}, *old;
    FS_TRY(require_table(statement, &old));
    if (!old->database) return fs_unsupported(statement->err, "Renaming a path");
    FS_TRY(catalog_name_table(access, new_name, &new));
    if (new_name.count > 1 && strcmp(new.database, old->database) != 0)
        return fs_fail(statement->err, "_LEGACY_ERROR_TEMP_1073", "A table cannot move to another database.");
    new.database = old->database;
    FS_TRY(catalog_check_name(access, new.name));
    FS_TRY(lock_both(statement, old, &new, &old));
    FS_TRY(uncache_name(statement, name, NULL));
    Table table = stored_form(old), renamed = table;
    renamed.name = new.name;
    bool moves = table.kind == TABLE_MANAGED && path_is_local(table.location);
    if (moves) renamed.location = path_join(statement->arena, folder_of(statement->arena, table.location), new.name);
    FS_TRY(moves && strcmp(table.location, renamed.location) != 0
               ? move_folder(statement, &table, &renamed)
               : catalog_plan_successor(access, &table, &renamed, NULL));
    note_table_change(statement, &table);
    return FS_OK;
}

FsStatus drop_by_name(Statement *statement) {
    const Command *command = statement->command;
    const Table *table;
    FS_TRY(catalog_find_table(&statement->access, command->name, &table));
    if (table) FS_TRY(lock_name(statement, table, LOCK_ALONE, &table));
    if (!table) return command->if_exists ? FS_OK : catalog_fail_no_table(&statement->access, command->name);
    bool is_view = table_is_view(table);
    if (is_view == (command->subject == SUBJECT_VIEW)) return drop_stored(statement, table);
    return fs_fail(statement->err, "WRONG_COMMAND_FOR_OBJECT_TYPE", "%s is a %s. Use DROP %s instead.",
                   table_full_name(statement->arena, table), is_view ? "view" : "table", is_view ? "VIEW" : "TABLE");
}

FsStatus count_rows(Statement *statement, const Plan *plan, int64_t *out) {
    Arena *arena = statement->arena;
    const Expr *count = syntax_call(arena, "count", ARGS(typed_integer(arena, &type_int, 1)));
    BatchList rows;
    FS_TRY(query_resolve(statement->query, select_of(statement, ARGS(count), plan_resolved(arena, plan)), NULL, &plan,
                         statement->err));
    FS_TRY(query_collect(statement->query, plan, &rows, statement->err));
    *out = (int64_t)vector_integer_at(rows.items[0]->columns[0], 0);
    return FS_OK;
}

FsStatus run_analyze_table(Statement *statement) {
    const TableCommand *command = statement->command->table;
    Table *table;
    const Plan *plan;
    FS_TRY(lock_table(statement, "ANALYZE TABLE", LOCK_ALONE, &table));
    if (table_is_delta(table))
        return fs_fail(statement->err, "NOT_SUPPORTED_COMMAND_FOR_V2_TABLE", "A Delta table keeps its own statistics.");
    LIST_EACH (column, command->columns)
        if (position_of(statement, field_names(statement, table->schema), *column) < 0)
            return fail_no_column(statement, table, "COLUMN_NOT_FOUND", *column);
    if (command->partitions.count > 0)
        return resolve_partition_spec(statement, table, command->partitions.items, &(PartitionValues){0});
    FS_TRY(query_resolve(statement->query, named_table(statement), NULL, &plan, statement->err));
    const Plan *scan = plan;
    while (scan->kind != PLAN_SCAN) scan = scan->inputs.items[0];
    TextBuffer text = text_make(statement->arena);
    text_printf(&text, "%" PRIu64 " bytes", ((const FileSource *)scan->scan.source)->total_bytes);
    if (!command->skips_scan) {
        int64_t row_count;
        FS_TRY(count_rows(statement, plan, &row_count));
        text_printf(&text, ", %" PRId64 " rows", row_count);
    }
    return catalog_put_statistics(&statement->access, table, text_string(&text));
}
