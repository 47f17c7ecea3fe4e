/* ALTER TABLE, which changes only the log. */
#include <inttypes.h>
#include <strings.h>

#include "session/delta_transaction.h"
#include "text/number_text.h"

typedef struct Alterer {
    Transaction *transaction;
    Arena *arena;
    FsError *err;
    const Command *command;
    const TableCommand *alter;
    json_t *action;
} Alterer;

static FsStatus fail_no_field(const Alterer *alterer, const char *name) {
    return fs_fail(alterer->err, "UNRESOLVED_COLUMN.WITH_SUGGESTION", "The table has no column or field `%s` there.",
                   name);
}

static FsStatus fail_taken(const Alterer *alterer, const char *name) {
    return fs_fail(alterer->err, "FIELD_ALREADY_EXISTS", "The column or field `%s` already exists.", name);
}

static int32_t position_among(FieldList fields, const char *name) {
    return field_position(&(Type){TYPE_STRUCT, .field_count = fields.count, .fields = fields.items}, name);
}

static FsStatus insert_field(const Alterer *alterer, FieldList *fields, Field field, const ColumnPlace *place) {
    int32_t before = place->is_first ? -1
                     : place->after  ? position_among(*fields, place->after)
                                     : (int32_t)fields->count - 1;
    if (place->after && before < 0) return fail_no_field(alterer, place->after);
    if (position_among(*fields, field.name) >= 0) return fail_taken(alterer, field.name);
    list_push(alterer->arena, fields, field);
    Field *slot = fields->items + before + 1;
    memmove(slot + 1, slot, (size_t)(fields->items + fields->count - 1 - slot) * sizeof(Field));
    *slot = field;
    return FS_OK;
}

static Field take_field(FieldList *fields, int32_t position) {
    Field field = fields->items[position];
    memmove(fields->items + position, fields->items + position + 1,
            (--fields->count - (uint32_t)position) * sizeof(Field));
    return field;
}

static FsStatus add_field(const Alterer *alterer, FieldList *fields, const ColumnPlace *place) {
    const Field *field = &alterer->alter->given.schema->fields[place - alterer->alter->places.items];
    if (field->nullable && !generation_of(alterer->arena, field)) return insert_field(alterer, fields, *field, place);
    return fs_fail(alterer->err, "DELTA_OPERATION_NOT_ALLOWED",
                   "A column that is added cannot be NOT NULL or generated.");
}

static FsStatus change_field(const Alterer *alterer, Field *field, const Field *change) {
    field->metadata = metadata_merge(alterer->arena, field->metadata, change->metadata);
    if (!change->type || type_same(change->type, field->type)) return FS_OK;
    if (metadata_flag(&alterer->transaction->metadata, "delta.enableTypeWidening"))
        return fs_unsupported(alterer->err, "Widening the type of the Delta column `%s`", field->name);
    return fs_fail(alterer->err, "DELTA_UNSUPPORTED_ALTER_TABLE_CHANGE_COL_OP",
                   "The type of the column `%s` cannot change.", field->name);
}

/* `new_name` is NULL for a column that is dropped. */
static FsStatus rename_partition(const Alterer *alterer, const char *name, const char *new_name) {
    json_t *names = json_object_get(alterer->action, "partitionColumns");
    for (size_t i = 0; i < json_array_size(names); i++) {
        if (strcasecmp(json_string_value(json_array_get(names, i)), name) != 0) continue;
        if (!new_name)
            return fs_fail(alterer->err, "DELTA_UNSUPPORTED_DROP_PARTITION_COLUMN",
                           "The partition column `%s` cannot be dropped.", name);
        json_array_set_new(names, i, json_string(new_name));
    }
    return FS_OK;
}

/* Files keep the old name, so it takes column mapping to tell them apart. */
static FsStatus rename_or_drop(const Alterer *alterer, FieldList *fields, int32_t position, const ColumnPlace *place) {
    const char *new_name = alterer->command->new_name.count > 0 ? alterer->command->new_name.items[0] : NULL;
    if (alterer->transaction->metadata.mapping == MAPPING_NONE)
        return fs_fail(alterer->err, new_name ? "DELTA_UNSUPPORTED_RENAME_COLUMN" : "DELTA_UNSUPPORTED_DROP_COLUMN",
                       "To rename or drop a column, first set the table property `" MAPPING_MODE "` to 'name'.");
    if (place->parent.count == 0) FS_TRY(rename_partition(alterer, place->name, new_name));
    if (new_name && position_among(*fields, new_name) >= 0) return fail_taken(alterer, new_name);
    if (new_name)
        fields->items[position].name = new_name;
    else
        take_field(fields, position);
    if (fields->count > 0) return FS_OK;
    return fs_fail(alterer->err, "DELTA_DROP_COLUMN_ON_SINGLE_FIELD_SCHEMA",
                   "The last column or field cannot be dropped.");
}

