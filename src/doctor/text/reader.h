/* Reads what `explain()` prints, in any mode. */
#pragma once

#include "doctor/tree.h"

typedef LIST_OF(SparkPlan) SparkPlanList;

/* The plans are finished. Fails if the text holds no physical plan. */
FS_MUST_CHECK FsStatus plan_text_read(Arena *arena, Bytes text, SparkPlanList *plans, FsError *err);
