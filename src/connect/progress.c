#include "connect/progress.h"

static uint64_t bytes_read(const Plan *plan) {
    uint64_t total = plan->measures->bytes_read;
    LIST_EACH (input, plan->inputs) total += bytes_read(*input);
    return total;
}

static void on_plan_started(Watcher *watcher, const Plan *plan, RewriteList rewrites) {
    ProgressMeter *meter = (ProgressMeter *)watcher;
    pthread_mutex_lock(&meter->lock);
    meter->running_plan = plan;
    pthread_mutex_unlock(&meter->lock);
}

static void on_plan_ended(Watcher *watcher, const Plan *plan, RewriteList rewrites) {
    ProgressMeter *meter = (ProgressMeter *)watcher;
    pthread_mutex_lock(&meter->lock);
    meter->running_plan = NULL;
    meter->earlier_bytes += bytes_read(plan);
    pthread_mutex_unlock(&meter->lock);
}

void progress_meter_watch(ProgressMeter *meter, Query *query) {
    meter->watcher = (Watcher){.plan_started = on_plan_started, .plan_ended = on_plan_ended};
    meter->core_count = query_core_count(query);
    query_add_watcher(query, &meter->watcher);
    query_watch(query, &meter->steps);
}

bool progress_meter_read(ProgressMeter *meter, Arena *arena, Pb__ExecutePlanResponse *response) {
    uint32_t started = meter->steps.pipelines_started, count = meter->steps.morsel_count;
    uint32_t done = meter->steps.morsels_done;
    if (started == 0) return false;
    done = FS_MIN(done, count); /* the next pipeline may have started between the reads */

    Pb__ExecutePlanResponse__ExecutionProgress__StageInfo *stage =
        proto_new(arena, &pb__execute_plan_response__execution_progress__stage_info__descriptor);
    stage->stage_id = started - 1;
    stage->num_tasks = count;
    stage->num_completed_tasks = done;
    stage->done = done == count;
    pthread_mutex_lock(&meter->lock);
    stage->input_bytes_read = meter->earlier_bytes + (meter->running_plan ? bytes_read(meter->running_plan) : 0);
    pthread_mutex_unlock(&meter->lock);

    Pb__ExecutePlanResponse__ExecutionProgress *progress =
        proto_choose(arena, &response->base, PB__EXECUTE_PLAN_RESPONSE__RESPONSE_TYPE_EXECUTION_PROGRESS);
    progress->stages = arena_copy(arena, &stage, sizeof(stage));
    progress->n_stages = 1;
    progress->num_inflight_tasks = FS_MIN(count - done, meter->core_count);
    return true;
}
