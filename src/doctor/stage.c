#include "doctor/stage.h"

#include <stdlib.h>

#include "io/file.h"

enum { SLOWEST_TASKS = 50, SPREAD_TASKS = 100 };

void stage_totals_add(StageTotals *sum, const StageTotals *more) {
    sum->task_count = add_saturating(sum->task_count, more->task_count);
    sum->run_ms = add_saturating(sum->run_ms, more->run_ms);
    sum->gc_ms = add_saturating(sum->gc_ms, more->gc_ms);
    sum->input_bytes = add_saturating(sum->input_bytes, more->input_bytes);
    sum->shuffle_read_bytes = add_saturating(sum->shuffle_read_bytes, more->shuffle_read_bytes);
    sum->shuffle_write_bytes = add_saturating(sum->shuffle_write_bytes, more->shuffle_write_bytes);
    sum->spill_bytes = add_saturating(sum->spill_bytes, more->spill_bytes);
    sum->result_bytes = add_saturating(sum->result_bytes, more->result_bytes);
}

static bool resize(Stage *stage, size_t capacity) {
    Task *tasks = reallocarray(stage->tasks, capacity, sizeof(Task));
    if (!tasks) return false;
    stage->tasks = tasks;
    stage->capacity = capacity;
    return true;
}

static int64_t duration_of(const Task *task) { return task->end_ms - task->start_ms; }

FsStatus stage_add_task(Stage *stage, Task task, const StageTotals *totals, FsError *err) {
    if (stage->held_count == stage->capacity && !resize(stage, 2 * stage->capacity + 8))
        return read_fail(err, "There is no memory for its tasks.");
    stage->tasks[stage->held_count++] = task;
    stage->start_ms = stage->totals.task_count ? FS_MIN(stage->start_ms, task.start_ms) : task.start_ms;
    stage->end_ms = FS_MAX(stage->end_ms, task.end_ms);
    stage->slowest_ms = FS_MAX(stage->slowest_ms, duration_of(&task));
    stage_totals_add(&stage->totals, totals);
    return FS_OK;
}

static int order_of(int64_t a, int64_t b) { return (a > b) - (a < b); }
static int by_shuffle(const void *a, const void *b) {
    return order_of(((const Task *)a)->shuffle_bytes, ((const Task *)b)->shuffle_bytes);
}
static int by_start(const void *a, const void *b) {
    return order_of(((const Task *)a)->start_ms, ((const Task *)b)->start_ms);
}
static int slowest_first(const void *a, const void *b) { return order_of(duration_of(b), duration_of(a)); }

/* Of several attempts at a stage, the one with the most tasks counts. */
static void measure_skew(Stage *stage) {
    Task *tasks = stage->tasks + stage->sample_count;
    size_t count = stage->held_count - stage->sample_count;
    if (count < stage->measured_count) return;
    qsort(tasks, count, sizeof(Task), by_shuffle);
    int64_t lower = tasks[(count - 1) / 2].shuffle_bytes, upper = tasks[count / 2].shuffle_bytes;
    stage->median_shuffle_bytes = lower + (upper - lower) / 2;
    stage->largest_shuffle_bytes = tasks[count - 1].shuffle_bytes;
    stage->measured_count = count;
}

static void keep_sample(Stage *stage) {
    if (stage->held_count <= SLOWEST_TASKS + SPREAD_TASKS) return;
    qsort(stage->tasks, stage->held_count, sizeof(Task), slowest_first);
    Task *others = stage->tasks + SLOWEST_TASKS;
    size_t count = stage->held_count - SLOWEST_TASKS;
    qsort(others, count, sizeof(Task), by_start);
    for (size_t i = 0; i < SPREAD_TASKS; i++) others[i] = others[i * count / SPREAD_TASKS];
    stage->held_count = SLOWEST_TASKS + SPREAD_TASKS;
    resize(stage, stage->held_count);
}

void stage_summarize(Stage *stage) {
    if (stage->held_count == stage->sample_count) return;
    measure_skew(stage);
    keep_sample(stage);
    qsort(stage->tasks, stage->held_count, sizeof(Task), by_start);
    stage->sample_count = stage->held_count;
}

/* How likely it is that the operator is why the stage reads a shuffle. */
static int prominence_of(const SparkNode *node) {
    if (!node) return -1;
    if (node->kind == NODE_SHUFFLED_JOIN) return 4;
    if (node->kind == NODE_WINDOW) return 3;
    if (node->kind == NODE_AGGREGATE) return node->is_partial ? 1 : 2;
    return kind_is_join(node->kind) || node->kind == NODE_SORT;
}

void stage_claim_node(Stage *stage, const SparkNode *node) {
    if (prominence_of(node) > prominence_of(stage->main_node)) stage->main_node = node;
    if (node->figures.spill_bytes > (stage->spilling_node ? stage->spilling_node->figures.spill_bytes : 0))
        stage->spilling_node = node;
}
