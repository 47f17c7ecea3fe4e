/* What can be learnt about a plan by optimising and running it: for `explain`, the web page and the doctor. */
#pragma once

#include "base/query_context.h"
#include "plan/plan.h"

typedef enum BuildSide { BUILD_UNDECIDED, BUILD_LEFT, BUILD_RIGHT } BuildSide;

/* Of one node of an optimised plan. Any thread may read them while it runs. */
typedef struct Measures {
    atomic_bool has_started;
    _Atomic uint64_t rows;         /* that it has yielded */
    _Atomic uint64_t nanos;        /* its own share of the elapsed time, without that of its inputs */
    _Atomic uint64_t memory_bytes; /* the most that it held of its input */
    _Atomic uint64_t spill_bytes;  /* written to disk */

    /* Of a file scan. What it neither read nor found in the cache, it skipped. */
    _Atomic uint64_t file_count, files_read;
    _Atomic uint64_t byte_count, bytes_read, bytes_cached;

    _Atomic uint32_t join_filters; /* of a leaf: how many joins above it narrowed it by their keys */
    _Atomic BuildSide build_side;  /* of a join */
} Measures;

/* One change that the optimizer made. */
typedef struct Rewrite {
    const char *rule;           /* as `excludedRules` takes it */
    const char *text;           /* what was done and why, as a sentence */
    const Expr *before, *after; /* what it concerns, and what took its place. Either may be NULL */
} Rewrite;

typedef struct RewriteList {
    Rewrite *items;
    uint32_t count, capacity;
} RewriteList;

typedef struct MorselRun {
    const Plan *node; /* that the pipeline feeds, or the plan's top */
    uint32_t pipeline, worker;
    int64_t start_nanos, end_nanos; /* by `clock_nanos` */
    uint64_t rows;                  /* from the scan */
} MorselRun;

/* A query may run several plans, one after another: the stages on a cluster, and those that fill the cache, come first.
 * Any call may be NULL. */
typedef struct Watcher {
    struct Watcher *next;
    /* The plan and the rewrites are valid from the first of these calls until the second returns. */
    void (*plan_started)(struct Watcher *watcher, const Plan *plan, RewriteList rewrites);
    void (*plan_ended)(struct Watcher *watcher, const Plan *plan, RewriteList rewrites);
    /* Called by many workers at once. */
    void (*morsel_ended)(struct Watcher *watcher, const MorselRun *run);
} Watcher;

static inline void watchers_note_start(const QueryContext *query, const Plan *plan, RewriteList rewrites) {
    for (Watcher *watcher = query->watchers; watcher; watcher = watcher->next)
        if (watcher->plan_started) watcher->plan_started(watcher, plan, rewrites);
}

static inline void watchers_note_end(const QueryContext *query, const Plan *plan, RewriteList rewrites) {
    for (Watcher *watcher = query->watchers; watcher; watcher = watcher->next)
        if (watcher->plan_ended) watcher->plan_ended(watcher, plan, rewrites);
}

static inline void measure_at_least(_Atomic uint64_t *measure, uint64_t value) {
    uint64_t seen = *measure;
    while (seen < value && !atomic_compare_exchange_weak(measure, &seen, value)) continue;
}
