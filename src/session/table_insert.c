/* INSERT, and the writers of DataFrames that mean the same. */
#include <strings.h>

#include "plan/expr_print.h"
#include "session/delta.h"
#include "session/save.h"
#include "session/tables.h"
#include "text/metadata.h"

typedef struct Insertion {
    Statement *statement;
    const Table *table;
    const TableCommand *command;
    PartitionValues fixed;
    NameIndex columns; /* the table's */
} Insertion;

/* The value that the PARTITION clause gives a column, or NULL. */
static const Expr *fixed_value(const Insertion *insertion, const char *column) {
    int32_t position = position_of(insertion->statement, insertion->table->partition_names, column);
    return position < 0 ? NULL : insertion->fixed.values.items[position];
}

static FsStatus check_file_partitions(const Insertion *insertion, const PartitionSpec *spec) {
    Statement *statement = insertion->statement;
    uint32_t leading, fixed_count = 0;
    partition_prefix(statement, &insertion->fixed, &leading);
    LIST_EACH (value, insertion->fixed.values) fixed_count += *value != NULL;
    if (spec->names.count > 0 && spec->names.count != insertion->table->partition_names.count)
        return fs_fail(statement->err, "_LEGACY_ERROR_TEMP_1169", "PARTITION must name all partition columns of %s.",
                       table_full_name(statement->arena, insertion->table));
    if (fixed_count == leading) return FS_OK;
    return fs_fail(statement->err, "_LEGACY_ERROR_TEMP_3079",
                   "A partition column with a value cannot come after one without.");
}

static FsStatus begin(Statement *statement, const Table *table, const TableCommand *command, Insertion *out) {
    const PartitionSpec *spec = command->partitions.count ? command->partitions.items : &(PartitionSpec){0};
    *out = (Insertion){
        statement, table, command,
        .columns = name_index_of_fields(statement->access.arena, table->schema, statement->access.case_sensitive)};
    FS_TRY(resolve_partition_spec(statement, table, spec, &out->fixed));
    return table_is_delta(table) ? FS_OK : check_file_partitions(out, spec);
}

/* The columns that the query's stand for, in order, unless they go by name. */
static NameList target_columns(const Insertion *insertion) {
    NameList targets = {0};
    if (insertion->command->columns.count > 0) return insertion->command->columns;
    NameList columns = field_names(insertion->statement, insertion->table->schema);
    LIST_EACH (column, columns)
        if (!fixed_value(insertion, *column)) list_push(insertion->statement->arena, &targets, *column);
    return targets;
}

static bool is_default_keyword(const Expr *expr) {
    return expr->kind == EXPR_NAME && expr->parts.count == 1 && strcasecmp(expr->parts.items[0], "DEFAULT") == 0;
}

/* DEFAULT can be a whole item of the query's VALUES or select list. */
static const Plan *with_defaults(const Insertion *insertion, const Plan *query) {
    Statement *statement = insertion->statement;
    Plan *root = plan_copy(statement->arena, query), *node = root;
    while ((node->kind == PLAN_ALIAS || node->kind == PLAN_WITH) && node->inputs.count > 0) {
        Plan **input = &node->inputs.items[node->inputs.count - 1];
        node = *input = plan_copy(statement->arena, *input);
    }
    if (node->kind != PLAN_INLINE_TABLE && node->kind != PLAN_PROJECT) return query;
    NameList targets = target_columns(insertion);
    uint32_t width = node->kind == PLAN_PROJECT ? node->exprs.count : node->row_width;
    node->exprs = exprs_concatenate(statement->arena, node->exprs, (ExprList){0});
    for (uint32_t i = 0; i < node->exprs.count && width == targets.count; i++) {
        if (!is_default_keyword(node->exprs.items[i])) continue;
        int32_t position = name_index_find(&insertion->columns, targets.items[i % width]);
        if (position >= 0) node->exprs.items[i] = default_value(statement, &insertion->table->schema->fields[position]);
    }
    return root;
}

