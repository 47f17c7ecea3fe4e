/* A stage of a log, with figures over its successful tasks. */
#pragma once

#include "doctor/tree.h"

/* The settings that rules depend on. */
typedef struct SparkSettings {
    int64_t skew_threshold_bytes, max_partition_bytes, max_result_bytes;
} SparkSettings;

typedef struct Task {
    int64_t start_ms, end_ms, input_bytes, shuffle_bytes;
} Task;

typedef struct StageTotals {
    int64_t task_count, run_ms, gc_ms;
    int64_t input_bytes, shuffle_read_bytes, shuffle_write_bytes, spill_bytes, result_bytes;
} StageTotals;

enum { STAGE_NAME_BYTES = 200 };

typedef struct Stage {
    int64_t id, execution; /* UNKNOWN outside SQL */
    char name[STAGE_NAME_BYTES];
    SparkSettings settings;
    bool builds_broadcast;
    int64_t start_ms, end_ms;
    StageTotals totals;

    /* The first `sample_count` stand for all those that have been summarized. */
    Task *tasks;
    size_t held_count, sample_count, capacity;
    int64_t largest_shuffle_bytes, median_shuffle_bytes, slowest_ms;
    size_t measured_count; /* how many tasks the median is of */

    /* The operators that it runs, where its plan shows them. */
    const SparkNode *main_node, *spilling_node;
} Stage;

/* `totals` are the one task's. */
FS_MUST_CHECK FsStatus stage_add_task(Stage *stage, Task task, const StageTotals *totals, FsError *err);
/* Works out the median, and keeps only a sample of the tasks. More may be added afterwards. */
void stage_summarize(Stage *stage);
void stage_claim_node(Stage *stage, const SparkNode *node);
void stage_totals_add(StageTotals *sum, const StageTotals *more);

/* Both are at least 0. Stops at the largest value. */
static inline int64_t add_saturating(int64_t a, int64_t b) { return a > INT64_MAX - b ? INT64_MAX : a + b; }
