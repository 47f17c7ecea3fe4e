/* The operators that evaluate expressions row by row. */
#pragma once

#include "exec/pipeline.h"

void stream_filter(Stream *stream, const Expr *condition);

/* Adds a column for each alias. Columns that pass through cost nothing, and are not gathered. */
void stream_compute(Stream *stream, ExprList named);

/* Makes the batches hold exactly these expressions, in order. */
void stream_project(Stream *stream, ExprList exprs);
