/* The definition of a table in words, and as SQL. */
#include <time.h>

#include "session/tables.h"
#include "text/metadata.h"
#include "text/type_text.h"
#include "text/value_text.h"

const char *declared_type(Arena *arena, const Field *column) {
    const char *text = metadata_text(arena, column->metadata, TEXT_TYPE_KEY);
    return text ? text : type_simple_name(arena, column->type);
}

const char *shown_value(const Option *option) {
    static const char *const signs[] = {"secret", "password", "token", "access.key", "accesskey", "url"};
    for (size_t i = 0; i < FS_COUNT_OF(signs); i++)
        if (strcasestr(option->key, signs[i])) return "*********(redacted)";
    return option->value;
}

static const char *names_text(Arena *arena, NameList names, bool always_quoted) {
    TextBuffer text = text_make(arena);
    LIST_EACH (name, names) {
        if (name > names.items) text_puts(&text, ", ");
        identifier_print(&text, *name, always_quoted);
    }
    return text_string(&text);
}

static const char *bracketed_names(Arena *arena, NameList names) {
    return arena_printf(arena, "[%s]", names_text(arena, names, true));
}

/* NULL if there are none. */
static const char *options_text(Statement *statement, OptionList options, const char *separator) {
    TextBuffer text = text_make(statement->arena);
    options = changed_properties(statement, options, (OptionList){0});
    LIST_EACH (option, options)
        text_printf(&text, "%s%s=%s", option > options.items ? separator : "[", option->key, shown_value(option));
    return options.count ? arena_printf(statement->arena, "%s]", text_string(&text)) : NULL;
}

static const char *time_text(Arena *arena, int64_t seconds) {
    char text[64];
    struct tm parts;
    if (!gmtime_r(&(time_t){seconds}, &parts) || !strftime(text, sizeof(text), "%a %b %d %T UTC %Y", &parts))
        return "UNKNOWN";
    return arena_string(arena, bytes_of(text));
}

static OptionList present(Arena *arena, const Option *details, size_t count) {
    OptionList kept = {0};
    for (size_t i = 0; i < count; i++)
        if (details[i].value) list_push(arena, &kept, details[i]);
    return kept;
}

const char *plain_table_name(Arena *arena, const Table *table) {
    if (!table->database) return arena_printf(arena, "delta.`%s`", path_uri(arena, table->location));
    return arena_printf(arena, SESSION_CATALOG ".%s.%s", table->database, table->name);
}

static OptionList delta_details(Statement *statement, const Table *table) {
    Arena *arena = statement->arena;
    const char *properties = options_text(statement, table->properties, ",");
    const Option details[] = {{"Name", plain_table_name(arena, table)},
                              {"Type", table_kind_name(table->kind)},
                              {"Comment", table->comment},
                              {"Location", path_uri(arena, table->location)},
                              {"Provider", "delta"},
                              {"Table Properties", properties ? properties : "[]"}};
    return present(arena, details, FS_COUNT_OF(details));
}

OptionList table_details(Statement *statement, const Table *table) {
    if (table_is_delta(table)) return delta_details(statement, table);
    Arena *arena = statement->arena;
    bool is_view = table_is_view(table), has_buckets = table->bucket_count > 0;
    const Option details[] = {
        {"Catalog", SESSION_CATALOG},
        {"Database", table->database},
        {"Table", table->name},
        {"Created Time", time_text(arena, table->created_seconds)},
        {"Last Access", "UNKNOWN"},
        {"Created By", "Spark " SPARK_VERSION},
        {"Type", table_kind_name(table->kind)},
        {"Provider", table->provider},
        {"Num Buckets", has_buckets ? arena_printf(arena, "%d", table->bucket_count) : NULL},
        {"Bucket Columns", has_buckets ? bracketed_names(arena, table->bucket_names) : NULL},
        {"Sort Columns", has_buckets ? bracketed_names(arena, table->sort_names) : NULL},
        {"Comment", table->comment},
        {"View Text", table->view_text},
        {"View Original Text", table->view_text},
        {"View Schema Mode", is_view ? schema_mode_name(table->schema_mode) : NULL},
        {"View Catalog and Namespace",
         is_view ? arena_printf(arena, SESSION_CATALOG ".%s", table->view_database) : NULL},
        {"View Query Output Columns", is_view ? bracketed_names(arena, table->query_names) : NULL},
        {"Table Properties", options_text(statement, table->properties, ", ")},
        {"Statistics", table->statistics},
        {"Location", is_view ? NULL : path_uri(arena, table->location)},
        {"Storage Properties", options_text(statement, table->options, ", ")},
        {"Partition Provider", table->partition_names.count > 0 ? "Catalog" : NULL},
    };
    return present(arena, details, FS_COUNT_OF(details));
}

