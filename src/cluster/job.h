/* What the files that distribute a plan share. */
#pragma once

#include "cluster/bridge.h"
#include "optimize/rules.h"

typedef struct Job {
    const ClusterQuery *query;
    const Typer *typer;
    Arena *arena;
    FsError *err;
    uint64_t task_bytes, broadcast_bytes;
    bool uses_driver; /* for a query's last fragment, if that has all its rows there */
    bool is_foreseen; /* nothing runs, and estimates stand for sizes */
    PlanList stages;
    ColumnMap shared; /* what has become of each PLAN_SHARED */

    /* Once it has connected: */
    Line line;
    uint32_t core_count;
    Setup setup;
} Job;

typedef LIST_OF(Task) TaskList;

/* A plan that has not run, and the tasks that will run it. One task has all the rows, and can run any operator. */
typedef struct Fragment {
    Plan *plan;
    TaskList tasks;
    uint64_t input_bytes;
    uint32_t partition_count; /* if the tasks number their morsels as one machine would; otherwise 0 */
    ExprList hashed_by;       /* rows that are equal in these columns are in one task. Empty: nothing is known */
    bool must_run_once;       /* it calls Python, or draws random numbers */
} Fragment;

static inline bool is_whole(const Fragment *fragment) { return fragment->tasks.count == 1; }
/* Whether the driver has all that it reads. */
static inline bool is_on_driver(const Fragment *fragment) {
    return is_whole(fragment) && fragment->tasks.items[0].shares.count == 0;
}

/* The output of a stage that has run. */
typedef struct Exchange {
    uint32_t stage, number; /* on the cluster, and within its job */
    uint32_t bucket_count, task_count, partition_count;
    ExprList columns;
    Amount total, *by_bucket, *by_task;
    DeliveryList in_own_slots; /* by bucket, then by task */
    bool is_inline;            /* the reports had all the rows */
    BatchList rows;
    Report *reports; /* their rows, samples and files */
} Exchange;

/* fragments.c */
bool node_must_run_once(const Plan *node);
Fragment fragment_on_driver(Job *job, Plan *plan);
/* A node with its input's columns and estimate. */
Plan *fragment_add(Job *job, Fragment *fragment, PlanKind kind);
/* Puts a node of one input on top, which each task runs on its own rows. */
void fragment_append(Fragment *fragment, Plan *node);
void fragment_project(Job *job, Fragment *fragment, ExprList named);
/* Makes each of `keys` a column, and returns their positions. A sort key stays one. */
IndexList fragment_add_keys(Job *job, Fragment *fragment, ExprList *keys);
/* Gives each task the share. */
void fragment_share(Job *job, Fragment *fragment, ShareList shares);
void task_add_share(Job *job, Task *task, Share share);
/* Turns one task into several, which each keep some of the partitions that the top node yields. */
void fragment_slice(Job *job, Fragment *fragment, uint32_t partition_count, uint32_t task_count);
/* Makes the fragments the inputs of the union. */
Fragment fragments_unite(Job *job, Plan *set, const Fragment *inputs, uint32_t count);
/* How many tasks should share so many bytes. */
FS_MUST_CHECK FsStatus job_count_tasks(Job *job, uint64_t size_bytes, uint32_t *out);
/* Cuts items into at most `run_count` runs of about equal size, and returns their ends. There is at least one. */
IndexList cut_evenly(Arena *arena, const Amount *items, uint32_t count, uint32_t run_count);

/* exchange.c */
FS_MUST_CHECK FsStatus job_connect(Job *job);
/* Runs the fragment. The caller sets the stage's routing, and what it wants beside rows. */
FS_MUST_CHECK FsStatus exchange_run(Job *job, const Fragment *fragment, Stage stage, Exchange **out);
/* Each task's rows stay together, and in order. */
FS_MUST_CHECK FsStatus exchange_in_order(Job *job, const Fragment *fragment, Exchange **out);
FS_MUST_CHECK FsStatus exchange_by_hash(Job *job, Fragment *fragment, ExprList *keys, uint32_t bucket_count,
                                        Exchange **out);
FS_MUST_CHECK FsStatus job_count_buckets(Job *job, uint64_t size_bytes, uint32_t *out);

/* exchange_reads.c */
Plan *exchange_leaf(Job *job, const Exchange *exchange, const char *how);
/* All of these buckets. */
Share exchange_share(Job *job, const Exchange *exchange, const Plan *leaf, Numbers buckets);
/* The part of them in some tasks' own slots, and perhaps the part in their own. */
Share exchange_share_part(Job *job, const Exchange *exchange, const Plan *leaf, Numbers buckets, Numbers tasks,
                          bool has_bucket_slots);
Fragment exchange_read_whole(Job *job, const Exchange *exchange);
/* For an exchange in order: at most so many tasks, or with 0 as many as suit its size. */
FS_MUST_CHECK FsStatus exchange_read_in_order(Job *job, const Exchange *exchange, uint32_t task_count, Fragment *out);
FS_MUST_CHECK FsStatus exchange_read_buckets(Job *job, const Exchange *exchange, bool are_partitions, Fragment *out);
/* Brings the rows to one task, or to the driver if they are few. */
FS_MUST_CHECK FsStatus fragment_gather(Job *job, Fragment *fragment);
/* The leaf of an exchange in order, whose rows the driver has fetched. */
FS_MUST_CHECK FsStatus exchange_fetch(Job *job, const Exchange *exchange, Plan **out);

/* place.c. Runs the stages below the plan's top fragment. */
FS_MUST_CHECK FsStatus place_plan(Job *job, Plan *plan, Fragment *out);
/* The same for an input of a node, whose estimate it corrects. */
FS_MUST_CHECK FsStatus place_input(Job *job, Plan *node, Fragment *out);

/* Each of these puts the node on top of a fragment that has the rows of its input. */
typedef FsStatus Placer(Job *job, Plan *node, Fragment *fragment);
Placer place_aggregate, place_window; /* place_groups.c */
Placer place_sort, place_repartition; /* place_order.c */
Placer place_write;                   /* place_write.c; leaves no plan once it is done */

/* These place their own inputs, if they have any. */
Placer place_scan, place_range; /* place_leaves.c */
Placer place_join;              /* place_join.c */
Placer place_limit;             /* place_order.c */

/* place_leaves.c. A share of all its files. */
FS_MUST_CHECK FsStatus place_whole_scan(Job *job, Plan *scan, Fragment *out);
/* place_order.c. Sets `partition_count` of a fragment with several tasks, for a node that can tell partitions apart. */
FS_MUST_CHECK FsStatus fragment_number_partitions(Job *job, Fragment *fragment);
