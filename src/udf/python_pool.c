/* A worker is taken for one batch at a time and can hold many functions, so a query with twenty functions needs no more
 * processes than it has threads. A caller gets a worker that has its function whenever one is idle. */
#include "udf/python_pool.h"

#include <jansson.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "data/arrow_reader.h"
#include "data/arrow_writer.h"
#include "data/builder.h"
#include "data/time_zone.h"
#include "text/type_text.h"
#include "udf/fork_server.h"
#include "udf/worker_channel.h"

enum { EVAL_PLAIN = 100, EVAL_ARROW_OPTIMIZED = 101 };

typedef LIST_OF(uint64_t) FunctionIds;

typedef struct Worker {
    struct Worker *next_idle;
    uint64_t id;
    int socket;
    Arena arena;
    FunctionIds loaded;
} Worker;

struct PythonPool {
    pthread_mutex_t lock;
    Arena arena;
    ForkServer fork_server;
    Worker *idle;
    uint64_t opened_count;
    FunctionIds open;
};

struct PythonCaller {
    PythonPool *pool;
    const QueryContext *query;
    uint64_t id;
    Bytes description, command;
    const Type *result_schema;
    ArrowWriter *arguments;
    Arena *scratch;
};

static bool has_id(FunctionIds ids, uint64_t id) {
    LIST_EACH (candidate, ids)
        if (*candidate == id) return true;
    return false;
}

static void remove_id(FunctionIds *ids, uint64_t id) {
    for (uint32_t i = ids->count; i-- > 0;)
        if (ids->items[i] == id) ids->items[i] = ids->items[--ids->count];
}

static FsStatus fail_for_memory(FsError *err) {
    return fs_fail(err, "UNABLE_TO_ACQUIRE_MEMORY", "No memory is left for Python workers.");
}

FsStatus python_pool_create(const char *python, PythonPool **out, FsError *err) {
    PythonPool *pool = *out = malloc(sizeof(PythonPool));
    if (!pool) return fail_for_memory(err);
    *pool = (PythonPool){.lock = PTHREAD_MUTEX_INITIALIZER};
    if (python) pool->fork_server.python = arena_string(&pool->arena, bytes_of(python));
    return FS_OK;
}

/* The next three run under the lock of the pool. */

static void kill_worker(PythonPool *pool, Worker *worker) {
    fork_server_kill_worker(&pool->fork_server, worker->id);
    close(worker->socket);
    arena_free(&worker->arena);
    free(worker);
}

static FsStatus start_worker(PythonPool *pool, Worker **out, FsError *err) {
    Worker *worker = calloc(1, sizeof(Worker));
    if (!worker) return fail_for_memory(err);
    if (fork_server_start_worker(&pool->fork_server, &worker->id, &worker->socket, err) != FS_OK) {
        free(worker);
        return FS_FAILED;
    }
    *out = worker;
    return FS_OK;
}

static FsStatus choose_worker(PythonPool *pool, uint64_t function, Worker **out, FsError *err) {
    while (pool->idle) {
        Worker **link = &pool->idle;
        while (*link && !has_id((*link)->loaded, function)) link = &(*link)->next_idle;
        if (!*link) link = &pool->idle;
        *out = *link;
        *link = (*out)->next_idle;
        if (channel_is_quiet((*out)->socket)) return FS_OK;
        kill_worker(pool, *out);
    }
    return start_worker(pool, out, err);
}

/* `closed` gets the functions that the worker still holds though nobody will call them again. */
static FsStatus take_worker(PythonCaller *caller, Worker **out, FunctionIds *closed, FsError *err) {
    PythonPool *pool = caller->pool;
    pthread_mutex_lock(&pool->lock);
    FsStatus status = choose_worker(pool, caller->id, out, err);
    for (uint32_t i = 0; status == FS_OK && i < (*out)->loaded.count; i++)
        if (!has_id(pool->open, (*out)->loaded.items[i])) list_push(caller->scratch, closed, (*out)->loaded.items[i]);
    pthread_mutex_unlock(&pool->lock);
    return status;
}

