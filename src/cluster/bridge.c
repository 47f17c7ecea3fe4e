/* A request is a line of JSON, and perhaps bytes after it. FRAME_START asks for the number of cores, FRAME_LOAD adds a
 * stage, and FRAME_CALL fetches. The reply is any number of FRAME_RESULT and FRAME_UPDATES, then FRAME_DONE or
 * FRAME_ERROR. */
#include "cluster/bridge.h"

#include <stdlib.h>
#include <unistd.h>

#include "udf/fork_server.h"

struct Cluster {
    pthread_mutex_t lock;
    Arena arena;
    const char *master;
    ForkServer process;
    NameList conditions; /* of the tasks' errors, since an error does not own its condition */
    _Atomic uint32_t stage_count;
};

FsStatus cluster_create(const char *master, const char *python, Cluster **out, FsError *err) {
    if (!python) return fail_requirement(err, "A cluster needs Python. Use the `firesteel` command of the package.");
    Cluster *cluster = *out = malloc(sizeof(Cluster));
    if (!cluster) return fs_fail(err, "UNABLE_TO_ACQUIRE_MEMORY", "Cannot allocate the cluster's state.");
    *cluster = (Cluster){.lock = PTHREAD_MUTEX_INITIALIZER};
    cluster->master = arena_string(&cluster->arena, bytes_of(master));
    cluster->process = (ForkServer){arena_string(&cluster->arena, bytes_of(python)), "firesteel.cluster"};
    return FS_OK;
}

void cluster_destroy(Cluster *cluster) {
    fork_server_stop(&cluster->process);
    arena_free(&cluster->arena);
    free(cluster);
}

static const char *keep_condition(Cluster *cluster, const char *condition) {
    pthread_mutex_lock(&cluster->lock);
    const char *kept = NULL;
    LIST_EACH (known, cluster->conditions)
        if (strcmp(*known, condition) == 0) kept = *known;
    if (!kept)
        list_push(&cluster->arena, &cluster->conditions, kept = arena_string(&cluster->arena, bytes_of(condition)));
    pthread_mutex_unlock(&cluster->lock);
    return kept;
}

Bytes cluster_error_bytes(Arena *arena, const FsError *err) {
    return bytes_of(arena_printf(arena, "%s %d %s", err->condition, err->exception, err->message));
}

static FsStatus restore_error(const Line *line, char *text, FsError *err) {
    const char *condition = strsep(&text, " ");
    long exception = strtol(text, &text, 10);
    error_set(err, keep_condition(line->cluster, condition), "%s", text + 1);
    err->exception = (ExceptionClass)exception;
    return FS_FAILED;
}

static FsStatus lost_line(FsError *err) {
    if (!error_is(err, "PYTHON_EXCEPTION")) return FS_FAILED;
    return fs_fail(err, "CLUSTER_JOB_FAILED", "Spark's driver has ended. The server's standard error may say why.");
}

static FsStatus read_reply(const Line *line, Arena *scratch, Recipient *receive, void *context, FsError *err) {
    QueryProgress *progress = line->channel.query->progress;
    for (;; arena_reset(scratch)) {
        FrameKind kind;
        Bytes contents;
        FS_TRY(query_check_cancelled(line->channel.query, err));
        if (channel_receive(&line->channel, scratch, &kind, &contents, err) != FS_OK) return lost_line(err);
        if (kind == FRAME_DONE) return FS_OK;
        if (kind == FRAME_ERROR) return restore_error(line, arena_string(scratch, contents), err);
        if (kind == FRAME_RESULT) FS_TRY(receive(context, contents, err));
        if (kind == FRAME_UPDATES && progress)
            progress->morsels_done = FS_MIN(*(const uint32_t *)contents.data, progress->morsel_count);
    }
}

static FsStatus ask(const Line *line, FrameHeader header, const Bytes *parts, size_t part_count, Recipient *receive,
                    void *context, FsError *err) {
    const QueryContext *query = line->channel.query;
    Arena scratch = arena_make(query->budget);
    pool_release_core(query->pool);
    FsStatus status = channel_send(&line->channel, header, parts, part_count, err) == FS_OK
                          ? read_reply(line, &scratch, receive, context, err)
                          : lost_line(err);
    pool_acquire_core(query->pool);
    arena_free(&scratch);
    return status;
}

static FsStatus receive_count(void *count, Bytes contents, FsError *err) {
    memcpy(count, contents.data, sizeof(uint32_t));
    return FS_OK;
}

