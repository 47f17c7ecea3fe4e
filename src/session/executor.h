/* The engine inside a Spark executor, which runs tasks of a cluster's stages. A task is used by one thread at a time.
 */
#pragma once

#include "session/session.h"

typedef struct ExecutorTask ExecutorTask;

typedef struct TaskRequest {
    const char *stage;         /* as the driver wrote it */
    const char *executor;      /* its name */
    const char *spill_folders; /* or NULL */
} TaskRequest;

/* If `*out` is set it must be closed, even on failure. */
FS_MUST_CHECK FsStatus executor_task_open(Engine *engine, const TaskRequest *request, ExecutorTask **out, FsError *err);
void executor_task_close(ExecutorTask *task);

/* As in cluster/task.h. */
FS_MUST_CHECK FsStatus executor_task_receive(ExecutorTask *task, Bytes parcel, FsError *err);
FS_MUST_CHECK FsStatus executor_task_execute(ExecutorTask *task, FsError *err);
FS_MUST_CHECK FsStatus executor_task_next_output(ExecutorTask *task, Bytes *out, FsError *err);
