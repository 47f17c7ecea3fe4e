/* Python functions that map partitions or groups to new rows. */
#include "analyze/python.h"

FsStatus check_returns_rows(Analyzer *analyzer, const PythonFunction *function) {
    if (function->result_type->kind == TYPE_STRUCT) return FS_OK;
    return fail_requirement(analyzer->err, "The schema of `%s` must be a struct, not %s.", function->name,
                            type_simple_name(analyzer->arena, function->result_type));
}

Plan *python_node_above(Analyzer *analyzer, Plan *input, const Expr *call) {
    Plan *plan = node_above(analyzer, PLAN_PYTHON, input);
    plan->exprs = exprs_of(analyzer->arena, call);
    plan->defined = columns_of_schema(analyzer->arena, call->type);
    plan->output = (ExprList){plan->defined.items, plan->defined.count};
    plan->hidden = (ExprList){0};
    return plan;
}

FsStatus analyze_python_map(Analyzer *analyzer, const Plan *node, Plan **inputs, Plan **out) {
    PythonFunction *function = arena_copy(analyzer->arena, node->exprs.items[0]->python, sizeof(PythonFunction));
    FS_TRY(check_returns_rows(analyzer, function));
    LIST_EACH (column, inputs[0]->output) list_push(analyzer->arena, &function->keywords, (*column)->name);
    *out = python_node_above(analyzer, inputs[0],
                             python_call_of(analyzer, function, inputs[0]->output, function->result_type));
    return FS_OK;
}

/* The keys of one input, then a column for each input: its own row as a struct, and null for another's. */
static FsStatus select_side(Analyzer *analyzer, const Plan *node, Plan **inputs, uint32_t side, Plan **out) {
    Arena *arena = analyzer->arena;
    Plan *project = plan_new(arena, PLAN_PROJECT, plan_resolved(arena, inputs[side]));
    project->exprs = exprs_concatenate(arena, node->exprs.items[1 + side]->args, (ExprList){0});
    for (uint32_t i = 0; i < node->inputs.count; i++) {
        const Expr *row;
        FS_TRY(python_row_of(analyzer, inputs[i]->output, false, &row));
        row = syntax_resolved(arena, i == side ? row : typed_null(arena, row->type));
        list_push(arena, &project->exprs, syntax_alias(arena, row, "row"));
    }
    FS_TRY(analyze_plan(analyzer, project, out));
    *out = renumbered(analyzer, *out);
    return FS_OK;
}

static FsStatus unite_sides(Analyzer *analyzer, const Plan *node, Plan **inputs, Plan **out) {
    Plan *sides[2];
    FS_TRY(select_side(analyzer, node, inputs, 0, out));
    if (node->inputs.count == 1) return FS_OK;
    sides[0] = *out;
    FS_TRY(select_side(analyzer, node, inputs, 1, &sides[1]));
    if (sides[0]->output.count != sides[1]->output.count)
        return fail_requirement(analyzer->err, "Cogroup keys must have same size: %u != %u", sides[0]->output.count - 2,
                                sides[1]->output.count - 2);
    return analyze_set(analyzer, &(Plan){PLAN_SET, .set = {SET_UNION, .all = true}}, sides, out);
}

/* A row for each group, in the order of the keys as in Spark: the keys, then the group's rows from each input. */
static FsStatus gather_groups(Analyzer *analyzer, Plan *rows, uint32_t key_count, Plan **out) {
    Arena *arena = analyzer->arena;
    ExprList keys = {rows->output.items, key_count}, named = keys;
    for (uint32_t i = key_count; i < rows->output.count; i++) {
        const Expr *list;
        FS_TRY(typed_call(analyzer->typer, "collect_list", ARGS(rows->output.items[i]), &list));
        list_push(arena, &named, expr_alias(arena, list, "rows"));
    }
    FS_TRY(group_by(analyzer, rows, keys, (GroupingSets){0}, out));
    FS_TRY(select_grouped(analyzer, *out, NULL, named, out));
    *out = sorted_by_columns(analyzer, *out, (ExprList){(*out)->output.items, key_count}, false);
    return FS_OK;
}

FsStatus analyze_group_map(Analyzer *analyzer, const Plan *node, Plan **inputs, Plan **out) {
    const PythonFunction *function = node->exprs.items[0]->python;
    FS_TRY(check_returns_rows(analyzer, function));
    if (function->result_type->field_count == 0)
        return fs_unsupported(analyzer->err, "A grouped map that returns no columns");
    FS_TRY(unite_sides(analyzer, node, inputs, out));
    FS_TRY(gather_groups(analyzer, *out, (*out)->output.count - node->inputs.count, out));
    Expr *call =
        python_call_of(analyzer, function, (*out)->output, type_array(analyzer->arena, function->result_type, false));
    const Expr *generator;
    ExprList columns = {0};
    FS_TRY(typed_call(analyzer->typer, "inline", ARGS(call), &generator));
    FS_TRY(name_generated(analyzer, generator, (NameList){0}, &columns));
    FS_TRY(extract_generators(analyzer, out, &columns));
    /* Unlike a projection, a new set of columns lets nothing above it find the input's. */
    *out = renumbered(analyzer, project_of(analyzer, *out, columns));
    return FS_OK;
}
