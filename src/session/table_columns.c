/* The columns of a table: their checks, their defaults, and the casts of what is stored in them. */
#include "formats/source.h"
#include "session/delta_transaction.h"
#include "session/save.h"
#include "session/tables.h"
#include "text/metadata.h"

enum { MAX_BUCKETS = 100000 };

FsStatus cast_for_table(Statement *statement, const Table *table, Plan *rows, const Type *schema,
                        FieldMatching matching, const Plan **out) {
    Plan *store = plan_new(statement->arena, PLAN_STORE, rows);
    store->name = table_full_name(statement->arena, table);
    store->store.schema = schema;
    store->store.matching = matching;
    store->store.casts_freely = table_is_delta(table);
    return query_resolve(statement->query, store, NULL, out, statement->err);
}

static const Expr *written_default(Statement *statement, const Field *column) {
    const char *text = metadata_text(statement->arena, column->metadata, DEFAULT_KEY);
    return text ? sql_expression(statement->arena, text) : NULL;
}

const Expr *default_value(Statement *statement, const Field *column) {
    const Expr *value = written_default(statement, column);
    return value ? cast_to(statement, value, column->type) : typed_null(statement->arena, column->type);
}

static FsStatus check_default(Statement *statement, const Table *table, const Field *column) {
    const Expr *value = written_default(statement, column);
    const Plan *plan;
    if (!value) return FS_OK;
    Plan *select = select_of(statement, ARGS(value), NULL);
    const char *condition = NULL;
    if (query_resolve(statement->query, select, NULL, &plan, statement->err) != FS_OK)
        condition = "INVALID_DEFAULT_VALUE.UNRESOLVED_EXPRESSION";
    else if (exprs_contain(plan->exprs, EXPR_SUBQUERY))
        return fs_fail(statement->err, "INVALID_DEFAULT_VALUE.SUBQUERY_EXPRESSION",
                       "The default of `%s` has a subquery.", column->name);
    else if (cast_for_table(statement, table, select, type_struct(statement->arena, column, 1), MATCH_POSITIONS,
                            &plan) != FS_OK ||
             query_collect(statement->query, plan, &(BatchList){0}, statement->err) != FS_OK)
        condition = "INVALID_DEFAULT_VALUE.DATA_TYPE";
    if (condition && !error_is_fatal(statement->err))
        error_wrap(statement->err, condition, "The column `%s` cannot have this default.", column->name);
    return condition ? FS_FAILED : FS_OK;
}

static FsStatus respell(Statement *statement, const Table *table, const char *role, NameList *names) {
    NameList columns = field_names(statement, table->schema), respelt = {0};
    LIST_EACH (name, *names) {
        int32_t position = position_of(statement, columns, *name);
        if (position < 0)
            return fs_fail(statement->err, "COLUMN_NOT_DEFINED_IN_TABLE",
                           "The %s column `%s` is not defined in table %s.", role, *name,
                           table_full_name(statement->arena, table));
        if (position_of(statement, respelt, *name) >= 0) return fail_repeated_column(statement, *name);
        list_push(statement->arena, &respelt, columns.items[position]);
    }
    *names = respelt;
    return FS_OK;
}

static FsStatus check_buckets(Statement *statement, Table *table) {
    if (table->bucket_names.count == 0 && table->sort_names.count > 0)
        return fs_fail(statement->err, "SORT_BY_WITHOUT_BUCKETING", "sortBy must be used together with bucketBy.");
    if (table->bucket_names.count == 0) return FS_OK;
    if (table_is_delta(table))
        return fs_fail(statement->err, "DELTA_OPERATION_NOT_ALLOWED", "A Delta table cannot have buckets.");
    if (table->bucket_count < 1 || table->bucket_count > MAX_BUCKETS)
        return fs_fail(statement->err, "INVALID_BUCKET_COUNT", "The number of buckets must be from 1 to %d, not %d.",
                       MAX_BUCKETS, table->bucket_count);
    FS_TRY(respell(statement, table, "bucket", &table->bucket_names));
    return respell(statement, table, "sort", &table->sort_names);
}

/* The partition columns go last, and any column can be null. */
static FsStatus lay_out_files(Statement *statement, Table *table) {
    Arena *arena = statement->arena;
    const Type *schema = type_as_nullable(arena, table->schema);
    NameList columns = field_names(statement, schema);
    FieldList fields = {0};
    for (const Field *field = schema->fields; field < schema->fields + schema->field_count; field++) {
        if (metadata_text(arena, field->metadata, GENERATION_KEY))
            return fs_fail(statement->err, "UNSUPPORTED_FEATURE.TABLE_OPERATION",
                           "Only a Delta table can have a generated column, such as `%s`.", field->name);
        if (position_of(statement, table->partition_names, field->name) < 0) list_push(arena, &fields, *field);
    }
    if (fields.count == 0 && table->partition_names.count > 0)
        return fs_fail(statement->err, "ALL_PARTITION_COLUMNS_NOT_ALLOWED",
                       "Cannot use all columns for partition columns.");
    const Encoder *unused;
    FS_TRY(encoder_open(statement->access.arena, table->provider, type_struct(arena, fields.items, fields.count),
                        (OptionList){0}, statement->query->settings, &unused, statement->err));
    LIST_EACH (name, table->partition_names) {
        const Field *field = &schema->fields[position_of(statement, columns, *name)];
        FS_TRY(check_partition_type(statement, *name, field->type));
        list_push(arena, &fields, *field);
    }
    table->schema = type_struct(arena, fields.items, fields.count);
    return FS_OK;
}

FsStatus check_columns(Statement *statement, Table *table) {
    const char *repeated = repeated_name(statement, table->schema);
    if (repeated) return fail_repeated_column(statement, repeated);
    FS_TRY(respell(statement, table, "partition", &table->partition_names));
    FS_TRY(check_buckets(statement, table));
    for (uint32_t i = 0; i < table->schema->field_count; i++)
        FS_TRY(check_default(statement, table, &table->schema->fields[i]));
    return table_is_delta(table) ? FS_OK : lay_out_files(statement, table);
}