const char *table_information(Statement *statement, const Table *table) {
    Arena *arena = statement->arena;
    TextBuffer text = text_make(arena);
    const Option temporary[] = {{"Table", table->name}, {"Type", "VIEW"}};
    OptionList details = table->kind == TABLE_TEMPORARY ? present(arena, temporary, FS_COUNT_OF(temporary))
                                                        : table_details(statement, table);
    LIST_EACH (detail, details) text_printf(&text, "%s: %s\n", detail->key, detail->value);
    if (table->partition_names.count > 0)
        text_printf(&text, "Partition Columns: %s\n", bracketed_names(arena, table->partition_names));
    if (table->schema) text_printf(&text, "Schema: %s\n", type_to_tree(arena, table->schema, 0));
    return text_string(&text);
}

/* Nothing if `value` is NULL. */
static void print_clause(TextBuffer *out, const char *before, const char *value, const char *after) {
    if (!value) return;
    text_puts(out, before);
    sql_string_print(out, bytes_of(value));
    text_puts(out, after);
}

static void print_options(Statement *statement, TextBuffer *out, const char *clause, OptionList options) {
    if (options.count == 0) return;
    text_printf(out, "%s (", clause);
    options = changed_properties(statement, options, (OptionList){0});
    LIST_EACH (option, options) {
        print_clause(out, option > options.items ? ",\n  " : "\n  ", option->key, " = ");
        print_clause(out, "", shown_value(option), "");
    }
    text_puts(out, ")\n");
}

static void print_column_type(TextBuffer *out, const Field *column) {
    Arena *arena = out->arena;
    const char *text_type = metadata_text(arena, column->metadata, TEXT_TYPE_KEY);
    const char *fallback = metadata_text(arena, column->metadata, DEFAULT_KEY);
    const char *generation = metadata_text(arena, column->metadata, GENERATION_KEY);
    if (text_type)
        text_printf(out, " %s%s", *text_type == 'c' ? "CHAR" : "VARCHAR", text_type + strcspn(text_type, "("));
    else
        text_printf(out, " %s", type_sql_name(arena, column->type));
    if (!column->nullable) text_puts(out, " NOT NULL");
    if (fallback) text_printf(out, " DEFAULT %s", fallback);
    if (generation) text_printf(out, " GENERATED ALWAYS AS (%s)", generation);
}

static void print_columns(TextBuffer *out, const Table *table) {
    for (uint32_t i = 0; i < table->schema->field_count; i++) {
        const Field *column = &table->schema->fields[i];
        text_puts(out, i > 0 ? ",\n  " : " (\n  ");
        identifier_print(out, column->name, false);
        if (!table_is_view(table)) print_column_type(out, column);
        print_clause(out, " COMMENT ", metadata_comment(out->arena, column->metadata), "");
    }
    text_puts(out, ")\n");
}

static void print_layout(Statement *statement, TextBuffer *out, const Table *table) {
    Arena *arena = out->arena;
    text_printf(out, "USING %s\n", table->provider);
    print_options(statement, out, "OPTIONS", table->options);
    if (table->partition_names.count > 0)
        text_printf(out, "PARTITIONED BY (%s)\n", names_text(arena, table->partition_names, false));
    if (table->bucket_count == 0) return;
    text_printf(out, "CLUSTERED BY (%s)\n", names_text(arena, table->bucket_names, false));
    if (table->sort_names.count > 0) text_printf(out, "SORTED BY (%s)\n", names_text(arena, table->sort_names, false));
    text_printf(out, "INTO %d BUCKETS\n", table->bucket_count);
}

FsStatus run_show_create_table(Statement *statement) {
    Arena *arena = statement->arena;
    Table *table;
    FS_TRY(require_table(statement, &table));
    if (table->kind == TABLE_TEMPORARY)
        return fs_fail(statement->err, "EXPECT_PERMANENT_VIEW_NOT_TEMP", "%s is a temporary view.",
                       table_full_name(arena, table));
    TextBuffer text = text_make(arena);
    if (table_is_view(table))
        text_printf(&text, "CREATE VIEW %s.%s", table->database, table->name);
    else
        text_printf(&text, "CREATE TABLE %s", plain_table_name(arena, table));
    print_columns(&text, table);
    if (!table_is_view(table)) print_layout(statement, &text, table);
    print_clause(&text, "COMMENT ", table->comment, "\n");
    if (table->kind == TABLE_EXTERNAL) print_clause(&text, "LOCATION ", path_uri(arena, table->location), "\n");
    print_options(statement, &text, "TBLPROPERTIES", table->properties);
    if (table_is_view(table))
        text_printf(&text, "WITH SCHEMA %s\nAS %s\n", schema_mode_name(table->schema_mode), table->view_text);
    statement->rows = TEXT_ROWS(arena, {"createtab_stmt", &type_string});
    ADD_ROW(&statement->rows, text_string(&text));
    return FS_OK;
}
