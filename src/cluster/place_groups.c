/* Aggregates and windows, which need all the rows of a key in one task. */
#include "cluster/job.h"
#include "eval/typed_window.h"
#include "functions/aggregate_phases.h"

static bool keeps_groups_whole(const Fragment *fragment, ExprList keys) {
    LIST_EACH (hashed, fragment->hashed_by) {
        bool is_key = false;
        LIST_EACH (key, keys) is_key |= expr_equal(expr_unaliased(*key), *hashed);
        if (!is_key) return false;
    }
    return is_whole(fragment) || fragment->hashed_by.count > 0;
}

/* The keys become columns. */
static FsStatus bring_groups_together(Job *job, Fragment *fragment, ExprList *keys) {
    if (keys->count == 0) return fragment_gather(job, fragment);
    Exchange *exchange;
    FS_TRY(exchange_by_hash(job, fragment, keys, 0, &exchange));
    FS_TRY(exchange_read_buckets(job, exchange, false, fragment));
    fragment->hashed_by = *keys;
    return FS_OK;
}

static Plan *aggregate_over(Job *job, Fragment *fragment, ExprList keys, ExprList calls, double estimated_rows) {
    Plan *node = fragment_add(job, fragment, PLAN_AGGREGATE);
    node->keys = keys;
    node->exprs = calls;
    node->output = exprs_references(job->arena, exprs_concatenate(job->arena, keys, calls));
    node->estimated_rows = estimated_rows;
    return node;
}

static FsStatus call_in_phase(Job *job, const Expr *call, AggregatePhase phase, Expr **out) {
    *out = expr_copy(job->arena, call);
    FS_TRY(aggregate_phase(job->arena, call->function, phase, &(*out)->function, job->err));
    (*out)->type = (*out)->function->result_type;
    (*out)->nullable |= phase == PHASE_PARTIAL;
    (*out)->is_distinct = false;
    (*out)->name = NULL;
    return FS_OK;
}

/* An aggregate in two phases. Each distinct call has a branch of its own, which first drops repeated values on all
 * tasks. The other calls share branch 0. */
typedef struct Phases {
    Plan *node;
    ExprList partials; /* an alias for each call */
    IndexList branches;
    uint32_t branch_count;
} Phases;

static FsStatus drop_repeats(Job *job, const Phases *phases, Expr *partial, Fragment *fragment) {
    Arena *arena = job->arena;
    ExprList keys = exprs_concatenate(arena, phases->node->keys, (ExprList){0}), args = {0};
    if (partial->has_filter) {
        Plan *filter = fragment_add(job, fragment, PLAN_FILTER);
        filter->condition = partial->args.items[partial->args.count - 1];
        fragment_append(fragment, filter);
    }
    for (uint32_t i = 0; i < partial->args.count - partial->has_filter; i++) {
        const Expr *arg = partial->args.items[i];
        list_push(arena, &keys, expr_alias(arena, arg, "distinct"));
        list_push(arena, &args, arg->constant ? arg : expr_reference(arena, keys.items[keys.count - 1]));
    }
    partial->args = args;
    partial->has_filter = false;
    return place_aggregate(job, aggregate_over(job, fragment, keys, (ExprList){0}, fragment->plan->estimated_rows),
                           fragment);
}

static FsStatus place_branch(Job *job, const Phases *phases, uint32_t branch, Fragment *fragment) {
    Arena *arena = job->arena;
    ExprList keys = phases->node->keys, calls = {0}, columns = exprs_references(arena, keys);
    for (uint32_t i = 0; i < phases->partials.count; i++)
        if (phases->branches.items[i] == branch) list_push(arena, &calls, phases->partials.items[i]);
    if (branch > 0) {
        FS_TRY(drop_repeats(job, phases, (Expr *)expr_unaliased(calls.items[0]), fragment));
        keys = columns;
    }
    fragment_append(fragment, aggregate_over(job, fragment, keys, calls, phases->node->estimated_rows));
    if (phases->branch_count == 1) return FS_OK;
    columns.capacity = 0;
    for (uint32_t i = 0; i < phases->partials.count; i++) {
        const Expr *state = expr_reference(arena, phases->partials.items[i]);
        list_push(arena, &columns,
                  phases->branches.items[i] == branch ? state
                                                      : expr_alias(arena, typed_null(arena, state->type), "state"));
    }
    list_push(arena, &columns, expr_alias(arena, typed_integer(arena, &type_int, branch), "branch"));
    fragment_project(job, fragment, columns);
    return FS_OK;
}

