/* Analysed and optimised plans as text. */
#pragma once

#include "plan/plan.h"

typedef struct PlanStyle {
    const SqlSettings *settings;
    bool shows_estimates;
    bool details_apart; /* a bare numbered tree, then a paragraph for each node */
} PlanStyle;

void plan_print(TextBuffer *out, const Plan *plan, PlanStyle style);
