/* Each task has a session of its own, made like the driver's. */
#include "session/executor.h"

#include <stdlib.h>

#include "cluster/task.h"
#include "session/state.h"

struct ExecutorTask {
    Session *session;
    Query *query;
    TaskRun *run;
};

static FsStatus adopt_setup(ExecutorTask *task, Wire *wire, FsError *err) {
    Setup setup;
    wire_setup(wire, &setup);
    column_ids_skip_to(setup.last_column_id);
    task->query->context.start_micros = setup.start_micros;
    LIST_EACH (setting, setup.settings) FS_TRY(config_set(task->session->config, setting->key, setting->value, err));
    for (uint32_t i = 0; i < setup.artifacts.count; i++)
        FS_TRY(query_add_artifact(task->query, bytes_of(setup.artifact_names.items[i]), setup.artifacts.items[i], err));
    return FS_OK;
}

#define ON_CORE(task, call)                             \
    do {                                                \
        pool_acquire_core((task)->query->context.pool); \
        FsStatus status = (call);                       \
        pool_release_core((task)->query->context.pool); \
        return status;                                  \
    } while (0)

FsStatus executor_task_open(Engine *engine, const TaskRequest *request, ExecutorTask **out, FsError *err) {
    ExecutorTask *task = *out = calloc(1, sizeof(ExecutorTask));
    if (!task) return fs_fail(err, "UNABLE_TO_ACQUIRE_MEMORY", "Cannot allocate a task.");
    FS_TRY(session_create(engine, &task->session, err));
    FS_TRY(query_begin(task->session, &task->query, err));
    Arena *arena = arena_child(&task->query->arena);
    if (request->spill_folders)
        task->query->context.spill_folders = arena_string(arena, bytes_of(request->spill_folders));
    Wire wire = wire_reader(arena, request->stage, err);
    wire.query = &task->query->context;
    wire.python = engine->python;
    FS_TRY(adopt_setup(task, &wire, err));
    ON_CORE(task, task_open(&wire, request->executor, &task->run, err));
}

void executor_task_close(ExecutorTask *task) {
    if (task->query) query_end(task->query);
    if (task->session) session_destroy(task->session);
    free(task);
}

FsStatus executor_task_receive(ExecutorTask *task, Bytes parcel, FsError *err) {
    ON_CORE(task, task_receive(task->run, parcel, err));
}

FsStatus executor_task_execute(ExecutorTask *task, FsError *err) { ON_CORE(task, task_execute(task->run, err)); }

FsStatus executor_task_next_output(ExecutorTask *task, Bytes *out, FsError *err) {
    ON_CORE(task, task_next_output(task->run, out, err));
}
