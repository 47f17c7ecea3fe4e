/* The table that `show()` prints. */
#pragma once

#include "plan/plan.h"

/* `rows` has the columns of the PLAN_SHOW's input, and one row more than is shown if the input goes on. */
const Vector *show_format(Arena *arena, const Plan *plan, Batch *rows);
