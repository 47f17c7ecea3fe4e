/* Walks the unresolved plan, and analyses the nodes that need no file of their own. */
#include "analyze/python.h"
#include "analyze/windows.h"
#include "base/nesting.h"
#include "formats/advice.h"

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
        alias->database = (*column)->database;
        list_push(analyzer->arena, &aliases, alias);
    }
    Plan *project = project_of(analyzer, input, aliases);
    project->renumbers = true;
    project->hidden = (ExprList){0};
    return project;
}

Plan *qualified(Analyzer *analyzer, Plan *input, const char *qualifier) {
    Plan *alias = node_above(analyzer, PLAN_ALIAS, input);
    alias->name = qualifier;
    alias->output = alias->hidden = (ExprList){0};
    LIST_EACH (column, input->output) {
        Expr *copy = expr_copy(analyzer->arena, *column);
        copy->qualifier = qualifier;
        copy->database = NULL;
        list_push(analyzer->arena, &alias->output, copy);
    }
    return alias;
}

static FsStatus analyze_alias(Analyzer *analyzer, const Plan *node, Plan **inputs, Plan **out) {
    *out = !node->name   ? inputs[0]
           : *node->name ? qualified(analyzer, inputs[0], node->name)
                         : node_above(analyzer, PLAN_ALIAS, inputs[0]);
    if (node->name) (*out)->name = node->name;
    return FS_OK;
}

static FsStatus analyze_resolved(Analyzer *analyzer, const Plan *node, Plan **inputs, Plan **out) {
    *out = (Plan *)node->resolved;
    return FS_OK;
}

static FsStatus analyze_command(Analyzer *analyzer, const Plan *node, Plan **inputs, Plan **out) {
    const char *handle = node->command->table ? node->command->table->frame_handle : NULL;
    if (handle && (*out = (Plan *)shelf_get(&analyzer->context->catalog->pinned, handle, analyzer->arena)))
        return FS_OK;
    if (analyzer->depth > 2) return fs_unsupported(analyzer->err, "A command inside a query");
    *out = plan_copy(analyzer->arena, node);
    return FS_OK;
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
    [PLAN_RESOLVED] = analyze_resolved,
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
    [PLAN_PYTHON] = analyze_python_map,
    [PLAN_MAP_GROUPS] = analyze_group_map,
    [PLAN_INLINE_TABLE] = analyze_inline_table,
    [PLAN_TABLE_FUNCTION] = analyze_table_function,
    [PLAN_LATERAL_VIEW] = analyze_lateral_view,
    [PLAN_WITH] = analyze_with,
    [PLAN_COMMAND] = analyze_command,
    [PLAN_PIVOT] = analyze_pivot,
    [PLAN_UNPIVOT] = analyze_unpivot,
    [PLAN_SAMPLE] = analyze_sample,
    [PLAN_FILL] = analyze_fill,
    [PLAN_DROP_NULLS] = analyze_drop_nulls,
    [PLAN_REPLACE] = analyze_replace,
    [PLAN_SUMMARY] = analyze_summary,
    [PLAN_STATISTIC] = analyze_statistic,
    [PLAN_OBSERVE] = analyze_observe,
    [PLAN_TO_SCHEMA] = analyze_to_schema,
    [PLAN_STORE] = analyze_store,
    [PLAN_TRANSPOSE] = analyze_transpose,
    [PLAN_ZIP] = analyze_zip,
    [PLAN_NEAREST] = analyze_nearest,
};

/* The other inputs depend on the node, which analyses them itself. */
static uint32_t independent_input_count(const Plan *node) {
    if (node->kind == PLAN_WITH) return 0;
    return node->kind == PLAN_JOIN && node->join.is_lateral ? 1 : node->inputs.count;
}

static FsStatus analyze_node(Analyzer *analyzer, const Plan *node, Plan **out) {
    FS_TRY(analyze_if_recursion(analyzer, node, out));
    if (*out) return FS_OK;
    Plan **inputs = arena_new_array(analyzer->arena, Plan *, node->inputs.count + 1);
    for (uint32_t i = 0; i < independent_input_count(node); i++) {
        FS_TRY(analyze_plan(analyzer, node->inputs.items[i], &inputs[i]));
        if (inputs[i]->kind == PLAN_COMMAND) return fs_unsupported(analyzer->err, "A command inside a query");
    }
    if (analyze_with_time_windows(analyzer, node, inputs, analyses[node->kind], out) == FS_OK) return FS_OK;
    advise_on_files(analyzer->typer->query, (const Plan *const *)inputs, node->inputs.count, analyzer->err);
    return FS_FAILED;
}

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
    uint32_t enclosing_depth = analyzer->subquery_depth;
    analyzer->subquery_depth = 0;
    FS_TRY(analyze_node(analyzer, node, out));
    if (analyzer->subquery_depth > 0) (*out)->depth = FS_MAX((*out)->depth, analyzer->subquery_depth + 1);
    analyzer->subquery_depth = enclosing_depth;
    *out = tagged(analyzer, *out, node->frame_tag);
    analyzer->depth--;
    return nesting_check((*out)->depth, analyzer->err);
}

FsStatus analyze(const AnalysisContext *context, const Plan *unresolved, const Plan **out) {
    const Typer *typer = &context->typer;
    Analyzer analyzer = {context, typer, typer->arena, typer->settings, typer->err};
    return analyze_plan(&analyzer, unresolved, (Plan **)out);
}
