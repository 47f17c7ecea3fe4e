/* Stars: all columns, those of a table or a struct, and those that EXCEPT leaves. */
#include "analyze/analyzer.h"
#include "plan/column_map.h"

static FsStatus expand_struct(Analyzer *analyzer, const Scope *scope, NameList parts, ExprList *out) {
    const Expr *value, *field;
    FS_TRY(find_in_scope(analyzer, scope, parts, &value));
    if (!value) FS_TRY(find_file_metadata(analyzer, scope, parts, &value));
    if (!value)
        return fs_fail(analyzer->err, "CANNOT_RESOLVE_STAR_EXPAND",
                       "Cannot resolve %s.*: there is no such table or struct.", quoted_name(analyzer, parts));
    if (value->type->kind != TYPE_STRUCT)
        return fs_fail(analyzer->err, "_LEGACY_ERROR_TEMP_1050", "Only a struct can be expanded, and %s is \"%s\".",
                       quoted_name(analyzer, parts), type_sql_name(analyzer->arena, value->type));
    for (uint32_t i = 0; i < value->type->field_count; i++) {
        FS_TRY(typed_field(analyzer->typer, value, i, &field));
        Expr *alias = expr_alias(analyzer->arena, field, value->type->fields[i].name);
        alias->metadata = value->type->fields[i].metadata;
        list_push(analyzer->arena, out, alias);
    }
    return FS_OK;
}

static FsStatus expand_whole(Analyzer *analyzer, const Scope *scope, const Expr *star, ExprList *out) {
    if (star->frame_tag) return expand_frame_star(analyzer, scope, star->frame_tag, out);
    Plan inputs = scope_plan(analyzer, scope);
    uint32_t count_before = out->count;
    ExprList columns =
        star->parts.count ? exprs_concatenate(analyzer->arena, inputs.hidden, inputs.output) : inputs.output;
    for (uint32_t i = 0; i < columns.count; i++) {
        const Expr *column = columns.items[i];
        bool is_repeat = star->parts.count && i >= inputs.hidden.count && columns_find(inputs.hidden, column->id) >= 0;
        if (!star->parts.count || (!is_repeat && has_qualifier(analyzer, column, star->parts)))
            list_push(analyzer->arena, out, column);
    }
    return star->parts.count == 0 || out->count > count_before ? FS_OK
                                                               : expand_struct(analyzer, scope, star->parts, out);
}

static FsStatus keep_others(Analyzer *analyzer, ExprList named, ExprList excluded, bool *used, ExprList *out);

static bool lies_within(const Expr *part, const Expr *whole) {
    while (part->kind == EXPR_FIELD && !expr_equal(part, whole)) part = part->args.items[0];
    return expr_equal(part, whole);
}

/* The struct again, without its excluded fields. */
static FsStatus rebuild_struct(Analyzer *analyzer, const Expr *item, ExprList excluded, bool *used, const Expr **out) {
    const Expr *value = expr_unaliased(item);
    ExprList fields = {0}, kept = {0};
    for (uint32_t i = 0; i < value->type->field_count; i++) {
        FS_TRY(typed_field(analyzer->typer, value, i, out));
        list_push(analyzer->arena, &fields, expr_alias(analyzer->arena, *out, value->type->fields[i].name));
    }
    FS_TRY(keep_others(analyzer, fields, excluded, used, &kept));
    FS_TRY(typed_call(analyzer->typer, "struct", kept, out));
    *out = expr_alias(analyzer->arena, *out, item->name);
    return FS_OK;
}

static FsStatus keep_others(Analyzer *analyzer, ExprList named, ExprList excluded, bool *used, ExprList *out) {
    LIST_EACH (item, named) {
        uint32_t wholes = 0, parts = 0;
        for (uint32_t i = 0; i < excluded.count; i++) {
            bool is_whole = expr_equal(excluded.items[i], *item);
            used[i] |= is_whole;
            wholes += is_whole;
            parts += !is_whole && lies_within(excluded.items[i], *item);
        }
        if (wholes > 0 && wholes + parts > 1)
            return fs_fail(analyzer->err, "EXCEPT_OVERLAPPING_COLUMNS", "EXCEPT names `%s` more than once.",
                           (*item)->name);
        const Expr *kept = *item;
        if (parts > 0) FS_TRY(rebuild_struct(analyzer, *item, excluded, used, &kept));
        if (wholes == 0) list_push(analyzer->arena, out, kept);
    }
    return FS_OK;
}

/* `colRegex`. */
static FsStatus expand_matching(Analyzer *analyzer, const Scope *scope, const Expr *star, ExprList *out) {
    Arena *arena = analyzer->arena;
    const char *whole =
        arena_printf(arena, "\\A(?%s:%s)\\z", analyzer->settings->case_sensitive ? "" : "i", star->name);
    ExprList columns = scope_columns(analyzer, scope);
    LIST_EACH (column, columns) {
        if (star->parts.count > 0 && !has_qualifier(analyzer, *column, (NameList){star->parts.items, 1})) continue;
        const Expr *test;
        const Vector *matches;
        FS_TRY(typed_call(analyzer->typer, "rlike",
                          ARGS(typed_string(arena, (*column)->name), typed_string(arena, whole)), &test));
        FS_TRY(constant_value(analyzer, test, &matches));
        if (vector_integer_at(matches, 0)) list_push(arena, out, *column);
    }
    return FS_OK;
}

FsStatus expand_star(Analyzer *analyzer, const Scope *scope, const Expr *star, ExprList *out) {
    if (star->name) return expand_matching(analyzer, scope, star, out);
    if (star->args.count == 0) return expand_whole(analyzer, scope, star, out);
    ExprList all = {0}, excluded = {0};
    FS_TRY(expand_whole(analyzer, scope, star, &all));
    LIST_EACH (name, star->args) {
        const Expr *found;
        FS_TRY(find_column(analyzer, exprs_references(analyzer->arena, all), (*name)->parts, &found));
        if (!found) return fail_unresolved(analyzer, (*name)->parts, all);
        ColumnMap values = column_map_of(analyzer->arena, all);
        list_push(analyzer->arena, &excluded, expr_substitute(&values, found));
    }
    bool *used = arena_new_array(analyzer->arena, bool, excluded.count);
    FS_TRY(keep_others(analyzer, all, excluded, used, out));
    for (uint32_t i = 0; i < excluded.count; i++)
        if (!used[i])
            return fs_fail(analyzer->err, "EXCEPT_NESTED_COLUMN_INVALID_TYPE",
                           "EXCEPT can leave out only columns and the fields of structs.");
    return FS_OK;
}
