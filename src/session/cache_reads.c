/* Puts what the cache holds in place of the plans that it stands for, and fills it. */
#include <strings.h>

#include "base/nesting.h"
#include "exec/execute.h"
#include "functions/file_facts.h"
#include "plan/fingerprint.h"
#include "plan/partitions.h"
#include "session/cache.h"

/* What the nodes above ask of a plan that its cached rows cannot tell. */
typedef enum Need { NEEDS_PARTITIONS = 1, NEEDS_FILES = 2, NEED_COMBINATIONS = 4 } Need;

typedef struct Substitution {
    Query *query;
    Arena *arena;
    bool fills;
    Fingerprinter *fingerprinter;
    ColumnMap done[NEED_COMBINATIONS]; /* so that a node which is shared stays so */
    FsStatus status;                   /* of the subqueries */
    FsError *err;
} Substitution;

static FsStatus substitute(Substitution *job, const Plan *plan, Need needs, const Plan **out);

static bool is_file_metadata(const Expr *expr, const void *unused) {
    return expr->kind == EXPR_CALL && function_file_fact(expr->function) && expr->function->flags & FN_INTERNAL;
}

static Need needs_of_inputs(const Plan *plan, Need above) {
    if (!node_keeps_partitions(plan) && plan->kind != PLAN_REPARTITION) above &= ~(Need)NEEDS_PARTITIONS;
    return above | (node_observes_partitions(plan) ? NEEDS_PARTITIONS : 0) |
           (node_has(plan, is_file_metadata, NULL) ? NEEDS_FILES : 0);
}

static bool is_subquery(const Expr *expr, const void *unused) { return expr->kind == EXPR_SUBQUERY; }

static const Expr *substitute_in_subquery(void *context, const Expr *expr) {
    Substitution *job = context;
    if (expr->kind != EXPR_SUBQUERY) return NULL;
    Expr *copy = expr_copy(job->arena, expr);
    Subquery *subquery = arena_copy(job->arena, expr->subquery, sizeof(Subquery));
    if (job->status == FS_OK) job->status = substitute(job, subquery->plan, 0, &subquery->plan);
    copy->subquery = subquery;
    copy->args = exprs_rewrite(job->arena, expr->args, substitute_in_subquery, job);
    return copy;
}

static FsStatus substitute_below(Substitution *job, const Plan *plan, Need needs, const Plan **out) {
    Plan *copy = plan_copy(job->arena, plan);
    bool has_subquery = node_has(plan, is_subquery, NULL), has_changed = has_subquery;
    needs = needs_of_inputs(plan, needs);
    for (uint32_t i = 0; i < plan->inputs.count; i++) {
        FS_TRY(substitute(job, plan->inputs.items[i], needs, (const Plan **)&copy->inputs.items[i]));
        has_changed |= copy->inputs.items[i] != plan->inputs.items[i];
    }
    *out = has_changed ? copy : plan;
    if (!has_subquery) return FS_OK;
    ExprList *lists[MAX_EXPR_LISTS];
    for (uint32_t i = node_expr_lists(copy, lists); i-- > 0;)
        *lists[i] = exprs_rewrite(job->arena, *lists[i], substitute_in_subquery, job);
    copy->condition = expr_rewrite(job->arena, copy->condition, substitute_in_subquery, job);
    return job->status;
}

/* What a cluster keeps lives in the frame, and so does the job that made it. */
static FsStatus compute_rows(Query *query, const Plan *plan, CacheEntry *wanted, RowStore *store, FsError *err) {
    Arena *arena = &wanted->rows->arena;
    ClusterQuery remote = query_on_cluster(query, arena, err);
    if (!remote.cluster) return query_run_uncached(query, plan, row_store_add, store, err);
    RewriteList rewrites = {0};
    FS_TRY(query_optimize(query, arena, plan, &plan, &rewrites, err));
    FS_TRY(cluster_keep(&remote, (Plan *)plan, &wanted->kept, &wanted->kept_row_count, &plan));
    return wanted->kept ? FS_OK : execute(&query->context, plan, row_store_add, store, err);
}

/* Sets the rows of `wanted`, with a reference for the caller, unless they do not fit half of the budget. */
static FsStatus fill(Substitution *job, const Plan *plan, CacheEntry *wanted) {
    Query *query = job->query;
    bool is_raw;
    FS_TRY(plan_is_raw(&(Typer){job->arena, &query->context, query->settings, job->err}, plan, &is_raw));
    if (!is_raw && !job->fills) return FS_OK;
    if (!is_raw && wanted->write_count > 0)
        FS_TRY(plan_reopen_sources(job->arena, &query->context, plan, &plan, job->err));
    if (!is_raw) FS_TRY(substitute_below(job, plan, 0, &plan));
    FS_TRY(frame_create(query_budget(query), &wanted->rows, job->err));
    RowStore store = row_store_make(&wanted->rows->arena, plan);
    store.limit_bytes = query_budget(query)->limit_bytes / 2;
    wanted->pages = is_raw ? page_cache_new(&wanted->rows->arena) : NULL;
    if (!is_raw && compute_rows(query, plan, wanted, &store, job->err) != FS_OK) {
        frame_release(wanted->rows);
        wanted->rows = NULL;
        if (!error_is(job->err, "UNABLE_TO_ACQUIRE_MEMORY")) return FS_FAILED;
    }
    wanted->batches = store.batches;
    cache_store(wanted);
    return FS_OK;
}

