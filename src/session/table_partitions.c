/* The partitions that the catalog knows of. */
#include <strings.h>

#include "formats/names.h"
#include "formats/written.h"
#include "session/tables.h"

NameList names_except(Statement *statement, NameList names, NameList others) {
    NameIndex index = name_index_make(statement->access.arena, others.count, true);
    NameList kept = {0};
    LIST_EACH (other, others) name_index_add(&index, *other, 0);
    LIST_EACH (name, names)
        if (name_index_find(&index, *name) == NAME_MISSING) list_push(statement->access.arena, &kept, *name);
    return kept;
}

/* `value` may be NULL. */
static const char *folder_of_value(Statement *statement, const char *column, const Vector *value) {
    FileWrite write = {.partition_names = {&column, 1}, .settings = statement->query->settings};
    if (!value) value = typed_null(statement->arena, &type_string)->constant;
    const char *folder = partition_folder(statement->arena, &write, &value, 0, &(NameList){0});
    return arena_string(statement->arena, (Bytes){folder, strlen(folder) - 1});
}

/* As in Spark, a value goes through its text. */
static FsStatus resolve_value(Statement *statement, const Field *column, const Expr **value, const char **folder) {
    Expr *cast = (Expr *)cast_to(statement, cast_to(statement, *value, &type_string), column->type);
    const Plan *plan;
    BatchList rows;
    cast->has_cast_mode = true;
    cast->cast_mode = CAST_ANSI;
    FS_TRY(query_resolve(statement->query, select_of(statement, ARGS(cast), NULL), NULL, &plan, statement->err));
    if (!expr_is_deterministic(plan->exprs.items[0]))
        return fs_fail(statement->err, "INVALID_NON_DETERMINISTIC_EXPRESSIONS",
                       "The partition value of `%s` must be a constant.", column->name);
    FS_TRY(query_collect(statement->query, plan, &rows, statement->err));
    *value = cast;
    *folder = folder_of_value(statement, column->name, rows.items[0]->columns[0]);
    return FS_OK;
}

FsStatus resolve_partition_spec(Statement *statement, const Table *table, const PartitionSpec *spec,
                                PartitionValues *out) {
    uint32_t count = table->partition_names.count;
    NameList columns = field_names(statement, table->schema);
    *out = (PartitionValues){{arena_new_array(statement->arena, const Expr *, count), count},
                             {arena_new_array(statement->arena, const char *, count), count}};
    for (uint32_t i = 0; i < spec->names.count; i++) {
        const char *name = spec->names.items[i];
        int32_t position = position_of(statement, table->partition_names, name);
        if (position < 0)
            return fs_fail(statement->err, table_is_delta(table) ? "NON_PARTITION_COLUMN" : "PARTITIONS_NOT_FOUND",
                           "`%s` is not a partition column of %s.", name, table_full_name(statement->arena, table));
        if ((out->values.items[position] = spec->values.items[i]))
            FS_TRY(resolve_value(statement, &table->schema->fields[position_of(statement, columns, name)],
                                 &out->values.items[position], &out->folders.items[position]));
    }
    return FS_OK;
}

const char *partition_prefix(Statement *statement, const PartitionValues *values, uint32_t *count) {
    TextBuffer prefix = text_make(statement->arena);
    for (*count = 0; *count < values->folders.count && values->folders.items[*count]; ++*count)
        text_printf(&prefix, "%s%s", *count ? "/" : "", values->folders.items[*count]);
    return text_string(&prefix);
}

/* Names may be spelt in another letter case, so only the values are compared. */
static bool partition_matches(const char *partition, NameList folders) {
    LIST_EACH (folder, folders) {
        const char *value = partition + strcspn(partition, "=/"), *end = value + strcspn(value, "/");
        if (*folder && !bytes_equal((Bytes){value, (size_t)(end - value)}, bytes_of(strchr(*folder, '='))))
            return false;
        partition = end + (*end == '/');
    }
    return true;
}

FsStatus matching_partitions(Statement *statement, const Table *table, const PartitionValues *values, NameList *out) {
    NameList all;
    FS_TRY(catalog_partitions(&statement->access, table, &all));
    LIST_EACH (partition, all)
        if (partition_matches(*partition, values->folders)) list_push(statement->access.arena, out, *partition);
    return FS_OK;
}

