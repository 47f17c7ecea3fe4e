/* Running a stage, and adding up what its tasks report. */
#include <stdlib.h>

#include "cluster/job.h"
#include "plan/figures.h"
#include "udf/python_scope.h"

enum { MAX_INLINE_BYTES = 2 << 20, BUCKETS_A_TASK = 4, MIN_BUCKETS = 16, MAX_BUCKETS = 1 << 14 };

static FsStatus read_artifacts(Job *job) {
    const QueryContext *query = job->typer->query;
    PythonFiles *files = query->python->files;
    pthread_mutex_lock(&files->lock);
    LIST_EACH (name, files->names) list_push(job->arena, &job->setup.artifact_names, *name);
    pthread_mutex_unlock(&files->lock);
    LIST_EACH (name, job->setup.artifact_names) {
        Bytes contents;
        FS_TRY(file_read_all(job->arena, query, path_join(job->arena, files->folder, *name), &contents, job->err));
        list_push(job->arena, &job->setup.artifacts, contents);
    }
    return FS_OK;
}

FsStatus job_connect(Job *job) {
    if (job->core_count > 0) return FS_OK;
    const QueryContext *query = job->typer->query;
    job->setup = (Setup){config_entries(job->query->config, job->arena), .start_micros = query->start_micros};
    return line_open(job->arena, job->query->cluster, query, &job->line, &job->core_count, job->err);
}

/* Several for each task that may read them, so that the tasks can be made equal once the sizes are known. */
FsStatus job_count_buckets(Job *job, uint64_t size_bytes, uint32_t *out) {
    FS_TRY(job_connect(job));
    uint64_t task_count = FS_MAX(size_bytes / FS_MAX(job->task_bytes, 1 << 20), job->core_count);
    *out = (uint32_t)FS_MIN(FS_MAX(task_count * BUCKETS_A_TASK, MIN_BUCKETS), MAX_BUCKETS);
    return FS_OK;
}

typedef struct ExecutorLoad {
    const char *name;
    uint64_t bytes_read;
} ExecutorLoad;

typedef struct Tally {
    Job *job;
    Exchange *exchange;
    PlanList nodes;
    LIST_OF(ExecutorLoad) executors;
} Tally;

static void note_bytes_read(Tally *tally, const char *executor, uint64_t size_bytes) {
    LIST_EACH (load, tally->executors) {
        if (strcmp(load->name, executor) != 0) continue;
        load->bytes_read += size_bytes;
        return;
    }
    if (size_bytes > 0) list_push(tally->job->arena, &tally->executors, (ExecutorLoad){executor, size_bytes});
}

/* The driver has counted the files. Time is shared among the tasks that run at once, as it is among threads. */
static void add_measures(Tally *tally, const Report *report) {
    uint32_t width = FS_MIN(tally->exchange->task_count, tally->job->core_count);
    for (uint32_t i = 0; i < tally->nodes.count; i++) {
        Measures *total = tally->nodes.items[i]->measures;
        const Measures *own = &report->measures.items[i];
        if (!own->has_started) continue;
        total->has_started = true;
        total->rows += own->rows;
        total->nanos += own->nanos / width;
        total->spill_bytes += own->spill_bytes;
        total->bytes_read += own->bytes_read;
        total->join_filters = own->join_filters;
        total->build_side = own->build_side;
        measure_at_least(&total->memory_bytes, own->memory_bytes);
        note_bytes_read(tally, report->executor, own->bytes_read);
    }
}

static void add_delivery(Job *job, Exchange *exchange, Delivery delivery) {
    amount_add(&exchange->total, delivery.amount);
    amount_add(&exchange->by_bucket[delivery.bucket], delivery.amount);
    amount_add(&exchange->by_task[delivery.task], delivery.amount);
    if (delivery.is_in_own_slot) list_push(job->arena, &exchange->in_own_slots, delivery);
}

static FsStatus receive_report(void *context, Bytes contents, FsError *err) {
    Tally *tally = context;
    Job *job = tally->job;
    Report report;
    Wire wire = wire_reader(job->arena, contents.data + sizeof(uint32_t), err);
    wire_report(&wire, &report);
    add_measures(tally, &report);
    LIST_EACH (delivery, report.deliveries) add_delivery(job, tally->exchange, *delivery);
    arena_release(job->arena, report.deliveries.items, report.deliveries.count * sizeof(Delivery));
    LIST_EACH (update, report.updates) FS_TRY(python_scope_add_update(job->typer->query->python, *update, err));
    tally->exchange->partition_count += report.partition_count;
    tally->exchange->reports[report.task] = report;
    return arena_check(job->arena, err);
}

static int by_bucket_and_task(const void *left, const void *right) {
    const Delivery *a = left, *b = right;
    if (a->bucket != b->bucket) return a->bucket < b->bucket ? -1 : 1;
    return (a->task > b->task) - (a->task < b->task);
}

static bool is_python(const Expr *expr, const void *unused) { return expr->kind == EXPR_PYTHON_UDF; }

static bool calls_python(const Plan *plan) {
    LIST_EACH (input, plan->inputs)
        if (calls_python(*input)) return true;
    if (plan->kind == PLAN_REREAD && plan->reread.source->kind == PLAN_SHARED) return calls_python(plan->reread.source);
    return node_has(plan, is_python, NULL);
}

