#include "cluster/job.h"
#include "exec/execute.h"

static FsStatus read_size(const ClusterQuery *query, const char *key, uint64_t *out) {
    const char *text = config_get(query->config, query->typer.arena, key);
    int64_t size = (int64_t)*out;
    if (text && (!byte_size_parse(bytes_of(text), &size) || size < 0))
        return fail_requirement(query->typer.err, "The setting %s takes a size such as 64m, not '%s'.", key, text);
    *out = (uint64_t)size;
    return FS_OK;
}

static FsStatus start_job(const ClusterQuery *query, Plan *plan, bool is_foreseen, Job *job, Fragment *top) {
    enum { TASK_BYTES = 256 << 20, BROADCAST_BYTES = 128 << 20 };
    Arena *arena = query->typer.arena;
    *job = (Job){query,
                 &query->typer,
                 arena,
                 query->typer.err,
                 TASK_BYTES,
                 BROADCAST_BYTES,
                 .is_foreseen = is_foreseen,
                 .shared = column_map_make(arena)};
    FS_TRY(read_size(query, "spark.firesteel.cluster.taskBytes", &job->task_bytes));
    FS_TRY(read_size(query, "spark.firesteel.cluster.broadcastBytes", &job->broadcast_bytes));
    job->uses_driver = job->task_bytes > 0;
    job->task_bytes = FS_MAX(job->task_bytes, 1);
    return place_plan(job, plan->kind == PLAN_ROOT ? plan->inputs.items[plan->inputs.count - 1] : plan, top);
}

static FsStatus bring_to_driver(Job *job, const Fragment *top, const Plan **rest) {
    *rest = top->plan;
    if (!top->plan || top->plan->kind == PLAN_WRITE || (is_on_driver(top) && job->uses_driver)) return FS_OK;
    Exchange *exchange;
    FS_TRY(exchange_in_order(job, top, &exchange));
    return exchange_fetch(job, exchange, (Plan **)rest);
}

FsStatus cluster_run(const ClusterQuery *query, Plan *plan, const Plan **rest) {
    Job job;
    Fragment top;
    FS_TRY(start_job(query, plan, false, &job, &top));
    return bring_to_driver(&job, &top, rest);
}

FsStatus cluster_foresee(const ClusterQuery *query, Plan *plan, const Plan **rest, PlanList *stages) {
    Job job;
    Fragment top;
    FS_TRY(start_job(query, plan, true, &job, &top));
    FS_TRY(bring_to_driver(&job, &top, rest));
    *stages = job.stages;
    return FS_OK;
}

FsStatus cluster_count_partitions(const ClusterQuery *query, Plan *plan, uint32_t *out) {
    Job job;
    Fragment top;
    FS_TRY(start_job(query, plan, false, &job, &top));
    if (is_on_driver(&top)) return execute_count_morsels(job.typer->query, top.plan, out, job.err);
    if ((*out = top.partition_count)) return FS_OK;
    Exchange *exchange;
    FS_TRY(exchange_run(&job, &top, (Stage){.counts_partitions = true}, &exchange));
    *out = exchange->partition_count;
    return FS_OK;
}

FsStatus cluster_keep(const ClusterQuery *query, Plan *plan, const Exchange **kept, uint64_t *row_count,
                      const Plan **rest) {
    Job job;
    Fragment top;
    Exchange *exchange;
    FS_TRY(start_job(query, plan, false, &job, &top));
    *kept = NULL;
    *rest = top.plan;
    if (is_on_driver(&top)) return FS_OK;
    FS_TRY(exchange_in_order(&job, &top, &exchange));
    if (exchange->is_inline) return exchange_fetch(&job, exchange, (Plan **)rest);
    exchange->number = 0;
    *kept = exchange;
    *row_count = exchange->total.rows;
    return FS_OK;
}
