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
};
