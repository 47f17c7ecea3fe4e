/* A worker is taken for one batch or partition at a time and can hold many functions, so a query with twenty functions
 * needs no more processes than it has threads. A caller gets a worker that has its function whenever one is idle. */
#include "udf/python_pool.h"

#include <stdlib.h>
#include <unistd.h>

#include "udf/fork_server.h"

typedef LIST_OF(uint64_t) FunctionIds;

struct PythonWorker {
    struct PythonWorker *next_idle;
    uint64_t id;
    int socket;
    Arena arena;
    const char *home;
    FunctionIds loaded;
};

struct PythonPool {
    pthread_mutex_t lock;
    Arena arena;
    ForkServer fork_server;
    PythonWorker *idle;
    uint64_t opened_count;
    FunctionIds open;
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
    *pool = (PythonPool){.lock = PTHREAD_MUTEX_INITIALIZER, .fork_server.module = "firesteel.worker"};
    if (python) pool->fork_server.python = arena_string(&pool->arena, bytes_of(python));
    return FS_OK;
}

/* The next four run under the lock of the pool. */

static void kill_worker(PythonPool *pool, PythonWorker *worker) {
    fork_server_kill_worker(&pool->fork_server, worker->id);
    close(worker->socket);
    arena_free(&worker->arena);
    free(worker);
}

static FsStatus start_worker(PythonPool *pool, PythonWorker **out, FsError *err) {
    PythonWorker *worker = calloc(1, sizeof(PythonWorker));
    if (!worker) return fail_for_memory(err);
    if (fork_server_start_worker(&pool->fork_server, &worker->id, &worker->socket, err) != FS_OK) {
        free(worker);
        return FS_FAILED;
    }
    *out = worker;
    return FS_OK;
}

/* The idle worker of that home that has the function, or else any of that home, or else the end of the list. */
static PythonWorker **find_idle(PythonPool *pool, const char *home, uint64_t function) {
    PythonWorker **link = &pool->idle, **first = NULL;
    for (; *link; link = &(*link)->next_idle) {
        if (strcmp((*link)->home, home) != 0) continue;
        if (has_id((*link)->loaded, function)) return link;
        if (!first) first = link;
    }
    return first ? first : link;
}

static FsStatus choose_worker(PythonPool *pool, const PythonCode *code, PythonWorker **out, FsError *err) {
    for (PythonWorker **link; (*out = *(link = find_idle(pool, code->home, code->id))); kill_worker(pool, *out)) {
        *link = (*out)->next_idle;
        if (channel_is_quiet((*out)->socket)) return FS_OK;
    }
    FS_TRY(start_worker(pool, out, err));
    (*out)->home = arena_string(&(*out)->arena, bytes_of(code->home));
    return FS_OK;
}

void python_pool_give_back(PythonPool *pool, PythonWorker *worker, bool reusable) {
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
    for (PythonWorker *worker; (worker = pool->idle); kill_worker(pool, worker)) pool->idle = worker->next_idle;
    fork_server_stop(&pool->fork_server);
    arena_free(&pool->arena);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}

void python_pool_retire(PythonPool *pool, const char *home) {
    pthread_mutex_lock(&pool->lock);
    for (PythonWorker **link, *worker; (worker = *(link = find_idle(pool, home, 0))); kill_worker(pool, worker))
        *link = worker->next_idle;
    pthread_mutex_unlock(&pool->lock);
}

static void close_code(void *context) {
    const PythonCode *code = context;
    pthread_mutex_lock(&code->pool->lock);
    remove_id(&code->pool->open, code->id);
    pthread_mutex_unlock(&code->pool->lock);
}

FsStatus python_pool_open(Arena *arena, PythonCode *code, FsError *err) {
    PythonPool *pool = code->pool;
    if (!pool->fork_server.python)
        return fs_fail(err, "PYTHON_EXCEPTION",
                       "The server has no Python to run `%s` with. Start it through the `firesteel` command of the "
                       "Python package, or name an interpreter in FIRESTEEL_PYTHON.",
                       code->function->name);
    pthread_mutex_lock(&pool->lock);
    code->id = ++pool->opened_count;
    list_push(&pool->arena, &pool->open, code->id);
    pthread_mutex_unlock(&pool->lock);
    arena_defer(arena, close_code, code);
    return FS_OK;
}

/* `closed` are the functions that the worker still holds though nobody will call them again. */
static FsStatus update_functions(const PythonCode *code, PythonWorker *worker, const Channel *channel,
                                 FunctionIds closed, FsError *err) {
    LIST_EACH (id, closed) {
        remove_id(&worker->loaded, *id);
        FS_TRY(channel_send(channel, (FrameHeader){FRAME_UNLOAD, .function = *id}, NULL, 0, err));
    }
    if (has_id(worker->loaded, code->id)) return FS_OK;
    list_push(&worker->arena, &worker->loaded, code->id);
    Bytes parts[] = {code->description, code->function->command};
    return channel_send(channel, (FrameHeader){FRAME_LOAD, .function = code->id}, parts, 2, err);
}

FsStatus python_pool_take(const PythonCode *code, Arena *scratch, Channel *channel, PythonWorker **out, FsError *err) {
    PythonPool *pool = code->pool;
    FunctionIds closed = {0};
    PythonWorker *worker;
    pthread_mutex_lock(&pool->lock);
    FsStatus status = choose_worker(pool, code, &worker, err);
    for (uint32_t i = 0; status == FS_OK && i < worker->loaded.count; i++)
        if (!has_id(pool->open, worker->loaded.items[i])) list_push(scratch, &closed, worker->loaded.items[i]);
    pthread_mutex_unlock(&pool->lock);
    FS_TRY(status);
    *out = worker;
    channel->socket = worker->socket;
    return update_functions(code, worker, channel, closed, err);
}
