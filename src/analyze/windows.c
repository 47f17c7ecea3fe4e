#include "analyze/windows.h"

#include "analyze/python.h"
#include "eval/typed_window.h"
#include "functions/aggregate.h"
#include "functions/coercion.h"

static FsStatus resolve_windowed_call(Analyzer *analyzer, const Scope *scope, const Expr *call, const Expr **out) {
    FS_TRY(parse_if_text(analyzer, &call));
    const FunctionDef *def = call->kind == EXPR_FUNCTION ? function_find(call->name) : NULL;
    if (!def || !def->is_aggregate) {
        FS_TRY(resolve(analyzer, scope, call, out));
        return fs_fail(analyzer->err, "UNSUPPORTED_EXPR_FOR_WINDOW",
                       "Expression \"%s\" not supported within a window function.", name_of(analyzer, *out));
    }
    FS_TRY(resolve_aggregate_call(analyzer, scope, call, out));
    if (call->has_filter)
        return fs_fail(analyzer->err, "_LEGACY_ERROR_TEMP_1030", "An aggregate over a window cannot have FILTER.");
    if (call->is_distinct)
        return fs_fail(analyzer->err, "DISTINCT_WINDOW_FUNCTION_UNSUPPORTED",
                       "Distinct window functions are not supported: \"%s\".", name_of(analyzer, *out));
    return FS_OK;
}

static FsStatus check_keys(Analyzer *analyzer, ExprList partition, ExprList order) {
    LIST_EACH (key, order) FS_TRY(check_orderable(analyzer->arena, "sortorder", (*key)->type, analyzer->err));
    LIST_EACH (key, partition)
        if (!type_is_orderable((*key)->type))
            return fs_fail(analyzer->err, "EXPRESSION_TYPE_IS_NOT_ORDERABLE",
                           "Cannot partition by \"%s\", of type \"%s\".", name_of(analyzer, *key),
                           type_sql_name(analyzer->arena, (*key)->type));
    return FS_OK;
}

static bool has_own_order(const Expr *call) {
    if (expr_calls(call, "listagg") || expr_calls(call, "string_agg")) return call->args.count > ORDERED_FIRST_KEY;
    return expr_calls(call, "median") || expr_calls(call, "percentile_cont") || expr_calls(call, "percentile_disc");
}

static const char *clause_text(Analyzer *analyzer, const char *template, ExprList keys) {
    return keys.count ? call_name(analyzer->arena, NULL, template, keys, analyzer->settings) : "";
}

FsStatus resolve_window(Analyzer *analyzer, const Scope *scope, const Expr *over, const Expr **out) {
    FS_TRY(resolve_python_window(analyzer, scope, over, out));
    if (*out) return FS_OK;
    const Expr *call;
    ExprList partition = {0}, order = {0};
    FS_TRY(resolve_windowed_call(analyzer, scope, over->args.items[0], &call));
    FS_TRY(resolve_all(analyzer, scope, over->over->partition, &partition));
    FS_TRY(resolve_all(analyzer, scope, over->over->order, &order));
    FS_TRY(check_keys(analyzer, partition, order));
    if (call->function->flags & FN_WINDOW && order.count == 0)
        return fs_fail(analyzer->err, "_LEGACY_ERROR_TEMP_1037",
                       "Window function %s requires window to be ordered, please add ORDER BY clause.",
                       name_of(analyzer, call));
    ResolvedFrame frame;
    FS_TRY(resolve_frame(analyzer, over->over, call->function, order, &frame));
    bool is_whole = order.count == 0 && frame.lower.kind == EDGE_PARTITION && frame.upper.kind == EDGE_PARTITION;
    if (!is_whole && has_own_order(call))
        return fs_fail(analyzer->err, "INVALID_WINDOW_SPEC_FOR_AGGREGATION_FUNC",
                       "Cannot specify ORDER BY or a window frame for \"%s\".", name_of(analyzer, call));
    Expr *window = window_new(analyzer->arena, call, frame.lower, frame.upper, frame.edge_args, order, partition);
    window->name = arena_printf(analyzer->arena, "%s OVER (%s%s%s)", name_of(analyzer, call),
                                clause_text(analyzer, "PARTITION BY $* ", partition),
                                clause_text(analyzer, "ORDER BY $* ", order), frame.text);
    *out = window;
    return FS_OK;
}

typedef struct Extraction {
    Arena *arena;
    ExprList aliases;
} Extraction;

static bool holds_window(ExprList exprs) {
    LIST_EACH (expr, exprs)
        if (expr_contains(*expr, EXPR_WINDOW)) return true;
    return false;
}

static const Expr *extract_innermost(void *context, const Expr *expr) {
    Extraction *extraction = context;
    if (expr->kind != EXPR_WINDOW || holds_window(expr->args)) return NULL;
    LIST_EACH (alias, extraction->aliases)
        if (expr_equal(*alias, expr)) return expr_reference(extraction->arena, *alias);
    const Expr *alias = expr_alias(extraction->arena, expr, expr->name);
    list_push(extraction->arena, &extraction->aliases, alias);
    return expr_reference(extraction->arena, alias);
}

static bool lists_equal(ExprList a, ExprList b) {
    if (a.count != b.count) return false;
    for (uint32_t i = 0; i < a.count; i++)
        if (!expr_equal(a.items[i], b.items[i])) return false;
    return true;
}

/* Stacks the node for the first alias and those that share its keys, and returns the others. */
static ExprList stack_first_window(Analyzer *analyzer, Plan **input, ExprList aliases) {
    const Expr *first = expr_unaliased(aliases.items[0]);
    Plan *node = node_above(analyzer, PLAN_WINDOW, *input);
    ExprList others = {0};
    LIST_EACH (alias, aliases) {
        const Expr *window = expr_unaliased(*alias);
        bool shares = lists_equal(window_partition(first), window_partition(window)) &&
                      lists_equal(window_order(first), window_order(window));
        list_push(analyzer->arena, shares ? &node->exprs : &others, *alias);
    }
    node->output = exprs_concatenate(analyzer->arena, node->output, exprs_references(analyzer->arena, node->exprs));
    *input = node;
    return others;
}

FsStatus extract_windows(Analyzer *analyzer, Plan **input, ExprList *exprs) {
    while (holds_window(*exprs)) {
        Extraction extraction = {analyzer->arena};
        *exprs = exprs_rewrite(analyzer->arena, *exprs, extract_innermost, &extraction);
        for (ExprList left = extraction.aliases; left.count > 0;) {
            left = stack_first_window(analyzer, input, left);
            extract_python_windows(analyzer, input, exprs);
        }
        FS_TRY(arena_check(analyzer->arena, analyzer->err));
    }
    return FS_OK;
}
