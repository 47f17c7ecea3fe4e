/* The nodes that rows come from. */
#include <strings.h>

#include "analyze/python.h"
#include "data/builder.h"
#include "formats/delta/source.h"
#include "functions/coercion.h"

static Plan *leaf_of(Analyzer *analyzer, const Plan *node, const Type *schema) {
    Plan *leaf = plan_copy(analyzer->arena, node);
    leaf->output = columns_of_schema(analyzer->arena, schema);
    return leaf;
}

FsStatus analyze_values(Analyzer *analyzer, const Plan *node, Plan **inputs, Plan **out) {
    *out = leaf_of(analyzer, node, node->values.schema);
    return FS_OK;
}

FsStatus analyze_range(Analyzer *analyzer, const Plan *node, Plan **inputs, Plan **out) {
    static const Field id = {"id", &type_long};
    if (node->range.step == 0) {
        error_set(analyzer->err, "INVALID_PARAMETER_VALUE.INTEGER", "The `step` of a range cannot be 0.");
        analyzer->err->exception = EXCEPTION_ILLEGAL_ARGUMENT;
        return FS_FAILED;
    }
    if (node->range.partition_count < 0)
        return fail_requirement(analyzer->err, "A range needs at least one partition.");
    *out = leaf_of(analyzer, node, type_struct(analyzer->arena, &id, 1));
    return FS_OK;
}

FsStatus analyze_read(Analyzer *analyzer, const Plan *node, Plan **inputs, Plan **out) {
    Plan *scan = plan_new(analyzer->arena, PLAN_SCAN, NULL);
    FS_TRY(source_open(analyzer->arena, analyzer->typer->query, &node->read, analyzer->settings, &scan->scan.source,
                       analyzer->err));
    const Type *schema = scan->scan.source->schema;
    FieldList shown = {0};
    for (uint32_t i = 0; i < schema->field_count; i++) {
        if (schema->fields[i].type->kind == TYPE_NULL && as_delta_source(scan->scan.source)) continue; /* as in Spark */
        list_push(analyzer->arena, &scan->scan.fields, i);
        list_push(analyzer->arena, &shown, schema->fields[i]);
    }
    *out = leaf_of(analyzer, scan, type_struct(analyzer->arena, shown.items, shown.count));
    return FS_OK;
}

FsStatus analyze_pinned(Analyzer *analyzer, const Plan *node, Plan **inputs, Plan **out) {
    *out = (Plan *)shelf_get(&analyzer->context->catalog->pinned, node->name, analyzer->arena);
    if (*out) return FS_OK;
    return fs_fail(analyzer->err, "CONNECT_INVALID_PLAN.DATAFRAME_NOT_FOUND",
                   "This session has no frame with the id %s.", node->name);
}

/* `cells` holds the rows one after another. */
static FsStatus build_column(Analyzer *analyzer, ExprList cells, uint32_t width, uint32_t index, Field *field,
                             const Vector **out) {
    Arena *arena = analyzer->arena;
    LIST_OF(const Type *) types = {0};
    for (uint32_t i = index; i < cells.count; i += width) list_push(arena, &types, cells.items[i]->type);
    const Expr *first = cells.items[index];
    *field = (Field){first->kind == EXPR_ALIAS ? first->name : arena_printf(arena, "col%u", index + 1), types.items[0]};
    LIST_EACH (type, types)
        if (field->type)
            field->type = coerce_common_type_without_strings(arena, field->type, *type, analyzer->settings);
    if (!field->type)
        return fs_fail(analyzer->err, "INVALID_INLINE_TABLE.INCOMPATIBLE_TYPES_IN_INLINE_TABLE",
                       "The column `%s` of VALUES has incompatible types.", field->name);
    VectorBuilder *builder = builder_new(arena, field->type);
    for (uint32_t i = index; i < cells.count; i += width) {
        const Expr *cell;
        const Vector *value;
        field->nullable |= cells.items[i]->nullable;
        FS_TRY(typed_coerce(analyzer->typer, expr_unaliased(cells.items[i]), field->type, &cell));
        FS_TRY(constant_value(analyzer, cell, &value));
        if (!value)
            return fs_fail(analyzer->err, "INVALID_INLINE_TABLE.CANNOT_EVALUATE_EXPRESSION_IN_INLINE_TABLE",
                           "\"%s\" in VALUES is not a constant.", name_of(analyzer, cell));
        field->nullable |= vector_is_null(value, 0);
        FS_TRY(builder_append_range(builder, value, 0, 1, analyzer->err));
    }
    *out = &builder->vector;
    return FS_OK;
}