static void give_back(PythonPool *pool, Worker *worker, bool reusable) {
    pthread_mutex_lock(&pool->lock);
    if (reusable) {
        worker->next_idle = pool->idle;
        pool->idle = worker;
    } else {
        kill_worker(pool, worker);
    }
    pthread_mutex_unlock(&pool->lock);
}

void python_pool_destroy(PythonPool *pool) {
    for (Worker *worker; (worker = pool->idle); kill_worker(pool, worker)) pool->idle = worker->next_idle;
    fork_server_stop(&pool->fork_server);
    arena_free(&pool->arena);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}

static const Type *argument_schema(Arena *arena, const Expr *call) {
    Field *fields = arena_array(arena, Field, call->args.count);
    for (uint32_t i = 0; i < call->args.count; i++)
        fields[i] = (Field){arena_printf(arena, "_%u", i), call->args.items[i]->type, true};
    return type_struct(arena, fields, call->args.count);
}

static FsStatus describe(Arena *arena, const Expr *call, const Type *arguments, Bytes *out, FsError *err) {
    const PythonFunction *function = call->python;
    json_t *keywords = json_array();
    LIST_EACH (keyword, function->keywords)
        json_array_append_new(keywords, *keyword ? json_string(*keyword) : json_null());
    char directory[PATH_MAX];
    json_t *description = json_pack(
        "{s:s, s:s, s:s, s:i, s:s, s:o, s:b, s:o?}", "zone", time_zone_default_name(), "result",
        type_to_json(arena, call->type), "python_version", function->python_version, "eval_type", function->eval_type,
        "arguments", type_to_json(arena, arguments), "keywords", keywords, "binary_as_bytes",
        call->python_settings->binary_as_bytes, "directory", json_string(getcwd(directory, sizeof(directory))));
    char *text = json_dumps(description, JSON_COMPACT);
    json_decref(description);
    if (!text)
        return fs_fail(err, "PYTHON_EXCEPTION", "The description of the function `%s` is not UTF-8.", function->name);
    *out = bytes_of(arena_printf(arena, "%s\n", text));
    free(text);
    return FS_OK;
}

FsStatus python_check_supported(const PythonFunction *function, FsError *err) {
    if (function->eval_type == EVAL_PLAIN || function->eval_type == EVAL_ARROW_OPTIMIZED) return FS_OK;
    return fs_unsupported(err, "The %s UDF `%s` (eval type %d)", function->eval_type < 250 ? "pandas" : "Arrow",
                          function->name, function->eval_type);
}

static FsStatus check_has_python(const PythonPool *pool, const PythonFunction *function, FsError *err) {
    if (pool->fork_server.python) return FS_OK;
    return fs_fail(err, "PYTHON_EXCEPTION",
                   "The server has no Python to run `%s` with. Start it through the `firesteel` command of the Python "
                   "package, or name an interpreter in FIRESTEEL_PYTHON.",
                   function->name);
}

static void close_caller(void *context) {
    PythonCaller *caller = context;
    pthread_mutex_lock(&caller->pool->lock);
    remove_id(&caller->pool->open, caller->id);
    pthread_mutex_unlock(&caller->pool->lock);
}

FsStatus python_caller_open(Arena *arena, PythonPool *pool, const QueryContext *query, const Expr *call,
                            PythonCaller **out, FsError *err) {
    FS_TRY(check_has_python(pool, call->python, err));
    const Type *arguments = argument_schema(arena, call);
    Field result = {"result", call->type, true};
    PythonCaller *caller = *out = arena_new(arena, PythonCaller);
    *caller = (PythonCaller){.pool = pool,
                             .query = query,
                             .command = call->python->command,
                             .result_schema = type_struct(arena, arena_copy(arena, &result, sizeof(result)), 1),
                             .arguments = arrow_writer_new(arena, arguments, "UTC", true),
                             .scratch = arena_child(arena)};
    FS_TRY(describe(arena, call, arguments, &caller->description, err));

    pthread_mutex_lock(&pool->lock);
    caller->id = ++pool->opened_count;
    list_push(&pool->arena, &pool->open, caller->id);
    pthread_mutex_unlock(&pool->lock);
    arena_defer(arena, close_caller, caller);
    return FS_OK;
}

