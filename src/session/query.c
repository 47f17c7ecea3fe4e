/* Takes one request through the stages. */
#include <inttypes.h>
#include <time.h>

#include "analyze/analyze.h"
#include "exec/execute.h"
#include "formats/advice.h"
#include "io/remote.h"
#include "optimize/optimize.h"
#include "plan/plan_print.h"
#include "session/state.h"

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
const SqlSettings *query_settings(const Query *query) { return query->settings; }
Arena *query_arena(Query *query) { return &query->frame->arena; }
MemoryBudget *query_budget(Query *query) { return query->context.budget; }

static FsStatus optimize_in(Query *query, Arena *arena, const Plan *plan, const Plan **out, FsError *err) {
    const char *excluded = config_get(query->session->config, arena, "spark.firesteel.optimizer.excludedRules");
    return optimize(&(Typer){arena, &query->context, query->settings, err}, plan, excluded, out);
}

FsStatus query_run_uncached(Query *query, const Plan *plan, ResultConsumer *consume, void *context, FsError *err) {
    Arena arena = arena_make(query_budget(query));
    FsStatus status = optimize_in(query, &arena, plan, &plan, err);
    if (status == FS_OK) status = execute(&query->context, plan, consume, context, err);
    if (status != FS_OK) advise_on_files(&query->context, &plan, 1, err);
    arena_free(&arena);
    return status;
}

FsStatus query_count_partitions(Query *query, const Plan *plan, uint32_t *out, FsError *err) {
    Arena arena = arena_make(query_budget(query));
    pool_acquire_core(query->context.pool);
    FsStatus status = cache_substitute(query, &arena, plan, true, &plan, err);
    if (status == FS_OK) status = optimize_in(query, &arena, plan, &plan, err);
    if (status == FS_OK) status = execute_count_morsels(&query->context, plan, out, err);
    pool_release_core(query->context.pool);
    arena_free(&arena);
    return status;
}

typedef struct Attempt {
    ResultConsumer *consume;
    void *context;
    bool has_delivered;
} Attempt;

static FsStatus note_delivery(void *context, Batch *batch, FsError *err) {
    Attempt *attempt = context;
    attempt->has_delivered = true;
    return attempt->consume(attempt->context, batch, err);
}

/* The budget cannot reclaim the cached rows that a query reads, so one that runs short tries again without them. */
FsStatus query_run(Query *query, const Plan *plan, ResultConsumer *consume, void *context, FsError *err) {
    Arena arena = arena_make(query_budget(query));
    Attempt attempt = {consume, context, .has_delivered = plan->kind == PLAN_WRITE};
    const Plan *reading = plan;
    uint32_t update_count = query->context.python->updates.count;
    FsStatus status = cache_substitute(query, &arena, plan, true, &reading, err);
    if (status == FS_OK) status = query_run_uncached(query, reading, note_delivery, &attempt, err);
    arena_free(&arena);
    bool retries =
        status != FS_OK && reading != plan && !attempt.has_delivered && error_is(err, "UNABLE_TO_ACQUIRE_MEMORY");
    if (retries) query->context.python->updates.count = update_count;
    return retries ? query_run_uncached(query, plan, consume, context, err) : status;
}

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
    FS_TRY(query_resolve(query, unresolved, NULL, out, err));
    if ((*out)->kind != PLAN_COMMAND) return FS_OK;
    query->ran_command = true;
    return run_command(query, (*out)->command, out, err);
}

bool query_ran_command(const Query *query) { return query->ran_command; }

FsStatus pin_in_frame(Query *query, Frame *frame, const Plan *plan, const char **handle, FsError *err) {
    Session *session = query->session;
    *handle = arena_printf(query_arena(query), "%" PRIu64, ++session->last_handle);
    if (shelf_put(&session->catalog.pinned, *handle, frame, plan, false) == SHELF_STORED) return FS_OK;
    return fs_fail(err, "UNABLE_TO_ACQUIRE_MEMORY", "Cannot keep the frame.");
}

FsStatus query_pin(Query *query, const Plan *plan, const char **handle, FsError *err) {
    return pin_in_frame(query, query->frame, plan, handle, err);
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

FsStatus query_explain(Query *query, const Plan *plan, ExplainMode mode, const char **out, FsError *err) {
    const Plan *optimized;
    FS_TRY(cache_substitute(query, &query->arena, plan, false, &optimized, err));
    FS_TRY(optimize_in(query, &query->arena, optimized, &optimized, err));
    TextBuffer text = text_make(&query->arena);
    if (mode == EXPLAIN_EXTENDED) {
        text_puts(&text, "== Analyzed Logical Plan ==\n");
        plan_print(&text, plan, (PlanStyle){query->settings});
        text_putc(&text, '\n');
    }
    text_puts(&text, "== Physical Plan ==\n");
    plan_print(&text, optimized, (PlanStyle){query->settings, mode == EXPLAIN_COST, mode == EXPLAIN_FORMATTED});
    *out = text_string(&text);
    return FS_OK;
}

typedef struct Outlet {
    ThreadPool *pool;
    ResultConsumer *consume;
    void *context;
} Outlet;

/* The consumer may wait for a slow client, so other queries get the core meanwhile. */
static FsStatus consume_off_core(void *context, Batch *batch, FsError *err) {
    const Outlet *outlet = context;
    pool_release_core(outlet->pool);
    FsStatus status = outlet->consume(outlet->context, batch, err);
    pool_acquire_core(outlet->pool);
    return status;
}

FsStatus query_execute(Query *query, const Plan *plan, ResultConsumer *consume, void *context, FsError *err) {
    Outlet outlet = {query->context.pool, consume, context};
    pool_acquire_core(outlet.pool);
    FsStatus status = query_run(query, plan, consume_off_core, &outlet, err);
    pool_release_core(outlet.pool);
    return status;
}