static FsStatus check_partitioned(Statement *statement, const Table *table, const char *action) {
    const char *name = table_full_name(statement->arena, table);
    if (table_is_view(table)) return fail_is_view(statement, table, action);
    if (table_is_delta(table))
        return fs_fail(statement->err, "INVALID_PARTITION_OPERATION.PARTITION_MANAGEMENT_IS_UNSUPPORTED",
                       "The Delta table %s does not support %s.", name, action);
    if (table->partition_names.count > 0) return FS_OK;
    return fs_fail(statement->err,
                   statement->command->kind == COMMAND_REPAIR_TABLE
                       ? "NOT_A_PARTITIONED_TABLE"
                       : "INVALID_PARTITION_OPERATION.PARTITION_SCHEMA_IS_EMPTY",
                   "%s is not allowed for %s, which is not partitioned.", action, name);
}

static FsStatus lock_partitioned(Statement *statement, const char *action, Table **out) {
    FS_TRY(lock_table(statement, action, LOCK_ALONE, out));
    return check_partitioned(statement, *out, action);
}

/* Appends those that the spec names. */
static FsStatus find_partitions(Statement *statement, const Table *table, const PartitionSpec *spec, bool must_exist,
                                NameList *out) {
    PartitionValues values;
    uint32_t count_before = out->count;
    LIST_EACH (value, spec->values)
        if (!*value)
            return fs_fail(statement->err, "INVALID_SQL_SYNTAX.EMPTY_PARTITION_VALUE",
                           "The partition column `%s` needs a value.", spec->names.items[value - spec->values.items]);
    FS_TRY(resolve_partition_spec(statement, table, spec, &values));
    FS_TRY(matching_partitions(statement, table, &values, out));
    if (!must_exist || out->count > count_before) return FS_OK;
    return fs_fail(statement->err, "PARTITIONS_NOT_FOUND", "The partition %s cannot be found in table %s.",
                   partition_prefix(statement, &values, &(uint32_t){0}), table_full_name(statement->arena, table));
}

FsStatus run_show_partitions(Statement *statement) {
    const TableCommand *command = statement->command->table;
    Table *table;
    NameList partitions = {0};
    FS_TRY(require_table(statement, &table));
    FS_TRY(check_partitioned(statement, table, "SHOW PARTITIONS"));
    FS_TRY(find_partitions(statement, table,
                           command->partitions.count ? command->partitions.items : &(PartitionSpec){0}, false,
                           &partitions));
    statement->rows = TEXT_ROWS(statement->arena, {"partition", &type_string});
    LIST_EACH (partition, partitions) ADD_ROW(&statement->rows, *partition);
    return FS_OK;
}

static FsStatus change_partitions(Statement *statement, const Table *table, NameList dropped, NameList added) {
    FS_TRY(catalog_change_partitions(&statement->access, table, dropped, added));
    note_table_change(statement, table);
    return FS_OK;
}

FsStatus run_add_partitions(Statement *statement) {
    const TableCommand *command = statement->command->table;
    Table *table;
    NameList added = {0};
    FS_TRY(lock_partitioned(statement, "ALTER TABLE ... ADD PARTITION", &table));
    LIST_EACH (spec, command->partitions) {
        NameList existing = {0};
        PartitionValues values;
        uint32_t count;
        FS_TRY(resolve_partition_spec(statement, table, spec, &values));
        const char *folder = partition_prefix(statement, &values, &count);
        if (count < table->partition_names.count)
            return fs_fail(statement->err, "_LEGACY_ERROR_TEMP_1232", "A new partition needs a value for each column.");
        FS_TRY(matching_partitions(statement, table, &values, &existing));
        if (existing.count > 0 && command->mode != SAVE_IGNORE)
            return fs_fail(statement->err, "PARTITIONS_ALREADY_EXIST", "The partition %s already exists in table %s.",
                           folder, table_full_name(statement->arena, table));
        if (existing.count == 0) list_push(statement->arena, &added, folder);
    }
    LIST_EACH (folder, added)
        FS_TRY(ON_CORE(statement, folder_make(&statement->query->context,
                                              path_join(statement->arena, table->location, *folder), statement->err)));
    return change_partitions(statement, table, (NameList){0}, added);
}