static FsStatus run_tasks(Job *job, const Fragment *fragment, Stage *stage, Exchange *exchange) {
    bool has_python = calls_python(stage->plan);
    if (has_python && job->setup.artifact_names.count == 0) FS_TRY(read_artifacts(job));
    Setup setup = job->setup;
    if (!has_python) setup.artifact_names.count = setup.artifacts.count = 0;
    Tally tally = {job, exchange};
    FS_TRY(line_add_stage(&job->line, job->arena, &setup, stage, fragment->tasks.items, &tally.nodes, job->err));
    exchange->stage = stage->id;
    uint32_t slot = own_slot(exchange->bucket_count, exchange->task_count);
    FS_TRY(line_fetch(&job->line, stage->id, (IndexList){&slot, 1}, receive_report, &tally, job->err));

    DeliveryList own = exchange->in_own_slots;
    if (own.count > 0) qsort(own.items, own.count, sizeof(Delivery), by_bucket_and_task);
    exchange->is_inline = true;
    for (const Report *report = exchange->reports; report < exchange->reports + exchange->task_count; report++) {
        exchange->is_inline &= report->rows != NULL;
        if (report->rows) list_push(job->arena, &exchange->rows, report->rows);
    }
    TextBuffer text = text_make(job->arena);
    text_printf(&text, "%s, sent=%s", stage->plan->name, size_text(job->arena, (double)exchange->total.bytes));
    LIST_EACH (load, tally.executors)
        text_printf(&text, ", executor %s read %s", load->name, size_text(job->arena, (double)load->bytes_read));
    stage->plan->name = text_string(&text);
    return FS_OK;
}

static void foresee_sizes(Job *job, const Fragment *fragment, const Stage *stage, Exchange *exchange) {
    const Plan *plan = fragment->plan;
    double rows = plan->estimated_rows, bytes = estimated_size_bytes(rows, plan->output);
    for (uint32_t i = 0, count = FS_MAX(exchange->bucket_count, exchange->task_count); i < count; i++) {
        Amount amount = {(uint64_t)(rows / count) + 1, (uint64_t)(bytes / count) + 1};
        add_delivery(job, exchange, (Delivery){i % exchange->task_count, i % exchange->bucket_count, false, amount});
    }
    exchange->is_inline = bytes <= (double)stage->inline_bytes * exchange->task_count;
}

static const char *describe_stage(Job *job, const Stage *stage, ExprList columns) {
    Arena *arena = job->arena;
    const Routing *routing = &stage->routing;
    TextBuffer text = text_make(arena);
    if (routing->method == ROUTE_TOGETHER) {
        text_puts(&text, stage->attempts ? "files" : "SinglePartition");
    } else {
        text_puts(&text, routing->method == ROUTE_BY_RANGE ? "rangepartitioning(" : "hashpartitioning(");
        LIST_EACH (position, routing->positions) text_printf(&text, "%s, ", columns.items[*position]->name);
        text_printf(&text, "%u)", routing->count);
    }
    text_printf(&text, ", stage=%u, tasks=%u", job->stages.count + 1, stage->task_count);
    return text_string(&text);
}

FsStatus exchange_run(Job *job, const Fragment *fragment, Stage stage, Exchange **out) {
    Arena *arena = job->arena;
    const QueryContext *query = job->typer->query;
    FS_TRY(job_connect(job));
    stage.task_count = fragment->tasks.count;
    stage.routing.count = FS_MAX(stage.routing.count, 1);
    stage.inline_bytes = FS_MIN(job->broadcast_bytes, MAX_INLINE_BYTES) / stage.task_count;
    stage.plan = fragment_add(job, &(Fragment){fragment->plan}, PLAN_EXCHANGE);
    stage.plan->name = describe_stage(job, &stage, fragment->plan->output);
    list_push(arena, &job->stages, stage.plan);
    Exchange *exchange = *out = arena_new(arena, Exchange);
    *exchange = (Exchange){.number = job->stages.count,
                           .bucket_count = stage.routing.count,
                           .task_count = stage.task_count,
                           .columns = fragment->plan->output,
                           .by_bucket = arena_new_array(arena, Amount, stage.routing.count),
                           .by_task = arena_new_array(arena, Amount, stage.task_count),
                           .reports = arena_new_array(arena, Report, stage.task_count)};
    if (job->is_foreseen) {
        foresee_sizes(job, fragment, &stage, exchange);
        return FS_OK;
    }
    progress_start(query->progress, stage.task_count);
    stage.plan->measures->has_started = true;
    watchers_note_start(query, stage.plan, (RewriteList){0});
    FsStatus status = run_tasks(job, fragment, &stage, exchange);
    watchers_note_end(query, stage.plan, (RewriteList){0});
    return status;
}

FsStatus exchange_in_order(Job *job, const Fragment *fragment, Exchange **out) {
    return exchange_run(job, fragment, (Stage){.routing.method = ROUTE_TOGETHER}, out);
}

FsStatus exchange_by_hash(Job *job, Fragment *fragment, ExprList *keys, uint32_t bucket_count, Exchange **out) {
    Routing routing = {ROUTE_BY_HASH, fragment_add_keys(job, fragment, keys), .count = bucket_count};
    if (bucket_count == 0) FS_TRY(job_count_buckets(job, fragment->input_bytes, &routing.count));
    return exchange_run(job, fragment, (Stage){.routing = routing}, out);
}
