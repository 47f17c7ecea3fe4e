/* Dividing a stage's output among the tasks of the next. */
#include "cluster/job.h"
#include "cluster/parcel.h"

/* What one fetch brings through the memory of Spark's driver. */
enum { FETCH_BYTES = 64 << 20 };

Plan *exchange_leaf(Job *job, const Exchange *exchange, const char *how) {
    Plan *leaf = plan_new(job->arena, PLAN_EXCHANGE, NULL);
    leaf->name = arena_printf(job->arena, "%u, %s", exchange->number, how);
    leaf->output = exchange->columns;
    leaf->estimated_rows = (double)exchange->total.rows;
    leaf->measures = arena_new(job->arena, Measures);
    return leaf;
}

static uint32_t first_delivery_from(DeliveryList deliveries, uint32_t bucket) {
    uint32_t low = 0, high = deliveries.count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (deliveries.items[middle].bucket < bucket)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

Share exchange_share_part(Job *job, const Exchange *exchange, const Plan *leaf, Numbers buckets, Numbers tasks,
                          bool has_bucket_slots) {
    Share share = {leaf, .selection = {exchange->stage, buckets, has_bucket_slots, tasks}};
    DeliveryList own = exchange->in_own_slots;
    uint32_t next = first_delivery_from(own, buckets.first);
    for (uint32_t bucket = buckets.first; bucket < buckets.end; bucket++) {
        uint64_t rest = exchange->by_bucket[bucket].rows;
        for (; next < own.count && own.items[next].bucket == bucket; rest -= own.items[next++].amount.rows) {
            if (!numbers_hold(tasks, own.items[next].task)) continue;
            share.selection.row_count += own.items[next].amount.rows;
            list_push(job->arena, &share.slots, own_slot(exchange->bucket_count, own.items[next].task));
        }
        if (!has_bucket_slots || rest == 0) continue;
        share.selection.row_count += rest;
        list_push(job->arena, &share.slots, bucket);
    }
    return share;
}

Share exchange_share(Job *job, const Exchange *exchange, const Plan *leaf, Numbers buckets) {
    return exchange_share_part(job, exchange, leaf, buckets, (Numbers){0, exchange->task_count}, true);
}

Fragment exchange_read_whole(Job *job, const Exchange *exchange) {
    Fragment whole = fragment_on_driver(job, exchange_leaf(job, exchange, "whole"));
    whole.input_bytes = exchange->total.bytes;
    if (exchange->is_inline)
        whole.plan->exchange.rows = exchange->rows;
    else
        task_add_share(job, whole.tasks.items,
                       exchange_share(job, exchange, whole.plan, (Numbers){0, exchange->bucket_count}));
    return whole;
}

static Fragment fragment_reading(Job *job, const Exchange *exchange, const char *how) {
    return (Fragment){exchange_leaf(job, exchange, how), .input_bytes = exchange->total.bytes};
}

static void add_task(Job *job, Fragment *fragment, Share share) {
    Task task = {.first_part = share.slice.first_partition};
    task_add_share(job, &task, share);
    list_push(job->arena, &fragment->tasks, task);
}

static Fragment read_runs_of_tasks(Job *job, const Exchange *exchange, uint32_t run_count) {
    Fragment fragment = fragment_reading(job, exchange, "in order");
    IndexList ends = cut_evenly(job->arena, exchange->by_task, exchange->task_count, run_count);
    for (uint32_t i = 0, first = 0; i < ends.count; first = ends.items[i++])
        add_task(
            job, &fragment,
            exchange_share_part(job, exchange, fragment.plan, (Numbers){0, 1}, (Numbers){first, ends.items[i]}, true));
    return fragment;
}

FsStatus exchange_read_in_order(Job *job, const Exchange *exchange, uint32_t task_count, Fragment *out) {
    if (task_count == 0) FS_TRY(job_count_tasks(job, exchange->total.bytes, &task_count));
    *out = task_count == 1 ? exchange_read_whole(job, exchange) : read_runs_of_tasks(job, exchange, task_count);
    return FS_OK;
}

FsStatus exchange_read_buckets(Job *job, const Exchange *exchange, bool are_partitions, Fragment *out) {
    uint32_t task_count;
    FS_TRY(job_count_tasks(job, exchange->total.bytes, &task_count));
    if (task_count == 1 && !are_partitions) {
        *out = exchange_read_whole(job, exchange);
        return FS_OK;
    }
    /* What a query does with its own partitions may be costly, however few their rows. */
    if (are_partitions) task_count = FS_MAX(task_count, job->core_count);
    *out = fragment_reading(job, exchange, "by bucket");
    out->partition_count = are_partitions ? exchange->bucket_count : 0;
    IndexList ends = cut_evenly(job->arena, exchange->by_bucket, exchange->bucket_count, task_count);
    for (uint32_t i = 0, first = 0; i < ends.count; first = ends.items[i++]) {
        Share share = exchange_share(job, exchange, out->plan, (Numbers){first, ends.items[i]});
        share.is_sliced = share.selection.is_partitioned = are_partitions;
        share.slice.first_partition = first;
        add_task(job, out, share);
    }
    return FS_OK;
}

FsStatus fragment_gather(Job *job, Fragment *fragment) {
    Exchange *exchange;
    FS_TRY(exchange_in_order(job, fragment, &exchange));
    *fragment = exchange_read_whole(job, exchange);
    return FS_OK;
}

static FsStatus receive_parcel(void *inbox, Bytes parcel, FsError *err) { return inbox_add(inbox, parcel, err); }

FsStatus exchange_fetch(Job *job, const Exchange *exchange, Plan **out) {
    Fragment whole = exchange_read_whole(job, exchange);
    *out = whole.plan;
    if (is_on_driver(&whole) || job->is_foreseen) return FS_OK;
    Inbox *inbox = inbox_new(job->arena, job->typer->query);
    Fragment runs = read_runs_of_tasks(job, exchange, (uint32_t)(exchange->total.bytes / FETCH_BYTES + 1));
    LIST_EACH (run, runs.tasks) {
        IndexList slots = run->shares.items[0].slots;
        if (slots.count > 0) FS_TRY(line_fetch(&job->line, exchange->stage, slots, receive_parcel, inbox, job->err));
    }
    return inbox_scan(inbox, &whole.tasks.items[0].shares.items[0].selection, exchange->columns, &(*out)->exchange.scan,
                      job->err);
}
