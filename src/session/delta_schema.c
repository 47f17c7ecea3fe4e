/* What a table's schema and properties may be, and how a schema grows. */
#include <strings.h>

#include "formats/delta/properties.h"
#include "formats/delta/protocol.h"
#include "formats/names.h"
#include "functions/coercion.h"
#include "io/output.h"
#include "session/delta_transaction.h"

FsStatus change_properties(const Transaction *transaction, json_t *action, OptionList changes) {
    bool allows_unknown = delta_setting_is(transaction->statement, "allowArbitraryProperties.enabled", "true");
    return properties_change(action, changes, allows_unknown, transaction->err);
}

FsStatus draft_metadata(const Transaction *transaction, json_t **out) {
    static const char prefix[] = "spark.databricks.delta.properties.defaults.";
    Arena *arena = transaction->arena;
    if (transaction->metadata.action) {
        *out = json_keep(arena, json_deep_copy(transaction->metadata.action));
        return FS_OK;
    }
    *out = json_keep(arena, json_pack("{s:s, s:{s:s, s:{}}, s:s, s:[], s:{}, s:I}", "id", unique_name(arena), "format",
                                      "provider", "parquet", "options", "schemaString", "", "partitionColumns",
                                      "configuration", "createdTime", (json_int_t)now_millis()));
    OptionList settings = config_entries(transaction->statement->query->session->config, arena), defaults = {0};
    LIST_EACH (setting, settings)
        if (strncmp(setting->key, prefix, strlen(prefix)) == 0)
            list_push(arena, &defaults,
                      (Option){arena_printf(arena, "delta.%s", setting->key + strlen(prefix)), setting->value});
    return properties_change(*out, defaults, true, transaction->err);
}

static FsStatus check_fields(const Transaction *transaction, const Type *type, bool takes_any_name) {
    Arena *arena = transaction->arena;
    FsError *err = transaction->err;
    if (type_is_interval(type))
        return fs_fail(err, "DELTA_UNSUPPORTED_DATA_TYPES", "Delta cannot store the type \"%s\".",
                       type_sql_name(arena, type));
    if (type->collation) return fs_unsupported(err, "A collation in a Delta table");
    if (type->kind < TYPE_ARRAY) return FS_OK;
    NameIndex names = name_index_of_fields(transaction->statement->access.arena, type, false);
    for (const Field *field = type->fields; field < type->fields + type->field_count; field++) {
        if (name_index_find(&names, field->name) == NAME_AMBIGUOUS)
            return fs_fail(err, "DELTA_DUPLICATE_COLUMNS_FOUND", "Found duplicate column(s) in the data to save: %s",
                           field->name);
        if (!takes_any_name && strpbrk(field->name, " ,;{}()\n\t="))
            return fs_fail(
                err, "DELTA_INVALID_CHARACTERS_IN_COLUMN_NAMES",
                "Found invalid character(s) among ' ,;{}()\\n\\t=' in the column name `%s`. Rename the column, or "
                "set the table property `" MAPPING_MODE "` to 'name'.",
                field->name);
        if (type->kind != TYPE_STRUCT && field->type->kind == TYPE_NULL)
            return fs_fail(err, "DELTA_COMPLEX_TYPE_COLUMN_CONTAINS_NULL_TYPE",
                           "Delta cannot store the type \"%s\". Cast its nulls to a type.", type_sql_name(arena, type));
        FS_TRY(check_fields(transaction, field->type, takes_any_name));
    }
    return FS_OK;
}

/* Spells them as the columns are. */
static FsStatus check_partitions(const Transaction *transaction, json_t *names, const Type *schema) {
    Arena *arena = transaction->arena;
    bool *is_taken = arena_new_array(arena, bool, schema->field_count);
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        int32_t position = field_position(schema, name);
        if (position < 0)
            return fs_fail(transaction->err, "DELTA_PARTITION_COLUMN_NOT_FOUND",
                           "Partition column `%s` not found in schema %s.", name, type_sql_name(arena, schema));
        const Field *field = &schema->fields[position];
        if (is_taken[position])
            return fs_fail(transaction->err, "DELTA_DUPLICATE_COLUMNS_FOUND", "Found duplicate partition column(s): %s",
                           name);
        if (!type_is_atomic(field->type))
            return fs_fail(transaction->err, "DELTA_INVALID_PARTITION_COLUMN_TYPE",
                           "Using column %s of type %s as a partition column is not supported.", name,
                           type_sql_name(arena, field->type));
        is_taken[position] = true;
        json_array_set_new(names, i, json_string(field->name));
    }
    if (json_array_size(names) < schema->field_count) return FS_OK;
    if (schema->field_count == 0) return fs_fail(transaction->err, "DELTA_EMPTY_DATA", "A Delta table needs a column.");
    return fs_fail(transaction->err, "DELTA_CANNOT_USE_ALL_COLUMNS_FOR_PARTITION",
                   "Cannot use all columns for partition columns.");
}

