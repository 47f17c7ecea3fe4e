/* One task of a stage, on an executor. The caller holds a core during each call. */
#pragma once

#include "cluster/stage.h"

typedef struct TaskRun TaskRun;

/* `stage` has been read up to the end of its Setup, and is ready for a plan. The run lives in its arena. */
FS_MUST_CHECK FsStatus task_open(Wire *stage, const char *executor, TaskRun **out, FsError *err);
/* Takes its parcels and its description, in any order. */
FS_MUST_CHECK FsStatus task_receive(TaskRun *run, Bytes parcel, FsError *err);
FS_MUST_CHECK FsStatus task_execute(TaskRun *run, FsError *err);
/* Its own parcels, then its report, then nothing. Each starts with its slot, and is valid until the next call. */
FS_MUST_CHECK FsStatus task_next_output(TaskRun *run, Bytes *out, FsError *err);