static FsStatus edit_fields(const Alterer *alterer, FieldList *fields, const ColumnPlace *place) {
    Alteration alteration = alterer->alter->alteration;
    if (alteration == ALTER_ADD_COLUMNS) return add_field(alterer, fields, place);
    int32_t position = position_among(*fields, place->name);
    if (position < 0) return alterer->command->if_exists ? FS_OK : fail_no_field(alterer, place->name);
    if (alteration == ALTER_COLUMN) return change_field(alterer, &fields->items[position], alterer->alter->column);
    if (alteration == ALTER_MOVE_COLUMN) return insert_field(alterer, fields, take_field(fields, position), place);
    if (alteration != ALTER_DROP_NOT_NULL) return rename_or_drop(alterer, fields, position, place);
    fields->items[position].nullable = true;
    return FS_OK;
}

/* A path leads through an array by `element`, and through a map by `key` or `value`. */
static FsStatus edit_type(const Alterer *alterer, const Type **type, const ColumnPlace *place, uint32_t depth) {
    Type *copy = arena_copy(alterer->arena, *type, sizeof(Type));
    FieldList fields = {arena_copy(alterer->arena, copy->fields, copy->field_count * sizeof(Field)), copy->field_count};
    if (depth == place->parent.count) {
        if (copy->kind != TYPE_STRUCT) return fail_no_field(alterer, place->name);
        FS_TRY(edit_fields(alterer, &fields, place));
    } else {
        int32_t position = position_among(fields, place->parent.items[depth]);
        if (position < 0 || fields.items[position].type->kind < TYPE_ARRAY)
            return fail_no_field(alterer, place->parent.items[depth]);
        FS_TRY(edit_type(alterer, &fields.items[position].type, place, depth + 1));
    }
    copy->fields = fields.items;
    copy->field_count = fields.count;
    *type = copy;
    return FS_OK;
}

static FsStatus check_constraints_resolve(const Alterer *alterer, const Type *schema) {
    const Plan *no_rows = plan_of_rows(alterer->arena, schema, (BatchList){0});
    const char *key;
    const Expr *unused;
    json_t *sql;
    json_object_foreach(metadata_properties(alterer->action), key, sql) {
        if (strncmp(key, CONSTRAINT_PREFIX, strlen(CONSTRAINT_PREFIX)) != 0 || !json_is_string(sql) ||
            resolve_over(alterer->transaction, no_rows, sql_expression(alterer->arena, json_string_value(sql)),
                         &unused) == FS_OK)
            continue;
        if (!error_is_fatal(alterer->err))
            error_wrap(alterer->err, "DELTA_CONSTRAINT_DEPENDENT_COLUMN_CHANGE", "The constraint `%s` uses the column.",
                       key + strlen(CONSTRAINT_PREFIX));
        return FS_FAILED;
    }
    return FS_OK;
}

static FsStatus check_existing_rows(const Alterer *alterer, const char *sql) {
    Transaction *transaction = alterer->transaction;
    Arena *arena = alterer->arena;
    DeltaSource *source = arena_new(arena, DeltaSource);
    const Expr *condition = sql_expression(arena, sql), *resolved;
    FS_TRY(point_source(transaction, transaction->snapshot->files, source));
    const Plan *plan = scan_of(transaction, source);
    FS_TRY(resolve_over(transaction, plan, condition, &resolved));
    if (resolved->type->kind != TYPE_BOOLEAN)
        return fs_fail(alterer->err, "DELTA_NON_BOOLEAN_CHECK_CONSTRAINT",
                       "The CHECK constraint (%s) should be a boolean expression.", sql);
    if (!depends_on_row_alone(resolved))
        return fs_fail(alterer->err, "DELTA_UNSUPPORTED_EXPRESSION_CHECK_CONSTRAINT",
                       "The CHECK constraint (%s) must depend on its row and on built-in functions alone.", sql);
    int64_t count;
    FS_TRY(
        resolve_plan(transaction, filtered(arena, plan_resolved(arena, plan), is_not_true(arena, condition)), &plan));
    FS_TRY(OFF_CORE(transaction->statement, count_rows(transaction->statement, plan, &count)));
    transaction->read.probe = plan;
    transaction->read.probed = source;
    if (count == 0) return FS_OK;
    return fs_fail(alterer->err, "DELTA_NEW_CHECK_CONSTRAINT_VIOLATION",
                   "%" PRId64 " rows in %s violate the new CHECK constraint (%s).", count,
                   path_uri(arena, transaction->snapshot->path), sql);
}

