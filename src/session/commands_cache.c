/* Refreshing and caching views. */
#include "base/nesting.h"
#include "formats/source.h"
#include "formats/table_files.h"
#include "plan/expr_tools.h"
#include "plan/fingerprint.h"
#include "session/tables.h"

typedef struct Refresh {
    Arena *arena;
    const QueryContext *query;
    FsStatus status; /* of the subqueries */
    FsError *err;
} Refresh;

static FsStatus reopen_sources(Refresh *refresh, const Plan *plan, Plan **out);

static const Expr *reopen_in_subquery(void *context, const Expr *expr) {
    Refresh *refresh = context;
    if (expr->kind != EXPR_SUBQUERY || refresh->status != FS_OK) return NULL;
    Subquery *subquery = arena_copy(refresh->arena, expr->subquery, sizeof(Subquery));
    refresh->status = reopen_sources(refresh, subquery->plan, (Plan **)&subquery->plan);
    Expr *copy = expr_copy(refresh->arena, expr);
    copy->subquery = subquery;
    copy->args = exprs_rewrite(refresh->arena, expr->args, reopen_in_subquery, refresh);
    return copy;
}

static FsStatus reopen_sources(Refresh *refresh, const Plan *plan, Plan **out) {
    FS_TRY(nesting_check(0, refresh->err));
    FS_TRY(arena_check(refresh->arena, refresh->err));
    FS_TRY(query_check_cancelled(refresh->query, refresh->err));
    Plan *copy = *out = plan_copy(refresh->arena, plan);
    if (plan->kind == PLAN_SCAN)
        return source_reopen(refresh->arena, refresh->query, plan->scan.source, &copy->scan.source, refresh->err);
    LIST_EACH (input, copy->inputs) FS_TRY(reopen_sources(refresh, *input, input));
    ExprList *lists[MAX_EXPR_LISTS];
    for (uint32_t i = node_expr_lists(copy, lists); i-- > 0;)
        *lists[i] = exprs_rewrite(refresh->arena, *lists[i], reopen_in_subquery, refresh);
    if (plan->condition) copy->condition = expr_rewrite(refresh->arena, plan->condition, reopen_in_subquery, refresh);
    return refresh->status;
}

FsStatus plan_reopen_sources(Arena *arena, const QueryContext *query, const Plan *plan, const Plan **out,
                             FsError *err) {
    return reopen_sources(&(Refresh){arena, query, FS_OK, err}, plan, (Plan **)out);
}

/* The new view starts from the plan as it was defined, so a view that is refreshed often holds no chain of frames. */
static FsStatus store_refreshed(Statement *statement, const View *old, Place place, Frame *frame) {
    const QueryContext *query = &statement->query->context;
    View *view = arena_copy(&frame->arena, old, sizeof(View));
    frame_hold(old->defining_frame, &frame->arena);
    pool_acquire_core(query->pool);
    FsStatus status = plan_reopen_sources(&frame->arena, query, old->defined_plan, &view->plan, statement->err);
    pool_release_core(query->pool);
    FS_TRY(status);
    return catalog_check_stored(shelf_put(place.shelf, place.key, frame, view, true), place.key, NULL, statement->err);
}

static FsStatus refresh_cached_readers(Statement *statement, const Plan *plan) {
    Fingerprinter *fingerprinter = fingerprinter_new(statement->access.arena);
    Fingerprint unused;
    FS_TRY(plan_fingerprint(fingerprinter, plan, &unused, statement->err));
    NameList paths = fingerprinter_paths(fingerprinter);
    tables_note_change();
    LIST_EACH (path, paths) cache_note_write(statement->query->session->engine, *path);
    return FS_OK;
}

