/* TextRows and describing tables. */
#include <strings.h>

#include "formats/names.h"
#include "session/commands.h"
#include "text/type_text.h"

static void describe_schema(Statement *statement, const Type *schema) {
    Arena *arena = statement->arena;
    statement->rows =
        TEXT_ROWS(arena, {"col_name", &type_string}, {"data_type", &type_string}, {"comment", &type_string, true});
    for (uint32_t i = 0; i < schema->field_count; i++) {
        const Field *field = &schema->fields[i];
        ADD_ROW(&statement->rows, field->name, type_simple_name(arena, field->type),
                metadata_comment(arena, field->metadata));
    }
}

FsStatus run_describe_table(Statement *statement) {
    const View *view;
    FS_TRY(require_view(statement, &view));
    describe_schema(statement, view->schema);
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
    const View *view;
    const Field *field;
    FS_TRY(require_view(statement, &view));
    FS_TRY(find_described_column(statement, view->schema, &field));
    const char *comment = metadata_comment(arena, field->metadata);
    statement->rows = TEXT_ROWS(arena, {"info_name", &type_string}, {"info_value", &type_string});
    ADD_ROW(&statement->rows, "col_name", last_part(statement->command->column));
    ADD_ROW(&statement->rows, "data_type", type_simple_name(arena, field->type));
    ADD_ROW(&statement->rows, "comment", comment ? comment : "NULL");
    for (size_t i = 0; statement->command->is_extended && i < FS_COUNT_OF(statistics); i++)
        ADD_ROW(&statement->rows, statistics[i], "NULL");
    return FS_OK;
}

FsStatus run_show_columns(Statement *statement) {
    const View *view;
    FS_TRY(require_view(statement, &view));
    statement->rows = TEXT_ROWS(statement->arena, {"col_name", &type_string});
    for (uint32_t i = 0; i < view->schema->field_count; i++) ADD_ROW(&statement->rows, view->schema->fields[i].name);
    return FS_OK;
}

FsStatus run_list_columns(Statement *statement) {
    Arena *arena = statement->arena;
    const View *view;
    FS_TRY(require_view(statement, &view));
    statement->rows =
        TEXT_ROWS(arena, {"name", &type_string, true}, {"description", &type_string, true},
                  {"dataType", &type_string, true}, {"nullable", &type_boolean}, {"isPartition", &type_boolean},
                  {"isBucket", &type_boolean}, {"isCluster", &type_boolean});
    for (uint32_t i = 0; i < view->schema->field_count; i++) {
        const Field *field = &view->schema->fields[i];
        ADD_ROW(&statement->rows, field->name, metadata_comment(arena, field->metadata),
                type_simple_name(arena, field->type), truth_cell(field->nullable), "false", "false", "false");
    }
    return FS_OK;
}

/* A temporary view has none. */
FsStatus run_show_properties(Statement *statement) {
    const View *view;
    statement->rows = TEXT_ROWS(statement->arena, {"key", &type_string}, {"value", &type_string});
    return require_view(statement, &view);
}

static FsStatus matching_tables(Statement *statement, TableList *out) {
    TableList all;
    NamePattern pattern;
    FS_TRY(catalog_tables(&statement->access, statement->command->name, &all));
    FS_TRY(name_pattern_compile(statement, &pattern));
    LIST_EACH (table, all) {
        bool matches;
        FS_TRY(name_pattern_test(statement, &pattern, table->name, &matches));
        if (matches) list_push(statement->access.arena, out, *table);
    }
    return FS_OK;
}

FsStatus run_show_tables(Statement *statement) {
    TableList tables = {0};
    FS_TRY(matching_tables(statement, &tables));
    const char *name_column = statement->command->kind == COMMAND_SHOW_VIEWS ? "viewName" : "tableName";
    statement->rows = TEXT_ROWS(statement->arena, {"namespace", &type_string}, {name_column, &type_string},
                                {"isTemporary", &type_boolean});
    LIST_EACH (table, tables) ADD_ROW(&statement->rows, table->database, table->name, "true");
    return FS_OK;
}

static void list_tables(Statement *statement, TableList tables) {
    const Type *strings = type_array(statement->arena, &type_string, true);
    statement->rows = TEXT_ROWS(statement->arena, {"name", &type_string, true}, {"catalog", &type_string, true},
                                {"namespace", strings, true}, {"description", &type_string, true},
                                {"tableType", &type_string, true}, {"isTemporary", &type_boolean});
    LIST_EACH (table, tables) ADD_ROW(&statement->rows, table->name, NULL, table->database, NULL, "TEMPORARY", "true");
}

FsStatus run_list_tables(Statement *statement) {
    TableList tables = {0};
    FS_TRY(matching_tables(statement, &tables));
    list_tables(statement, tables);
    return FS_OK;
}

FsStatus run_get_table(Statement *statement) {
    NameList name = statement->command->name;
    const View *view;
    FS_TRY(require_view(statement, &view));
    list_tables(statement, (TableList){&(TableEntry){name.count > 1 ? GLOBAL_DATABASE : "", last_part(name)}, 1});
    return FS_OK;
}

FsStatus run_table_exists(Statement *statement) {
    const View *view;
    FS_TRY(catalog_find_view(&statement->access, statement->command->name, &view));
    return answer_truth(statement, view != NULL);
}
