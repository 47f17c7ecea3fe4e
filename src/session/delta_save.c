/* Making a table, and saving rows to it. */
#include <strings.h>

#include "formats/delta/protocol.h"
#include "session/delta_transaction.h"
#include "session/save.h"
#include "text/type_text.h"

static bool is_new(const Transaction *transaction) { return transaction->snapshot->version == NO_VERSION; }

FsStatus delta_describe(Statement *statement, const char *path, DeltaDefinition *out) {
    const Snapshot *snapshot;
    FS_TRY(path_resolve(statement->arena, path, &path, statement->err));
    FS_TRY(ON_CORE(statement, load_snapshot(statement, path, (OptionList){0}, &snapshot)));
    const TableMetadata *metadata = &snapshot->metadata;
    *out = (DeltaDefinition){metadata->schema, metadata->partition_names,
                             .comment = member_text(metadata->action, "description")};
    const char *key;
    json_t *value;
    json_object_foreach(metadata_properties(metadata->action), key, value) {
        if (json_is_string(value))
            list_push(statement->arena, &out->properties, (Option){key, json_string_value(value)});
    }
    if (snapshot->protocol) protocol_describe(statement->arena, snapshot->protocol, &out->properties);
    return FS_OK;
}

/* A writer's options that start with `delta.` are properties too. */
static FsStatus define(Transaction *transaction, const DeltaDefinition *definition, bool keeps_properties) {
    Arena *arena = transaction->arena;
    json_t *action, *value;
    const char *key;
    void *next;
    FS_TRY(draft_metadata(transaction, &action));
    if (!keeps_properties && !is_new(transaction)) {
        json_object_del(action, "description");
        json_object_foreach_safe(metadata_properties(action), next, key, value) {
            if (!strstr(key, MAPPING_PREFIX) && !strstr(key, "CommitTimestamp"))
                json_object_del(metadata_properties(action), key);
        }
    }
    OptionList properties = {0};
    LIST_EACH (option, transaction->options)
        if (strncasecmp(option->key, "delta.", strlen("delta.")) == 0) list_push(arena, &properties, *option);
    LIST_EACH (property, definition->properties) list_push(arena, &properties, *property);
    FS_TRY(change_properties(transaction, action, properties));
    json_object_set_new(action, "partitionColumns", json_of_names(definition->partition_names));
    if (definition->comment) json_object_set_new(action, "description", json_string(definition->comment));
    return transaction_set_metadata(transaction, action, type_without_notes(arena, definition->schema, MAPPING_PREFIX));
}

static bool are_same_names(NameList a, NameList b) {
    for (uint32_t i = 0; i < a.count && a.count == b.count; i++)
        if (strcasecmp(a.items[i], b.items[i]) != 0) return false;
    return a.count == b.count;
}

static FsStatus remove_all(Transaction *transaction) {
    transaction->read.is_whole_table = true;
    transaction->removed = transaction->snapshot->files;
    return transaction->removed.count > 0 ? transaction_check_removal(transaction) : FS_OK;
}

/* Of the partitions that the transaction has added to. */
static FsStatus remove_partitions(Transaction *transaction) {
    Arena *arena = transaction->arena;
    DeltaFileList old = transaction->snapshot->files;
    DeltaSource source;
    json_t *partitions = transaction->read.partitions = json_keep(arena, json_object());
    FS_TRY(point_source(transaction, transaction->added, &source));
    for (uint32_t i = 0; i < transaction->added.count; i++)
        json_object_set_new_nocheck(partitions, partition_key(arena, &source, i), json_true());
    FS_TRY(point_source(transaction, old, &source));
    for (uint32_t i = 0; i < old.count; i++)
        if (json_object_get(partitions, partition_key(arena, &source, i)))
            list_push(arena, &transaction->removed, old.items[i]);
    return FS_OK;
}

static FsStatus remove_where(Transaction *transaction, const char *sql) {
    RowClause clause = {WHEN_MATCHED, sql_expression(transaction->arena, sql), .deletes = true};
    RowCounts counts;
    FS_TRY(change_rows(transaction, &(DeltaCommand){DELTA_DELETE, .clauses = {&clause, 1}}, &counts));
    set_metric(transaction, "numDeletedRows", counts.deleted[WHEN_MATCHED]);
    set_metric(transaction, "numCopiedRows", counts.copied);
    return FS_OK;
}

