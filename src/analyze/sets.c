/* Unions, intersections and differences. */
#include "analyze/analyzer.h"
#include "functions/coercion.h"

static const char *operator_name(const Plan *node) {
    static const char *const names[] = {"UNION", "INTERSECT", "EXCEPT"};
    return names[node->set.op];
}

static const Expr *null_named_like(Analyzer *analyzer, const Expr *column) {
    return expr_alias(analyzer->arena, typed_null(analyzer->arena, column->type), column->name);
}

static FsStatus check_distinct_names(Analyzer *analyzer, ExprList columns) {
    for (uint32_t i = 0; i < columns.count; i++)
        for (uint32_t j = 0; j < i; j++)
            if (names_equal(analyzer, columns.items[i]->name, columns.items[j]->name))
                return fs_fail(analyzer->err, "COLUMN_ALREADY_EXISTS",
                               "A union by name has two columns `%s` on one side.", columns.items[i]->name);
    return FS_OK;
}

static FsStatus align_column(Analyzer *analyzer, const Expr **column, const Type *model, bool adds_missing) {
    const Expr *aligned;
    FS_TRY(align_fields(analyzer, *column, model, adds_missing, &aligned));
    if (aligned != *column) *column = expr_alias(analyzer->arena, aligned, (*column)->name);
    return FS_OK;
}

/* Puts the right columns and their fields in the order of the left, adding nulls where that is allowed. */
static FsStatus align_by_name(Analyzer *analyzer, bool allows_missing, ExprList *left, ExprList *right) {
    FS_TRY(check_distinct_names(analyzer, *left));
    FS_TRY(check_distinct_names(analyzer, *right));
    ExprList aligned = {0}, matched = {0};
    *left = exprs_concatenate(analyzer->arena, *left, (ExprList){0});
    LIST_EACH (column, *left) {
        const Expr *match;
        FS_TRY(find_column(analyzer, *right, (NameList){(const char **)&(*column)->name, 1}, &match));
        if (!match && !allows_missing)
            return fs_fail(analyzer->err, "_LEGACY_ERROR_TEMP_1201",
                           "Cannot resolve column name \"%s\" in the second frame of the union.", (*column)->name);
        if (match) {
            list_push(analyzer->arena, &matched, match);
            FS_TRY(align_column(analyzer, &match, (*column)->type, allows_missing));
            if (allows_missing) FS_TRY(align_column(analyzer, column, match->type, true));
        }
        list_push(analyzer->arena, &aligned, match ? match : null_named_like(analyzer, *column));
    }
    LIST_EACH (column, *right) {
        if (columns_find(matched, (*column)->id) >= 0) continue;
        list_push(analyzer->arena, &aligned, *column);
        if (allows_missing) list_push(analyzer->arena, left, null_named_like(analyzer, *column));
    }
    *right = aligned;
    return FS_OK;
}

static FsStatus cast_columns(Analyzer *analyzer, Plan **input, ExprList columns, const Type *const *types) {
    ExprList named = {0};
    bool changed = columns.count != (*input)->output.count;
    for (uint32_t i = 0; i < columns.count; i++) {
        const Expr *column = columns.items[i], *cast;
        FS_TRY(typed_coerce(analyzer->typer, expr_unaliased(column), types[i], &cast));
        bool is_cast = cast != expr_unaliased(column);
        list_push(analyzer->arena, &named, is_cast ? expr_alias(analyzer->arena, cast, column->name) : column);
        changed = changed || is_cast || column != (*input)->output.items[i];
    }
    if (changed) *input = project_of(analyzer, *input, named);
    return FS_OK;
}

