/* Walks the unresolved plan, and analyses the nodes that need no file of their own. */
#include "analyze/analyzer.h"
#include "base/nesting.h"
#include "formats/source.h"

Plan *node_above(Analyzer *analyzer, PlanKind kind, Plan *input) {
    Plan *plan = plan_new(analyzer->arena, kind, input);
    plan->output = (ExprList){input->output.items, input->output.count};
    plan->hidden = (ExprList){input->hidden.items, input->hidden.count};
    plan->depth = input->depth + 1;
    return plan;
}

Plan *project_of(Analyzer *analyzer, Plan *input, ExprList named) {
    Plan *project = node_above(analyzer, PLAN_PROJECT, input);
    project->exprs = (ExprList){named.items, named.count};
    project->output = exprs_references(analyzer->arena, named);
    return project;
}

Plan *renumbered(Analyzer *analyzer, Plan *input) {
    ExprList aliases = {0};
    LIST_EACH (column, input->output) {
        Expr *alias = expr_alias(analyzer->arena, *column, (*column)->name);
        alias->qualifier = (*column)->qualifier;
        list_push(analyzer->arena, &aliases, alias);
    }
    Plan *project = project_of(analyzer, input, aliases);
    project->renumbers = true;
    project->hidden = (ExprList){0};
    return project;
}

static Plan *leaf_of(Analyzer *analyzer, const Plan *node, const Type *schema) {
    Plan *leaf = plan_copy(analyzer->arena, node);
    for (const Field *field = schema->fields; field < schema->fields + schema->field_count; field++) {
        Expr *column = expr_new_column(analyzer->arena, field->name, field->type, field->nullable);
        column->metadata = field->metadata;
        list_push(analyzer->arena, &leaf->output, column);
    }
    return leaf;
}

static FsStatus analyze_values(Analyzer *analyzer, const Plan *node, Plan **inputs, Plan **out) {
    *out = leaf_of(analyzer, node, node->values.schema);
    return FS_OK;
}

static FsStatus analyze_range(Analyzer *analyzer, const Plan *node, Plan **inputs, Plan **out) {
    static const Field id = {"id", &type_long};
    if (node->range.step == 0) {
        error_set(analyzer->err, "INVALID_PARAMETER_VALUE.INTEGER", "The `step` of a range cannot be 0.");
        analyzer->err->exception = EXCEPTION_ILLEGAL_ARGUMENT;
        return FS_FAILED;
    }
    *out = leaf_of(analyzer, node, type_struct(analyzer->arena, &id, 1));
    return FS_OK;
}

static FsStatus analyze_read(Analyzer *analyzer, const Plan *node, Plan **inputs, Plan **out) {
    Plan *scan = plan_new(analyzer->arena, PLAN_SCAN, NULL);
    FS_TRY(source_open(analyzer->arena, analyzer->typer->query, &node->read, analyzer->settings, &scan->scan.source,
                       analyzer->err));
    const Type *schema = scan->scan.source->schema;
    for (uint32_t i = 0; i < schema->field_count; i++) list_push(analyzer->arena, &scan->scan.fields, i);
    *out = leaf_of(analyzer, scan, schema);
    return FS_OK;
}

static Plan *qualified(Analyzer *analyzer, Plan *input, const char *qualifier) {
    Plan *alias = node_above(analyzer, PLAN_ALIAS, input);
    alias->name = qualifier;
    alias->output = alias->hidden = (ExprList){0};
    LIST_EACH (column, input->output) {
        Expr *copy = expr_copy(analyzer->arena, *column);
        copy->qualifier = qualifier;
        list_push(analyzer->arena, &alias->output, copy);
    }
    return alias;
}

static FsStatus analyze_alias(Analyzer *analyzer, const Plan *node, Plan **inputs, Plan **out) {
    *out = node->name ? qualified(analyzer, inputs[0], node->name) : inputs[0];
    return FS_OK;
}

static FsStatus analyze_table(Analyzer *analyzer, const Plan *node, Plan **inputs, Plan **out) {
    const char *name = node->names.items[node->names.count - 1];
    const Plan *view =
        node->names.count == 1 ? shelf_get(&analyzer->context->catalog->views, name, analyzer->arena) : NULL;
    if (!view)
        return fs_fail(analyzer->err, "TABLE_OR_VIEW_NOT_FOUND", "The table or view %s cannot be found.",
                       quoted_name(analyzer, node->names));
    *out = qualified(analyzer, (Plan *)view, name);
    return FS_OK;
}

static FsStatus analyze_pinned(Analyzer *analyzer, const Plan *node, Plan **inputs, Plan **out) {
    *out = (Plan *)shelf_get(&analyzer->context->catalog->pinned, node->name, analyzer->arena);
    if (*out) return FS_OK;
    return fs_fail(analyzer->err, "CONNECT_INVALID_PLAN.DATAFRAME_NOT_FOUND",
                   "This session has no frame with the id %s.", node->name);
}