static FsStatus write_and_count(Transaction *transaction, const Plan *checked) {
    uint64_t row_count = 0;
    FS_TRY(transaction_write(transaction, checked, &row_count));
    set_metric(transaction, "numFiles", transaction->added.count);
    set_metric(transaction, "numOutputRows", row_count);
    set_metric(transaction, "numOutputBytes", delta_files_size(transaction->added));
    return FS_OK;
}

static FsStatus check_adoptable(const Transaction *transaction, const DeltaDefinition *definition) {
    Arena *arena = transaction->arena;
    const TableMetadata *metadata = &transaction->metadata;
    const char *uri = path_uri(arena, transaction->snapshot->path);
    if (definition->schema) {
        bool is_same = definition->schema->field_count == metadata->schema->field_count;
        for (uint32_t i = 0; is_same && i < definition->schema->field_count; i++) {
            int32_t own = field_position(metadata->schema, definition->schema->fields[i].name);
            is_same = own >= 0 && type_same(metadata->schema->fields[own].type, definition->schema->fields[i].type);
        }
        if (!is_same)
            return fs_fail(transaction->err, "DELTA_CREATE_TABLE_SCHEME_MISMATCH",
                           "The specified schema does not match the existing schema at %s, which is %s.", uri,
                           type_to_ddl(arena, metadata->schema));
    }
    if ((definition->schema || definition->partition_names.count > 0) &&
        !are_same_names(definition->partition_names, metadata->partition_names))
        return fs_fail(transaction->err, "DELTA_CREATE_TABLE_WITH_DIFFERENT_PARTITIONING",
                       "The specified partitioning does not match the existing partitioning at %s.", uri);
    LIST_EACH (property, definition->properties) {
        const char *own = metadata_property(metadata, property->key, NULL);
        if (!own || strcmp(own, property->value) != 0)
            return fs_fail(transaction->err, "DELTA_CREATE_TABLE_WITH_DIFFERENT_PROPERTY",
                           "The property `%s` does not match the existing properties at %s.", property->key, uri);
    }
    return FS_OK;
}

static FsStatus check_empty_location(const Transaction *transaction) {
    FileInfoList entries = {0};
    const char *path = transaction->snapshot->path;
    if (folder_list(transaction->arena, transaction->query, path, &entries, transaction->err) != FS_OK &&
        !error_is(transaction->err, "PATH_NOT_FOUND"))
        return FS_FAILED;
    if (entries.count == 0) return FS_OK;
    return fs_fail(transaction->err, "DELTA_CREATE_TABLE_WITH_NON_EMPTY_LOCATION",
                   "Cannot create the table. Its location %s is not empty.", path_uri(transaction->arena, path));
}

static FsStatus refuse_options(OptionList options, FsError *err) {
    static const MissingOption missing[] = {{"replaceOn"}, {"replaceUsing"}};
    return options_refuse(options, missing, FS_COUNT_OF(missing), err);
}

