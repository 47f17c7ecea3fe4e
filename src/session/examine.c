/* Lends a query to the doctor. */
#include <stdlib.h>

#include "doctor/live/job.h"
#include "exec/execute.h"
#include "session/explain.h"
#include "session/state.h"

typedef struct QueryExaminer {
    Examiner examiner;
    Query *query;
} QueryExaminer;

static Query *query_of(const Examiner *examiner) { return ((const QueryExaminer *)examiner)->query; }

static FsStatus is_cached(const Examiner *examiner, const Plan *plan, bool *out) {
    Query *query = query_of(examiner);
    StorageLevel level = {0};
    if (!cache_is_empty(query->session)) FS_TRY(query_storage_level(query, plan, &level, examiner->typer.err));
    *out = level.uses_memory || level.uses_disk;
    return FS_OK;
}

static FsStatus optimize_plan(const Examiner *examiner, const Plan *plan, bool reads_cache, const Plan **out) {
    Query *query = query_of(examiner);
    if (reads_cache) FS_TRY(cache_substitute(query, &query->arena, plan, false, &plan, examiner->typer.err));
    return query_optimize(query, &query->arena, plan, out, &(RewriteList){0}, examiner->typer.err);
}

/* Analysis takes a core of its own. */
static FsStatus analyze_plan(const Examiner *examiner, const Plan *unresolved, const Plan **out) {
    Query *query = query_of(examiner);
    pool_release_core(query->context.pool);
    FsStatus status = query_resolve(query, unresolved, NULL, out, examiner->typer.err);
    pool_acquire_core(query->context.pool);
    return status;
}

static FsStatus run_plan(const Examiner *examiner, const Plan *plan, RowVisitor *visit, void *context) {
    Query *query = query_of(examiner);
    ClusterQuery remote = query_on_cluster(query, &query->arena, examiner->typer.err);
    if (remote.cluster) FS_TRY(cluster_run(&remote, (Plan *)plan, &plan));
    return execute(&query->context, plan, visit, context, examiner->typer.err);
}

FsStatus query_examine(Query *query, const Plan *plan, NameList probed, const char **json, FsError *err) {
    QueryExaminer own = {{{&query->arena, &query->context, query->settings, err},
                          query->session->config,
                          explain_style(query->settings),
                          probed,
                          is_cached,
                          optimize_plan,
                          analyze_plan,
                          run_plan},
                         query};
    json_t *examination;
    pool_acquire_core(query->context.pool);
    FsStatus status = job_examine(&own.examiner, plan, &examination);
    pool_release_core(query->context.pool);
    FS_TRY(status);
    char *text = json_dumps(examination, JSON_COMPACT);
    json_decref(examination);
    if (!text) return fs_fail(err, "UNABLE_TO_ACQUIRE_MEMORY", "Cannot write the doctor's findings.");
    *json = arena_string(&query->arena, bytes_of(text));
    free(text);
    return FS_OK;
}
