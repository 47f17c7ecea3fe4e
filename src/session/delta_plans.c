/* The pieces of the plans that Delta's statements run. */
#include "data/builder.h"
#include "data/time_zone.h"
#include "session/delta_transaction.h"
#include "text/json/reader.h"
#include "text/type_text.h"
#include "text/value_text.h"

FsStatus resolve_plan(const Transaction *transaction, const Plan *plan, const Plan **out) {
    return OFF_CORE(transaction->statement,
                    query_resolve(transaction->statement->query, plan, NULL, out, transaction->err));
}

FsStatus collect_plan(const Transaction *transaction, const Plan *plan, BatchList *out) {
    return OFF_CORE(transaction->statement, query_collect(transaction->statement->query, plan, out, transaction->err));
}

FsStatus resolve_over(const Transaction *transaction, const Plan *input, const Expr *expr, const Expr **out) {
    Arena *arena = transaction->arena;
    const Plan *plan;
    FS_TRY(resolve_plan(
        transaction,
        select_of(transaction->statement, ARGS(syntax_alias(arena, expr, "value")), plan_resolved(arena, input)),
        &plan));
    if (plan->kind != PLAN_PROJECT || plan->inputs.items[0]->kind != input->kind)
        return fs_fail(transaction->err, "DELTA_AGGREGATION_NOT_SUPPORTED",
                       "A condition or a column of a Delta table cannot have an aggregate, a window or a generator.");
    *out = expr_unaliased(plan->exprs.items[0]);
    return FS_OK;
}

FsStatus point_source(const Transaction *transaction, DeltaFileList files, DeltaSource *source) {
    return delta_source_of_files(transaction->arena, transaction->query, transaction->snapshot, files,
                                 transaction->statement->query->settings, source, transaction->err);
}

Plan *scan_of(const Transaction *transaction, const DeltaSource *source) {
    Plan *scan = plan_new(transaction->arena, PLAN_SCAN, NULL);
    scan->scan.source = &source->files.source;
    scan->output = columns_of_schema(transaction->arena, scan->scan.source->schema);
    for (uint32_t i = 0; i < scan->output.count; i++) list_push(transaction->arena, &scan->scan.fields, i);
    return scan;
}

const char *partition_key(Arena *arena, const DeltaSource *source, uint32_t position) {
    const Partitions *partitions = &source->files.partitions;
    TextBuffer key = text_make(arena);
    for (uint32_t i = 0; i < partitions->schema->field_count; i++) {
        value_print(&key, partitions->columns[i], position, VALUE_AS_SQL, time_zone_utc());
        text_putc(&key, ',');
    }
    return text_string(&key);
}

bool depends_on_row_alone(const Expr *expr) {
    return expr_is_deterministic(expr) && !expr_contains(expr, EXPR_SUBQUERY) && !expr_contains(expr, EXPR_PYTHON_UDF);
}

const Expr *is_not_true(Arena *arena, const Expr *condition) {
    return syntax_call(arena, "not",
                       ARGS(syntax_call(arena, "<=>", ARGS(condition, typed_integer(arena, &type_boolean, true)))));
}

const Expr *sql_expression(Arena *arena, const char *text) {
    Expr *expr = expr_new(arena, EXPR_SQL);
    expr->text = bytes_of(text);
    return expr;
}

const Expr *no_argument_call(Arena *arena, const char *name) { return syntax_call(arena, name, (ExprList){0}); }

const Expr *assigned_to(Arena *arena, const Expr *value, const Field *field, bool adds_missing) {
    const Type *holder = type_struct(arena, arena_copy(arena, field, sizeof(Field)), 1);
    return syntax_call(arena, "_assign",
                       ARGS(value, syntax_resolved(arena, typed_null(arena, holder)),
                            typed_integer(arena, &type_boolean, adds_missing)));
}

Plan *with_columns(Arena *arena, Plan *input, ExprList aliases) {
    Plan *plan = plan_new(arena, PLAN_WITH_COLUMNS, input);
    plan->exprs = exprs_concatenate(arena, aliases, (ExprList){0});
    return plan;
}

Plan *filtered(Arena *arena, Plan *input, const Expr *condition) {
    Plan *plan = plan_new(arena, PLAN_FILTER, input);
    plan->condition = condition;
    return plan;
}

Plan *grouped(Arena *arena, Plan *input, ExprList keys, ExprList results) {
    Plan *plan = plan_new(arena, PLAN_AGGREGATE, input);
    plan->keys = exprs_concatenate(arena, keys, (ExprList){0});
    plan->exprs = exprs_concatenate(arena, results, (ExprList){0});
    return plan;
}

FsStatus answer_json(Statement *statement, const char *columns, json_t *rows) {
    Arena *arena = statement->arena;
    FsError *err = statement->err;
    const SqlSettings defaults = {.ansi = true, .zone = time_zone_utc()};
    const Type *schema;
    const JsonShape *shape;
    JsonOptions options;
    json_keep(statement->access.arena, rows);
    FS_TRY(type_parse_ddl(arena, bytes_of(columns), &defaults, &schema, err));
    FS_TRY(json_options_parse(arena, (OptionList){0}, PATTERN_FOR_PARSING, &defaults, &options, err));
    FS_TRY(json_shape_new(arena, schema, &options, &shape, err));
    JsonReader reader = json_reader_make(arena, &options);
    VectorBuilder *builder = builder_new(arena, schema);
    for (size_t i = 0; i < json_array_size(rows); i++)
        FS_TRY(
            json_read_document(&reader, shape, bytes_of(json_to_text(arena, json_array_get(rows, i))), builder, err));
    BatchList batches = {0};
    Batch *batch = batch_new(arena, builder->vector.length, schema->field_count);
    for (uint32_t i = 0; i < batch->column_count; i++) batch->columns[i] = &builder->children[i].vector;
    if (batch->row_count > 0) list_push(arena, &batches, batch);
    statement->plan = plan_of_rows(arena, schema, batches);
    return FS_OK;
}
