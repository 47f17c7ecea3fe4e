/* What the files that set up a join share. */
#pragma once

#include "exec/join_probe.h"
#include "exec/materialize.h"

typedef struct Side {
    Stream *stream; /* NULL until it is opened */
    ExprList columns, keys;
    bool is_left;
    /* Once it is materialised: */
    Arena *arena;
    ExprList stored; /* the columns, then the keys that are not among them */
    Routing routing;
    Materialized all;
} Side;

ProbeOutput probe_output(JoinType type, bool probes_left);

/* Whether some build rows come out after the probe, by whether they matched. */
bool revisits_build_rows(JoinType type, bool builds_left);

/* Whether the build rows must be followed by a row of nulls. */
static inline bool needs_null_row(JoinType type, bool builds_left) {
    ProbeOutput output = probe_output(type, !builds_left);
    return output == PROBE_PAIRS_OR_NULL || output == PROBE_SINGLE_OR_NULL;
}

/* join_stream.c. Joins the probe side's stream to the build side's rows, which are in memory. */
FS_MUST_CHECK FsStatus join_in_memory(const Plan *plan, const Side *build, const Side *probe, Stream **out,
                                      FsError *err);

/* join_spill.c. Both sides are on disk. */
FS_MUST_CHECK FsStatus join_on_disk(Execution *execution, const Plan *plan, const Side sides[2], Stream **out,
                                    FsError *err);
