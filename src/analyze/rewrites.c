/* Calls that stand for another expression in a way that no template can say. */
#include <strings.h>

#include "analyze/analyzer.h"
#include "catalog/tables.h"

/* decode(x, a, r, b, s, default) is CASE WHEN x <=> a THEN r WHEN x <=> b THEN s ELSE default END. */
static FsStatus rewrite_decode(Analyzer *analyzer, ExprList args, const Expr **out) {
    ExprList branches = {0};
    for (uint32_t i = 1; i < args.count; i++) {
        const Expr *branch = args.items[i];
        if (i % 2 == 1 && i + 1 < args.count)
            FS_TRY(typed_call(analyzer->typer, "<=>", ARGS(args.items[0], branch), &branch));
        list_push(analyzer->arena, &branches, branch);
    }
    if (args.count % 2 == 1) list_push(analyzer->arena, &branches, typed_null(analyzer->arena, &type_string));
    return typed_form(analyzer->typer, EXPR_CASE, branches, out);
}

/* The value, a struct whose one field is the column, and whether fields of structs may be missing. */
static FsStatus rewrite_assign(Analyzer *analyzer, ExprList args, const Expr **out) {
    if (args.items[1]->type->field_count != 1) return fs_unsupported(analyzer->err, "The function `_assign`");
    const Field *column = args.items[1]->type->fields;
    const Type *type = type_as_nullable(analyzer->arena, column->type);
    FsStatus status = align_fields(analyzer, *out = args.items[0], type, expr_is_true(args.items[2]), out);
    if (status == FS_OK && !type_equal((*out)->type, type))
        status = typed_cast(analyzer->typer, *out, type, CAST_ANSI, out);
    if (status == FS_OK)
        status = resolve_own(analyzer, fit_text(analyzer->arena, syntax_resolved(analyzer->arena, *out), column), out);
    if (status != FS_OK && !error_is_fatal(analyzer->err) && type_is_nested(type))
        error_wrap(analyzer->err, "DELTA_UPDATE_SCHEMA_MISMATCH_EXPRESSION", "Cannot store the value in `%s`.",
                   column->name);
    return status;
}

FsStatus rewrite_call(Analyzer *analyzer, const char *name, ExprList *args, const Expr **out) {
    Arena *arena = analyzer->arena;
    *out = NULL;
    if (args->count == 3 && strcasecmp(name, "_assign") == 0) return rewrite_assign(analyzer, *args, out);
    if (args->count == 1 && strcasecmp(name, "assert_true") == 0)
        list_push(arena, args,
                  typed_string(arena, arena_printf(arena, "'%s' is not true!", name_of(analyzer, args->items[0]))));
    if (args->count == 1 && strcasecmp(name, "typeof") == 0)
        *out = typed_string(arena, type_simple_name(arena, args->items[0]->type));
    if (args->count == 0 && (strcasecmp(name, "current_schema") == 0 || strcasecmp(name, "current_database") == 0)) {
        CatalogAccess access = access_of(analyzer);
        access.database = NULL; /* the session's, even in a view */
        *out = shown_as(analyzer, typed_string(arena, catalog_current_database(&access)), "current_schema()");
        return FS_OK;
    }
    if (args->count > 2 && strcasecmp(name, "decode") == 0) FS_TRY(rewrite_decode(analyzer, *args, out));
    if (*out)
        *out = shown_as(analyzer, *out, call_name(arena, function_find(name)->name, NULL, *args, analyzer->settings));
    return FS_OK;
}

/* `*out` is the only scan below, or NULL. */
static FsStatus find_scan(Analyzer *analyzer, const Plan *plan, const Plan **out) {
    while (plan && plan->inputs.count == 1 && plan->kind != PLAN_AGGREGATE) plan = plan->inputs.items[0];
    *out = plan && plan->kind == PLAN_SCAN ? plan : NULL;
    return plan && plan->kind == PLAN_JOIN ? fs_unsupported(analyzer->err, "`_metadata` after a join") : FS_OK;
}

FsStatus find_file_metadata(Analyzer *analyzer, const Scope *scope, NameList parts, const Expr **out) {
    const Plan *scan = NULL;
    *out = NULL;
    if (!scope->inputs[1] && names_equal(analyzer, parts.items[0], "_metadata"))
        FS_TRY(find_scan(analyzer, scope->inputs[0], &scan));
    if (!scan) return FS_OK;
    const char *text =
        arena_printf(analyzer->arena,
                     "named_struct('file_path', _file_path(), 'file_name', _file_name(), "
                     "'file_size', _file_size(), 'file_block_start', 0L, 'file_block_length', _file_size(), "
                     "'file_modification_time', _file_modified()%s)",
                     scan->scan.source->numbers_rows ? ", 'row_index', _file_row_index()" : "");
    FS_TRY(expand_template(analyzer, text, (ExprList){0}, out));
    *out = shown_as(analyzer, *out, parts.items[0]);
    for (uint32_t i = 1; i < parts.count; i++)
        FS_TRY(extract_value(analyzer, *out, typed_string(analyzer->arena, parts.items[i]), out));
    return FS_OK;
}
