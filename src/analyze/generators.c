/* Generators. In a select list, each of a generator's columns is at first a field of the call, typed as one element.
 * The fields follow one another, and together become a PLAN_GENERATE. */
#include "analyze/python.h"
#include "analyze/windows.h"

bool is_generator(const Expr *expr) { return expr->kind == EXPR_CALL && expr->function->flags & FN_GENERATOR; }

FsStatus name_generated(Analyzer *analyzer, const Expr *generator, NameList names, ExprList *out) {
    const Field *element = &generator->type->fields[0];
    const Type *row = element->type;
    if (names.count > 0 && names.count != row->field_count)
        return fs_fail(analyzer->err, "UDTF_ALIAS_NUMBER_MISMATCH", "\"%s\" has %u columns, but %u aliases were given.",
                       name_of(analyzer, generator), row->field_count, names.count);
    Expr *call = expr_copy(analyzer->arena, generator);
    call->type = row;
    call->nullable = element->nullable || generator->function->flags & FN_OUTER;
    for (uint32_t i = 0; i < row->field_count; i++) {
        const Expr *field;
        FS_TRY(typed_field(analyzer->typer, call, i, &field));
        list_push(analyzer->arena, out,
                  expr_alias(analyzer->arena, field, names.count ? names.items[i] : row->fields[i].name));
    }
    return FS_OK;
}

static const Expr *generated_field(const Expr *item) {
    const Expr *value = expr_unaliased(item);
    return value->kind == EXPR_FIELD && is_generator(value->args.items[0]) ? value : NULL;
}

static FsStatus generate_above(Analyzer *analyzer, Plan **input, const Expr *element) {
    Expr *call = expr_copy(analyzer->arena, element);
    call->type = call->function->result_type;
    call->nullable = true;
    FS_TRY(extract_windows(analyzer, input, &call->args));
    *input = node_above(analyzer, PLAN_GENERATE, *input);
    (*input)->exprs = exprs_of(analyzer->arena, call);
    (*input)->is_outer = call->function->flags & FN_OUTER;
    return FS_OK;
}

FsStatus extract_generators(Analyzer *analyzer, Plan **input, ExprList *named) {
    bool is_copied = false;
    for (uint32_t i = 0; i < named->count; i++) {
        const Expr *field = generated_field(named->items[i]);
        if (!field) continue;
        if (!is_copied) *named = exprs_concatenate(analyzer->arena, *named, (ExprList){0});
        if (field->field_index == 0 || !is_copied) FS_TRY(generate_above(analyzer, input, field->args.items[0]));
        is_copied = true;
        if (field->field_index != (*input)->defined.count)
            return fs_unsupported(analyzer->err, "Reordering a generator's columns in the step that makes them");
        named->items[i] = expr_reference(analyzer->arena, named->items[i]);
        list_push(analyzer->arena, &(*input)->defined, named->items[i]);
        list_push(analyzer->arena, &(*input)->output, named->items[i]);
    }
    return FS_OK;
}

FsStatus analyze_lateral_view(Analyzer *analyzer, const Plan *node, Plan **inputs, Plan **out) {
    FS_TRY(join_python_table(analyzer, node, NULL, inputs[0], out));
    if (*out) return FS_OK;
    const Expr *written = node->exprs.items[0], *call;
    FS_TRY(resolve(analyzer, &(Scope){{inputs[0]}, .select_item = written}, written, &call));
    if (!is_generator(call))
        return fs_fail(analyzer->err, "UNSUPPORTED_GENERATOR.NOT_GENERATOR", "\"%s\" is not a generator.",
                       name_of(analyzer, call));
    ExprList columns = {0};
    FS_TRY(name_generated(analyzer, call, node->names, &columns));
    LIST_EACH (column, columns) {
        Expr *alias = expr_copy(analyzer->arena, *column);
        alias->qualifier = node->name;
        alias->nullable |= node->is_outer;
        *column = alias;
    }
    *out = inputs[0];
    FS_TRY(reach_columns(analyzer, out, ARGS(call), (ExprList){0}));
    FS_TRY(extract_generators(analyzer, out, &columns));
    (*out)->is_outer |= node->is_outer;
    *out = project_of(analyzer, *out, exprs_concatenate(analyzer->arena, inputs[0]->output, columns));
    return FS_OK;
}

FsStatus join_if_generator(Analyzer *analyzer, const Plan *join, Plan *left, Plan **out) {
    Plan view = {PLAN_LATERAL_VIEW}; /* without ON, Spark drops rows that generate nothing even from a LEFT join */
    const Plan *right = join->inputs.items[1];
    for (; right->kind == PLAN_ALIAS || right->kind == PLAN_TO_DF; right = right->inputs.items[0]) {
        if (!view.name) view.name = right->name;
        if (view.names.count == 0) view.names = right->names;
    }
    *out = NULL;
    if (right->kind != PLAN_TABLE_FUNCTION || (join->condition && join->join.type != JOIN_INNER)) return FS_OK;
    view.exprs = right->exprs;
    FS_TRY(join_python_table(analyzer, &view, join->condition, left, out));
    const FunctionDef *def = function_find(right->exprs.items[0]->name);
    if (*out || !def || !(def->flags & FN_GENERATOR) || join->condition) return FS_OK;
    return analyze_lateral_view(analyzer, &view, &left, out);
}
