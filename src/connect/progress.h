/* How far a query has come, in the terms of Spark's progress protocol: a pipeline is a stage, and a morsel a task. */
#pragma once

#include "connect/proto.h"
#include "session/session.h"

typedef struct ProgressMeter {
    Watcher watcher;
    QueryProgress steps;
    pthread_mutex_t lock;
    const Plan *running_plan;
    uint64_t earlier_bytes; /* read by the plans that have ended */
    uint32_t core_count;
} ProgressMeter;

static inline ProgressMeter progress_meter_make(void) { return (ProgressMeter){.lock = PTHREAD_MUTEX_INITIALIZER}; }

/* Call it before the query runs. */
void progress_meter_watch(ProgressMeter *meter, Query *query);

/* Makes the response a report of the current stage, from any thread. False if no stage has started. */
bool progress_meter_read(ProgressMeter *meter, Arena *arena, Pb__ExecutePlanResponse *response);