/* A view from SQL lists its files at each use anyway. The views of frames below it do not. */
FsStatus run_refresh_table(Statement *statement) {
    DependencyList dependencies = {0};
    const Plan *plan;
    FS_TRY(query_resolve(statement->query, named_table(statement), &dependencies, &plan, statement->err));
    LIST_EACH (dependency, dependencies) {
        const View *view = dependency->item;
        if (dependency->view_name.count == 0 || !view->plan) continue;
        Place place;
        Frame *frame;
        FS_TRY(catalog_view_place(&statement->access, dependency->view_name, &place));
        FS_TRY(frame_create(query_budget(statement->query), &frame, statement->err));
        FsStatus status = store_refreshed(statement, view, place, frame);
        frame_release(frame);
        FS_TRY(status);
    }
    return refresh_cached_readers(statement, plan);
}

FsStatus run_refresh_path(Statement *statement) {
    const char *path;
    FS_TRY(path_resolve(statement->arena, statement->command->text, &path, statement->err));
    tables_note_change();
    cache_note_write(statement->query->session->engine, path);
    return FS_OK;
}

static FsStatus resolve_table(Statement *statement, const Plan **out) {
    return query_resolve(statement->query, named_table(statement), NULL, out, statement->err);
}

FsStatus run_cache_table(Statement *statement) {
    Query *query = statement->query;
    const Plan *plan;
    if (statement->command->query) FS_TRY(run_create_view(statement));
    FS_TRY(resolve_table(statement, &plan));
    FS_TRY(query_cache(query, plan, statement->command->storage_level, statement->err));
    if (statement->command->is_lazy) return FS_OK;
    pool_acquire_core(query->context.pool);
    FsStatus status = cache_substitute(query, &query->arena, plan, true, &plan, statement->err);
    pool_release_core(query->context.pool);
    return status;
}

FsStatus run_uncache_table(Statement *statement) {
    Table *table;
    const Plan *plan;
    FS_TRY(find_table(statement, statement->command->name, &table));
    if (!table && statement->command->if_exists) return FS_OK;
    FS_TRY(resolve_table(statement, &plan));
    return query_uncache(statement->query, plan, statement->err);
}

FsStatus run_clear_cache(Statement *statement) {
    session_clear_cache(statement->query->session);
    return FS_OK;
}

FsStatus run_is_cached(Statement *statement) {
    const Plan *plan;
    StorageLevel level;
    FS_TRY(resolve_table(statement, &plan));
    FS_TRY(query_storage_level(statement->query, plan, &level, statement->err));
    return answer_truth(statement, level.uses_disk || level.uses_memory);
}

static FsStatus uncache_unless_same(Query *query, NameList name, const Plan *successor, FsError *err) {
    Plan table = {PLAN_TABLE, .names = name};
    const Plan *plan;
    if (query_resolve(query, &table, NULL, &plan, err) != FS_OK) return FS_OK; /* it is absent, or broken */
    Fingerprinter *fingerprinter = fingerprinter_new(&query->arena);
    Fingerprint old, new = {0};
    FS_TRY(plan_fingerprint(fingerprinter, plan, &old, err));
    if (successor) FS_TRY(plan_fingerprint(fingerprinter, successor, &new, err));
    return fingerprints_equal(old, new) ? FS_OK : query_uncache(query, plan, err);
}

/* In a query of its own, so that the statement's frame does not hold the old view. */
FsStatus uncache_name(Statement *statement, NameList name, const Plan *successor) {
    Session *session = statement->query->session;
    if (cache_is_empty(session)) return FS_OK;
    Query *query;
    FS_TRY(query_begin(session, &query, statement->err));
    FsStatus status = uncache_unless_same(query, name, successor, statement->err);
    query_end(query);
    return status;
}

FsStatus uncache_view(Statement *statement, Place place, const Plan *successor) {
    bool is_global = place.shelf == statement->access.catalog->global_views;
    const char *parts[] = {GLOBAL_DATABASE, place.key};
    if (!place.shelf) return FS_OK;
    return uncache_name(statement, (NameList){parts + !is_global, 1 + is_global}, successor);
}
