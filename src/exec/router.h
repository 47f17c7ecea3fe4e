/* Divides rows among buckets, so that an operator can work on each bucket by itself. */
#pragma once

#include "base/query_context.h"
#include "plan/plan.h"

typedef enum RouteMethod {
    ROUTE_TOGETHER,
    ROUTE_BY_HASH,
    ROUTE_BY_RANGE,  /* the buckets are in the order of the keys */
    ROUTE_BY_NUMBER, /* the first key, an int; neighbours share a bucket if there are too few */
    ROUTE_IN_TURN,
} RouteMethod;

typedef struct Routing {
    RouteMethod method;
    IndexList positions;                 /* of the keys among the columns */
    ExprList sort_keys;                  /* for a range: each key's direction */
    const bool *null_safe;               /* for a hash, or NULL. A row with a null in another key may go anywhere */
    uint32_t depth;                      /* how often the rows have been divided before */
    uint32_t count;                      /* of the buckets; a range may have fewer. 0: as suits the memory */
    uint32_t first_number, number_count; /* that the rows may have */
    Batch *sample;                       /* for a range, if it is known beforehand */
    bool parts_hot_keys;                 /* a range gives a frequent key a bucket to itself, beyond `count` */
    uint32_t extra_row_bytes;            /* what the operator needs for each row, beside its values */
} Routing;

typedef struct Router {
    Routing routing;
    uint32_t bucket_count;
    bool *is_uniform; /* for a range: whether all of a bucket's keys are equal */
    Batch *splitters; /* the keys alone */
    uint64_t *splitter_words;
    uint32_t *buckets; /* bucket 2i is for keys below splitter i, and 2i + 1 for those equal to it */
} Router;

/* Partition p takes the old ones from p * old_count / count on. */
static inline uint32_t coalesced_partition(uint32_t old, uint32_t old_count, uint32_t count) {
    return (uint32_t)((((uint64_t)old + 1) * count - 1) / old_count);
}

/* `count` is set. A range is chosen from `sample`, which is flat and need not last. */
FS_MUST_CHECK FsStatus router_new(const QueryContext *query, Arena *arena, const Routing *routing, Batch *sample,
                                  const Router **out, FsError *err);

/* Orders the rows of a flat batch by bucket, and otherwise as they are. `ends` has a zero for each bucket. */
void router_order(const Router *router, Arena *scratch, const Batch *rows, uint32_t *order, uint32_t *ends);
