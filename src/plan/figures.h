/* Estimates and measures as text. */
#pragma once

#include "plan/plan_print.h"

/* "4.5 GiB" */
const char *size_text(Arena *arena, double size_bytes);

/* "Statistics(sizeInBytes=..., rowCount=...)" for a node of an optimised plan. */
const char *estimates_text(Arena *arena, const Plan *node);

/* What the node did. `absorbed` is an input that has no line of its own, or NULL. */
const char *measures_text(Arena *arena, const Plan *node, const Plan *absorbed);

/* Rows in memory, by the sizes that Spark assumes for each type. */
double estimated_size_bytes(double rows, ExprList columns);
