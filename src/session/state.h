/* What engines, sessions and queries hold. Private to this folder. */
#pragma once

#include "analyze/analyze.h"
#include "session/session.h"
#include "udf/python_pool.h"

struct Engine {
    MemoryBudget budget;
    ThreadPool *pool;
    PythonPool *python;
    Shelf global_views;
};

struct Session {
    Engine *engine;
    Config *config;
    Catalog catalog;
    _Atomic uint64_t last_handle;
};

struct Query {
    Session *session;
    Frame *frame; /* the unresolved and analysed plans */
    const SqlSettings *settings;
    QueryContext context;
    Arena arena; /* what no later query can need */
    uint32_t command_depth;
    bool ran_command;
};

/* query.c. As `query_analyze`, but a command comes back as it is. `dependencies` may be NULL. */
FS_MUST_CHECK FsStatus query_resolve(Query *query, const Plan *unresolved, DependencyList *dependencies,
                                     const Plan **out, FsError *err);

/* Runs an analysed plan, and keeps its rows in the query's frame. The caller holds no core. */
FS_MUST_CHECK FsStatus query_collect(Query *query, const Plan *plan, BatchList *out, FsError *err);

/* commands.c */
FS_MUST_CHECK FsStatus run_command(Query *query, const Command *command, const Plan **out, FsError *err);
