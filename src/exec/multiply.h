/* The operators that turn a row into several. */
#pragma once

#include "exec/pipeline.h"

/* Adds the columns of a PLAN_GENERATE, or of a PLAN_EXPAND. */
void stream_multiply(Stream *stream, const Plan *plan);
