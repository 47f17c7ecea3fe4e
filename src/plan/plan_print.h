/* Analysed and optimised plans as text, in Spark's vocabulary. */
#pragma once

#include "plan/expr_print.h"
#include "plan/measures.h"

/* Start from `explain_style` in session/explain.h. */
typedef struct PlanStyle {
    ExprStyle exprs;
    bool (*is_partition_field)(const Source *source, uint32_t field); /* which only `formats` knows */
    bool is_logical;      /* Spark's names for logical plans. An analysed plan has no others */
    bool shows_estimates; /* of an optimised plan */
    bool shows_measures;  /* of one that has run */
    bool details_apart;   /* a bare numbered tree, then a paragraph for each node */
} PlanStyle;

void plan_print(TextBuffer *out, const Plan *plan, PlanStyle style);

typedef struct NodeText {
    const char *name;   /* "BroadcastHashJoin" */
    const char *detail; /* "[a], [b], Inner, BuildRight"; of any length, and perhaps empty */
} NodeText;

/* Describes one node of an optimised plan, which may be running. */
NodeText plan_node_text(Arena *arena, const Plan *node, PlanStyle style);
