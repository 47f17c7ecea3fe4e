/* The life of one request, up to its analysed plan. */
#include <inttypes.h>
#include <time.h>

#include "analyze/analyze.h"
#include "io/remote.h"
#include "session/history_record.h"

static int64_t now_micros(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static const char *look_up_setting(void *config, Arena *arena, const char *key) {
    return config_get(config, arena, key);
}

FsStatus query_begin(Session *session, Query **out, FsError *err) {
    Engine *engine = session->engine;
    arena_keep_headroom();
    SqlSettings settings;
    Frame *frame;
    FS_TRY(config_sql_settings(session->config, &settings, err));
    FS_TRY(frame_create(&engine->budget, &frame, err));
    *out = arena_new(&frame->arena, Query);
    **out = (Query){session, frame, arena_copy(&frame->arena, &settings, sizeof(settings)),
                    .context = {&engine->budget, engine->pool, now_micros()}, .arena = arena_make(&engine->budget)};
    (*out)->context.python = python_scope_new(&(*out)->arena, &session->python_files, session->config);
    remote_begin(&frame->arena, &(*out)->context, look_up_setting, session->config);
    return FS_OK;
}

void query_end(Query *query) {
    arena_free(&query->arena);
    remote_end(&query->context);
    frame_release(query->frame);
}

void query_cancel(Query *query) { query->context.cancelled = true; }
void query_watch(Query *query, QueryProgress *progress) { query->context.progress = progress; }

void query_add_watcher(Query *query, Watcher *watcher) {
    watcher->next = query->context.watchers;
    query->context.watchers = watcher;
}

const SqlSettings *query_settings(const Query *query) { return query->settings; }
Arena *query_arena(Query *query) { return &query->frame->arena; }
MemoryBudget *query_budget(Query *query) { return query->context.budget; }
uint32_t query_core_count(const Query *query) { return pool_core_count(query->context.pool); }

static FsStatus collect_rows(void *query, const Plan *plan, BatchList *out, FsError *err) {
    RowStore store = row_store_make(query_arena(query), plan);
    FS_TRY(query_run(query, plan, row_store_add, &store, err));
    *out = store.batches;
    return FS_OK;
}

FsStatus query_collect(Query *query, const Plan *plan, BatchList *out, FsError *err) {
    RowStore store = row_store_make(query_arena(query), plan);
    FS_TRY(query_store(query, plan, &store, err));
    *out = store.batches;
    return FS_OK;
}

FsStatus query_resolve(Query *query, const Plan *unresolved, DependencyList *dependencies, const Plan **out,
                       FsError *err) {
    Session *session = query->session;
    AnalysisContext context = {{query_arena(query), &query->context, query->settings, err},
                               &session->catalog,
                               session->config,
                               session->engine->python,
                               dependencies,
                               collect_rows,
                               query};
    pool_acquire_core(query->context.pool);
    FsStatus status = analyze(&context, unresolved, out);
    pool_release_core(query->context.pool);
    return status;
}

FsStatus query_analyze(Query *query, const Plan *unresolved, const Plan **out, FsError *err) {
    history_note_request(query, unresolved);
    FS_TRY(query_resolve(query, unresolved, NULL, out, err));
    if ((*out)->kind != PLAN_COMMAND) return FS_OK;
    query->ran_command = true;
    return run_command(query, (*out)->command, out, err);
}

FsStatus query_analyze_sql(Query *query, Bytes text, const Plan **out, FsError *err) {
    Plan *sql = plan_new(query_arena(query), PLAN_SQL, NULL);
    sql->sql.text = (Bytes){arena_string(query_arena(query), text), text.size};
    return query_analyze(query, sql, out, err);
}

bool query_ran_command(const Query *query) { return query->ran_command; }

FsStatus pin_in_frame(Query *query, Frame *frame, const Plan *plan, const char **handle, FsError *err) {
    Session *session = query->session;
    *handle = arena_printf(query_arena(query), "%" PRIu64, ++session->last_handle);
    if (shelf_put(&session->catalog.pinned, *handle, frame, plan, false) == SHELF_STORED) return FS_OK;
    return fs_fail(err, "UNABLE_TO_ACQUIRE_MEMORY", "Cannot keep the frame.");
}

FsStatus query_pin(Query *query, const Plan *plan, const char **handle, FsError *err) {
    FS_TRY(pin_in_frame(query, query->frame, plan, handle, err));
    history_note_pin(query, *handle);
    return FS_OK;
}

FsStatus query_register_function(Query *query, const PythonFunction *python, FsError *err) {
    Arena *arena = query_arena(query);
    SqlFunction *function = arena_new(arena, SqlFunction);
    *function = (SqlFunction){python->name, .parameters = type_struct(arena, NULL, 0),
                              .result_type = python->result_type, .python = python};
    CatalogAccess access = {&query->session->catalog, arena, query->settings->case_sensitive, err};
    Place place;
    FS_TRY(catalog_function_place(&access, (NameList){&function->name, 1}, &place));
    return catalog_check_stored(shelf_put(place.shelf, place.key, query->frame, function, true), place.key,
                                "ROUTINE_ALREADY_EXISTS", err);
}

FsStatus query_add_artifact(Query *query, Bytes name, Bytes contents, FsError *err) {
    return python_files_add(&query->session->python_files, &query->context, name, contents, err);
}

const Bytes *query_accumulator_updates(const Query *query, size_t *count) {
    *count = query->context.python->updates.count;
    return query->context.python->updates.items;
}
