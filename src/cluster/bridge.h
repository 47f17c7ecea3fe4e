/* The Python process that holds the cluster's SparkContext (python/firesteel/cluster). Each job has a line to it.
 * Closing the line cancels what runs, and lets go of the job's shuffles. */
#pragma once

#include "cluster/cluster.h"
#include "cluster/stage.h"
#include "udf/worker_channel.h"

typedef struct Line {
    Cluster *cluster;
    Channel channel;
} Line;

/* The caller holds a core, which is given up while these wait. */

/* The line lasts as long as `arena`. The first one starts Spark's driver. */
FS_MUST_CHECK FsStatus line_open(Arena *arena, Cluster *cluster, const QueryContext *query, Line *line,
                                 uint32_t *core_count, FsError *err);

/* Tells Spark of the stage, and sets its id. Nothing runs until it is fetched from. `nodes` are as reports have them.
 */
FS_MUST_CHECK FsStatus line_add_stage(const Line *line, Arena *arena, Setup *setup, Stage *stage, const Task *tasks,
                                      PlanList *nodes, FsError *err);

typedef FsStatus Recipient(void *context, Bytes contents, FsError *err);

FS_MUST_CHECK FsStatus line_fetch(const Line *line, uint32_t stage, IndexList slots, Recipient *receive, void *context,
                                  FsError *err);
