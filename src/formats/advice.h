/* Explains a failure that may come of reading a file with the wrong options. */
#pragma once

#include "plan/plan.h"

/* If the error is of a kind that this can cause, adds what the files of the analysed plans seem to need. */
void advise_on_files(const QueryContext *query, const Plan *const *plans, uint32_t plan_count, FsError *err);