static FsStatus place_branches(Job *job, const Phases *phases, Fragment *fragment) {
    Arena *arena = job->arena;
    if (phases->branch_count == 1) return place_branch(job, phases, 0, fragment);
    if (fragment->must_run_once) {
        Exchange *exchange;
        FS_TRY(exchange_in_order(job, fragment, &exchange));
        FS_TRY(exchange_read_in_order(job, exchange, 0, fragment));
    }
    /* Branch 0 also makes the groups whose rows every filter drops. */
    bool needs_plain_branch = false;
    LIST_EACH (alias, phases->node->exprs)
        needs_plain_branch |= !expr_unaliased(*alias)->is_distinct || expr_unaliased(*alias)->has_filter;
    LIST_OF(Fragment) branches = {0};
    for (uint32_t branch = !needs_plain_branch; branch < phases->branch_count; branch++) {
        list_push(arena, &branches, *fragment);
        FS_TRY(place_branch(job, phases, branch, &branches.items[branches.count - 1]));
    }
    Plan *set = fragment_add(job, branches.items, PLAN_SET);
    set->output = exprs_references(arena, exprs_concatenate(arena, phases->node->keys, phases->partials));
    list_push(arena, &set->output, expr_new_column(arena, "branch", &type_int, false));
    *fragment = fragments_unite(job, set, branches.items, branches.count);
    return FS_OK;
}

static FsStatus merge_states(Job *job, const Phases *phases, const Expr *branch) {
    Arena *arena = job->arena;
    ExprList calls = {0};
    for (uint32_t i = 0; i < phases->partials.count; i++) {
        const Expr *alias = phases->node->exprs.items[i], *is_own;
        Expr *call;
        FS_TRY(call_in_phase(job, expr_unaliased(alias), PHASE_FINAL, &call));
        call->args = exprs_of(arena, expr_reference(arena, phases->partials.items[i]));
        if ((call->has_filter = phases->branch_count > 1)) {
            FS_TRY(typed_call(job->typer, "=", ARGS(branch, typed_integer(arena, &type_int, phases->branches.items[i])),
                              &is_own));
            list_push(arena, &call->args, is_own);
        }
        list_push(arena, &calls, expr_with_args(arena, alias, exprs_of(arena, call)));
    }
    phases->node->exprs = calls;
    return FS_OK;
}

FsStatus place_aggregate(Job *job, Plan *node, Fragment *fragment) {
    Arena *arena = job->arena;
    if (keeps_groups_whole(fragment, node->keys)) {
        fragment_append(fragment, node);
        return FS_OK;
    }
    Phases phases = {node, .branch_count = 1};
    LIST_EACH (alias, node->exprs) {
        Expr *partial;
        FS_TRY(call_in_phase(job, expr_unaliased(*alias), PHASE_PARTIAL, &partial));
        list_push(arena, &phases.partials, expr_alias(arena, partial, "state"));
        list_push(arena, &phases.branches, expr_unaliased(*alias)->is_distinct ? phases.branch_count++ : 0);
    }
    FS_TRY(place_branches(job, &phases, fragment));
    ExprList columns = fragment->plan->output;
    FS_TRY(merge_states(job, &phases, phases.branch_count > 1 ? columns.items[columns.count - 1] : NULL));
    node->keys = exprs_references(arena, node->keys);
    if (!is_whole(fragment)) FS_TRY(bring_groups_together(job, fragment, &node->keys));
    node->estimated_rows = FS_MIN(node->estimated_rows, fragment->plan->estimated_rows);
    fragment_append(fragment, node);
    return FS_OK;
}

FsStatus place_window(Job *job, Plan *node, Fragment *fragment) {
    Arena *arena = job->arena;
    ExprList keys = window_partition(expr_unaliased(node->exprs.items[0]));
    if (!keeps_groups_whole(fragment, keys)) {
        FS_TRY(bring_groups_together(job, fragment, &keys));
        node->exprs = exprs_concatenate(arena, node->exprs, (ExprList){0});
        LIST_EACH (alias, node->exprs) {
            const Expr *window = expr_unaliased(*alias);
            ExprList args =
                exprs_concatenate(arena, (ExprList){window->args.items, window->args.count - keys.count}, keys);
            *alias = expr_with_args(arena, *alias, exprs_of(arena, expr_with_args(arena, window, args)));
        }
    }
    fragment_append(fragment, node);
    return FS_OK;
}
