/* Lets the layers above print plans as `explain()` does. */
#pragma once

#include "plan/plan_print.h"

/* Physical operators, with bare column names and no figures. */
PlanStyle explain_style(const SqlSettings *settings);
