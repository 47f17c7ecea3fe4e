/* Adds runs of sorted rows to aggregate states. A long run is added from a tree of saved states, in O(log n). */
#pragma once

#include "exec/window_rows.h"

/* Gathers short runs, so that the aggregate is updated a batch at a time. */
typedef struct Feeder {
    const WindowCall *call;
    AggregateCall states;
    uint32_t *rows, *groups;
    uint32_t count;
} Feeder;

/* With this many empty states, in `arena`. `scratch` is rewound as it is used. */
Feeder feeder_make(const WindowCall *call, Arena *arena, Arena *scratch, uint32_t state_count);

static inline void *feeder_state(const Feeder *feeder, uint32_t state) {
    return (char *)feeder->states.states + state * feeder->states.function->aggregate->state_bytes;
}

FS_MUST_CHECK FsStatus feeder_add_long(Feeder *feeder, uint32_t state, Extent positions, FsError *err);

static FS_ALWAYS_INLINE void feeder_queue(Feeder *feeder, uint32_t state, Extent positions) {
    const uint32_t *order = feeder->call->rows->sorted.order;
    uint32_t count = feeder->count;
    for (uint32_t position = positions.first; position < positions.end; position++, count++) {
        feeder->rows[count] = order[position];
        feeder->groups[count] = state;
    }
    feeder->count = count;
}

FS_MUST_CHECK static FS_ALWAYS_INLINE FsStatus feeder_add(Feeder *feeder, uint32_t state, Extent positions,
                                                          FsError *err) {
    if (positions.end - positions.first > BATCH_ROWS - feeder->count)
        return feeder_add_long(feeder, state, positions, err);
    feeder_queue(feeder, state, positions);
    return FS_OK;
}

/* Brings the states up to date. */
FS_MUST_CHECK FsStatus feeder_flush(Feeder *feeder, FsError *err);

/* Adds the rows of the state `later` to `state`, which are both up to date. */
FS_MUST_CHECK FsStatus feeder_merge(Feeder *feeder, uint32_t state, uint32_t later, FsError *err);

/* Sets `call->tree` if a partition is large enough to need it. */
FS_MUST_CHECK FsStatus state_tree_build(WindowCall *call, FsError *err);
