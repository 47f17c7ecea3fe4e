/* Puts rows in the partitions that Spark would, for the queries that can tell. */
#pragma once

#include "exec/pipeline.h"

/* Each morsel of `*out` is one partition. */
FS_MUST_CHECK FsStatus repartition_run(Stream *input, const Plan *plan, Stream **out, FsError *err);
