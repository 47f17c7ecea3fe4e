#include "cluster/task.h"

#include "cluster/parcel.h"
#include "exec/execute.h"
#include "formats/format.h"
#include "io/remote/upload.h"
#include "udf/python_scope.h"

/* `monotonically_increasing_id` has room for this many partitions. */
#define PARTITION_NUMBERS (UINT32_C(1) << 30)

struct TaskRun {
    Execution execution;
    Stage stage;
    PlanList nodes;
    Task task;
    Inbox *inbox;
    Outbox *outbox; /* NULL for a task without rows to send */
    Report report;
    bool has_reported;
};

FsStatus task_open(Wire *stage, const char *executor, TaskRun **out, FsError *err) {
    Arena *arena = stage->arena;
    TaskRun *run = *out = arena_new(arena, TaskRun);
    wire_stage(stage, &run->stage);
    FS_TRY(stage->status);
    run->nodes = stage->nodes;
    run->inbox = inbox_new(arena, stage->query);
    run->report.executor = arena_string(arena, bytes_of(executor));
    run->execution = (Execution){stage->query, arena, PTHREAD_MUTEX_INITIALIZER};
    return arena_check(arena, err);
}

FsStatus task_receive(TaskRun *run, Bytes parcel, FsError *err) {
    Wire wire = wire_reader(run->execution.arena, parcel.data, err);
    uint32_t slot;
    WIRE(&wire, slot);
    if (slot != TASK_MARK) return inbox_add(run->inbox, parcel, err);
    wire_task(&wire, &run->task);
    run->report.task = run->task.number;
    /* Morsels that the driver has not numbered still seed random numbers, so each task has its own. */
    if (run->stage.task_count > 1)
        run->execution.first_partition = (run->task.number + 1) * (PARTITION_NUMBERS / (run->stage.task_count + 1));
    return FS_OK;
}

static FsStatus apply_share(TaskRun *run, const Share *share, FsError *err) {
    Plan *node = run->nodes.items[share->node_number];
    if (share->is_sliced) node->slice = &share->slice;
    if (node->kind == PLAN_EXCHANGE)
        return inbox_scan(run->inbox, &share->selection, node->output, &node->exchange.scan, err);
    if (node->kind == PLAN_SET) node->inputs = (PlanList){node->inputs.items + share->input, 1};
    if (node->kind == PLAN_SCAN) {
        FileSource *source = arena_copy(run->execution.arena, node->scan.source, sizeof(FileSource));
        source->files = share->files;
        node->scan.source = &source->source;
    }
    return FS_OK;
}

/* Nobody sees the files until the driver takes them over, which it does from one attempt of each task. */
static FsStatus write_files(TaskRun *run, const Plan *plan, FsError *err) {
    const QueryContext *query = run->execution.query;
    Arena *arena = run->execution.arena;
    FileWrite *write = plan->write.files;
    bool is_local = path_is_local(run->stage.attempts);
    write->id = unique_name(arena);
    write->folder = is_local ? path_join(arena, run->stage.attempts, write->id) : run->stage.attempts;
    write->first_part = run->task.first_part;
    write->wants_empty_file = false;
    if (is_local && file_stat(query, run->stage.attempts, &(FileInfo){0}, err) != FS_OK)
        return write_fail(err,
                          "An executor does not see the folder %s. Write to storage that the whole cluster shares.",
                          folder_of(arena, run->stage.attempts));
    PendingFiles *pending = is_local ? NULL : pending_begin(arena, query, write->id);
    execution_enter(&run->execution, plan);
    FS_TRY(execute_write(&run->execution, plan, err));
    run->report.files = write->files;
    if (!pending) return FS_OK;
    pending->is_published = true;
    run->report.upload_paths = pending->paths;
    run->report.uploads = pending->uploads;
    run->report.part_lists = pending->part_lists;
    return FS_OK;
}

FsStatus task_execute(TaskRun *run, FsError *err) {
    LIST_EACH (share, run->task.shares) FS_TRY(apply_share(run, share, err));
    const Plan *plan = run->stage.plan->inputs.items[0];
    execution_enter(&run->execution, run->stage.plan);
    if (plan->kind == PLAN_WRITE) return write_files(run, plan, err);
    Stream *stream;
    FS_TRY(execute_open(&run->execution, plan, run->stage.plan->output, &stream, err));
    run->report.partition_count = stream_morsel_count(stream);
    return run->stage.counts_partitions ? FS_OK : outbox_fill(stream, &run->stage, &run->report, &run->outbox, err);
}

FsStatus task_next_output(TaskRun *run, Bytes *out, FsError *err) {
    *out = (Bytes){0};
    if (run->outbox) FS_TRY(outbox_next(run->outbox, out, err));
    if (out->size > 0 || run->has_reported) return FS_OK;
    run->has_reported = true;
    execution_enter(&run->execution, NULL);
    Arena *arena = run->execution.arena;
    LIST_EACH (node, run->nodes) list_push(arena, &run->report.measures, *(*node)->measures);
    LIST_EACH (update, run->execution.query->python->updates) list_push(arena, &run->report.updates, *update);
    Wire wire = wire_writer(arena, err);
    uint32_t slot = own_slot(run->stage.routing.count, run->stage.task_count);
    WIRE(&wire, slot);
    wire_report(&wire, &run->report);
    *out = text_bytes(&wire.out);
    return wire.status;
}