/* A generated column is computed from the others alone. */
static FsStatus check_generated(const Transaction *transaction, const Type *schema) {
    Arena *arena = transaction->arena;
    if (!type_has_note(schema, GENERATION_KEY)) return FS_OK;
    FieldList plain = {0};
    for (uint32_t i = 0; i < schema->field_count; i++)
        if (!generation_of(arena, &schema->fields[i])) list_push(arena, &plain, schema->fields[i]);
    const Plan *rows = plan_of_rows(arena, type_struct(arena, plain.items, plain.count), (BatchList){0});
    for (const Field *field = schema->fields; field < schema->fields + schema->field_count; field++) {
        const char *sql = generation_of(arena, field);
        const Expr *value;
        if (!sql) continue;
        if (resolve_over(transaction, rows, sql_expression(arena, sql), &value) != FS_OK) {
            if (error_is(transaction->err, "UNRESOLVED_COLUMN"))
                error_wrap(transaction->err, "DELTA_INVALID_GENERATED_COLUMN_REFERENCES",
                           "The generated column `%s` can use only columns that exist and are not generated.",
                           field->name);
            return FS_FAILED;
        }
        if (!depends_on_row_alone(value))
            return fs_fail(transaction->err, "DELTA_NON_DETERMINISTIC_EXPRESSION_IN_GENERATED_COLUMN",
                           "The generated column `%s` must depend on its row and on built-in functions alone.",
                           field->name);
        if (!type_same(value->type, field->type))
            return fs_fail(transaction->err, "DELTA_GENERATED_COLUMNS_EXPR_TYPE_MISMATCH",
                           "The expression type of the generated column %s is %s, but the column type is %s.",
                           field->name, type_sql_name(arena, value->type), type_sql_name(arena, field->type));
    }
    return FS_OK;
}

FsStatus transaction_set_metadata(Transaction *transaction, json_t *action, const Type *schema) {
    Arena *arena = transaction->arena;
    const TableMetadata *old = &transaction->snapshot->metadata;
    TableMetadata *changed = &transaction->metadata;
    FS_TRY(check_partitions(transaction, json_object_get(action, "partitionColumns"), schema));
    FS_TRY(metadata_with_schema(arena, action, schema, old->action && old->mapping == MAPPING_NONE, changed,
                                transaction->err));
    if (old->action && old->mapping != changed->mapping &&
        (old->mapping != MAPPING_NONE || changed->mapping != MAPPING_BY_NAME))
        return fs_fail(transaction->err, "DELTA_UNSUPPORTED_COLUMN_MAPPING_MODE_CHANGE",
                       "The column mapping mode can change only from 'none' to 'name'.");
    FS_TRY(check_fields(transaction, schema, changed->mapping != MAPPING_NONE));
    FS_TRY(check_generated(transaction, schema));
    return protocol_raise(arena, &transaction->protocol, changed, transaction->err);
}

const Type *schema_of_rows(Arena *arena, const Plan *rows) {
    return type_as_nullable(arena, type_without_notes(arena, plan_schema(arena, rows), "delta."));
}

static FsStatus merge_types(const Transaction *transaction, const Field *own, const Type *data, bool casts,
                            const Type **out) {
    Arena *arena = transaction->arena;
    const Type *type = *out = own->type;
    if (type->kind == TYPE_NULL) *out = data;
    if (type->kind == TYPE_NULL || data->kind == TYPE_NULL) return FS_OK;
    if (type->kind != data->kind || type->kind < TYPE_ARRAY) {
        if (casts || type_equal(type, data)) return FS_OK;
        /* Parquet stores these three alike. */
        if (type_is_integral(type) && type_is_integral(data) && FS_MAX(type->kind, data->kind) <= TYPE_INT) {
            if (data->kind > type->kind) *out = data;
            return FS_OK;
        }
        if (metadata_flag(&transaction->metadata, "delta.enableTypeWidening"))
            return fs_unsupported(transaction->err, "Widening the type of the Delta column `%s`", own->name);
        return fs_fail(transaction->err, "DELTA_FAILED_TO_MERGE_FIELDS",
                       "Failed to merge fields '%s' and '%s'. The table has the type \"%s\", and the data has \"%s\".",
                       own->name, own->name, type_sql_name(arena, type), type_sql_name(arena, data));
    }
    NameIndex names = name_index_of_fields(transaction->statement->access.arena, type, false);
    FieldList fields = {arena_copy(arena, type->fields, type->field_count * sizeof(Field)), type->field_count};
    for (uint32_t i = 0; i < data->field_count; i++) {
        int32_t position = type->kind == TYPE_STRUCT ? name_index_find(&names, data->fields[i].name) : (int32_t)i;
        if (position < 0) {
            list_push(arena, &fields, data->fields[i]);
            continue;
        }
        Field field = {type->kind == TYPE_STRUCT ? type->fields[position].name : own->name,
                       type->fields[position].type};
        FS_TRY(merge_types(transaction, &field, data->fields[i].type, casts, &fields.items[position].type));
    }
    Type *merged = arena_copy(arena, type, sizeof(Type));
    merged->fields = fields.items;
    merged->field_count = fields.count;
    *out = merged;
    return FS_OK;
}

FsStatus merged_schema(const Transaction *transaction, const Type *data, bool casts, const Type **out) {
    const char *repeated = repeated_name(transaction->statement, data);
    if (repeated)
        return fs_fail(transaction->err, "DELTA_DUPLICATE_COLUMNS_FOUND",
                       "Found duplicate column(s) in the data to save: %s", repeated);
    return merge_types(transaction, &(Field){"", transaction->metadata.schema}, data, casts, out);
}

FsStatus transaction_evolve(Transaction *transaction, const Type *schema) {
    json_t *action;
    if (type_equal(schema, transaction->metadata.schema)) return FS_OK;
    FS_TRY(draft_metadata(transaction, &action));
    return transaction_set_metadata(transaction, action, schema);
}
