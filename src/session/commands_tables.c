/* Listing and describing tables. */
#include <strings.h>

#include "formats/names.h"
#include "session/tables.h"
#include "text/metadata.h"
#include "text/type_text.h"

static void describe_column(Statement *statement, const Field *column) {
    ADD_ROW(&statement->rows, column->name, declared_type(statement->arena, column),
            metadata_comment(statement->arena, column->metadata));
}

static void describe_schema(Statement *statement, const Type *schema) {
    statement->rows = TEXT_ROWS(statement->arena, {"col_name", &type_string}, {"data_type", &type_string},
                                {"comment", &type_string, true});
    for (uint32_t i = 0; i < schema->field_count; i++) describe_column(statement, &schema->fields[i]);
}

static void start_section(Statement *statement, const char *title) {
    ADD_ROW(&statement->rows, "", "", "");
    ADD_ROW(&statement->rows, title, "", "");
}

static void describe_defaults(Statement *statement, const Type *schema) {
    bool has_begun = false;
    for (const Field *column = schema->fields; column < schema->fields + schema->field_count; column++) {
        const char *text = metadata_text(statement->arena, column->metadata, DEFAULT_KEY);
        if (!text) continue;
        if (!has_begun) start_section(statement, "# Column Default Values");
        has_begun = true;
        ADD_ROW(&statement->rows, column->name, declared_type(statement->arena, column), text);
    }
}

FsStatus run_describe_table(Statement *statement) {
    Table *table;
    FS_TRY(require_table(statement, &table));
    describe_schema(statement, table->schema);
    if (table->partition_names.count > 0) {
        NameList columns = field_names(statement, table->schema);
        ADD_ROW(&statement->rows, "# Partition Information", "", "");
        ADD_ROW(&statement->rows, "# col_name", "data_type", "comment");
        LIST_EACH (name, table->partition_names)
            describe_column(statement, &table->schema->fields[position_of(statement, columns, *name)]);
    }
    if (statement->command->is_extended && table->kind != TABLE_TEMPORARY) {
        OptionList details = table_details(statement, table);
        start_section(statement, "# Detailed Table Information");
        LIST_EACH (detail, details) ADD_ROW(&statement->rows, detail->key, detail->value, "");
    }
    if (!table_is_view(table)) describe_defaults(statement, table->schema);
    return FS_OK;
}

FsStatus run_describe_query(Statement *statement) {
    const Plan *plan;
    FS_TRY(query_resolve(statement->query, statement->command->query, NULL, &plan, statement->err));
    describe_schema(statement, plan_schema(statement->arena, plan));
    return FS_OK;
}

static FsStatus find_described_column(Statement *statement, const Type *schema, const Field **out) {
    NameList column = statement->command->column;
    bool is_qualified = column.count > 1 && strcasecmp(column.items[0], last_part(statement->command->name)) == 0;
    NameIndex names = name_index_of_fields(statement->arena, schema, statement->access.case_sensitive);
    int32_t index = name_index_find(&names, column.items[is_qualified]);
    const char *text = dotted_name_text(statement->arena, column);
    if (index == NAME_AMBIGUOUS)
        return fs_fail(statement->err, "AMBIGUOUS_REFERENCE", "Reference %s is ambiguous.", text);
    if (index == NAME_MISSING)
        return fs_fail(statement->err, "COLUMN_NOT_FOUND", "The column %s cannot be found.", text);
    if (column.count > 1U + is_qualified)
        return fs_fail(statement->err, "_LEGACY_ERROR_TEMP_1060", "DESCRIBE takes no nested column, such as %s.", text);
    *out = &schema->fields[index];
    return FS_OK;
}

FsStatus run_describe_column(Statement *statement) {
    static const char *const statistics[] = {"min",         "max",         "num_nulls", "distinct_count",
                                             "avg_col_len", "max_col_len", "histogram"};
    Arena *arena = statement->arena;
    Table *table;
    const Field *field;
    FS_TRY(require_table(statement, &table));
    FS_TRY(find_described_column(statement, table->schema, &field));
    const char *comment = metadata_comment(arena, field->metadata);
    statement->rows = TEXT_ROWS(arena, {"info_name", &type_string}, {"info_value", &type_string});
    ADD_ROW(&statement->rows, "col_name", last_part(statement->command->column));
    ADD_ROW(&statement->rows, "data_type", declared_type(arena, field));
    ADD_ROW(&statement->rows, "comment", comment ? comment : "NULL");
    for (size_t i = 0; statement->command->is_extended && i < FS_COUNT_OF(statistics); i++)
        ADD_ROW(&statement->rows, statistics[i], "NULL");
    return FS_OK;
}

