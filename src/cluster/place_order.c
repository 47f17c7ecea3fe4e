/* Sorts, limits, and the partitions that a query can see. */
#include "cluster/job.h"
#include "data/collation.h"
#include "exec/buckets.h"

enum { SAMPLE_ROWS = 1 << 14, MIN_TASK_SAMPLE_ROWS = 16, MAX_TOP_ROWS = 1 << 20, LIMIT_GROWTH = 8 };

/* Each task's sample counts as much as its rows do. */
static FsStatus merge_samples(Job *job, const Exchange *exchange, Routing *routing) {
    BatchList weighted = {0};
    uint32_t count = routing_sample_rows(routing);
    UInt128 rows = 0;
    for (uint32_t task = 0; task < exchange->task_count; task++) {
        rows += exchange->by_task[task].rows;
        while ((UInt128)weighted.count * exchange->total.rows < rows * count)
            list_push(job->arena, &weighted, exchange->reports[task].sample);
    }
    Batch *keys;
    FS_TRY(batches_sample(job->arena, weighted, count, &keys, job->err));
    routing->sample = batch_new(job->arena, count, exchange->columns.count);
    for (uint32_t i = 0; i < keys->column_count; i++)
        routing->sample->columns[routing->positions.items[i]] = keys->columns[i];
    return FS_OK;
}

/* The rows are kept while a sample of them chooses the ranges. `count` is 0 for as many as suit their size; then few
 * rows stay in one. */
static FsStatus divide_by_range(Job *job, Fragment *fragment, ExprList *keys, uint32_t count) {
    IndexList positions = fragment_add_keys(job, fragment, keys);
    Routing routing = {ROUTE_BY_RANGE, positions, *keys, .count = count};
    Exchange *exchange;
    Stage sampling = {.routing.positions = positions,
                      .sample_rows = FS_MAX(SAMPLE_ROWS / fragment->tasks.count, MIN_TASK_SAMPLE_ROWS)};
    FS_TRY(exchange_run(job, fragment, sampling, &exchange));
    FS_TRY(exchange_read_in_order(job, exchange, 0, fragment));
    if (exchange->total.rows == 0 || (count == 0 && is_whole(fragment))) return FS_OK;
    if (count == 0) FS_TRY(job_count_buckets(job, exchange->total.bytes, &routing.count));
    if (!job->is_foreseen) FS_TRY(merge_samples(job, exchange, &routing));
    FS_TRY(exchange_run(job, fragment, (Stage){.routing = routing}, &exchange));
    return exchange_read_buckets(job, exchange, count > 0, fragment);
}

FsStatus place_sort(Job *job, Plan *node, Fragment *fragment) {
    FS_TRY(divide_by_range(job, fragment, &node->exprs, 0));
    fragment_append(fragment, node);
    return FS_OK;
}

static void limit_each_task(Job *job, Fragment *fragment, int64_t limit) {
    Plan *own = fragment_add(job, fragment, PLAN_LIMIT);
    own->limit = limit;
    own->estimated_rows = FS_MIN(own->estimated_rows, (double)limit * fragment->tasks.count);
    fragment_append(fragment, own);
}

static FsStatus place_top_rows(Job *job, Plan *sort, int64_t limit, Fragment *out) {
    FS_TRY(place_input(job, sort, out));
    if (!is_whole(out)) {
        fragment_add_keys(job, out, &sort->exprs);
        Plan *own = fragment_add(job, out, PLAN_SORT);
        own->exprs = sort->exprs;
        fragment_append(out, own);
        limit_each_task(job, out, limit);
        FS_TRY(fragment_gather(job, out));
    }
    fragment_append(out, sort);
    return FS_OK;
}

/* Runs more and more of the first tasks, until they have the rows. */
static FsStatus gather_first_rows(Job *job, Fragment *fragment, int64_t limit) {
    if (limit != NO_LIMIT) limit_each_task(job, fragment, limit);
    FS_TRY(job_connect(job));
    uint32_t task_count = fragment->tasks.count;
    Exchange *exchange;
    for (uint64_t count = limit > MAX_TOP_ROWS || fragment->must_run_once ? task_count : job->core_count;;
         count *= LIMIT_GROWTH) {
        fragment->tasks.count = (uint32_t)FS_MIN(count, task_count);
        FS_TRY(exchange_in_order(job, fragment, &exchange));
        if (count >= task_count || exchange->total.rows >= (uint64_t)limit) break;
    }
    *fragment = exchange_read_whole(job, exchange);
    return FS_OK;
}

FsStatus place_limit(Job *job, Plan *node, Fragment *out) {
    int64_t end = node->limit > NO_LIMIT - node->offset ? NO_LIMIT : node->offset + node->limit;
    Plan *input = node->inputs.items[0];
    if (input->kind == PLAN_SORT && end <= MAX_TOP_ROWS)
        FS_TRY(place_top_rows(job, input, end, out));
    else
        FS_TRY(place_input(job, node, out));
    if (!is_whole(out)) FS_TRY(gather_first_rows(job, out, end));
    fragment_append(out, node);
    return FS_OK;
}

static FsStatus partition_key(Job *job, ExprList *out) {
    const Expr *id;
    FS_TRY(typed_call(job->typer, "spark_partition_id", (ExprList){0}, &id));
    Expr *key = syntax_ascending(job->arena, id);
    key->type = &type_int;
    *out = exprs_of(job->arena, key);
    return FS_OK;
}

