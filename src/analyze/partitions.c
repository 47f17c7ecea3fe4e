/* Repartitioning, the hints that ask for it, and samples, which are drawn partition by partition. */
#include <strings.h>

#include "analyze/windows.h"
#include "functions/coercion.h"
#include "functions/random.h"

static FsStatus check_key(Analyzer *analyzer, PartitionMethod method, const Expr *key) {
    if (needs_groups(key) || expr_contains(key, EXPR_WINDOW))
        return fs_fail(analyzer->err, "UNSUPPORTED_EXPR_FOR_OPERATOR", "Cannot repartition by \"%s\".",
                       name_of(analyzer, key));
    if ((key->kind == EXPR_SORT_KEY) != (method == PARTITION_BY_RANGE))
        return fail_requirement(analyzer->err,
                                "Either all of the keys to repartition by have a sort order, or none has.");
    if (method == PARTITION_BY_ID && key->type->kind != TYPE_INT)
        return fail_input_type(analyzer->arena, 0, "INT", key->type, analyzer->err);
    return method == PARTITION_BY_RANGE ? check_orderable(analyzer->arena, "sortorder", key->type, analyzer->err)
                                        : FS_OK;
}

FsStatus analyze_repartition(Analyzer *analyzer, const Plan *node, Plan **inputs, Plan **out) {
    Plan *input = inputs[0];
    ExprList keys = {0};
    FS_TRY(resolve_all(analyzer, &(Scope){{input}, .sees_dropped = true}, node->exprs, &keys));
    PartitionMethod method = node->partitions.method;
    if (method == PARTITION_BY_HASH && (keys.count == 0 || keys.items[0]->kind == EXPR_SORT_KEY))
        method = keys.count == 0 ? PARTITION_IN_TURN : PARTITION_BY_RANGE;
    LIST_EACH (key, keys) FS_TRY(check_key(analyzer, method, *key));
    FS_TRY(reach(analyzer, &input, &keys));

    Plan *plan = *out = node_above(analyzer, PLAN_REPARTITION, input);
    plan->exprs = keys;
    plan->partitions = node->partitions;
    if (node->partitions.count == 0) {
        plan->partitions.count = analyzer->settings->shuffle_partitions;
        plan->partitions.is_merged = analyzer->settings->adapts_partitions;
    }
    if (plan->partitions.count <= 0)
        return fail_requirement(analyzer->err, "The number of partitions must be positive, not %d.",
                                plan->partitions.count);
    plan->partitions.method = method;
    if (plan->partitions.count == 1 && method != PARTITION_COALESCE) { /* the rows then keep their order */
        plan->partitions.method = PARTITION_BY_ID;
        plan->exprs = exprs_of(analyzer->arena, typed_integer(analyzer->arena, &type_int, 0));
    }
    if (input != inputs[0]) *out = project_of(analyzer, plan, inputs[0]->output);
    return FS_OK;
}

/* A string among a hint's parameters names a column. */
static FsStatus add_hinted_key(Analyzer *analyzer, const Expr *key, bool by_range, Plan *node) {
    if (key->kind == EXPR_LITERAL && key->type->kind == TYPE_STRING && !vector_is_null(key->value, 0)) {
        Expr *name = expr_new(analyzer->arena, EXPR_NAME);
        FS_TRY(name_split(analyzer->arena, vector_bytes_at(key->value, 0), &name->parts, analyzer->err));
        key = name;
    }
    if (by_range && key->kind != EXPR_SORT_KEY) key = syntax_ascending(analyzer->arena, key);
    list_push(analyzer->arena, &node->exprs, key);
    return FS_OK;
}

FsStatus analyze_hint(Analyzer *analyzer, const Plan *node, Plan **inputs, Plan **out) {
    bool coalesces = strcasecmp(node->name, "coalesce") == 0,
         by_range = strcasecmp(node->name, "repartition_by_range") == 0;
    if (!coalesces && !by_range && strcasecmp(node->name, "repartition") != 0 &&
        strcasecmp(node->name, "rebalance") != 0) {
        *out = node_above(analyzer, PLAN_HINT, inputs[0]);
        (*out)->name = node->name;
        return FS_OK;
    }
    const Expr *first = node->exprs.count ? node->exprs.items[0] : NULL;
    bool has_count = first && first->kind == EXPR_LITERAL && type_is_integral(first->type);
    if (coalesces && (!has_count || node->exprs.count > 1))
        return fs_fail(analyzer->err, "_LEGACY_ERROR_TEMP_1047", "The hint COALESCE takes a number of partitions.");
    Plan repartition = {PLAN_REPARTITION, .partitions = {coalesces ? PARTITION_COALESCE : PARTITION_BY_HASH,
                                                         has_count ? (int32_t)vector_integer_at(first->value, 0) : 0}};
    for (uint32_t i = has_count; i < node->exprs.count; i++)
        FS_TRY(add_hinted_key(analyzer, node->exprs.items[i], by_range, &repartition));
    return analyze_repartition(analyzer, &repartition, inputs, out);
}

