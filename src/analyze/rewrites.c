/* Calls that stand for another expression in a way that no template can say. */
#include <strings.h>

#include "analyze/analyzer.h"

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

FsStatus rewrite_call(Analyzer *analyzer, const char *name, ExprList *args, const Expr **out) {
    Arena *arena = analyzer->arena;
    *out = NULL;
    if (args->count == 1 && strcasecmp(name, "assert_true") == 0)
        list_push(arena, args,
                  typed_string(arena, arena_printf(arena, "'%s' is not true!", name_of(analyzer, args->items[0]))));
    if (args->count == 1 && strcasecmp(name, "typeof") == 0)
        *out = typed_string(arena, type_simple_name(arena, args->items[0]->type));
    if (args->count > 2 && strcasecmp(name, "decode") == 0) FS_TRY(rewrite_decode(analyzer, *args, out));
    if (*out)
        *out = shown_as(analyzer, *out, call_name(arena, function_find(name)->name, NULL, *args, analyzer->settings));
    return FS_OK;
}