static FsStatus update_functions(PythonCaller *caller, Worker *worker, FunctionIds closed, FsError *err) {
    LIST_EACH (id, closed) {
        remove_id(&worker->loaded, *id);
        FS_TRY(channel_send(worker->socket, caller->query, (FrameHeader){FRAME_UNLOAD, .function = *id}, NULL, 0, err));
    }
    if (has_id(worker->loaded, caller->id)) return FS_OK;
    list_push(&worker->arena, &worker->loaded, caller->id);
    Bytes parts[] = {caller->description, caller->command};
    return channel_send(worker->socket, caller->query, (FrameHeader){FRAME_LOAD, .function = caller->id}, parts, 2,
                        err);
}

/* A worker that has not answered in full may be anywhere in the user's code, so it is killed. */
static FsStatus exchange(PythonCaller *caller, FrameKind request, Bytes arguments, uint32_t morsel, Bytes *reply,
                         FsError *err) {
    Worker *worker;
    FunctionIds closed = {0};
    FrameKind kind;
    FS_TRY(take_worker(caller, &worker, &closed, err));
    FrameHeader header = {request, morsel, caller->id};
    bool answered = update_functions(caller, worker, closed, err) == FS_OK &&
                    channel_send(worker->socket, caller->query, header, &arguments, 1, err) == FS_OK &&
                    channel_receive(worker->socket, caller->query, caller->scratch, &kind, reply, err) == FS_OK;
    give_back(caller->pool, worker, answered);
    if (!answered) return FS_FAILED;
    return kind == FRAME_ERROR ? fs_fail(err, "PYTHON_EXCEPTION", "%.*s", (int)reply->size, reply->data) : FS_OK;
}

FsStatus python_caller_compile(PythonCaller *caller, Bytes *out, FsError *err) {
    return exchange(caller, FRAME_COMPILE, bytes_of(""), 0, out, err);
}

/* Runs as many rows from `*row` on as make one message, and appends their results to `results`. */
static FsStatus run_rows(PythonCaller *caller, Batch *args, uint32_t *row, uint32_t morsel, ArrowTable *results,
                         FsError *err) {
    uint32_t first_row = *row, batch_count = results->batches.count;
    Bytes arguments, reply;
    arena_reset(caller->scratch);
    FS_TRY(query_check_cancelled(caller->query, err));
    FS_TRY(arrow_writer_append(caller->arguments, args, row, err));
    FS_TRY(arrow_writer_flush(caller->arguments, &arguments, err));
    FS_TRY(exchange(caller, FRAME_CALL, arguments, morsel, &reply, err));
    FS_TRY(arrow_read(args->arena, reply, caller->result_schema, results, err));
    if (!type_equal(results->schema, caller->result_schema) || results->batches.count != batch_count + 1 ||
        results->batches.items[batch_count]->row_count != *row - first_row)
        return fs_fail(err, "PYTHON_EXCEPTION", "A Python worker returned the wrong type or number of rows.");
    return FS_OK;
}

FsStatus python_caller_run(PythonCaller *caller, Batch *args, uint32_t morsel, const Vector **out, FsError *err) {
    ArrowTable results = {0};
    for (uint32_t row = 0; row < args->row_count;) FS_TRY(run_rows(caller, args, &row, morsel, &results, err));
    if (results.batches.count == 1) {
        *out = results.batches.items[0]->columns[0];
        return FS_OK;
    }
    VectorBuilder *whole = builder_new(args->arena, caller->result_schema->fields[0].type);
    LIST_EACH (part, results.batches)
        FS_TRY(builder_append_range(whole, (*part)->columns[0], 0, (*part)->row_count, err));
    *out = &whole->vector;
    return FS_OK;
}