/* Fields are matched by position, and take their names from the first input. */
static const Type *named_like(Arena *arena, const Type *type, const Type *model) {
    if (type->kind != model->kind || type->field_count != model->field_count || !type_contains(type, TYPE_STRUCT))
        return type;
    Type *renamed = arena_copy(arena, type, sizeof(Type));
    Field *fields = arena_copy(arena, type->fields, type->field_count * sizeof(Field));
    for (uint32_t i = 0; i < type->field_count; i++) {
        fields[i].name = model->fields[i].name;
        fields[i].type = named_like(arena, fields[i].type, model->fields[i].type);
    }
    renamed->fields = fields;
    return renamed;
}

static FsStatus common_types(Analyzer *analyzer, const Plan *node, ExprList left, ExprList right, const Type **types) {
    for (uint32_t i = 0; i < left.count; i++) {
        const Type *a = left.items[i]->type, *b = right.items[i]->type;
        types[i] = coerce_common_type(analyzer->arena, a, named_like(analyzer->arena, b, a), analyzer->settings);
        if (!types[i])
            return fs_fail(
                analyzer->err, "INCOMPATIBLE_COLUMN_TYPE",
                "%s needs compatible columns, but column %u is \"%s\" in the first table and \"%s\" in the second.",
                operator_name(node), i + 1, type_sql_name(analyzer->arena, a), type_sql_name(analyzer->arena, b));
        bool compares = node->set.op != SET_UNION || !node->set.all;
        if (compares && (type_contains(types[i], TYPE_MAP) || type_contains(types[i], TYPE_VARIANT)))
            return fs_fail(analyzer->err,
                           type_contains(types[i], TYPE_MAP) ? "UNSUPPORTED_FEATURE.SET_OPERATION_ON_MAP_TYPE"
                                                             : "UNSUPPORTED_FEATURE.SET_OPERATION_ON_VARIANT_TYPE",
                           "%s cannot compare the column `%s`, of type \"%s\".", operator_name(node),
                           left.items[i]->name, type_sql_name(analyzer->arena, types[i]));
    }
    return FS_OK;
}

FsStatus analyze_set(Analyzer *analyzer, const Plan *node, Plan **inputs, Plan **out) {
    Arena *arena = analyzer->arena;
    Plan *left = inputs[0], *right = inputs[1];
    ExprList left_columns = left->output, right_columns = right->output;
    if (node->set.by_name)
        FS_TRY(align_by_name(analyzer, node->set.allow_missing_columns, &left_columns, &right_columns));
    if (left_columns.count != right_columns.count)
        return fs_fail(analyzer->err, "NUM_COLUMNS_MISMATCH",
                       "%s needs as many columns on both sides, but they have %u and %u.", operator_name(node),
                       left_columns.count, right_columns.count);
    const Type **types = arena_array(arena, const Type *, left_columns.count);
    FS_TRY(common_types(analyzer, node, left_columns, right_columns, types));
    FS_TRY(cast_columns(analyzer, &left, left_columns, types));
    FS_TRY(cast_columns(analyzer, &right, right_columns, types));

    /* The result keeps the ids of the left columns, so one that is selected twice needs a second id. */
    for (uint32_t i = 0; i < left->output.count; i++)
        if (columns_find(left->output, left->output.items[i]->id) != (int32_t)i) left = renumbered(analyzer, left);
    Plan *set = *out = node_above(analyzer, PLAN_SET, left);
    list_push(arena, &set->inputs, right);
    set->depth = FS_MAX(left->depth, right->depth) + 1;
    set->set = node->set;
    set->output = set->hidden = (ExprList){0};
    for (uint32_t i = 0; i < left->output.count; i++) {
        Expr *column = expr_copy(arena, left->output.items[i]);
        if (node->set.op == SET_UNION) column->type = types[i];
        if (node->set.op == SET_UNION) column->nullable |= right->output.items[i]->nullable;
        if (node->set.op == SET_INTERSECT) column->nullable &= right->output.items[i]->nullable;
        list_push(arena, &set->output, column);
    }
    return node->set.all ? FS_OK : distinct_of(analyzer, set, set->output, out);
}