static void close_socket(void *socket) { close((int)(intptr_t)socket); }

FsStatus line_open(Arena *arena, Cluster *cluster, const QueryContext *query, Line *line, uint32_t *core_count,
                   FsError *err) {
    *line = (Line){cluster, {.query = query}};
    pthread_mutex_lock(&cluster->lock);
    FsStatus status = fork_server_start_worker(&cluster->process, &(uint64_t){0}, &line->channel.socket, err);
    pthread_mutex_unlock(&cluster->lock);
    FS_TRY(status);
    arena_defer(arena, close_socket, (void *)(intptr_t)line->channel.socket);
    Bytes parts[] = {bytes_of("{\"version\": \"" FIRESTEEL_VERSION "\"}\n"), bytes_of(cluster->master)};
    return ask(line, (FrameHeader){FRAME_START}, parts, FS_COUNT_OF(parts), receive_count, core_count, err);
}

static void print_numbers(TextBuffer *json, IndexList numbers) {
    text_putc(json, '[');
    for (uint32_t i = 0; i < numbers.count; i++) text_printf(json, "%s%u", i > 0 ? "," : "", numbers.items[i]);
    text_putc(json, ']');
}

/* In the JSON, a task is its size and then a stage and its slots for each exchange that it reads. */
static void add_task(Wire *wire, TextBuffer *json, const ColumnMap *numbers, Task task) {
    size_t start = wire->out.size;
    task.shares.items = arena_copy(wire->arena, task.shares.items, task.shares.count * sizeof(Share));
    LIST_EACH (share, task.shares) share->node_number = (uint32_t)(uintptr_t)node_note(numbers, share->node);
    WIRE(wire, (uint32_t){TASK_MARK});
    wire_task(wire, &task);
    text_printf(json, "%s[%zu", task.number > 0 ? "," : "", wire->out.size - start);
    LIST_EACH (share, task.shares) {
        if (share->slots.count == 0) continue;
        text_printf(json, ",[%u,", share->selection.stage);
        print_numbers(json, share->slots);
        text_putc(json, ']');
    }
    text_putc(json, ']');
}

static FsStatus send_stage(const Line *line, Wire *wire, const Stage *stage, const Task *tasks, FsError *err) {
    FS_TRY(wire->status);
    ColumnMap numbers = column_map_make(wire->arena);
    for (uintptr_t i = 0; i < wire->nodes.count; i++) node_note_put(&numbers, wire->nodes.items[i], (const void *)i);
    TextBuffer json = text_make(wire->arena);
    text_printf(&json, "{\"size\": %zu, \"slots\": %u, \"tasks\": [", wire->out.size,
                own_slot(stage->routing.count, stage->task_count) + 1);
    for (uint32_t i = 0; i < stage->task_count; i++)
        add_task(wire, &json, &numbers, (Task){tasks[i].shares, i, tasks[i].first_part});
    text_puts(&json, "]}\n");
    FS_TRY(arena_check(wire->arena, err));
    Bytes parts[] = {text_bytes(&json), text_bytes(&wire->out)};
    return ask(line, (FrameHeader){FRAME_LOAD, .function = stage->id}, parts, FS_COUNT_OF(parts), NULL, NULL, err);
}

FsStatus line_add_stage(const Line *line, Arena *arena, Setup *setup, Stage *stage, const Task *tasks, PlanList *nodes,
                        FsError *err) {
    Arena scratch = arena_make(arena->budget);
    Wire wire = wire_writer(&scratch, err);
    stage->id = ++line->cluster->stage_count;
    setup->last_column_id = column_id_new();
    wire_setup(&wire, setup);
    wire_stage(&wire, stage);
    *nodes = (PlanList){arena_copy(arena, wire.nodes.items, wire.nodes.count * sizeof(Plan *)), wire.nodes.count};
    FsStatus status = send_stage(line, &wire, stage, tasks, err);
    arena_free(&scratch);
    return status;
}

FsStatus line_fetch(const Line *line, uint32_t stage, IndexList slots, Recipient *receive, void *context,
                    FsError *err) {
    Arena scratch = arena_make(line->channel.query->budget);
    TextBuffer json = text_make(&scratch);
    print_numbers(&json, slots);
    text_putc(&json, '\n');
    Bytes request = text_bytes(&json);
    FsStatus status = ask(line, (FrameHeader){FRAME_CALL, .function = stage}, &request, 1, receive, context, err);
    arena_free(&scratch);
    return status;
}