static FsStatus create(Statement *statement, const char *path, const DeltaDefinition *definition, const Plan *rows,
                       OptionList options, bool replaces) {
    Arena *arena = statement->arena;
    Transaction *transaction;
    FS_TRY(refuse_options(options, statement->err));
    /* Adopting writes nothing, so it asks for no feature of a writer's. */
    const Snapshot *snapshot;
    FS_TRY(path_resolve(arena, path, &path, statement->err));
    FS_TRY(load_snapshot(statement, path, (OptionList){0}, &snapshot));
    if (snapshot->version != NO_VERSION && !replaces && !rows)
        return check_adoptable(&(Transaction){statement, arena, .err = statement->err, .snapshot = snapshot,
                                              .metadata = snapshot->metadata},
                               definition);
    FS_TRY(
        transaction_begin(statement, path, snapshot->version == NO_VERSION ? NULL : snapshot, options, &transaction));
    DeltaDefinition complete = *definition;
    if (!complete.schema && rows) complete.schema = schema_of_rows(arena, rows);
    if (!complete.schema)
        return fs_fail(statement->err, "DELTA_CREATE_EXTERNAL_TABLE_WITHOUT_TXN_LOG",
                       "There is no Delta table at %s, and the statement gives no columns for one.",
                       path_uri(arena, path));
    if (!replaces) FS_TRY(check_empty_location(transaction));
    if (transaction_is_repeat(transaction)) return FS_OK;
    FS_TRY(define(transaction, &complete, false));
    FS_TRY(remove_all(transaction));
    if (rows) FS_TRY(checked_rows(transaction, rows, NULL, &rows));
    if (rows) FS_TRY(write_and_count(transaction, rows));
    transaction->operation =
        arena_printf(arena, "%s TABLE%s", replaces ? "CREATE OR REPLACE" : "CREATE", rows ? " AS SELECT" : "");
    set_parameter(transaction, "partitionBy", json_of_names(transaction->metadata.partition_names));
    set_parameter(transaction, "description", json_string(complete.comment));
    set_parameter(transaction, "properties", json_incref(metadata_properties(transaction->metadata.action)));
    return transaction_commit(transaction);
}

FsStatus delta_create(Statement *statement, const char *path, const DeltaDefinition *definition, const Plan *rows,
                      OptionList options, bool replaces) {
    return ON_CORE(statement, create(statement, path, definition, rows, options, replaces));
}

static FsStatus fit_schema(Transaction *transaction, const Type *data, const SaveRequest *request) {
    Arena *arena = transaction->arena;
    const TableMetadata *metadata = &transaction->metadata;
    bool merges = delta_setting_is(transaction->statement, "schema.autoMerge.enabled", "true");
    const Type *merged;
    FS_TRY(option_flag(request->options, "mergeSchema", &merges, transaction->err));
    FS_TRY(merged_schema(transaction, data, request->inserts, &merged));
    const char *uri = path_uri(arena, transaction->snapshot->path);
    if (request->partition_names.count > 0 && !are_same_names(request->partition_names, metadata->partition_names))
        return fs_fail(
            transaction->err, "DELTA_METADATA_MISMATCH",
            "Partition columns do not match the partition columns of the table %s, which are %s. To change them, "
            "overwrite with the option overwriteSchema.",
            uri, json_to_text(arena, json_object_get(metadata->action, "partitionColumns")));
    if (merges || type_equal(merged, metadata->schema)) return transaction_evolve(transaction, merged);
    return fs_fail(
        transaction->err, "DELTA_METADATA_MISMATCH",
        "A schema mismatch detected when writing to the Delta table %s. To add the new columns, set "
        ".option(\"mergeSchema\", \"true\"); to replace the schema, overwrite with .option(\"overwriteSchema\", "
        "\"true\").\n\nTable schema:\n%s\nData schema:\n%s",
        uri, type_to_tree(arena, metadata->schema, 0), type_to_tree(arena, data, 0));
}

/* What an overwrite replaces. */
typedef struct Extent {
    const char *condition; /* SQL, or NULL */
    bool is_dynamic, is_whole, has_schema;
} Extent;

static FsStatus find_extent(const Transaction *transaction, const SaveRequest *request, Extent *out) {
    FsError *err = transaction->err;
    *out = (Extent){0};
    if (request->mode != SAVE_OVERWRITE) return FS_OK;
    out->condition = option_text(request->options, "replaceWhere", NULL);
    FS_TRY(overwrites_dynamically(transaction->statement, request->options, &out->is_dynamic));
    FS_TRY(option_flag(request->options, "overwriteSchema", &out->has_schema, err));
    if (out->condition && out->is_dynamic && option_text(request->options, "partitionOverwriteMode", NULL))
        return fs_fail(err, "DELTA_REPLACE_WHERE_WITH_DYNAMIC_PARTITION_OVERWRITE",
                       "`replaceWhere` and a dynamic `partitionOverwriteMode` cannot both be set.");
    out->is_dynamic &= !out->condition && transaction->metadata.partition_names.count > 0;
    if (out->is_dynamic && out->has_schema)
        return fs_fail(err, "DELTA_OVERWRITE_SCHEMA_WITH_DYNAMIC_PARTITION_OVERWRITE",
                       "`overwriteSchema` cannot be used in dynamic partition overwrite mode.");
    out->is_whole = !out->condition && !out->is_dynamic;
    out->has_schema &= out->is_whole;
    return FS_OK;
}

