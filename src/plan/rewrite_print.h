/* What the optimizer did, as text. */
#pragma once

#include "plan/plan_print.h"

/* A section with an item for each kind of change, and one for each function of the plan that stays in Python. Prints
 * nothing if there are none. */
void rewrites_print(TextBuffer *out, RewriteList rewrites, const Plan *optimized, const SqlSettings *settings);
