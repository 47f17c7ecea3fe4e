/* The latest executions and stages of an application.
 *
 * Their figures keep arriving after they end, so each is examined as late as may be: when room is needed for newer
 * ones, or at the end of the log. That bounds the memory. */
#pragma once

#include "doctor/log/accumulators.h"
#include "doctor/rules/rule.h"

enum { MAX_EXECUTIONS = 1024, MAX_HELD_BYTES = 24 << 20, STAGE_RING_SIZE = 4096, EXECUTION_TITLE_BYTES = 200 };

/* A copy of part of an event. Most are replaced before anyone needs them parsed. */
typedef struct HeldText {
    char *data;
    size_t size;
} HeldText;

typedef struct Execution {
    int64_t id, start_ms, end_ms; /* the times may be UNKNOWN */
    int64_t first_stage, last_stage;
    char description[EXECUTION_TITLE_BYTES];
    SparkSettings settings;
    bool is_streaming;
    HeldText plan;
} Execution;

typedef struct StageSlot {
    Stage stage;
    bool is_used;
    HeldText latest_totals; /* a running stage's, from its latest task */
} StageSlot;

typedef struct Application {
    Exam exam;
    Accumulators accumulators;
    SparkSettings settings;
    Execution *executions[MAX_EXECUTIONS]; /* the oldest first */
    size_t execution_count, held_bytes;
    StageSlot stages[STAGE_RING_SIZE];
    int64_t start_ms, end_ms; /* since 1970 */
    bool has_ended;
} Application;

/* It lives as long as the arena. */
FS_MUST_CHECK FsStatus application_new(Arena *arena, Application **out, FsError *err);

/* NULL if it is not among the latest. */
Execution *application_find_execution(const Application *application, int64_t id);
/* These add one that is new. A stage is NULL if it is too old to be held. */
FS_MUST_CHECK FsStatus application_execution(Application *application, int64_t id, Execution **out, FsError *err);
StageSlot *application_stage(Application *application, int64_t id);

/* Replaces a text of an execution or a stage. */
FS_MUST_CHECK FsStatus application_hold(Application *application, HeldText *held, Bytes text, FsError *err);
void application_release(Application *application, HeldText *held);
/* Examines the oldest executions until their texts fit. */
void application_make_room(Application *application);

void application_examine_all(Application *application);
