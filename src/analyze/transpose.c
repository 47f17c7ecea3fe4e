/* `transpose`. Its columns depend on the rows, so it runs its input during analysis. */
#include <stdlib.h>

#include "analyze/analyzer.h"
#include "catalog/config_keys.h"
#include "data/builder.h"
#include "functions/coercion.h"

static FsStatus resolve_index(Analyzer *analyzer, const Plan *node, const Plan *input, const Expr **out) {
    *out = input->output.count ? input->output.items[0] : NULL;
    if (node->exprs.count > 0) FS_TRY(resolve(analyzer, &(Scope){{input}}, node->exprs.items[0], out));
    if (*out && (*out)->kind == EXPR_COLUMN && type_is_atomic((*out)->type)) return FS_OK;
    return fs_fail(analyzer->err, "TRANSPOSE_INVALID_INDEX_COLUMN",
                   "The index of `transpose` must be a plain column of an atomic type.");
}

/* The index as a string, then the other columns in their common type, which is `*type`. */
static FsStatus select_cells(Analyzer *analyzer, const Plan *input, const Expr *index, const Type **type,
                             ExprList *out) {
    Arena *arena = analyzer->arena;
    list_push(arena, out, index);
    *type = NULL;
    LIST_EACH (column, input->output) {
        if ((*column)->id == index->id) continue;
        list_push(arena, out, *column);
        *type = *type ? coerce_tightest_type(arena, *type, (*column)->type, analyzer->settings) : (*column)->type;
        if (!*type)
            return fs_fail(analyzer->err, "TRANSPOSE_NO_LEAST_COMMON_TYPE",
                           "The column `%s` has no type in common with those before it.", (*column)->name);
    }
    if (!*type) *type = &type_string;
    for (uint32_t i = 0; i < out->count; i++) {
        const Expr *cell;
        FS_TRY(typed_cast(analyzer->typer, out->items[i], i == 0 ? &type_string : *type,
                          cast_mode_of(analyzer->settings), &cell));
        out->items[i] = expr_alias(arena, cell, out->items[i]->name);
    }
    return FS_OK;
}

static FsStatus collect_in_order(Analyzer *analyzer, Plan *input, const Expr *index, ExprList cells, BatchList *out) {
    Arena *arena = analyzer->arena;
    const Expr *has_index;
    FS_TRY(typed_call(analyzer->typer, "isnotnull", ARGS(index), &has_index));
    FS_TRY(filter_by(analyzer, input, has_index, &input));
    Plan sort = {PLAN_SORT,
                 .exprs = exprs_of(arena, syntax_node(arena, EXPR_SORT_KEY, ARGS(syntax_resolved(arena, index))))};
    FS_TRY(analyze_sort(analyzer, &sort, &input, &input));
    int64_t most = FS_MAX(strtol(config_get(analyzer->context->config, arena, CONFIG_TRANSPOSE_LIMIT), NULL, 10), 0),
            count = 0;
    Plan *limit = node_above(analyzer, PLAN_LIMIT, project_of(analyzer, input, cells));
    limit->limit = most + 1;
    FS_TRY(analyzer->context->collect(analyzer->context->collect_context, limit, out, analyzer->err));
    LIST_EACH (batch, *out) count += (*batch)->row_count;
    if (count <= most) return FS_OK;
    return fs_fail(analyzer->err, "TRANSPOSE_EXCEED_ROW_LIMIT", "There are more than %lld rows to transpose. See `%s`.",
                   (long long)most, CONFIG_TRANSPOSE_LIMIT);
}

FsStatus analyze_transpose(Analyzer *analyzer, const Plan *node, Plan **inputs, Plan **out) {
    Arena *arena = analyzer->arena;
    const Expr *index;
    const Type *type;
    ExprList cells = {0};
    BatchList batches;
    FS_TRY(resolve_index(analyzer, node, inputs[0], &index));
    FS_TRY(select_cells(analyzer, inputs[0], index, &type, &cells));
    FS_TRY(collect_in_order(analyzer, inputs[0], index, cells, &batches));

    FieldList fields = {0};
    LIST_OF(const Vector *) columns = {0};
    VectorBuilder *keys = builder_new(arena, &type_string);
    for (uint32_t i = 1; i < cells.count; i++)
        FS_TRY(builder_append_bytes(keys, bytes_of(cells.items[i]->name), analyzer->err));
    list_push(arena, &fields, (Field){"key", &type_string});
    list_push(arena, &columns, &keys->vector);
    LIST_EACH (batch, batches)
        for (uint32_t row = 0; row < (*batch)->row_count; row++) {
            VectorBuilder *column = builder_new(arena, type);
            for (uint32_t i = 1; i < cells.count; i++)
                FS_TRY(builder_append_range(column, (*batch)->columns[i], row, 1, analyzer->err));
            list_push(arena, &fields,
                      (Field){arena_string(arena, vector_bytes_at((*batch)->columns[0], row)), type, true});
            list_push(arena, &columns, &column->vector);
        }
    Batch *rows = batch_new(arena, cells.count - 1, columns.count);
    rows->columns = columns.items;
    Plan values = {PLAN_VALUES, .values.schema = type_struct(arena, fields.items, fields.count)};
    list_push(arena, &values.values.batches, rows);
    return analyze_values(analyzer, &values, NULL, out);
}