FsStatus analyze_inline_table(Analyzer *analyzer, const Plan *node, Plan **inputs, Plan **out) {
    Arena *arena = analyzer->arena;
    uint32_t width = node->row_width;
    ExprList cells = {arena_array(arena, const Expr *, node->exprs.count), node->exprs.count};
    for (uint32_t i = 0; i < cells.count; i++)
        FS_TRY(resolve(analyzer, &(Scope){0}, node->exprs.items[i], &cells.items[i]));
    Field *fields = arena_array(arena, Field, width);
    Batch *rows = batch_new(arena, cells.count / width, width);
    for (uint32_t i = 0; i < width; i++) FS_TRY(build_column(analyzer, cells, width, i, &fields[i], &rows->columns[i]));
    Plan values = {PLAN_VALUES, .values.schema = type_struct(arena, fields, width)};
    list_push(arena, &values.values.batches, rows);
    return analyze_values(analyzer, &values, NULL, out);
}

static FsStatus analyze_range_call(Analyzer *analyzer, const Expr *call, Plan **out) {
    if (call->args.count < 1 || call->args.count > 4)
        return fs_fail(analyzer->err, "WRONG_NUM_ARGS.WITHOUT_SUGGESTION", "`range` takes 1 to 4 arguments.");
    int64_t numbers[4] = {0, 0, 1};
    for (uint32_t i = 0; i < call->args.count; i++) {
        const Expr *arg;
        const Vector *value;
        FS_TRY(resolve(analyzer, &(Scope){0}, call->args.items[i], &arg));
        if (!coerce_is_implicit(arg->type, &type_long, analyzer->settings))
            return fs_fail(analyzer->err, "UNEXPECTED_INPUT_TYPE", "`range` takes whole numbers, not \"%s\".",
                           name_of(analyzer, arg));
        FS_TRY(typed_coerce(analyzer->typer, arg, &type_long, &arg));
        FS_TRY(constant_value(analyzer, arg, &value));
        if (!value)
            return fs_fail(analyzer->err, "NON_FOLDABLE_ARGUMENT", "The arguments of `range` must be constants.");
        if (vector_is_null(value, 0)) return fs_fail(analyzer->err, "UNEXPECTED_INPUT_TYPE", "`range` takes no null.");
        numbers[i + (call->args.count == 1)] = (int64_t)vector_integer_at(value, 0);
    }
    return analyze_range(
        analyzer,
        &(Plan){PLAN_RANGE, .range = {numbers[0], numbers[1], numbers[2], (int32_t)FS_MIN(numbers[3], INT32_MAX)}},
        NULL, out);
}

FsStatus analyze_table_function(Analyzer *analyzer, const Plan *node, Plan **inputs, Plan **out) {
    FS_TRY(analyze_python_table(analyzer, node->exprs.items[0], out));
    if (*out) return FS_OK;
    const char *name = node->exprs.items[0]->name;
    if (strcasecmp(name, "range") == 0) return analyze_range_call(analyzer, node->exprs.items[0], out);
    const FunctionDef *def = function_find(name);
    if (def && def->form == FORM_TABLE) return analyze_system_table(analyzer, def, node->exprs.items[0], out);
    if (strcasecmp(name, "python_worker_logs") == 0)
        return fs_unsupported(analyzer->err, "The table function `%s`", name);
    if (!def || !(def->flags & FN_GENERATOR))
        return fs_fail(analyzer->err, "UNRESOLVABLE_TABLE_VALUED_FUNCTION", "There is no table function `%s`.", name);
    return analyze_project(analyzer, &(Plan){PLAN_PROJECT, .exprs = node->exprs}, inputs, out);
}