static FsStatus empty_partitions(Statement *statement, const Table *table, NameList partitions) {
    return write_table_files(statement, table, &(TableWrite){.mode = PUBLISH_REPLACE_FOLDERS, .emptied = partitions});
}

FsStatus run_drop_partitions(Statement *statement) {
    Table *table;
    NameList dropped = {0};
    FS_TRY(lock_partitioned(statement, "ALTER TABLE ... DROP PARTITION", &table));
    LIST_EACH (spec, statement->command->table->partitions)
        FS_TRY(find_partitions(statement, table, spec, !statement->command->if_exists, &dropped));
    if (table->kind == TABLE_MANAGED) FS_TRY(empty_partitions(statement, table, dropped));
    FS_TRY(change_partitions(statement, table, dropped, (NameList){0}));
    for (uint32_t i = 0; table->kind == TABLE_MANAGED && i < dropped.count; i++) {
        const char *path = path_join(statement->arena, table->location, dropped.items[i]);
        FS_TRY(ON_CORE(statement, path_remove(&statement->query->context, path, statement->err)));
    }
    return FS_OK;
}

/* The partitions stay, without rows. */
FsStatus run_truncate_table(Statement *statement) {
    const PartitionSpec *spec = statement->command->table->partitions.items;
    Table *table;
    NameList emptied = {0};
    FS_TRY(lock_table(statement, "TRUNCATE TABLE", LOCK_ALONE, &table));
    if (!spec && table_is_delta(table)) {
        const Plan *no_rows = plan_of_rows(statement->arena, table->schema, (BatchList){0});
        TableCommand overwrite = {.mode = SAVE_OVERWRITE,
                                  .write_options = {&(Option){"partitionOverwriteMode", "static"}, 1}};
        return insert_rows(statement, table, &overwrite, no_rows);
    }
    if (spec) FS_TRY(check_partitioned(statement, table, "TRUNCATE TABLE ... PARTITION"));
    if (table->kind == TABLE_EXTERNAL)
        return fs_fail(statement->err, "_LEGACY_ERROR_TEMP_1266",
                       "Operation not allowed: TRUNCATE TABLE on external tables: %s.",
                       table_full_name(statement->arena, table));
    if (!spec) return write_table_files(statement, table, &(TableWrite){.mode = PUBLISH_REPLACE_ALL});
    FS_TRY(find_partitions(statement, table, spec, spec->names.count == table->partition_names.count, &emptied));
    return empty_partitions(statement, table, emptied);
}

/* The folders of one more level, below those of the level before. */
static FsStatus descend(Statement *statement, const Table *table, const char *column, NameList *folders) {
    Arena *arena = statement->access.arena;
    const char *model = folder_of_value(statement, column, NULL);
    size_t name_size = strcspn(model, "=") + 1, root_size = strlen(table->location) + 1;
    NameList parents = *folders;
    *folders = (NameList){0};
    LIST_EACH (parent, parents) {
        FileInfoList entries;
        const char *path = **parent ? path_join(arena, table->location, *parent) : table->location;
        FS_TRY(query_check_cancelled(&statement->query->context, statement->err));
        FS_TRY(ON_CORE(statement, folder_list(arena, &statement->query->context, path, &entries, statement->err)));
        LIST_EACH (entry, entries)
            if (entry->is_folder && strncasecmp(path_name(entry->path), model, name_size) == 0)
                list_push(arena, folders, entry->path + root_size);
    }
    return FS_OK;
}

FsStatus run_repair_table(Statement *statement) {
    const TableCommand *command = statement->command->table;
    Table *table;
    NameList known, found = {0}, none = {0};
    bool exists;
    FS_TRY(lock_partitioned(statement, "MSCK REPAIR TABLE", &table));
    FS_TRY(path_exists(statement, table->location, &exists));
    if (exists) list_push(statement->arena, &found, "");
    LIST_EACH (column, table->partition_names) FS_TRY(descend(statement, table, *column, &found));
    FS_TRY(catalog_partitions(&statement->access, table, &known));
    return change_partitions(statement, table, command->drops_partitions ? names_except(statement, known, found) : none,
                             command->skips_new_partitions ? none : found);
}