FsStatus run_show_columns(Statement *statement) {
    Table *table;
    FS_TRY(require_table(statement, &table));
    statement->rows = TEXT_ROWS(statement->arena, {"col_name", &type_string});
    for (uint32_t i = 0; i < table->schema->field_count; i++) ADD_ROW(&statement->rows, table->schema->fields[i].name);
    return FS_OK;
}

FsStatus run_list_columns(Statement *statement) {
    Arena *arena = statement->arena;
    Table *table;
    FS_TRY(require_table(statement, &table));
    statement->rows =
        TEXT_ROWS(arena, {"name", &type_string, true}, {"description", &type_string, true},
                  {"dataType", &type_string, true}, {"nullable", &type_boolean}, {"isPartition", &type_boolean},
                  {"isBucket", &type_boolean}, {"isCluster", &type_boolean});
    for (uint32_t i = 0; i < table->schema->field_count; i++) {
        const Field *field = &table->schema->fields[i];
        ADD_ROW(&statement->rows, field->name, metadata_comment(arena, field->metadata),
                type_simple_name(arena, field->type), truth_cell(field->nullable),
                truth_cell(position_of(statement, table->partition_names, field->name) >= 0),
                truth_cell(position_of(statement, table->bucket_names, field->name) >= 0), "false");
    }
    return FS_OK;
}

/* A table's options are among them, and a temporary view has none. */
FsStatus run_show_properties(Statement *statement) {
    Arena *arena = statement->arena;
    const char *key = statement->command->key;
    Table *table;
    OptionList properties = {0};
    FS_TRY(require_table(statement, &table));
    statement->rows = TEXT_ROWS(arena, {"key", &type_string}, {"value", &type_string});
    LIST_EACH (option, table->options)
        list_push(arena, &properties, (Option){arena_printf(arena, "option.%s", option->key), option->value});
    properties = changed_properties(statement, properties, table->properties);
    LIST_EACH (property, properties)
        if (!key || strcmp(key, property->key) == 0) ADD_ROW(&statement->rows, property->key, shown_value(property));
    if (key && statement->rows.cells.count == 0 && table->kind != TABLE_TEMPORARY)
        ADD_ROW(&statement->rows, key,
                arena_printf(arena, "Table %s does not have property: %s", plain_table_name(arena, table), key));
    return FS_OK;
}

static FsStatus matching_tables(Statement *statement, TableList *out) {
    CommandKind kind = statement->command->kind;
    TableList all;
    NamePattern pattern;
    FS_TRY(catalog_tables(&statement->access, statement->command->name, &all));
    FS_TRY(name_pattern_compile(statement, &pattern));
    LIST_EACH (table, all) {
        bool matches;
        if ((kind == COMMAND_SHOW_VIEWS || kind == COMMAND_LIST_VIEWS) && !table_is_view(table)) continue;
        FS_TRY(name_pattern_test(statement, &pattern, table->name, &matches));
        if (matches) list_push(statement->access.arena, out, *table);
    }
    return FS_OK;
}

FsStatus run_show_tables(Statement *statement) {
    bool is_extended = statement->command->is_extended;
    TableList tables = {0};
    FS_TRY(matching_tables(statement, &tables));
    const char *name_column = statement->command->kind == COMMAND_SHOW_VIEWS ? "viewName" : "tableName";
    statement->rows = TEXT_ROWS(statement->arena, {"namespace", &type_string}, {name_column, &type_string},
                                {"isTemporary", &type_boolean}, {"information", &type_string});
    statement->rows.columns.count -= !is_extended;
    LIST_EACH (table, tables)
        ADD_ROW(&statement->rows, table->database, table->name, truth_cell(table->kind == TABLE_TEMPORARY),
                is_extended ? table_information(statement, table) : NULL);
    return FS_OK;
}

static void list_tables(Statement *statement, TableList tables) {
    const Type *strings = type_array(statement->arena, &type_string, true);
    statement->rows = TEXT_ROWS(statement->arena, {"name", &type_string, true}, {"catalog", &type_string, true},
                                {"namespace", strings, true}, {"description", &type_string, true},
                                {"tableType", &type_string, true}, {"isTemporary", &type_boolean});
    LIST_EACH (table, tables) {
        bool is_temporary = table->kind == TABLE_TEMPORARY;
        ADD_ROW(&statement->rows, table->name, is_temporary ? NULL : SESSION_CATALOG, table->database, table->comment,
                table_kind_name(table->kind), truth_cell(is_temporary));
    }
}

FsStatus run_list_tables(Statement *statement) {
    TableList tables = {0};
    FS_TRY(matching_tables(statement, &tables));
    list_tables(statement, tables);
    return FS_OK;
}

FsStatus run_get_table(Statement *statement) {
    Table *table;
    FS_TRY(require_table(statement, &table));
    list_tables(statement, (TableList){table, 1});
    return FS_OK;
}
