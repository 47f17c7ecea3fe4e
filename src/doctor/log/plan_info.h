/* Reads the `sparkPlanInfo` of an event. */
#pragma once

#include "doctor/log/accumulators.h"
#include "doctor/tree.h"

/* The nodes borrow the text, and have the figures of their metrics. */
FS_MUST_CHECK FsStatus plan_info_read(Arena *arena, Bytes json, Accumulators accumulators, SparkNode **root,
                                      FsError *err);