static FsStatus analyze_sql(Analyzer *analyzer, const Plan *node, Plan **inputs, Plan **out) {
    return fs_unsupported(analyzer->err, "SQL text");
}

static FsStatus analyze_limit(Analyzer *analyzer, const Plan *node, Plan **inputs, Plan **out) {
    if (node->limit < 0 || node->offset < 0)
        return fs_fail(analyzer->err, "INVALID_LIMIT_LIKE_EXPRESSION.IS_NEGATIVE", "The %s must not be negative.",
                       node->limit < 0 ? "limit" : "offset");
    *out = node_above(analyzer, node->kind, inputs[0]);
    (*out)->limit = node->limit;
    (*out)->offset = node->offset;
    return FS_OK;
}

static FsStatus analyze_hint(Analyzer *analyzer, const Plan *node, Plan **inputs, Plan **out) {
    *out = node_above(analyzer, PLAN_HINT, inputs[0]);
    (*out)->name = node->name;
    return FS_OK;
}

static FsStatus analyze_repartition(Analyzer *analyzer, const Plan *node, Plan **inputs, Plan **out) {
    Scope scope = {{inputs[0]}, .sees_dropped = true};
    *out = node_above(analyzer, PLAN_REPARTITION, inputs[0]);
    (*out)->partition_count = node->partition_count;
    return resolve_all(analyzer, &scope, node->exprs, &(*out)->exprs);
}

static FsStatus analyze_show(Analyzer *analyzer, const Plan *node, Plan **inputs, Plan **out) {
    Plan *limit = node_above(analyzer, PLAN_LIMIT, inputs[0]), *show = *out = node_above(analyzer, PLAN_SHOW, limit);
    show->show = node->show;
    show->show.row_count = FS_MAX(node->show.row_count, 0);
    show->show.zone = analyzer->settings->zone;
    limit->limit = (int64_t)show->show.row_count + 1;
    LIST_EACH (column, limit->output) list_push(analyzer->arena, &show->names, (*column)->name);
    const char *name = node->show.html ? "html_string" : "show_string";
    show->output = exprs_of(analyzer->arena, expr_new_column(analyzer->arena, name, &type_string, false));
    return FS_OK;
}

static NodeAnalysis *const analyses[] = {
    [PLAN_READ] = analyze_read,
    [PLAN_TABLE] = analyze_table,
    [PLAN_PINNED] = analyze_pinned,
    [PLAN_SQL] = analyze_sql,
    [PLAN_WITH_COLUMNS] = analyze_with_columns,
    [PLAN_RENAME] = analyze_rename,
    [PLAN_TO_DF] = analyze_to_df,
    [PLAN_DROP] = analyze_drop,
    [PLAN_DEDUPLICATE] = analyze_deduplicate,
    [PLAN_VALUES] = analyze_values,
    [PLAN_RANGE] = analyze_range,
    [PLAN_PROJECT] = analyze_project,
    [PLAN_FILTER] = analyze_filter,
    [PLAN_JOIN] = analyze_join,
    [PLAN_AGGREGATE] = analyze_aggregate,
    [PLAN_SORT] = analyze_sort,
    [PLAN_LIMIT] = analyze_limit,
    [PLAN_TAIL] = analyze_limit,
    [PLAN_SET] = analyze_set,
    [PLAN_ALIAS] = analyze_alias,
    [PLAN_HINT] = analyze_hint,
    [PLAN_REPARTITION] = analyze_repartition,
    [PLAN_SHOW] = analyze_show,
};

/* The node that a frame's tag goes on must be its own, since another frame may share the one that analysis returned. */
static Plan *tagged(Analyzer *analyzer, Plan *plan, FrameTag tag) {
    if (!tag || plan->frame_tag == tag) return plan;
    plan = plan->frame_tag ? node_above(analyzer, PLAN_ALIAS, plan) : plan_copy(analyzer->arena, plan);
    plan->frame_tag = tag;
    return plan;
}

FsStatus analyze_plan(Analyzer *analyzer, const Plan *node, Plan **out) {
    FS_TRY(nesting_check(++analyzer->depth, analyzer->err));
    FS_TRY(arena_check(analyzer->arena, analyzer->err));
    FS_TRY(query_check_cancelled(analyzer->typer->query, analyzer->err));
    Plan **inputs = arena_new_array(analyzer->arena, Plan *, node->inputs.count + 1);
    for (uint32_t i = 0; i < node->inputs.count; i++) FS_TRY(analyze_plan(analyzer, node->inputs.items[i], &inputs[i]));
    FS_TRY(analyses[node->kind](analyzer, node, inputs, out));
    *out = tagged(analyzer, *out, node->frame_tag);
    analyzer->depth--;
    return nesting_check((*out)->depth, analyzer->err);
}

FsStatus analyze(const AnalysisContext *context, const Plan *unresolved, const Plan **out) {
    const Typer *typer = &context->typer;
    Analyzer analyzer = {context, typer, typer->arena, typer->settings, typer->err};
    return analyze_plan(&analyzer, unresolved, (Plan **)out);
}
