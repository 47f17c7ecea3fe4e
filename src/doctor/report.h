/* Collects findings, plans and stages as they are examined, and keeps the weightiest of each. */
#pragma once

#include <jansson.h>

#include "doctor/stage.h"

typedef enum Severity { SEVERITY_NONE, SEVERITY_LOW, SEVERITY_MEDIUM, SEVERITY_HIGH } Severity;

typedef struct Finding {
    Severity severity;
    const SparkNode *node; /* may be NULL for a stage's */
    const char *subject;   /* stays the same when the job is edited elsewhere */
    const char *evidence, *fix, *code;
    bool is_about_settings; /* and so is the same in every execution */
} Finding;

/* Where a finding comes from. */
typedef struct Origin {
    const struct Rule *rule;
    const Stage *stage; /* NULL for a node's */
    double cost;
} Origin;

typedef struct Report Report;

/* It lives as long as the arena. */
Report *report_new(Arena *arena);
void report_note(Report *report, const char *format, ...) FS_PRINTF(2, 3);

/* A stage comes after its findings, and a plan after its findings and stages. `scratch` is for passing use. */
void report_add_finding(Report *report, Arena *scratch, const SparkPlan *plan, Origin origin, const Finding *finding);
void report_add_stage(Report *report, Arena *scratch, const SparkPlan *plan, const Stage *stage);
void report_add_plan(Report *report, Arena *scratch, const SparkPlan *plan);

/* The duration is a log's, and UNKNOWN for plan text. */
json_t *report_finish(Report *report, int64_t duration_ms);
