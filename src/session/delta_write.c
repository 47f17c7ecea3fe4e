/* Rows on their way into a table's files. */
#include "formats/delta/statistics.h"
#include "formats/names.h"
#include "session/delta_transaction.h"
#include "session/save.h"

typedef struct Checker {
    const Transaction *transaction;
    Arena *arena;
    const Plan *rows;
    ExprList branches; /* of a CASE: when a check fails, and the failure */
} Checker;

static void fail_when(Checker *checker, const Expr *condition, const char *kind, const Expr *message) {
    Arena *arena = checker->arena;
    list_push(arena, &checker->branches, condition);
    list_push(arena, &checker->branches,
              syntax_call(arena, "_fail_constraint", ARGS(typed_string(arena, kind), message)));
}

/* Unlike in SQL's standard, a condition that is null fails too. */
static FsStatus require(Checker *checker, const Expr *condition, const char *kind, const char *description) {
    Arena *arena = checker->arena;
    const Expr *resolved;
    ExprList columns = {0}, pieces = {0};
    FS_TRY(resolve_over(checker->transaction, checker->rows, condition, &resolved));
    expr_collect_columns(arena, resolved, &columns);
    list_push(arena, &pieces, typed_string(arena, arena_printf(arena, "%s violated by row with values:", description)));
    LIST_EACH (column, columns) {
        const Expr *text = cast_to(checker->transaction->statement, syntax_resolved(arena, *column), &type_string);
        list_push(arena, &pieces, typed_string(arena, arena_printf(arena, "\n - %s : ", (*column)->name)));
        list_push(arena, &pieces, syntax_call(arena, "coalesce", ARGS(text, typed_string(arena, "null"))));
    }
    fail_when(checker, is_not_true(arena, condition), kind, syntax_call(arena, "concat", pieces));
    return FS_OK;
}

static FsStatus require_invariant(Checker *checker, const char *invariant) {
    json_t *parsed = json_keep(checker->arena, json_loads(invariant, 0, NULL));
    const char *sql = member_text(json_object_get(parsed, "expression"), "expression");
    if (!sql) return fs_unsupported(checker->transaction->err, "The invariant %s", invariant);
    return require(checker, sql_expression(checker->arena, sql), "check",
                   arena_printf(checker->arena, "CHECK constraint (%s)", sql));
}

/* As in Spark, a field is null if its struct is. */
static FsStatus check_field(Checker *checker, const Field *field, const Expr *value, const char *path) {
    Arena *arena = checker->arena;
    const char *invariant = metadata_text(arena, field->metadata, INVARIANT_KEY);
    if (invariant) FS_TRY(require_invariant(checker, invariant));
    if (!field->nullable) {
        const Expr *is_missing = syntax_call(arena, "isnull", ARGS(value));
        fail_when(checker, is_missing, "null",
                  typed_string(arena, arena_printf(arena, "NOT NULL constraint violated for column: %s.", path)));
    }
    for (uint32_t i = 0; field->type->kind == TYPE_STRUCT && i < field->type->field_count; i++) {
        const Field *child = &field->type->fields[i];
        FS_TRY(check_field(checker, child,
                           syntax_node(arena, EXPR_EXTRACT, ARGS(value, typed_string(arena, child->name))),
                           arena_printf(arena, "%s.%s", path, child->name)));
    }
    return FS_OK;
}

static FsStatus add_checks(Checker *checker, const bool *is_given, const char *required) {
    Arena *arena = checker->arena;
    const TableMetadata *metadata = &checker->transaction->metadata;
    for (uint32_t i = 0; i < metadata->schema->field_count; i++) {
        const Field *field = &metadata->schema->fields[i];
        const Expr *column = syntax_resolved(arena, checker->rows->output.items[i]);
        const char *sql = is_given[i] ? generation_of(arena, field) : NULL;
        FS_TRY(check_field(checker, field, column, field->name));
        if (sql)
            FS_TRY(require(checker, syntax_call(arena, "<=>", ARGS(column, sql_expression(arena, sql))), "check",
                           arena_printf(arena, "CHECK constraint Generated Column (%s <=> %s)", field->name, sql)));
    }
    const char *key;
    json_t *value;
    json_object_foreach(metadata_properties(metadata->action), key, value) {
        const char *sql = json_string_value(value);
        if (sql && strncmp(key, CONSTRAINT_PREFIX, strlen(CONSTRAINT_PREFIX)) == 0)
            FS_TRY(require(checker, sql_expression(arena, sql), "check",
                           arena_printf(arena, "CHECK constraint %s (%s)", key + strlen(CONSTRAINT_PREFIX), sql)));
    }
    if (!required) return FS_OK;
    return require(checker, sql_expression(arena, required), "replace",
                   arena_printf(arena,
                                "Written data does not conform to partial table overwrite condition '%s', which is",
                                required));
}

