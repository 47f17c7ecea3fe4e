/* A physical plan of Spark's, whether it came from text or from a log.
 *
 * A reader makes nodes with `node_parse` and joins them with `node_adopt`. Their arguments are always as in the simple
 * explain mode. `spark_plan_finish` then takes the wrappers out and works out the facts that rules ask for. */
#pragma once

#include "base/list.h"
#include "doctor/syntax.h"

enum { MAX_PLAN_NODES = 100000, MAX_PLAN_DEPTH = 2000 };

typedef enum NodeKind {
    NODE_UNKNOWN,
    NODE_OTHER, /* an operator with an input, of no interest to any rule */
    NODE_LOGICAL,
    NODE_STREAMING,
    NODE_SUBQUERY,
    NODE_PROJECT,
    NODE_FILTER,
    NODE_SORT,
    NODE_AGGREGATE,
    NODE_LIMIT,
    NODE_WINDOW,
    NODE_COALESCE,
    NODE_PYTHON_UDF,
    NODE_SHUFFLE,
    NODE_BROADCAST,
    /* Wrappers */
    NODE_WRAPPER,
    NODE_ADAPTIVE,
    NODE_SECTION, /* "Final Plan" or the like */
    NODE_CACHE,
    /* Joins */
    NODE_SHUFFLED_JOIN,
    NODE_BROADCAST_JOIN,
    NODE_NESTED_LOOP_JOIN,
    NODE_CARTESIAN,
    /* Leaves */
    NODE_LEAF,
    NODE_SCAN,
    NODE_CACHE_SCAN, /* its child is the cached plan */
    NODE_REUSED,     /* finishing makes it a shuffle or a broadcast without a child */
} NodeKind;

typedef struct SparkNode SparkNode;
typedef LIST_OF(SparkNode *) SparkNodeList;

/* Each may be UNKNOWN. */
typedef struct Figures {
    int64_t rows, bytes, time_ms, spill_bytes, memory_bytes;
    int64_t file_count, file_bytes; /* read or written */
    int64_t largest_task_bytes;     /* known only where that is more than two splits */
    int64_t stage;
} Figures;

typedef struct Shuffle {
    int64_t partition_count;
    bool is_users, is_required; /* by its origin */
    bool is_read_coalesced;
} Shuffle;

typedef struct Join {
    Bytes type, condition, right_keys;
    bool builds_left, lacks_condition;
    int64_t estimates[2]; /* of each side's bytes */
} Join;

/* What a subtree holds, its subqueries apart. */
typedef struct Contents {
    bool has_join, is_single_row;
    bool has_aggregate, has_limit; /* above any join */
    int64_t rows;                  /* the nearest count */
    const struct FileScan *first_scan;
    const SparkNode *plain_scan; /* below it, with only projections and filters between */
} Contents;

struct SparkNode {
    NodeKind kind;
    bool is_surely_physical;
    Bytes name, arguments;
    Bytes metadata; /* a scan's fields in full, as "Key: value, ..." */
    int64_t number; /* in formatted mode */
    Figures figures;
    int64_t stage_run_ms; /* over all tasks of its stage; 0 if that is not known */
    SparkNode *parent;
    SparkNodeList inputs, subqueries;

    /* The rest is set by finishing. */
    uint32_t id, last_id;     /* the ids of the subtree are those from the one to the other */
    uint64_t identity, shape; /* hashes of the subtree, with and without ids */
    bool is_final, is_cached, is_estimate;
    const SparkNode *exchange_above; /* the nearest, within the subquery */
    const SparkNode *original;       /* of a reused exchange */
    Contents contents;
    Bytes keys; /* of an aggregate or a shuffle, or a join's left */
    bool has_keys, is_partial;
    Shuffle shuffle;
    Join join;
    const struct FileScan *scan; /* NULL unless the node scans files */
    bool is_serial_jdbc;
};

typedef struct SparkPlan {
    const char *title;
    SparkNode *root;
    bool is_whole; /* its top is not cut off */
    bool is_from_log, is_streaming;
    int64_t duration_ms;

    /* Set by finishing. */
    SparkNodeList nodes; /* by id, parents first */
    bool is_adaptive, is_cut_short;
} SparkPlan;

static inline bool kind_is_wrapper(NodeKind kind) { return kind >= NODE_WRAPPER && kind <= NODE_CACHE; }
static inline bool kind_is_join(NodeKind kind) { return kind >= NODE_SHUFFLED_JOIN && kind <= NODE_CARTESIAN; }
static inline bool kind_is_leaf(NodeKind kind) { return kind >= NODE_LEAF; }
static inline bool kind_is_exchange(NodeKind kind) { return kind == NODE_SHUFFLE || kind == NODE_BROADCAST; }
static inline bool kind_is_row_wise(NodeKind kind) { return kind == NODE_PROJECT || kind == NODE_FILTER; }

/* From one operator's line, such as "*(2) Filter (a#1 > 0)". The node borrows the text. */
SparkNode node_parse(Bytes line);
SparkNode *node_new(Arena *arena, Bytes line);
void node_adopt(Arena *arena, SparkNode *parent, SparkNode *child);
/* Without a Photon prefix. */
Bytes node_plain_name(const SparkNode *node);
/* Its name and arguments, shortened. */
const char *node_text(Arena *arena, const SparkNode *node, size_t limit_bytes);

/* What it passes on, or else what it reads from files or writes to them. */
static inline int64_t node_bytes(const SparkNode *node) {
    return node->figures.bytes != UNKNOWN ? node->figures.bytes : node->figures.file_bytes;
}

/* NULL if there is none. */
static inline SparkNode *node_input(const SparkNode *node, uint32_t index) {
    return index < node->inputs.count ? node->inputs.items[index] : NULL;
}
/* The exchange, perhaps sorted, on one side of a join; or NULL. */
SparkNode *join_exchange(const SparkNode *join, uint32_t side);

FS_MUST_CHECK FsStatus spark_plan_check_limits(size_t node_count, size_t depth, FsError *err);
void spark_plan_finish(Arena *arena, SparkPlan *plan);
