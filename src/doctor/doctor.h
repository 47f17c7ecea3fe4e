/* The plan doctor: reads Spark's plan text or event log, and says what is slow and how to fix it.
 *
 * A report is a JSON object, which docs/doctor.md describes and the caller releases with `json_decref`. Its strings are
 * valid UTF-8 and come from the input, so whatever shows them must escape them. On failure, `err->message` is a
 * sentence for the user. Any number of threads may diagnose at once. */
#pragma once

#include <jansson.h>

#include "base/error.h"

/* A local file, a pipe, the folder of a rolling event log, or "-" for standard input. */
FS_MUST_CHECK FsStatus doctor_diagnose_path(const char *path, json_t **report, FsError *err);

/* Plan text, or an uncompressed event log. */
FS_MUST_CHECK FsStatus doctor_diagnose_text(Bytes text, json_t **report, FsError *err);

/* What changed from one report to the other. The result holds references to both. */
json_t *doctor_compare(json_t *before, json_t *after);
