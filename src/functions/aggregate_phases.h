/* An aggregate as two, between which its states travel as a column. */
#pragma once

#include "functions/function.h"

/* The partial one takes the arguments and gives the states. The final one takes those and gives the result. */
FS_MUST_CHECK FsStatus aggregate_phase(Arena *arena, const BoundFunction *whole, AggregatePhase phase,
                                       const BoundFunction **out, FsError *err);
