/* What the name of a table means. */
#include "catalog/tables.h"

#include <strings.h>

#include "analyze/analyzer.h"
#include "formats/table_files.h"

/* The table as it was when a plan read it. A global view can outlive the session, so this keeps no catalog. */
typedef struct PinnedTable {
    TableFiles files;
    Table table;
    const char *warehouse;
} PinnedTable;

static bool has_same_options(OptionList old, OptionList new) {
    LIST_EACH (option, old) {
        const char *value = option_text(new, option->key, NULL);
        if (!value || strcmp(value, option_text(old, option->key, NULL)) != 0) return false;
    }
    return old.count == new.count;
}

/* Whether files that were written for `new` can be read as `old`. Columns may have been added. */
static bool has_same_layout(const Table *old, const Table *new) {
    uint32_t partition_count = old->partition_names.count, count = old->schema->field_count;
    if (table_is_view(new) || strcasecmp(old->provider, new->provider) != 0 ||
        strcmp(old->location, new->location) != 0 || !has_same_options(old->options, new->options) ||
        new->partition_names.count != partition_count || new->schema->field_count < count)
        return false;
    for (uint32_t i = 0; i < count; i++) {
        const Field *before = &old->schema->fields[i];
        const Field *now = &new->schema->fields[i < count - partition_count ? i : i + new->schema->field_count - count];
        if (strcmp(before->name, now->name) != 0 || !type_same(before->type, now->type)) return false;
    }
    return true;
}

static FsStatus add_partitions(const TableFiles *files, Arena *arena, const QueryContext *query, NameList *folders,
                               FsError *err) {
    const PinnedTable *pinned = (const PinnedTable *)files;
    CatalogAccess access = {
        .arena = arena, .err = err, .query = query, .holds_core = true, .warehouse = pinned->warehouse};
    const Table *now;
    NameList known = {0};
    FS_TRY(catalog_load_table(&access, &pinned->table, &now));
    if (!now || !has_same_layout(&pinned->table, now))
        return fs_fail(err, "FAILED_READ_FILE.FILE_NOT_EXIST",
                       "The table %s has been dropped or replaced since the query was analysed.", files->name);
    if (files->partition_count > 0) FS_TRY(catalog_partitions(&access, now, &known));
    LIST_EACH (folder, known) list_push(arena, folders, *folder);
    return FS_OK;
}

/* Folders may add columns or order them otherwise, and CHAR columns are padded. */
static FsStatus select_declared(Analyzer *analyzer, const Type *schema, Plan **plan) {
    ExprList columns = (*plan)->output, named = {0};
    bool is_unchanged = columns.count == schema->field_count;
    for (uint32_t i = 0; i < schema->field_count; i++) {
        const char *name = schema->fields[i].name;
        const Expr *own = i < columns.count ? columns.items[i] : NULL, *column = own;
        if (!own || strcmp(own->name, name) != 0) FS_TRY(find_column(analyzer, columns, (NameList){&name, 1}, &column));
        if (!column) return fail_unresolved(analyzer, (NameList){&name, 1}, columns);
        FS_TRY(pad_char(analyzer, column, &column));
        is_unchanged &= column == own;
        list_push(analyzer->arena, &named, column);
    }
    if (!is_unchanged) *plan = project_of(analyzer, *plan, named);
    return FS_OK;
}

static FsStatus read_path(Analyzer *analyzer, const char *format, const char *path, OptionList options, Plan **out) {
    Plan read = {PLAN_READ, .read = {format, .options = options}};
    list_push(analyzer->arena, &read.read.paths, path);
    return analyze_read(analyzer, &read, NULL, out);
}

static FsStatus read_table(Analyzer *analyzer, const Table *table, OptionList options, Plan **out) {
    Arena *arena = analyzer->arena;
    if (table_is_delta(table)) {
        FS_TRY(read_path(analyzer, "delta", table->location, options, out));
        return select_declared(analyzer, plan_schema(arena, *out), out);
    }
    CatalogAccess access = access_of(analyzer);
    PinnedTable *pinned = arena_new(arena, PinnedTable);
    *pinned = (PinnedTable){
        {table_full_name(arena, table), table->location, table->partition_names.count, add_partitions}, *table};
    FS_TRY(catalog_warehouse(&access, &pinned->warehouse));
    ReadRequest request = {table->provider, .options = options_join(arena, table->options, options),
                           .schema = table->schema, .table = &pinned->files};
    FS_TRY(analyze_read(analyzer, &(Plan){PLAN_READ, .read = request}, NULL, out));
    return select_declared(analyzer, table->schema, out);
}

static FsStatus settings_from(Config *config, OptionList entries, SqlSettings *out, FsError *err) {
    LIST_EACH (entry, entries) FS_TRY(config_set(config, entry->key, entry->value, err));
    return config_sql_settings(config, out, err);
}

static FsStatus view_of(Analyzer *analyzer, const Table *table, const View **out) {
    SqlSettings *settings = arena_new(analyzer->arena, SqlSettings);
    Config *config;
    FS_TRY(config_create(&config, analyzer->err));
    FsStatus status = settings_from(config, table->view_settings, settings, analyzer->err);
    config_destroy(config);
    View view = {table->schema, .query_names = table->query_names, .settings = settings,
                 .database = table->view_database, .stored = table};
    *out = arena_copy(analyzer->arena, &view, sizeof(view));
    return status;
}

static bool is_format(const char *name) {
    static const char *const formats[] = {"parquet", "csv", "json", "text", "orc", "avro", "delta", "binaryFile"};
    for (size_t i = 0; i < FS_COUNT_OF(formats); i++)
        if (strcasecmp(name, formats[i]) == 0) return true;
    return false;
}

static FsStatus check_versions(Analyzer *analyzer, const Plan *node, const char *provider) {
    OptionList options = node->read.options;
    if (provider_is_delta(provider) ||
        !option_text(options, "versionAsOf", option_text(options, "timestampAsOf", NULL)))
        return FS_OK;
    return fs_fail(analyzer->err, "UNSUPPORTED_FEATURE.TIME_TRAVEL", "Only a Delta table has versions, not %s.",
                   quoted_name(analyzer, node->names));
}

FsStatus analyze_table(Analyzer *analyzer, const Plan *node, Plan **inputs, Plan **out) {
    CatalogAccess access = access_of(analyzer);
    NameList parts = node->names;
    const char *name = parts.items[parts.count - 1];
    const View *view = NULL;
    const Table *table = NULL;
    *out = NULL;
    if (parts.count == 1) FS_TRY(find_common_table(analyzer, name, out));
    if (!*out) FS_TRY(catalog_find_view(&access, parts, &view));
    if (!*out && !view) FS_TRY(catalog_find_table(&access, parts, &table));
    if (!*out && !view && !table) {
        if (parts.count != 2 || !is_format(parts.items[0])) return catalog_fail_no_table(&access, parts);
        FS_TRY(check_versions(analyzer, node, parts.items[0]));
        return read_path(analyzer, parts.items[0], name, node->read.options, out);
    }
    FS_TRY(check_versions(analyzer, node, table ? table->provider : NULL));
    if (table && table_is_view(table)) FS_TRY(view_of(analyzer, table, &view));
    if (view) FS_TRY(analyze_view(analyzer, view, parts, out));
    if (!*out) FS_TRY(read_table(analyzer, table, node->read.options, out));
    *out = qualified(analyzer, *out, name);
    const char *database = table ? table->database : parts.count > 1 ? GLOBAL_DATABASE : NULL;
    LIST_EACH (column, (*out)->output) ((Expr *)*column)->database = database;
    return FS_OK;
}