static FsStatus save(Transaction *transaction, const Plan *rows, const SaveRequest *request) {
    static const char *const modes[] = {"ErrorIfExists", "Append", "Overwrite", "Ignore"};
    Arena *arena = transaction->arena;
    if (!is_new(transaction) && request->mode == SAVE_ERROR_IF_EXISTS)
        return fs_fail(transaction->err, "DELTA_PATH_EXISTS",
                       "Cannot write to already existent path %s without setting OVERWRITE = 'true'.",
                       path_uri(arena, transaction->snapshot->path));
    if ((!is_new(transaction) && request->mode == SAVE_IGNORE) || transaction_is_repeat(transaction)) return FS_OK;
    Extent extent;
    bool changes_data = true;
    FS_TRY(find_extent(transaction, request, &extent));
    FS_TRY(option_flag(request->options, "dataChange", &changes_data, transaction->err));
    transaction->only_rearranges = !changes_data;
    const Type *data = schema_of_rows(arena, rows);
    if (is_new(transaction) || extent.has_schema)
        FS_TRY(define(transaction, &(DeltaDefinition){data, request->partition_names}, true));
    else
        FS_TRY(fit_schema(transaction, data, request));
    if (!changes_data && transaction->metadata.action != transaction->snapshot->metadata.action)
        return fs_fail(transaction->err, "DELTA_DATA_CHANGE_FALSE",
                       "A write with `dataChange` false cannot change the table's metadata.");
    FS_TRY(note_reads(transaction, rows));
    bool checks = !delta_setting_is(transaction->statement, "replaceWhere.constraintCheck.enabled", "false");
    FS_TRY(checked_rows(transaction, rows, checks ? extent.condition : NULL, &rows));
    if (extent.is_whole) FS_TRY(remove_all(transaction));
    if (extent.condition && !is_new(transaction)) FS_TRY(remove_where(transaction, extent.condition));
    FS_TRY(write_and_count(transaction, rows));
    if (extent.is_dynamic) FS_TRY(remove_partitions(transaction));

    transaction->operation = request->table.count == 0         ? "WRITE"
                             : request->mode == SAVE_OVERWRITE ? "CREATE OR REPLACE TABLE AS SELECT"
                             : is_new(transaction)             ? "CREATE TABLE AS SELECT"
                                                               : "WRITE";
    set_parameter(transaction, "mode", json_string(modes[request->mode]));
    set_parameter(transaction, "partitionBy", json_of_names(request->partition_names));
    set_parameter(transaction, "predicate", json_string(extent.condition));
    if (request->mode == SAVE_OVERWRITE) set_metric(transaction, "numRemovedFiles", transaction->removed.count);
    if (request->mode == SAVE_OVERWRITE)
        set_metric(transaction, "numRemovedBytes", delta_files_size(transaction->removed));
    return transaction_commit(transaction);
}

/* Of two writers that both make the table, the second starts again and finds it there. */
static FsStatus save_or_retry(Statement *statement, const Plan *rows, const SaveRequest *request) {
    Transaction *transaction;
    FS_TRY(refuse_options(request->options, statement->err));
    FS_TRY(transaction_begin(statement, request->path, NULL, request->options, &transaction));
    if (save(transaction, rows, request) == FS_OK) return FS_OK;
    if (!is_new(transaction) || !error_is(statement->err, "DELTA_PROTOCOL_CHANGED")) return FS_FAILED;
    FS_TRY(transaction_begin(statement, request->path, NULL, request->options, &transaction));
    return save(transaction, rows, request);
}

FsStatus delta_save(Statement *statement, const Plan *rows, const SaveRequest *request) {
    return ON_CORE(statement, save_or_retry(statement, rows, request));
}