static FsStatus complete_columns(const Transaction *transaction, const Plan *rows, bool *is_given, const Plan **out) {
    Arena *arena = transaction->arena;
    const Type *schema = transaction->metadata.schema;
    NameIndex names = name_index_of_fields(arena, plan_schema(arena, rows), false);
    ExprList values = {0}, generated = {0};
    for (uint32_t i = 0; i < schema->field_count; i++) {
        const Field *field = &schema->fields[i];
        int32_t position = name_index_find(&names, field->name);
        is_given[i] = position >= 0;
        const char *sql = is_given[i] ? NULL : generation_of(arena, field);
        if (!is_given[i] && !sql && !field->nullable)
            return fs_fail(transaction->err, "DELTA_MISSING_NOT_NULL_COLUMN_VALUE",
                           "Column %s, which has a NOT NULL constraint, is missing from the data being written.",
                           field->name);
        const Expr *value =
            is_given[i] ? syntax_resolved(arena, rows->output.items[position]) : typed_null(arena, &type_null);
        list_push(arena, &values, syntax_alias(arena, assigned_to(arena, value, field, true), field->name));
        if (sql)
            list_push(arena, &generated,
                      syntax_alias(arena, assigned_to(arena, sql_expression(arena, sql), field, true), field->name));
    }
    Plan *plan = select_of(transaction->statement, values, plan_resolved(arena, rows));
    return resolve_plan(transaction, generated.count > 0 ? with_columns(arena, plan, generated) : plan, out);
}

/* The checks are part of a column rather than a filter, which could be moved down to rows that are never stored. */
FsStatus checked_rows(const Transaction *transaction, const Plan *rows, const char *required, const Plan **out) {
    Arena *arena = transaction->arena;
    bool *is_given = arena_array(arena, bool, transaction->metadata.schema->field_count);
    FS_TRY(complete_columns(transaction, rows, is_given, out));
    Checker checker = {transaction, arena, *out};
    FS_TRY(add_checks(&checker, is_given, required));
    if (checker.branches.count == 0) return FS_OK;
    const Expr *first = (*out)->output.items[0];
    list_push(arena, &checker.branches, syntax_resolved(arena, first));
    const Expr *checked = syntax_alias(arena, syntax_call(arena, "when", checker.branches), first->name);
    return resolve_plan(transaction, with_columns(arena, plan_resolved(arena, *out), ARGS(checked)), out);
}

/* Only names and ids change, and nothing but the encoder looks at those. */
static Plan *as_stored(Arena *arena, const Plan *rows, const Type *stored) {
    Plan *project = plan_new(arena, PLAN_PROJECT, (Plan *)rows);
    for (uint32_t i = 0; i < stored->field_count; i++) {
        Expr *alias = expr_alias(arena, rows->output.items[i], stored->fields[i].name);
        alias->type = stored->fields[i].type;
        alias->nullable = true;
        alias->metadata = stored->fields[i].metadata;
        list_push(arena, &project->exprs, alias);
    }
    project->output = exprs_references(arena, project->exprs);
    return project;
}

/* A timestamp says that it is in UTC, or readers would take it in their own zone. */
static const char *logged_value(Arena *arena, const Type *type, const char *value) {
    if (!value || type->kind != TYPE_TIMESTAMP) return value;
    char *text = arena_printf(arena, "%sZ", value);
    *strchr(text, ' ') = 'T';
    return text;
}

static FsStatus describe_file(Transaction *transaction, const FileWrite *write, const WrittenFile *written,
                              Arena *scratch, DeltaFile *out) {
    Arena *arena = transaction->arena;
    const TableMetadata *metadata = &transaction->metadata;
    for (uint32_t i = 0; i < written->partition_values.count; i++) {
        const Field *field = &metadata->stored_schema->fields[metadata->partition_fields.items[i]];
        const char *value = logged_value(arena, field->type, written->partition_values.items[i]);
        if (value && !json_keep(scratch, json_string(value)))
            return fs_unsupported(transaction->err, "A Delta partition value that is not UTF-8");
        list_push(arena, &out->partition_values, (Option){field->name, value});
    }
    if (strstr(written->relative_path, "%00"))
        return fs_unsupported(transaction->err, "A NUL character in a Delta partition value");
    FS_TRY(statistics_of_file(scratch, metadata, write->encoder->schema, written, &out->statistics, transaction->err));
    out->statistics = arena_string(arena, bytes_of(out->statistics));
    return FS_OK;
}

FsStatus transaction_write(Transaction *transaction, const Plan *rows, uint64_t *row_count) {
    Arena *arena = transaction->arena;
    const Type *stored = transaction->metadata.stored_schema;
    FileWrite write = {.folder = transaction->snapshot->path, .id = unique_name(arena)};
    LIST_EACH (field, transaction->metadata.partition_fields)
        list_push(arena, &write.partition_names, stored->fields[*field].name);
    OptionList options = transaction->options;
    options.capacity = 0;
    list_push(arena, &options, (Option){"timeZone", "UTC"});
    list_push(arena, &options, (Option){"spark.sql.parquet.outputTimestampType", "TIMESTAMP_MICROS"});
    FS_TRY(OFF_CORE(transaction->statement,
                    write_rows(transaction->statement, as_stored(arena, rows, stored), "parquet", options, &write)));
    uint32_t first = transaction->added.count;
    transaction->owns_added = true;
    LIST_EACH (file, write.files) {
        list_push(
            arena, &transaction->added,
            (DeltaFile){logged_path_of(arena, file->relative_path), file->info, .row_count = (int64_t)file->row_count});
        transaction->added.items[transaction->added.count - 1].info.path =
            path_join(arena, write.folder, file->relative_path);
        if (row_count) *row_count += file->row_count;
    }
    Arena *scratch = arena_child(&transaction->statement->query->arena);
    for (uint32_t i = 0; i < write.files.count; i++, arena_reset(scratch))
        FS_TRY(
            describe_file(transaction, &write, &write.files.items[i], scratch, &transaction->added.items[first + i]));
    arena_free(scratch);
    return FS_OK;
}
