/* Resolves names and types by Spark's rules.
 *
 * A node is analysed from its already analysed inputs alone, and never changes them. So a pinned frame or a view is
 * extended by one node at the cost of that node, and a chain of n steps takes time linear in n. */
#pragma once

#include "catalog/catalog.h"
#include "catalog/config.h"
#include "eval/typed.h"
#include "udf/python_pool.h"

/* A view, variable or function that a plan refers to, directly or not. */
typedef struct Dependency {
    const void *item;
    NameList view_name; /* empty unless it is a view */
} Dependency;

typedef LIST_OF(Dependency) DependencyList;

typedef struct AnalysisContext {
    Typer typer; /* the result lives in its arena, which also holds the frames that it builds on */
    Catalog *catalog;
    Config *config;
    PythonPool *python;
    DependencyList *dependencies; /* to be filled, or NULL */
    /* Runs an analysed plan, for the few nodes whose columns depend on rows. The result lives in the typer's arena. */
    FsStatus (*collect)(void *context, const Plan *plan, BatchList *out, FsError *err);
    void *collect_context;
} AnalysisContext;

/* The caller holds a core of the pool. A statement that is a command comes back as its PLAN_COMMAND. */
FS_MUST_CHECK FsStatus analyze(const AnalysisContext *context, const Plan *unresolved, const Plan **out);
