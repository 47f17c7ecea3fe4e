/* The lives of engines and sessions. */
#include <jansson.h>
#include <stdlib.h>

#include "base/heap.h"
#include "session/history_record.h"

/* Each thread has buffers of its own, which cannot spill. */
static uint32_t default_core_count(const MemoryBudget *budget) {
    enum { THREAD_BYTES = 32 << 20 };
    return (uint32_t)FS_MIN(pool_default_core_count(), FS_MAX(budget->limit_bytes / THREAD_BYTES, 1));
}

FsStatus engine_create(const EngineOptions *options, Engine **out, FsError *err) {
    Engine *engine = calloc(1, sizeof(*engine));
    if (!engine) return fs_fail(err, "UNABLE_TO_ACQUIRE_MEMORY", "Cannot allocate the engine.");
    json_set_alloc_funcs(malloc_or_wait, free); /* or a Delta commit could lose a field without an error */
    engine->global_views = shelf_make();
    engine->budget.limit_bytes = options->memory_limit_bytes ? options->memory_limit_bytes : budget_default_limit();
    heap_reserve(engine->budget.limit_bytes);
    engine->cache = (Cache){PTHREAD_MUTEX_INITIALIZER};
    engine->budget.reclaim = cache_reclaim;
    engine->budget.reclaim_context = &engine->cache;
    uint32_t core_count = options->thread_count ? options->thread_count : default_core_count(&engine->budget);
    if (pool_create(core_count, &engine->pool, err) != FS_OK ||
        python_pool_create(options->python, &engine->python, err) != FS_OK ||
        (options->master && cluster_create(options->master, options->python, &engine->cluster, err) != FS_OK) ||
        (options->keeps_history && history_create(&engine->history, err) != FS_OK)) {
        engine_destroy(engine);
        return FS_FAILED;
    }
    *out = engine;
    return FS_OK;
}

void engine_destroy(Engine *engine) {
    shelf_free(&engine->global_views);
    if (engine->history) history_destroy(engine->history);
    if (engine->cluster) cluster_destroy(engine->cluster);
    if (engine->python) python_pool_destroy(engine->python);
    if (engine->pool) pool_destroy(engine->pool);
    free(engine);
}

FsStatus session_create(Engine *engine, Session **out, FsError *err) {
    Session *session = malloc(sizeof(*session));
    if (!session) return fs_fail(err, "UNABLE_TO_ACQUIRE_MEMORY", "Cannot allocate a session.");
    *session = (Session){engine, .pinned_sql = shelf_make()};
    if (config_create(&session->config, err) != FS_OK) {
        free(session);
        return FS_FAILED;
    }
    session->catalog = catalog_make(&engine->global_views, session->config);
    python_files_init(&session->python_files);
    *out = session;
    return FS_OK;
}

void session_destroy(Session *session) {
    session_clear_cache(session);
    catalog_free(&session->catalog);
    shelf_free(&session->pinned_sql);
    python_files_destroy(&session->python_files, session->engine->python);
    config_destroy(session->config);
    free(session);
}

Config *session_config(Session *session) { return session->config; }

void session_unpin(Session *session, const char *handle) {
    shelf_remove(&session->catalog.pinned, handle);
    if (session->engine->history) shelf_remove(&session->pinned_sql, handle);
}