static FsStatus check_arity(const Insertion *insertion, NameList targets, NameList given) {
    Arena *arena = insertion->statement->arena;
    if (targets.count == given.count) return FS_OK;
    return fs_fail(insertion->statement->err,
                   given.count > targets.count ? "INSERT_COLUMN_ARITY_MISMATCH.TOO_MANY_DATA_COLUMNS"
                   : table_is_delta(insertion->table) && insertion->command->columns.count == 0
                       ? "DELTA_INSERT_COLUMN_ARITY_MISMATCH"
                       : "INSERT_COLUMN_ARITY_MISMATCH.NOT_ENOUGH_DATA_COLUMNS",
                   "Cannot write to %s: the table takes %u columns, and the data has %u.",
                   table_full_name(arena, insertion->table), targets.count, given.count);
}

/* The name in the table of each column of the rows. Further ones are for a Delta table to take or refuse. */
static FsStatus name_columns(const Insertion *insertion, const Plan *rows, NameList *out) {
    Statement *statement = insertion->statement;
    const TableCommand *command = insertion->command;
    NameList given = field_names(statement, plan_schema(statement->arena, rows));
    bool may_grow = table_is_delta(insertion->table) && command->columns.count == 0;
    *out = command->by_name ? given : target_columns(insertion);
    while (may_grow && out->count < given.count) list_push(statement->arena, out, given.items[out->count]);
    NameIndex index = index_of_names(statement, *out);
    LIST_EACH (name, *out) {
        bool is_known = name_index_find(&insertion->columns, *name) >= 0;
        if (name_index_find(&index, *name) == NAME_AMBIGUOUS) return fail_repeated_column(statement, *name);
        if (!is_known && command->columns.count > 0)
            return fs_fail(statement->err, "UNRESOLVED_COLUMN.WITH_SUGGESTION", "The table %s has no column `%s`.",
                           table_full_name(statement->arena, insertion->table), *name);
        if ((!is_known && !may_grow) || fixed_value(insertion, *name))
            return fs_fail(statement->err, "INCOMPATIBLE_DATA_FOR_TABLE.EXTRA_COLUMNS",
                           "Cannot write the extra column `%s` to the table %s.", *name,
                           table_full_name(statement->arena, insertion->table));
    }
    return check_arity(insertion, *out, given);
}

/* The rows with the table's columns. Generated ones that are not given are left out. */
static FsStatus arrange(const Insertion *insertion, const Plan *rows, const Plan **out) {
    Statement *statement = insertion->statement;
    Arena *arena = statement->arena;
    const Type *schema = insertion->table->schema;
    NameList names;
    FieldList fields = {0};
    ExprList values = {0};
    FS_TRY(name_columns(insertion, rows, &names));
    NameIndex given = index_of_names(statement, names);
    for (const Field *field = schema->fields; field < schema->fields + schema->field_count; field++) {
        int32_t position = name_index_find(&given, field->name);
        const Expr *value =
            position >= 0 ? syntax_resolved(arena, rows->output.items[position]) : fixed_value(insertion, field->name);
        if (!value && metadata_text(arena, field->metadata, GENERATION_KEY)) continue;
        list_push(arena, &values, syntax_alias(arena, value ? value : default_value(statement, field), field->name));
        list_push(arena, &fields, *field);
    }
    for (uint32_t i = 0; i < names.count; i++) {
        if (name_index_find(&insertion->columns, names.items[i]) >= 0) continue;
        list_push(arena, &values, syntax_resolved(arena, rows->output.items[i]));
        list_push(arena, &fields, (Field){names.items[i], rows->output.items[i]->type, true});
    }
    const TableCommand *command = insertion->command;
    FieldMatching matching = command->by_name ? MATCH_NAMES : command->columns.count ? MATCH_LISTED : MATCH_POSITIONS;
    return cast_for_table(statement, insertion->table, select_of(statement, values, plan_resolved(arena, rows)),
                          type_struct(arena, fields.items, fields.count), matching, out);
}

