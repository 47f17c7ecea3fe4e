#include "api/executor_calls.h"

#include <stdlib.h>

#include "base/heap.h"
#include "cluster/cluster.h"
#include "session/executor.h"

struct FiresteelExecutor {
    Engine *engine;
    TaskRequest request;
    ExecutorTask *task;
    Bytes output;
    Arena arena; /* of the error's text */
    FsError err;
};

FiresteelExecutor *firesteel_executor_new(unsigned thread_count, size_t memory_bytes, const char *python) {
    keep_freed_memory();
    FiresteelExecutor *executor = calloc(1, sizeof(FiresteelExecutor));
    EngineOptions options = {thread_count, memory_bytes, python};
    if (executor && engine_create(&options, &executor->engine, &executor->err) == FS_OK) return executor;
    free(executor);
    return NULL;
}

static bool succeeded(FiresteelExecutor *executor, FsStatus status) {
    if (status != FS_OK) executor->output = cluster_error_bytes(&executor->arena, &executor->err);
    return status == FS_OK;
}

static FsStatus open_task(void *context, FsError *err) {
    FiresteelExecutor *executor = context;
    return executor_task_open(executor->engine, &executor->request, &executor->task, err);
}

bool firesteel_executor_open_task(FiresteelExecutor *executor, const char *stage, const char *name,
                                  const char *spill_folders) {
    executor->request = (TaskRequest){stage, name, spill_folders};
    return succeeded(executor, thread_call(open_task, executor, &executor->err));
}

bool firesteel_executor_receive(FiresteelExecutor *executor, const char *parcel, size_t size_bytes) {
    return succeeded(executor, executor_task_receive(executor->task, (Bytes){parcel, size_bytes}, &executor->err));
}

static FsStatus execute_task(void *task, FsError *err) { return executor_task_execute(task, err); }

bool firesteel_executor_execute(FiresteelExecutor *executor) {
    return succeeded(executor, thread_call(execute_task, executor->task, &executor->err));
}

bool firesteel_executor_advance(FiresteelExecutor *executor) {
    return succeeded(executor, executor_task_next_output(executor->task, &executor->output, &executor->err));
}

const char *firesteel_executor_output(const FiresteelExecutor *executor, size_t *size_bytes) {
    *size_bytes = executor->output.size;
    return executor->output.data;
}

void firesteel_executor_close_task(FiresteelExecutor *executor) {
    if (executor->task) executor_task_close(executor->task);
    executor->task = NULL;
    arena_free(&executor->arena);
}
