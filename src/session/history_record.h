/* What the history holds. Private to this folder. All its text is valid UTF-8, and of bounded size. */
#pragma once

#include <sys/queue.h>

#include "session/history.h"
#include "session/state.h"

typedef struct NodeFigures {
    bool has_started;
    uint64_t rows, nanos, bytes, memory_bytes, spill_bytes;
} NodeFigures;

typedef struct RecordedNode {
    const char *name, *detail;
    IndexList children;
    bool calls_python_by_row;
    const Plan *running; /* NULL once the plan has ended, which sets `figures` */
    NodeFigures figures;
} RecordedNode;

typedef struct RecordedRewrite {
    const char *rule, *text;
} RecordedRewrite;

typedef struct RecordedPlan {
    const char *title;
    LIST_OF(RecordedNode) nodes; /* parents first */
    LIST_OF(RecordedRewrite) rewrites;
    int64_t start_nanos, end_nanos;
} RecordedPlan;

/* One pipeline. */
typedef struct Stage {
    uint32_t plan, pipeline, node;
    uint64_t morsel_count;
    int64_t start_nanos, end_nanos;
} Stage;

/* One morsel, or several short ones that a worker ran in a row. */
typedef struct WorkSpan {
    uint32_t stage, worker, morsel_count;
    int64_t start_nanos, end_nanos;
    uint64_t rows;
} WorkSpan;

typedef struct Timeline {
    LIST_OF(Stage) stages;
    LIST_OF(WorkSpan) spans;
    int64_t grain_nanos; /* spans are merged up to this length */
    bool is_full;
} Timeline;

typedef enum RecordState { RECORD_RUNNING, RECORD_DONE, RECORD_FAILED, RECORD_CANCELLED } RecordState;

/* The history's lock guards it. */
typedef struct QueryRecord {
    Watcher watcher;
    TAILQ_ENTRY(QueryRecord) link;
    struct History *history;
    Arena arena;
    uint64_t id; /* 0 until it is worth showing */
    RecordState state;
    const char *sql, *error; /* either may be NULL */
    int64_t start_micros;    /* since 1970 */
    int64_t start_nanos, end_nanos;
    LIST_OF(RecordedPlan) plans;
    uint32_t node_count;
    bool lacks_nodes;
    Timeline timeline;

    /* While it runs. */
    Query *query;
    void (*cancel)(void *context);
    void *cancel_context;
} QueryRecord;

typedef struct History {
    pthread_mutex_t lock;
    TAILQ_HEAD(RecordQueue, QueryRecord) records; /* the newest first */
    uint64_t last_id;
    uint32_t ended_count;
    size_t ended_bytes;
    uint64_t spill_bytes; /* of all the plans that have ended */
} History;

/* history.c */
FS_MUST_CHECK FsStatus history_create(History **out, FsError *err);
void history_destroy(History *history);
/* The caller holds the lock. */
QueryRecord *history_find(History *history, uint64_t id);
void record_assign_id(QueryRecord *record);

/* history_text.c. These do nothing without a history. */
/* Finds the SQL text, if any, that a request's plan stands for. */
void history_note_request(Query *query, const Plan *unresolved);
/* Keeps that text for the queries that will name the frame by its handle. */
void history_note_pin(Query *query, const char *handle);

/* A copy that is fit to keep. */
const char *history_copy_text(Arena *arena, Bytes text, size_t limit_bytes);
/* The same, less what may be a credential. */
const char *history_redact(Arena *arena, Bytes text);

/* history_plans.c */
Watcher record_watcher(void);
NodeFigures recorded_figures(const RecordedNode *node);

/* history_findings.c */
json_t *record_findings(Arena *arena, const QueryRecord *record);

/* history_timeline.c. Pipelines run one after another, so only the latest stage is of interest. */
bool timeline_is_at(const Timeline *timeline, uint32_t plan, uint32_t pipeline);
void timeline_add_stage(Timeline *timeline, Arena *arena, uint32_t plan, uint32_t pipeline, uint32_t node);
void timeline_add_morsel(Timeline *timeline, Arena *arena, const MorselRun *run);
