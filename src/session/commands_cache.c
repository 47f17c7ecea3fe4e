/* Refreshing and caching views. */
#include "base/nesting.h"
#include "formats/source.h"
#include "plan/expr_tools.h"
#include "session/commands.h"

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
    copy->exprs = exprs_rewrite(refresh->arena, plan->exprs, reopen_in_subquery, refresh);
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
    return FS_OK;
}

FsStatus run_refresh_path(Statement *statement) { return FS_OK; }
FsStatus run_cache_table(Statement *statement) { return fs_unsupported(statement->err, "Caching a table"); }
FsStatus run_uncache_table(Statement *statement) { return run_cache_table(statement); }
FsStatus run_clear_cache(Statement *statement) { return run_cache_table(statement); }
FsStatus run_is_cached(Statement *statement) { return run_cache_table(statement); }
