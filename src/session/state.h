/* What engines, sessions and queries hold. Private to this folder. */
#pragma once

#include "catalog/catalog.h"
#include "session/session.h"
#include "udf/python_pool.h"

struct Engine {
    MemoryBudget budget;
    ThreadPool *pool;
    PythonPool *python;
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
    bool ran_command;
};

/* query.c. As `query_analyze`, but a command comes back as it is. `view_being_defined` may be NULL. */
FS_MUST_CHECK FsStatus query_resolve(Query *query, const Plan *unresolved, const char *view_being_defined,
                                     const Plan **out, FsError *err);

/* commands.c */
FS_MUST_CHECK FsStatus run_command(Query *query, const Command *command, const Plan **out, FsError *err);
