/* What a query's Python functions get from their session, and what they send back beside their results.
 *
 * Accumulators. With each reply a worker sends what user code has added to those in
 * `pyspark.accumulators._accumulatorRegistry`, and sets them to zero. When the query has succeeded, its client gets one
 * ObservedMetrics named ACCUMULATOR_METRICS in an ExecutePlan response, unless nothing was added. Each of its values is
 * a binary literal: the pickle of a list of (accumulator id, value to add). A failed query reports nothing. */
#pragma once

#include "catalog/config.h"
#include "udf/python_pool.h"

#define ACCUMULATOR_METRICS "firesteel.accumulators"

/* A session's artifacts, in a private folder that is made for the first one. python/firesteel/worker/files.py puts them
 * to use. Any thread may add one. */
typedef struct PythonFiles {
    pthread_mutex_t lock;
    Arena arena;
    const char *folder; /* or NULL */
    NameList names;     /* "pyfiles/a.py", "files/b.txt", "archives/c.zip#d": also their paths in the folder */
} PythonFiles;

void python_files_init(PythonFiles *files);
/* Removes the folder, and ends the workers that have seen it. */
void python_files_destroy(PythonFiles *files, PythonPool *pool);
/* Whether the name is of a kind that `python_files_add` takes. */
bool is_python_artifact(Bytes name);
/* A name can be added again only with the same contents. */
FS_MUST_CHECK FsStatus python_files_add(PythonFiles *files, const QueryContext *query, Bytes name, Bytes contents,
                                        FsError *err);

typedef LIST_OF(Bytes) UpdateList;

typedef struct PythonScope {
    PythonFiles *files;
    Config *config;
    pthread_mutex_t lock; /* guards the rest while the query runs */
    Arena *arena;
    UpdateList updates;
} PythonScope;

PythonScope *python_scope_new(Arena *arena, PythonFiles *files, Config *config);
FS_MUST_CHECK FsStatus python_scope_add_update(PythonScope *scope, Bytes update, FsError *err);
