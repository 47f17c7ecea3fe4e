/* The values of SQL metrics. Spark numbers them in order, so a ring that is indexed by id holds the latest. */
#pragma once

#include "doctor/syntax.h"

typedef struct Accumulator {
    int64_t id_plus_one, value;
    int64_t stage, largest_task_bytes; /* may be UNKNOWN */
} Accumulator;

typedef struct Accumulators {
    Arena *arena;
    Accumulator **pages; /* each is made when it is first needed */
} Accumulators;

Accumulators accumulators_make(Arena *arena);
/* NULL if nothing has set it. */
const Accumulator *accumulator_find(Accumulators accumulators, int64_t id);

/* From the "Accumulables" of a stage or a task, which have the totals so far. `task_bytes` may be UNKNOWN. */
void accumulators_read_totals(Accumulators accumulators, Bytes list, int64_t stage, int64_t task_bytes);
/* From the driver's pairs of id and value. */
void accumulators_read_pairs(Accumulators accumulators, Bytes list);