static FsStatus is_dynamic(const Insertion *insertion, bool *out) {
    const TableCommand *command = insertion->command;
    bool has_open_column = false;
    OptionList options = options_join(insertion->statement->arena, insertion->table->options, command->write_options);
    FS_TRY(overwrites_dynamically(insertion->statement, options, out));
    LIST_EACH (value, insertion->fixed.values) has_open_column |= !*value;
    *out = (*out || command->is_dynamic) && has_open_column && !command->condition;
    return FS_OK;
}

/* The SQL of the rows that an overwrite replaces, or NULL for all. */
static FsStatus replaced_rows_text(const Insertion *insertion, const char **out) {
    Statement *statement = insertion->statement;
    const Expr *condition = insertion->command->condition;
    if ((*out = insertion->command->condition_text)) return FS_OK;
    LIST_EACH (name, insertion->table->partition_names) {
        const Expr *value = fixed_value(insertion, *name);
        if (!value) continue;
        const Expr *test = syntax_call(statement->arena, "<=>", ARGS(syntax_name(statement->arena, *name), value));
        condition = condition ? syntax_call(statement->arena, "and", ARGS(condition, test)) : test;
    }
    if (!condition) return FS_OK;
    const Plan *plan;
    Plan *no_rows =
        plan_resolved(statement->arena, plan_of_rows(statement->arena, insertion->table->schema, (BatchList){0}));
    FS_TRY(
        query_resolve(statement->query, select_of(statement, ARGS(condition), no_rows), NULL, &plan, statement->err));
    return expr_to_sql(statement->arena, expr_unaliased(plan->exprs.items[0]), statement->query->settings, out,
                       statement->err);
}

static FsStatus insert_into_delta(const Insertion *insertion, const Plan *rows) {
    Statement *statement = insertion->statement;
    const TableCommand *command = insertion->command;
    SaveRequest save = {"delta", insertion->table->location, .inserts = true, .mode = command->mode};
    save.options = options_without(statement->arena, command->write_options, "partitionOverwriteMode");
    if (command->mode != SAVE_OVERWRITE) return delta_save(statement, rows, &save);
    bool dynamic;
    const char *replaced = NULL;
    FS_TRY(is_dynamic(insertion, &dynamic));
    if (!dynamic) FS_TRY(replaced_rows_text(insertion, &replaced));
    if (replaced) list_push(statement->arena, &save.options, (Option){"replaceWhere", replaced});
    list_push(statement->arena, &save.options, (Option){"partitionOverwriteMode", dynamic ? "dynamic" : "static"});
    return delta_save(statement, rows, &save);
}

/* Plain files cannot lose some of their rows, so those that stay are written again. */
static FsStatus add_kept_rows(const Insertion *insertion, const Plan **rows) {
    Statement *statement = insertion->statement;
    Arena *arena = statement->arena;
    Plan *kept = plan_new(arena, PLAN_FILTER, named_table(statement));
    kept->condition = syntax_call(arena, "when",
                                  ARGS(insertion->command->condition, typed_integer(arena, &type_boolean, false),
                                       typed_integer(arena, &type_boolean, true)));
    Plan *all = plan_new(arena, PLAN_SET, kept);
    list_push(arena, &all->inputs, plan_resolved(arena, *rows));
    all->set.op = SET_UNION;
    all->set.all = true;
    return query_resolve(statement->query, all, NULL, rows, statement->err);
}

