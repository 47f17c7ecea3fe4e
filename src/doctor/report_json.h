/* The objects of a report. docs/doctor.md lists their fields. */
#pragma once

#include "doctor/report.h"

json_t *finding_to_json(Arena *scratch, Origin origin, const Finding *finding);
json_t *plan_to_json(Arena *scratch, const SparkPlan *plan);
json_t *stage_to_json(Arena *scratch, const Stage *stage);

/* Does nothing for UNKNOWN. */
void json_set_figure(json_t *object, const char *key, int64_t figure);
json_t *json_of_text(Arena *scratch, const char *text);
