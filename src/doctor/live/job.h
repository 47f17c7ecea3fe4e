/* The doctor for jobs that run on Firesteel: what would be slow on Spark, and what Firesteel did about it.
 *
 * The server examines each query, the client turns frame tags into lines of the script, and the examinations are then
 * summed up as a report (summary.h). An examination has the arrays `findings` and `notes`, `scans` and `caches` for the
 * rules that span queries, and `probed`. */
#pragma once

#include <jansson.h>

#include "catalog/config.h"
#include "eval/typed.h"
#include "plan/plan_print.h"

typedef FsStatus RowVisitor(void *context, Batch *batch, FsError *err);

/* What the doctor needs of a session. The plans are analysed. */
typedef struct Examiner {
    Typer typer;
    Config *config;
    PlanStyle style;
    NameList probed; /* the `probed` of earlier examinations of the job */
    FsStatus (*is_cached)(const struct Examiner *examiner, const Plan *plan, bool *out);
    FsStatus (*optimize)(const struct Examiner *examiner, const Plan *plan, bool reads_cache, const Plan **out);
    FsStatus (*analyze)(const struct Examiner *examiner, const Plan *unresolved, const Plan **out);
    /* Runs an optimised plan. */
    FsStatus (*run)(const struct Examiner *examiner, const Plan *plan, RowVisitor *visit, void *context);
} Examiner;

/* Does not run the query, but counts its keys and the files that its filters skip. The caller holds a core. */
FS_MUST_CHECK FsStatus job_examine(const Examiner *examiner, const Plan *plan, json_t **examination);
