/* The operator that streams each morsel through one call of a Python function. */
#pragma once

#include "exec/pipeline.h"

/* `plan` is a PLAN_PYTHON. */
void stream_python(Stream *stream, const Plan *plan);