static FsStatus insert_into_files(const Insertion *insertion, const Plan *rows) {
    Statement *statement = insertion->statement;
    const Table *table = insertion->table;
    const TableCommand *command = insertion->command;
    TableWrite write = {rows, command->write_options, PUBLISH_ADD, .notes_partitions = true};
    uint32_t fixed_count;
    const char *prefix = partition_prefix(statement, &insertion->fixed, &fixed_count);
    if (fixed_count > 0 && fixed_count == table->partition_names.count)
        list_push(statement->arena, &write.partitions, prefix);
    if (command->mode != SAVE_OVERWRITE) return write_table_files(statement, table, &write);

    bool dynamic;
    NameList replaced = {0};
    FS_TRY(is_dynamic(insertion, &dynamic));
    if (command->condition && fixed_count > 0) return fs_unsupported(statement->err, "REPLACE WHERE with PARTITION");
    if (command->condition) FS_TRY(add_kept_rows(insertion, &write.rows));
    write.mode = dynamic || fixed_count > 0 ? PUBLISH_REPLACE_FOLDERS : PUBLISH_REPLACE_ALL;
    if (!dynamic && fixed_count > 0) write.emptied = (NameList){&prefix, 1};
    if (!dynamic) FS_TRY(matching_partitions(statement, table, &insertion->fixed, &replaced));
    FS_TRY(write_table_files(statement, table, &write));
    return catalog_change_partitions(&statement->access, table, names_except(statement, replaced, write.partitions),
                                     (NameList){0});
}

static FsStatus finish(const Insertion *insertion, const Plan *rows) {
    bool is_delta = table_is_delta(insertion->table), merges = false;
    if (is_delta && insertion->command->by_name && insertion->command->partitions.count == 0)
        FS_TRY(option_flag(insertion->command->write_options, "mergeSchema", &merges, insertion->statement->err));
    if (!merges) FS_TRY(arrange(insertion, rows, &rows));
    return (is_delta ? insert_into_delta : insert_into_files)(insertion, rows);
}

FsStatus insert_rows(Statement *statement, const Table *table, const TableCommand *insert, const Plan *rows) {
    Insertion insertion;
    FS_TRY(begin(statement, table, insert, &insertion));
    return finish(&insertion, rows);
}

FsStatus run_insert(Statement *statement) {
    const TableCommand *insert = statement->command->table;
    Table *table;
    Insertion insertion;
    const Plan *rows = statement->command->query;
    FS_TRY(lock_table(statement, "INSERT", insert->mode == SAVE_APPEND ? LOCK_SHARED : LOCK_ALONE, &table));
    FS_TRY(begin(statement, table, insert, &insertion));
    if (!insert->by_name) rows = with_defaults(&insertion, rows);
    FS_TRY(query_resolve(statement->query, rows, NULL, &rows, statement->err));
    return finish(&insertion, rows);
}

FsStatus run_insert_directory(Statement *statement) {
    const Table *files = &statement->command->table->given;
    const Plan *rows;
    FS_TRY(query_resolve(statement->query, statement->command->query, NULL, &rows, statement->err));
    return query_save(
        statement->query, rows,
        &(SaveRequest){files->provider, files->location, .mode = SAVE_OVERWRITE, .options = files->options},
        statement->err);
}

FsStatus save_to_table(Query *query, const Plan *rows, const SaveRequest *request, FsError *err) {
    TableCommand table = {{.provider = request->format,
                           .options = request->options,
                           .partition_names = request->partition_names,
                           .bucket_names = request->bucket_names,
                           .sort_names = request->sort_names,
                           .bucket_count = request->bucket_count},
                          request->mode,
                          .is_save = true};
    if (request->inserts && request->partition_names.count > 0)
        return fs_fail(err, "_LEGACY_ERROR_TEMP_1309", "insertInto() cannot be used together with partitionBy().");
    if (request->inserts && request->bucket_count > 0)
        return fs_fail(err, "_LEGACY_ERROR_TEMP_1312", "'insertInto' does not support bucketBy right now.");
    if (request->inserts)
        table = (TableCommand){.mode = request->mode == SAVE_OVERWRITE ? SAVE_OVERWRITE
                                                                       : SAVE_APPEND}; /* Spark drops the options */
    Command command = {request->inserts ? COMMAND_INSERT : COMMAND_CREATE_TABLE, request->table,
                       .query = plan_resolved(query_arena(query), rows), .table = &table};
    return run_command(query, &command, &rows, err);
}
