/* The engine as its front doors see it: an engine has sessions, and a session runs queries. */
#pragma once

#include "catalog/config.h"
#include "plan/command.h"
#include "plan/measures.h"

typedef struct Engine Engine;
typedef struct Session Session;
typedef struct Query Query;

typedef struct EngineOptions {
    uint32_t thread_count;     /* 0: all cores */
    size_t memory_limit_bytes; /* 0: most of the machine's */
    const char *python;        /* the interpreter for Python functions, or NULL */
    const char *master;        /* of the Spark cluster that runs the queries, or NULL */
    bool keeps_history;        /* see history.h */
} EngineOptions;

FS_MUST_CHECK FsStatus engine_create(const EngineOptions *options, Engine **out, FsError *err);
/* Its sessions have been destroyed. */
void engine_destroy(Engine *engine);

/* A session may run several queries at once, each on a thread from `thread_start`. */
FS_MUST_CHECK FsStatus session_create(Engine *engine, Session **out, FsError *err);
/* Its queries have ended. */
void session_destroy(Session *session);
Config *session_config(Session *session);
/* Forgets a handle from `query_pin`. Frames built on it stay valid. */
void session_unpin(Session *session, const char *handle);

/* A query is one request: it fixes the settings and owns the plan's memory. */
FS_MUST_CHECK FsStatus query_begin(Session *session, Query **out, FsError *err);
void query_end(Query *query);
/* May be called from any thread, until `query_end`. */
void query_cancel(Query *query);
/* Keeps `progress` up to date. Call it before the query runs. */
void query_watch(Query *query, QueryProgress *progress);
/* Call it while the query runs no plan. The watcher outlives the query. */
void query_add_watcher(Query *query, Watcher *watcher);
const SqlSettings *query_settings(const Query *query);

/* Where the unresolved plan and everything that it points to must live. It outlives the query if the plan is pinned or
 * becomes a view, so keep request and response buffers elsewhere. */
Arena *query_arena(Query *query);
MemoryBudget *query_budget(Query *query);
uint32_t query_core_count(const Query *query);

/* SQL text that is a command runs now, and the plan is then a PLAN_VALUES of its result. */
FS_MUST_CHECK FsStatus query_analyze(Query *query, const Plan *unresolved, const Plan **out, FsError *err);
FS_MUST_CHECK FsStatus query_analyze_sql(Query *query, Bytes text, const Plan **out, FsError *err);
bool query_ran_command(const Query *query);

/* The calls below take what `query_analyze` returned for the same query. */

/* Keeps the analysed plan, with its file lists and seeds and without rows, for PLAN_PINNED to name. */
FS_MUST_CHECK FsStatus query_pin(Query *query, const Plan *plan, const char **handle, FsError *err);
FS_MUST_CHECK FsStatus query_create_view(Query *query, const Plan *plan, const char *name, bool is_global, bool replace,
                                         FsError *err);

FS_MUST_CHECK FsStatus query_explain(Query *query, const Plan *plan, ExplainMode mode, const char **out, FsError *err);
/* What would make the plan slow on Spark; see doctor/live/job.h. */
FS_MUST_CHECK FsStatus query_examine(Query *query, const Plan *plan, NameList probed, const char **json, FsError *err);

/* Takes the result's batches in order, one call at a time, from any thread. A batch is valid during the call and has
 * any encoding. Blocking here slows the query down and holds no core; return when the query is cancelled. */
typedef FsStatus ResultConsumer(void *context, Batch *batch, FsError *err);
FS_MUST_CHECK FsStatus query_execute(Query *query, const Plan *plan, ResultConsumer *consume, void *context,
                                     FsError *err);

/* For a plan whose top can tell partitions apart, such as a `mapInArrow`. As in Spark, this runs the blocking steps. */
FS_MUST_CHECK FsStatus query_count_partitions(Query *query, const Plan *plan, uint32_t *out, FsError *err);

/* Runs the plan, and pins its rows in place of it. */
FS_MUST_CHECK FsStatus query_checkpoint(Query *query, const Plan *plan, const char **handle, FsError *err);

/* `python` lives in the query's arena. It replaces any function of its name. */
FS_MUST_CHECK FsStatus query_register_function(Query *query, const PythonFunction *python, FsError *err);

/* For these two, see udf/python_scope.h. The updates live as long as the query. */
FS_MUST_CHECK FsStatus query_add_artifact(Query *query, Bytes name, Bytes contents, FsError *err);
const Bytes *query_accumulator_updates(const Query *query, size_t *count);

FS_MUST_CHECK FsStatus query_save(Query *query, const Plan *rows, const SaveRequest *request, FsError *err);

/* What one `observe` found. It lives as long as the query. */
typedef struct Observation {
    const Plan *node;
    Batch *row; /* of `node->metrics` */
} Observation;
typedef LIST_OF(Observation) ObservationList;

/* Computes the metrics of every `observe` in the plan. */
FS_MUST_CHECK FsStatus query_observe(Query *query, const Plan *plan, ObservationList *out, FsError *err);

/* Marks the plan as cached, unless it is already. The first query of the session that contains an equal plan keeps its
 * rows for later ones. When memory runs short the rows are dropped, and the mark stays. */
FS_MUST_CHECK FsStatus query_cache(Query *query, const Plan *plan, StorageLevel level, FsError *err);
FS_MUST_CHECK FsStatus query_uncache(Query *query, const Plan *plan, FsError *err);
FS_MUST_CHECK FsStatus query_storage_level(Query *query, const Plan *plan, StorageLevel *out, FsError *err);
void session_clear_cache(Session *session);
