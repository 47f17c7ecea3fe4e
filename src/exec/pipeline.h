/* Push pipelines. Workers pull morsels from scans and push their batches through streaming operators into a sink.
 * Operators are shared and read-only while they run; what changes lives in each worker's own state. */
#pragma once

#include "eval/evaluator.h"
#include "formats/scan.h"
#include "plan/measures.h"

/* One run of a plan. Pipelines run one after another, each on all cores. */
typedef struct Execution {
    const QueryContext *query;
    Arena *arena;
    pthread_mutex_t arena_lock;
    struct KeptRows *kept_rows;
    struct JoinFilter *join_filters; /* from the joins whose probe sides are being set up */
    const Plan *node;    /* that is being set up. Time between pipelines is its own, and so are new operators */
    int64_t since_nanos; /* when that time last began */
    uint32_t pipeline_count;
    uint32_t first_partition; /* of each new stream */
    bool is_inner;            /* it runs within an operator of another, which measures it */
} Execution;

/* Makes `node` the current one, and returns the one before. */
const Plan *execution_enter(Execution *execution, const Plan *node);

/* `arena_child`, for a parent that several workers share. */
Arena *execution_child_arena(Execution *execution, Arena *parent);

typedef struct Operator Operator;

typedef struct Worker {
    Execution *execution;
    Arena *arena;       /* lives as long as the worker */
    Arena *scratch;     /* reset before each batch of the scan */
    uint32_t morsel;    /* numbered in row order across the stream */
    uint32_t partition; /* the morsel as a query sees it, which on a cluster counts those of other tasks */
    void **states;
    struct Run *run;
    struct Tally *tallies, *running; /* for each operator, then the scan; and that of the one at work */
    int64_t since_nanos;
} Worker;

typedef struct OperatorOps {
    size_t state_bytes; /* zeroed, then passed to `open` before the worker's first batch */
    FsStatus (*open)(Operator *op, void *state, Worker *worker, FsError *err);
    FsStatus (*push)(Operator *op, void *state, Worker *worker, Batch *batch, FsError *err);
    /* Called for every morsel, even one that brought no rows, on each operator in turn. It may still emit. */
    FsStatus (*end_morsel)(Operator *op, void *state, Worker *worker, FsError *err);
    bool is_meter; /* it is not timed, and its `end_morsel` is called even for one that was cut short */
} OperatorOps;

struct Operator {
    const OperatorOps *ops;
    Operator *next;
    uint32_t index;
    Measures *measures;
};

/* Hands a batch of at most BATCH_ROWS rows to the operator after `op`. */
FS_MUST_CHECK FsStatus operator_emit(Operator *op, Worker *worker, Batch *batch, FsError *err);

/* Whether the current morsel's rows are still wanted. An operator that can turn one batch into very many asks. */
bool worker_is_needed(const Worker *worker);
/* Called by a sink that has all the rows it wants. */
void worker_stop_pipeline(Worker *worker);

typedef struct Branch {
    Scan *scan;
    Operator *first;
    Measures *measures;
    uint32_t skipped_morsels; /* of the scan */
    uint32_t first_morsel;    /* set before any of them runs */
    bool waits;               /* for all earlier branches to end */
} Branch;

/* Rows that can be produced without materialising any more: scans, and the operators that they feed. */
typedef struct Stream {
    Execution *execution;
    ExprList columns; /* of its batches: what the plan node yields, and perhaps more, in any order */
    LIST_OF(Branch *) branches;
    LIST_OF(Operator **) open_ends;
    LIST_OF(Arena *) arenas;                /* what its scans and operators hold, given back once it has run */
    LIST_OF(const struct Lookup *) lookups; /* those that hold of all its rows */
    uint32_t operator_count;
    uint32_t first_partition, partition_shift; /* see PartitionSlice */
    double estimated_rows;
} Stream;

Stream *stream_new(Execution *execution, Scan *scan, ExprList columns, Arena *held);
void stream_append(Stream *stream, Operator *op, const OperatorOps *ops);
/* Counts the stream's rows as those of the current node. */
void stream_count_rows(Stream *stream);
void stream_hold(Stream *stream, Arena *arena);
/* Adds the rows of `later`, whose batches have the same layout. */
void stream_concatenate(Stream *stream, Stream *later);
/* Unless all morsels are kept, the stream has one scan. */
void stream_slice(Stream *stream, const PartitionSlice *slice);
static inline uint32_t stream_first_partition(const Stream *stream) {
    return stream->first_partition + stream->partition_shift;
}
uint32_t stream_morsel_count(const Stream *stream);
uint64_t stream_scanned_rows(const Stream *stream);

/* Runs the stream into a sink and frees what it held. Of several errors, that of the earliest morsel is returned. */
FS_MUST_CHECK FsStatus stream_run(Stream *stream, Operator *sink, const OperatorOps *ops, FsError *err);

/* An evaluator for one worker, over batches with these columns. */
FS_MUST_CHECK FsStatus worker_evaluator(Worker *worker, ExprList exprs, ExprList columns, Evaluator **out,
                                        FsError *err);
