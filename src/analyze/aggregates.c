/* Resolves calls of aggregate and window functions. IGNORE NULLS and WITHIN GROUP become arguments. */
#include <strings.h>

#include "analyze/analyzer.h"
#include "functions/aggregate.h"

static bool is_among(const char *name, const char *const *names) {
    while (*names && strcasecmp(name, *names) != 0) names++;
    return *names != NULL;
}
#define IS_CALL_OF(call, ...) is_among((call)->name, (const char *const[]){__VA_ARGS__, NULL})

static const Expr *typed_flag(Analyzer *analyzer, bool value) {
    return typed_integer(analyzer->arena, &type_boolean, value);
}

static FsStatus add_ignore_nulls(Analyzer *analyzer, const Expr *call, ExprList *args) {
    Arena *arena = analyzer->arena;
    uint32_t place = IS_CALL_OF(call, "first", "first_value", "last", "last_value", "any_value") ? 1
                     : IS_CALL_OF(call, "nth_value")                                             ? 2
                     : IS_CALL_OF(call, "lag", "lead")                                           ? 3
                                                                                                 : 0;
    if (place == 0) return fail_call_syntax(analyzer, call, "IGNORE NULLS");
    if (place == 3 && args->count == 1) list_push(arena, args, typed_integer(arena, &type_int, 1));
    if (place == 3 && args->count == 2) list_push(arena, args, typed_null(arena, &type_null));
    if (args->count == place + 1) args->count--;
    if (args->count == place) list_push(arena, args, typed_flag(analyzer, true));
    return FS_OK;
}

static FsStatus check_arg_count(Analyzer *analyzer, const Expr *call, ExprList args, uint32_t min, uint32_t max) {
    if (args.count >= min && args.count <= max) return FS_OK;
    return fs_fail(analyzer->err, "WRONG_NUM_ARGS.WITHOUT_SUGGESTION", "`%s` does not take %u arguments.", call->name,
                   args.count);
}

static FsStatus fail_within_group(Analyzer *analyzer, const Expr *call, const char *condition, const char *reason) {
    return fs_fail(analyzer->err, condition, "Invalid function `%s` with WITHIN GROUP. %s.", call->name, reason);
}

/* For the functions whose one sort key is the value that they aggregate. */
static FsStatus add_value_key(Analyzer *analyzer, const Expr *call, ExprList keys, ExprList *args) {
    bool is_mode = IS_CALL_OF(call, "mode"), has_value = is_mode && args->count > 0;
    FS_TRY(check_arg_count(analyzer, call, *args, !is_mode, is_mode ? 2 : 1));
    if (call->is_distinct)
        return fail_within_group(analyzer, call, "INVALID_WITHIN_GROUP_EXPRESSION.DISTINCT_UNSUPPORTED",
                                 "It does not support DISTINCT");
    if (keys.count == 0 && !has_value)
        return fail_within_group(analyzer, call, "INVALID_WITHIN_GROUP_EXPRESSION.WITHIN_GROUP_MISSING",
                                 "WITHIN GROUP is required");
    if (keys.count != !has_value)
        return fail_within_group(analyzer, call, "INVALID_WITHIN_GROUP_EXPRESSION.WRONG_NUM_ORDERINGS",
                                 "It has too many orderings");
    if (has_value) return FS_OK;
    const Expr *key = keys.items[0];
    *args = exprs_concatenate(analyzer->arena,
                              ARGS(key->args.items[0], is_mode ? typed_flag(analyzer, true) : args->items[0]),
                              ARGS(typed_flag(analyzer, key->descending)));
    return FS_OK;
}

static FsStatus add_list_keys(Analyzer *analyzer, const Expr *call, ExprList keys, ExprList *args) {
    Arena *arena = analyzer->arena;
    FS_TRY(check_arg_count(analyzer, call, *args, 1, 2));
    if (keys.count == 0) return FS_OK;
    const Expr *value = args->items[0];
    if (call->is_distinct &&
        (keys.count > 1 || !expr_equal(value, keys.items[0]->args.items[0]) || value->type->layout != LAYOUT_STRING))
        return fail_within_group(analyzer, call, "INVALID_WITHIN_GROUP_EXPRESSION.MISMATCH_WITH_DISTINCT_INPUT",
                                 "With DISTINCT, the order must be by the string itself");
    if (args->count == 1) list_push(arena, args, typed_null(arena, &type_null));
    TextBuffer directions = text_make(arena);
    LIST_EACH (key, keys)
        text_putc(&directions, (char)((*key)->descending * ORDER_DESCENDING | (*key)->nulls_first * ORDER_NULLS_FIRST));
    list_push(arena, args, expr_literal(arena, vector_of_bytes(arena, &type_binary, text_bytes(&directions))));
    LIST_EACH (key, keys) list_push(arena, args, (*key)->args.items[0]);
    return FS_OK;
}