/* The fraction for each row's stratum. A value of another type than the stratum's matches no row. */
static FsStatus stratum_fraction(Analyzer *analyzer, const Plan *input, ExprList exprs, const Expr **out) {
    const Expr *stratum, *test;
    FS_TRY(resolve(analyzer, &(Scope){{input}}, exprs.items[0], &stratum));
    *out = expr_literal(analyzer->arena, vector_of_floating(analyzer->arena, &type_double, 0));
    ExprList branches = {0};
    for (uint32_t i = 1; i < exprs.count; i += 2) {
        const Type *type = exprs.items[i]->type;
        double fraction = vector_floating_at(exprs.items[i + 1]->value, 0);
        if (!(fraction >= 0 && fraction <= 1))
            return fail_requirement(analyzer->err, "Fractions must be in [0, 1], but got %g.", fraction);
        if (type->kind != stratum->type->kind && type->kind != TYPE_NULL &&
            !(type_is_numeric(type) && type_is_numeric(stratum->type)))
            continue;
        FS_TRY(typed_call(analyzer->typer, "<=>", ARGS(expr_unaliased(stratum), exprs.items[i]), &test));
        list_push(analyzer->arena, &branches, test);
        list_push(analyzer->arena, &branches, exprs.items[i + 1]);
    }
    list_push(analyzer->arena, &branches, *out);
    return branches.count > 1 ? typed_form(analyzer->typer, EXPR_CASE, branches, out) : FS_OK;
}

Plan *sorted_by_columns(Analyzer *analyzer, Plan *input, ExprList columns, bool is_local) {
    Plan *sort = node_above(analyzer, PLAN_SORT, input);
    sort->sort.is_local = is_local;
    LIST_EACH (column, columns) {
        if (!type_is_orderable((*column)->type)) continue;
        Expr *key = syntax_ascending(analyzer->arena, *column);
        key->type = (*column)->type;
        key->nullable = (*column)->nullable;
        list_push(analyzer->arena, &sort->exprs, key);
    }
    return sort->exprs.count ? sort : input;
}

static FsStatus repeat_rows(Analyzer *analyzer, Plan *input, const Expr *times, Plan **out) {
    Arena *arena = analyzer->arena;
    Plan *counted =
        project_of(analyzer, input, exprs_concatenate(arena, input->output, ARGS(expr_alias(arena, times, "times"))));
    const Expr *copies;
    ExprList generated = {0};
    FS_TRY(
        expand_template(analyzer, "array_repeat(true, $1)", ARGS(counted->output.items[input->output.count]), &copies));
    FS_TRY(typed_call(analyzer->typer, "explode", ARGS(copies), &copies));
    FS_TRY(name_generated(analyzer, copies, (NameList){0}, &generated));
    FS_TRY(extract_generators(analyzer, &counted, &generated));
    *out = project_of(analyzer, counted, input->output);
    return FS_OK;
}

FsStatus analyze_sample(Analyzer *analyzer, const Plan *node, Plan **inputs, Plan **out) {
    Arena *arena = analyzer->arena;
    const double rounding = 1e-6; /* Spark's allowance for weights that add up to a little over 1 */
    double lower = node->sample.lower, upper = node->sample.upper, fraction = upper - lower;
    if (!(fraction >= -rounding && (node->sample.with_replacement || fraction <= 1 + rounding)))
        return fail_requirement(analyzer->err, "The sampling fraction (%g) must be %s.", fraction,
                                node->sample.with_replacement ? "at least 0" : "in [0, 1] without replacement");
    const Expr *seed =
        typed_integer(arena, &type_long, node->sample.has_seed ? node->sample.seed : random_fresh_seed());
    const Expr *least = expr_literal(arena, vector_of_floating(arena, &type_double, lower));
    const Expr *most =
        expr_literal(arena, vector_of_floating(arena, &type_double, node->sample.with_replacement ? fraction : upper));
    if (node->exprs.count > 0) FS_TRY(stratum_fraction(analyzer, inputs[0], node->exprs, &most));
    const Expr *draw;
    FS_TRY(expand_template(analyzer,
                           node->exprs.count > 0           ? "rand($1) < $3"
                           : node->sample.with_replacement ? "poisson_draw($1, $3)"
                                                           : "bernoulli_draw($1, $2, $3)",
                           ARGS(seed, least, most), &draw));
    Plan *input =
        node->sample.sorts_first ? sorted_by_columns(analyzer, inputs[0], inputs[0]->output, true) : inputs[0];
    if (node->sample.with_replacement) return repeat_rows(analyzer, input, draw, out);
    return analyze_filter(analyzer, &(Plan){PLAN_FILTER, .condition = syntax_resolved(arena, draw)}, &input, out);
}