/* The keys of the shuffle that the plan's rows come from, over its own columns; none if it has dropped one. False if
 * they come from no shuffle. */
static bool find_shuffle_keys(Arena *arena, const Plan *plan, ExprList *keys) {
    *keys = node_shuffle_keys(plan);
    if (keys->count > 0) return true;
    if (!node_keeps_partitions(plan) || plan->kind == PLAN_SET || stack_is_low() ||
        !find_shuffle_keys(arena, plan->inputs.items[0], keys))
        return false;
    ExprList own = {0}, values = plan->kind == PLAN_PROJECT ? plan->exprs : plan->output;
    LIST_EACH (key, *keys) {
        uint32_t i = 0;
        while (i < values.count && !expr_equal(expr_unaliased(values.items[i]), *key)) i++;
        if (i < values.count) list_push(arena, &own, plan->output.items[i]);
    }
    *keys = own.count == keys->count ? own : (ExprList){0};
    return true;
}

/* Spark merges the partitions of a cached shuffle only if it is told that it may. */
static Plan *in_spark_partitions(const Substitution *job, const Plan *plan, Plan *rows) {
    const Query *query = job->query;
    const char *may_merge =
        config_get(query->session->config, job->arena, "spark.sql.optimizer.canChangeCachedPlanOutputPartitioning");
    ExprList keys;
    if ((query->settings->adapts_partitions && may_merge && strcasecmp(may_merge, "true") == 0) ||
        !find_shuffle_keys(job->arena, plan, &keys))
        return rows;
    return plan_shuffle(job->arena, rows, keys, query->settings->shuffle_partitions);
}

/* `*out` is NULL if the plan must be computed. */
static FsStatus read_if_cached(Substitution *job, const Plan *plan, Need needs, const Plan **out) {
    Fingerprint fingerprint;
    *out = NULL;
    FS_TRY(plan_fingerprint(job->fingerprinter, plan, &fingerprint, job->err));
    CacheEntry seen = cache_look_up(job->query->session, fingerprint);
    if (!seen.session || seen.is_too_large) return FS_OK;
    if (!seen.rows) FS_TRY(fill(job, plan, &seen));
    if (seen.rows) {
        frame_hold(seen.rows, job->arena);
        frame_release(seen.rows);
    } else if (job->fills) {
        return FS_OK;
    }
    if (seen.kept && !query_on_cluster(job->query, job->arena, job->err).cluster) return FS_OK;
    if (seen.pages) {
        if (seen.write_count > 0) FS_TRY(plan_reopen_sources(job->arena, &job->query->context, plan, &plan, job->err));
        FS_TRY(substitute_below(job, plan, needs, &plan));
        *out = plan_with_pages(job->arena, plan, seen.pages);
        return FS_OK;
    }
    Plan *values = plan_new(job->arena, PLAN_VALUES, NULL);
    values->output = plan->output;
    values->values.is_stored = true;
    values->values.origin = plan;
    values->values.digest = fingerprint;
    if (seen.rows) values->values.batches = seen.batches;
    values->values.kept = seen.kept;
    values->values.kept_row_count = seen.kept ? seen.kept_row_count : 0;
    *out = needs & NEEDS_PARTITIONS ? in_spark_partitions(job, plan, values) : values;
    return FS_OK;
}

static FsStatus substitute(Substitution *job, const Plan *plan, Need needs, const Plan **out) {
    FS_TRY(nesting_check(0, job->err));
    const Plan *result = node_note(&job->done[needs], plan);
    /* A node that only passes rows on has its input's fingerprint, and the input is asked in its turn. */
    bool may_read = !node_is_transparent(plan) && !(needs & NEEDS_FILES) &&
                    !(needs & NEEDS_PARTITIONS && plan_chooses_partitions(plan));
    if (!result && may_read) FS_TRY(read_if_cached(job, plan, needs, &result));
    if (!result) FS_TRY(substitute_below(job, plan, needs, &result));
    node_note_put(&job->done[needs], plan, *out = result);
    return FS_OK;
}

FsStatus cache_substitute(Query *query, Arena *arena, const Plan *plan, bool fills, const Plan **out, FsError *err) {
    *out = plan;
    if (!cache_has_entries(query->session)) return FS_OK;
    Substitution job = {query, arena, fills, fingerprinter_new(arena), .err = err};
    for (int i = 0; i < NEED_COMBINATIONS; i++) job.done[i] = column_map_make(arena);
    return substitute(&job, plan, 0, out);
}