static FsStatus add_filter(Analyzer *analyzer, const Scope *scope, const Expr *written, Expr *aggregate) {
    const Expr *condition;
    FS_TRY(resolve(analyzer, scope, written, &condition));
    const char *fault = !expr_is_deterministic(condition)          ? "INVALID_AGGREGATE_FILTER.NON_DETERMINISTIC"
                        : condition->type->kind != TYPE_BOOLEAN    ? "INVALID_AGGREGATE_FILTER.NOT_BOOLEAN"
                        : expr_contains(condition, EXPR_AGGREGATE) ? "INVALID_AGGREGATE_FILTER.CONTAINS_AGGREGATE"
                        : expr_contains(condition, EXPR_WINDOW)    ? "INVALID_AGGREGATE_FILTER.CONTAINS_WINDOW_FUNCTION"
                                                                   : NULL;
    if (fault)
        return fs_fail(analyzer->err, fault,
                       "The FILTER \"%s\" must be a deterministic boolean without aggregates or windows.",
                       name_of(analyzer, condition));
    aggregate->has_filter = true;
    list_push(analyzer->arena, &aggregate->args, condition);
    if (aggregate->name)
        aggregate->name =
            arena_printf(analyzer->arena, "%s FILTER (WHERE %s)", aggregate->name, name_of(analyzer, condition));
    return FS_OK;
}

static FsStatus resolve_plain_arguments(Analyzer *analyzer, const Scope *scope, const Expr *call, ExprList *out) {
    uint32_t count = call->args.count - call->order_count - call->has_filter;
    if (!IS_CALL_OF(call, "count") || count > 1) return resolve_arguments(analyzer, scope, call, out);
    if (count == 0)
        return fs_fail(analyzer->err, "WRONG_NUM_ARGS.WITH_SUGGESTION",
                       "`count` needs an argument. Use count(*) to count rows.");
    const Expr *only = call->args.items[0];
    FS_TRY(parse_if_text(analyzer, &only));
    if (only->kind != EXPR_STAR || only->parts.count || call->is_distinct)
        return resolve_arguments(analyzer, scope, call, out);
    list_push(analyzer->arena, out, typed_integer(analyzer->arena, &type_int, 1));
    return FS_OK;
}

FsStatus resolve_aggregate_call(Analyzer *analyzer, const Scope *scope, const Expr *call, const Expr **out) {
    Arena *arena = analyzer->arena;
    ExprList args = {0}, keys = {0};
    FS_TRY(resolve_plain_arguments(analyzer, scope, call, &args));
    for (uint32_t end = call->args.count - call->has_filter, i = end - call->order_count; i < end; i++)
        FS_TRY(resolve_all(analyzer, scope, ARGS(call->args.items[i]), &keys));
    if (call->null_treatment == NULLS_IGNORED) FS_TRY(add_ignore_nulls(analyzer, call, &args));
    bool is_list = IS_CALL_OF(call, "listagg", "string_agg");
    if (is_list)
        FS_TRY(add_list_keys(analyzer, call, keys, &args));
    else if (IS_CALL_OF(call, "mode", "percentile_cont", "percentile_disc"))
        FS_TRY(add_value_key(analyzer, call, keys, &args));
    else if (keys.count > 0)
        return fail_call_syntax(analyzer, call, "WITHIN GROUP");

    const char *name = call->name;
    if (call->null_treatment == NULLS_IGNORED && IS_CALL_OF(call, "first_value", "last_value"))
        name = IS_CALL_OF(call, "first_value") ? "first" : "last";
    FS_TRY(typed_call(analyzer->typer, name, args, out));
    if ((*out)->function->flags & FN_WINDOW && (call->is_distinct || call->has_filter))
        return fail_call_syntax(analyzer, call, call->is_distinct ? "DISTINCT" : "FILTER");
    Expr *aggregate = expr_copy(arena, *out);
    *out = aggregate;
    aggregate->is_distinct = call->is_distinct;
    if (is_list && keys.count > 0)
        aggregate->name =
            arena_printf(arena, "listagg(%s%s) WITHIN GROUP (ORDER BY %s)", call->is_distinct ? "DISTINCT " : "",
                         call_name(arena, NULL, "$1, $2", args, analyzer->settings),
                         call_name(arena, NULL, "$*", keys, analyzer->settings));
    return call->has_filter ? add_filter(analyzer, scope, call->args.items[call->args.count - 1], aggregate) : FS_OK;
}

static FsStatus check_grouped_call(Analyzer *analyzer, const Expr *call) {
    if (call->function->flags & FN_WINDOW)
        return fs_fail(analyzer->err, "WINDOW_FUNCTION_WITHOUT_OVER_CLAUSE",
                       "Window function \"%s\" requires an OVER clause.", name_of(analyzer, call));
    LIST_EACH (arg, call->args) {
        if (expr_contains(*arg, EXPR_WINDOW))
            return fs_fail(analyzer->err, "_LEGACY_ERROR_TEMP_1031",
                           "\"%s\" has a window function inside an aggregate. Compute it in a subquery.",
                           name_of(analyzer, call));
        if (expr_contains(*arg, EXPR_AGGREGATE))
            return fs_fail(analyzer->err, "NESTED_AGGREGATE_FUNCTION",
                           "\"%s\" has an aggregate inside an aggregate. Compute the inner one in a subquery.",
                           name_of(analyzer, call));
        if (!expr_is_deterministic(*arg))
            return fs_fail(analyzer->err, "AGGREGATE_FUNCTION_WITH_NONDETERMINISTIC_EXPRESSION",
                           "The arguments of \"%s\" must be deterministic.", name_of(analyzer, call));
    }
    return FS_OK;
}

FsStatus resolve_aggregate(Analyzer *analyzer, const Scope *scope, const Expr *call, const Expr **out) {
    Scope inner = scope_before_grouping(scope);
    uint32_t mark = outer_mark(analyzer);
    FS_TRY(resolve_aggregate_call(analyzer, &inner, call, out));
    FS_TRY(check_grouped_call(analyzer, *out));
    return lift_outer_aggregate(analyzer, mark, out);
}