/* Each task becomes one partition, as in Spark. */
FsStatus fragment_number_partitions(Job *job, Fragment *fragment) {
    if (fragment->partition_count > 0) return FS_OK;
    Plan *node = fragment_add(job, fragment, PLAN_REPARTITION);
    node->partitions.method = PARTITION_COALESCE;
    node->partitions.count = 1;
    FS_TRY(partition_key(job, &node->exprs));
    fragment_append(fragment, node);
    fragment_share(job, fragment, (ShareList){0});
    fragment->partition_count = fragment->tasks.count;
    for (uint32_t i = 0; i < fragment->tasks.count; i++) {
        fragment->tasks.items[i].first_part = i;
        task_add_share(job, &fragment->tasks.items[i], (Share){node, .is_sliced = true, .slice.first_partition = i});
    }
    return FS_OK;
}

/* Dealing rows out in turn depends on their order, which a task that runs again may not repeat. Their values do. */
static FsStatus scattering_key(Job *job, const Plan *node, ExprList columns, ExprList *out) {
    Arena *arena = job->arena;
    ExprList hashed = exprs_of(arena, typed_integer(arena, &type_int, 0));
    LIST_EACH (column, columns)
        if (type_is_orderable((*column)->type) && !type_has_collation((*column)->type))
            list_push(arena, &hashed, *column);
    const Expr *key;
    FS_TRY(typed_call(job->typer, "hash", hashed, &key));
    FS_TRY(typed_call(job->typer, "pmod", ARGS(key, typed_integer(arena, &type_int, node->partitions.count)), &key));
    *out = exprs_of(arena, key);
    return FS_OK;
}

/* Each task divides all of a small input exactly as one machine would, and keeps some of the partitions. */
static FsStatus divide_small_input(Job *job, Plan *node, Fragment *fragment) {
    PartitionMethod method = node->partitions.method;
    bool is_spread = (method == PARTITION_BY_ID || method == PARTITION_IN_TURN) && !node->partitions.is_merged &&
                     node->partitions.count > 1;
    if (is_spread && fragment->must_run_once) FS_TRY(fragment_gather(job, fragment));
    if (!is_spread) {
        fragment_append(fragment, node);
        return FS_OK;
    }
    FS_TRY(job_connect(job));
    fragment_project(job, fragment, fragment->plan->output); /* so that all tasks can number the input alike */
    fragment_share(job, fragment, (ShareList){&(Share){fragment->plan, .is_sliced = true}, 1});
    fragment_append(fragment, node);
    fragment_slice(job, fragment, (uint32_t)node->partitions.count, job->core_count);
    fragment->hashed_by = (ExprList){0};
    return FS_OK;
}

/* As `fragment_gather`, but each partition stays one. */
static FsStatus gather_partitions(Job *job, Fragment *fragment) {
    ExprList keys;
    Exchange *exchange;
    FS_TRY(fragment_number_partitions(job, fragment));
    FS_TRY(partition_key(job, &keys));
    uint32_t count = fragment->partition_count;
    Routing routing = {ROUTE_BY_NUMBER, fragment_add_keys(job, fragment, &keys), .count = count, .number_count = count};
    FS_TRY(exchange_run(job, fragment, (Stage){.routing = routing}, &exchange));
    *fragment = fragment_on_driver(job, exchange_leaf(job, exchange, "by bucket"));
    fragment->input_bytes = exchange->total.bytes;
    Share share = exchange_share(job, exchange, fragment->plan, (Numbers){0, count});
    share.selection.is_partitioned = true;
    task_add_share(job, fragment->tasks.items, share);
    return FS_OK;
}

FsStatus place_repartition(Job *job, Plan *node, Fragment *fragment) {
    PartitionMethod method = node->partitions.method;
    uint32_t count = (uint32_t)node->partitions.count, task_count;
    FS_TRY(job_count_tasks(job, fragment->input_bytes, &task_count));
    if (method == PARTITION_IN_TURN && task_count == 1 && !is_whole(fragment)) {
        FS_TRY(gather_partitions(job, fragment));
        FS_TRY(job_count_tasks(job, fragment->input_bytes, &task_count));
    }
    if (is_whole(fragment) && (task_count == 1 || method == PARTITION_COALESCE))
        return divide_small_input(job, node, fragment);
    ExprList keys = node->exprs;
    if (method == PARTITION_BY_RANGE)
        return divide_by_range(job, fragment, &keys, node->partitions.is_merged ? 0 : count);
    Routing routing = {ROUTE_BY_NUMBER, .count = count, .number_count = count};
    if (method == PARTITION_IN_TURN) FS_TRY(scattering_key(job, node, node->output, &keys));
    if (method == PARTITION_COALESCE) {
        FS_TRY(fragment_number_partitions(job, fragment));
        routing.number_count = fragment->partition_count;
        if (count == 0 || count >= routing.number_count) {
            fragment_append(fragment, node);
            fragment->partition_count = routing.number_count;
            return FS_OK;
        }
    }
    Exchange *exchange;
    routing.positions = fragment_add_keys(job, fragment, &keys);
    FS_TRY(exchange_run(job, fragment, (Stage){.routing = routing}, &exchange));
    return exchange_read_buckets(job, exchange, !node->partitions.is_merged, fragment);
}
