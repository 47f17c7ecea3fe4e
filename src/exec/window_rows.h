/* What the window operator's files share. A position is a row's place in sorted order. Any run of positions can be
 * computed on its own, so the cores share one huge partition as well as many small ones. */
#pragma once

#include "exec/sort.h"
#include "functions/window.h"

/* Some of the positions: the first of each partition, or those with a value. Without arrays, all of them. */
typedef struct Marks {
    uint32_t *before;    /* for each position and the end, the number of marks before it */
    uint32_t *positions; /* of each mark, then the end */
    uint32_t count;
} Marks;

static inline uint32_t marks_before(const Marks *marks, uint32_t position) {
    return marks->before ? marks->before[position] : position;
}
static inline uint32_t mark_position(const Marks *marks, uint32_t mark) {
    return marks->positions ? marks->positions[mark] : mark;
}
/* The last mark at or before the position. */
static inline uint32_t mark_at(const Marks *marks, uint32_t position) { return marks_before(marks, position + 1) - 1; }

/* Positions from `first`, below `end`. */
typedef struct Extent {
    uint32_t first, end;
} Extent;

/* From the mark at or before the position up to the next. */
static inline Extent marks_around(const Marks *marks, uint32_t position) {
    uint32_t mark = mark_at(marks, position);
    return (Extent){mark_position(marks, mark), mark_position(marks, mark + 1)};
}

typedef struct WindowRows {
    Execution *execution;
    SortedRows sorted;
    uint32_t partition_key_count;
    Marks partitions, peers, every_row;
} WindowRows;

/* `prepare` runs once; `compute` gives the results at some positions. */
typedef struct WindowCall WindowCall;
typedef FsStatus WindowPrepare(WindowCall *call, FsError *err);
typedef FsStatus WindowCompute(const WindowCall *call, Arena *arena, Extent positions, const Vector **out,
                               FsError *err);

struct WindowCall {
    const WindowRows *rows;
    const BoundFunction *function;
    FrameEdge edges[2];
    const Vector **args; /* unsorted; flat or constant */
    const Vector *edge_keys[2], *edge_values[2];
    WindowCompute *compute;
    Marks values; /* the positions whose first argument counts */

    const Vector *listed;   /* those values, where `window_list_values` has run */
    const Marks *units;     /* an aggregate's runs of positions that share a frame */
    const Vector *by_unit;  /* its result for each, if that was computed ahead */
    struct StateTree *tree; /* NULL if no frame is wide */
    struct RankMatrix *matrix;
};

/* The numbers of the values within some positions. */
static inline Extent values_within(const WindowCall *call, Extent positions) {
    return (Extent){marks_before(&call->values, positions.first), marks_before(&call->values, positions.end)};
}

/* window_marks.c */
/* Marks the positions that differ from the one before in a key, and those that `coarser` marks, if it is given. */
FS_MUST_CHECK FsStatus mark_changes(const WindowRows *rows, const SortColumn *keys, uint32_t key_count,
                                    const Marks *coarser, Marks *out, FsError *err);
FS_MUST_CHECK FsStatus mark_values(const WindowRows *rows, const Vector *values, Marks *out, FsError *err);

/* window_frames.c. The frames at the marks from `first` on. An empty frame has `end == first`. */
const Extent *window_frames(const WindowCall *call, Arena *arena, const Marks *units, uint32_t first, uint32_t count);
/* No frame has more rows. */
uint32_t window_frame_limit(const WindowCall *call);

/* window_rules.c */
WindowPrepare window_list_values;

WindowPrepare window_rule_prepare, window_aggregate_prepare, window_percentiles_prepare;
WindowCompute window_rule_compute, window_aggregate_compute, window_percentiles_compute;
