/* Makes a report of the examinations of a job's queries; see job.h. */
#pragma once

#include <jansson.h>

#include "base/arena.h"

/* Whether it starts as `{"firesteel_job": [examinations]}` does. */
bool looks_like_job(Bytes text);

FS_MUST_CHECK FsStatus job_summarize(Arena *arena, Bytes text, json_t **report, FsError *err);
