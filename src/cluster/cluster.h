/* Runs optimised plans on a Spark cluster. A plan is cut where rows must move, and each piece runs before the pieces
 * above it are planned, so those are planned with true sizes. Spark schedules, shuffles and retries. */
#pragma once

#include "catalog/config.h"
#include "eval/typed.h"

typedef struct Cluster Cluster;

/* Starts nothing until a query needs it. `python` can import `firesteel`, and finds Spark. */
FS_MUST_CHECK FsStatus cluster_create(const char *master, const char *python, Cluster **out, FsError *err);
void cluster_destroy(Cluster *cluster);

/* The caller holds a core. The calls below take over the plan, and their results last as long as the typer's arena. */
typedef struct ClusterQuery {
    Cluster *cluster;
    Typer typer;
    Config *config;
} ClusterQuery;

/* Runs the stages. `*rest` yields the result on the driver; it is NULL if a write is done. */
FS_MUST_CHECK FsStatus cluster_run(const ClusterQuery *query, Plan *plan, const Plan **rest);

/* What that would do if the estimates were true. */
FS_MUST_CHECK FsStatus cluster_foresee(const ClusterQuery *query, Plan *plan, const Plan **rest, PlanList *stages);

FS_MUST_CHECK FsStatus cluster_count_partitions(const ClusterQuery *query, Plan *plan, uint32_t *out);

/* Runs the plan, and leaves its rows with the executors for a PLAN_VALUES to name. If they are few, they are not kept,
 * and `*rest` yields them. */
FS_MUST_CHECK FsStatus cluster_keep(const ClusterQuery *query, Plan *plan, const struct Exchange **kept,
                                    uint64_t *row_count, const Plan **rest);

/* A task's error as the driver takes it. */
Bytes cluster_error_bytes(Arena *arena, const FsError *err);