static FsStatus change_constraint(const Alterer *alterer) {
    const char *name = alterer->command->key, *sql = alterer->alter->condition_text;
    char *key = arena_printf(alterer->arena, CONSTRAINT_PREFIX "%s", name);
    for (char *next = key; *next; next++) *next = ascii_lower(*next);
    json_t *properties = metadata_properties(alterer->action);
    set_parameter(alterer->transaction, "name", json_string(name));
    set_parameter(alterer->transaction, "expr", json_string(sql ? sql : member_text(properties, key)));
    if (!sql) {
        if (json_object_del(properties, key) == 0 || alterer->command->if_exists) return FS_OK;
        return fs_fail(alterer->err, "DELTA_CONSTRAINT_DOES_NOT_EXIST", "Cannot drop nonexistent constraint %s.", name);
    }
    if (json_object_get(properties, key))
        return fs_fail(alterer->err, "DELTA_CONSTRAINT_ALREADY_EXISTS",
                       "Constraint '%s' already exists. Please delete the old constraint first.", name);
    if (json_object_set_new(properties, key, json_string(sql)) != 0)
        return fs_unsupported(alterer->err, "A constraint that is not UTF-8");
    return check_existing_rows(alterer, sql);
}

static FsStatus alter_properties(const Alterer *alterer) {
    const Table *given = &alterer->alter->given;
    if (given->comment) json_object_set_new(alterer->action, "description", json_string(given->comment));
    if (given->properties.count > 0 && !given->properties.items[0].value)
        alterer->transaction->operation = "UNSET TBLPROPERTIES";
    set_parameter(alterer->transaction, "properties", json_of_options(given->properties));
    return change_properties(alterer->transaction, alterer->action, given->properties);
}

static FsStatus alter_table(Statement *statement, const char *path) {
    static const char *const operations[] = {
        [ALTER_PROPERTIES] = "SET TBLPROPERTIES",   [ALTER_ADD_COLUMNS] = "ADD COLUMNS",
        [ALTER_COLUMN] = "CHANGE COLUMN",           [ALTER_RENAME_COLUMN] = "RENAME COLUMN",
        [ALTER_DROP_COLUMNS] = "DROP COLUMNS",      [ALTER_DROP_NOT_NULL] = "CHANGE COLUMN",
        [ALTER_MOVE_COLUMN] = "CHANGE COLUMN",      [ALTER_ADD_CONSTRAINT] = "ADD CONSTRAINT",
        [ALTER_DROP_CONSTRAINT] = "DROP CONSTRAINT"};
    Alterer alterer = {NULL, statement->arena, statement->err, statement->command, statement->command->table};
    Alteration alteration = alterer.alter->alteration;
    if (!operations[alteration])
        return fs_fail(statement->err, "DELTA_CANNOT_SET_LOCATION_ON_PATH_IDENTIFIER",
                       "Cannot change the location of a table that is named by its path.");
    FS_TRY(transaction_begin(statement, path, NULL, (OptionList){0}, &alterer.transaction));
    Transaction *transaction = alterer.transaction;
    const Type *schema = transaction->metadata.schema;
    if (!schema) return fail_no_delta_table(statement->arena, path, statement->err);
    transaction->app_id = NULL;
    transaction->operation = operations[alteration];
    FS_TRY(draft_metadata(transaction, &alterer.action));
    if (alteration == ALTER_PROPERTIES) FS_TRY(alter_properties(&alterer));
    if (alteration >= ALTER_ADD_CONSTRAINT) FS_TRY(change_constraint(&alterer));
    NameList names = {0};
    LIST_EACH (place, alterer.alter->places) {
        FS_TRY(edit_type(&alterer, &schema, place, 0));
        list_push(statement->arena, &names, place->name);
    }
    if (names.count > 0) set_parameter(transaction, "columns", json_of_names(names));
    if (alteration == ALTER_RENAME_COLUMN || alteration == ALTER_DROP_COLUMNS)
        FS_TRY(check_constraints_resolve(&alterer, schema));
    FS_TRY(transaction_set_metadata(transaction, alterer.action, schema));
    return transaction_commit(transaction);
}

FsStatus delta_alter(Statement *statement, const char *path) {
    return ON_CORE(statement, alter_table(statement, path));
}
