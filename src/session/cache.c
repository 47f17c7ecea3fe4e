/* `cache()`. An entry is the fingerprint of a plan and, once a query has needed them, its rows. */
#include <stdlib.h>

#include "base/nesting.h"
#include "functions/file_facts.h"
#include "io/file.h"
#include "plan/fingerprint.h"
#include "plan/partitions.h"
#include "session/state.h"

typedef struct CacheEntry {
    struct CacheEntry *next;
    const Session *session;
    Fingerprint fingerprint;
    StorageLevel level;
    Frame *rows; /* NULL: not filled */
    BatchList batches;
    bool is_too_large;
    uint32_t write_count; /* of writes to its files; after one they are listed anew */
    size_t paths_size;
    char paths[]; /* those that it reads, each terminated */
} CacheEntry;

static Cache *lock_cache(const Session *session) {
    pthread_mutex_lock(&session->engine->cache.lock);
    return &session->engine->cache;
}

static void unlock_cache(const Session *session) { pthread_mutex_unlock(&session->engine->cache.lock); }

/* Locks the cache, and returns the link to the entry, or the NULL at the list's end. */
static CacheEntry **lock_entry(const Session *session, Fingerprint fingerprint) {
    CacheEntry **link = &lock_cache(session)->entries;
    while (*link && ((*link)->session != session || !fingerprints_equal((*link)->fingerprint, fingerprint)))
        link = &(*link)->next;
    return link;
}

static void drop_rows(CacheEntry *entry) {
    if (entry->rows) frame_release(entry->rows);
    entry->rows = NULL;
}

static void remove_entry(CacheEntry **link) {
    CacheEntry *entry = *link;
    *link = entry->next;
    drop_rows(entry);
    free(entry);
}

static FsStatus fingerprint_of(Query *query, const Plan *plan, Fingerprint *out, FsError *err) {
    return plan_fingerprint(fingerprinter_new(&query->arena), plan, out, err);
}

FsStatus query_cache(Query *query, const Plan *plan, StorageLevel level, FsError *err) {
    if (!level.uses_disk && !level.uses_memory) return FS_OK;
    CacheEntry entry = {.session = query->session, .level = level};
    Fingerprinter *fingerprinter = fingerprinter_new(&query->arena);
    FS_TRY(plan_fingerprint(fingerprinter, plan, &entry.fingerprint, err));
    NameList read = fingerprinter_paths(fingerprinter);
    TextBuffer paths = text_make(&query->arena);
    LIST_EACH (path, read) text_append(&paths, (Bytes){*path, strlen(*path) + 1});
    entry.paths_size = paths.size;
    CacheEntry **link = lock_entry(query->session, entry.fingerprint);
    if (!*link && (*link = malloc(sizeof(entry) + paths.size))) {
        **link = entry;
        memcpy((*link)->paths, text_string(&paths), paths.size);
    }
    bool is_marked = *link != NULL;
    unlock_cache(query->session);
    return is_marked ? FS_OK : fs_fail(err, "UNABLE_TO_ACQUIRE_MEMORY", "Cannot note that the frame is cached.");
}

FsStatus query_uncache(Query *query, const Plan *plan, FsError *err) {
    Fingerprint fingerprint;
    FS_TRY(fingerprint_of(query, plan, &fingerprint, err));
    CacheEntry **link = lock_entry(query->session, fingerprint);
    if (*link) remove_entry(link);
    unlock_cache(query->session);
    return FS_OK;
}

FsStatus query_storage_level(Query *query, const Plan *plan, StorageLevel *out, FsError *err) {
    Fingerprint fingerprint;
    FS_TRY(fingerprint_of(query, plan, &fingerprint, err));
    const CacheEntry *entry = *lock_entry(query->session, fingerprint);
    *out = entry ? entry->level : (StorageLevel){0};
    unlock_cache(query->session);
    return FS_OK;
}

void session_clear_cache(Session *session) {
    for (CacheEntry **link = &lock_cache(session)->entries; *link;) {
        if ((*link)->session == session)
            remove_entry(link);
        else
            link = &(*link)->next;
    }
    unlock_cache(session);
}

bool cache_is_empty(const Session *session) {
    bool is_empty = !lock_cache(session)->entries;
    unlock_cache(session);
    return is_empty;
}

/* Whether one lies in the other. A pattern counts as far as it is plain. */
static bool paths_overlap(const char *read, const char *written) {
    if (!path_is_local(read)) read = strchrnul(read, ':'); /* s3: and s3a: are the same */
    if (!path_is_local(written)) written = strchrnul(written, ':');
    size_t plain = strcspn(read, "*?[{\\"), common = 0;
    while (common < plain && read[common] == written[common]) common++;
    if (common == plain) return read[plain] || !written[common] || written[common] == '/';
    return !written[common] && read[common] == '/';
}

void cache_note_write(Engine *engine, const char *written) {
    pthread_mutex_lock(&engine->cache.lock);
    for (CacheEntry *entry = engine->cache.entries; entry; entry = entry->next) {
        for (const char *path = entry->paths; path < entry->paths + entry->paths_size; path += strlen(path) + 1) {
            if (!paths_overlap(path, written)) continue;
            drop_rows(entry);
            entry->is_too_large = false;
            entry->write_count++;
        }
    }
    pthread_mutex_unlock(&engine->cache.lock);
}

/* Drops the rows of the oldest entry that no query is reading. */
bool cache_reclaim(void *context) {
    Cache *cache = context;
    pthread_mutex_lock(&cache->lock);
    CacheEntry *entry = cache->entries;
    while (entry && (!entry->rows || entry->rows->references > 1)) entry = entry->next;
    if (entry) drop_rows(entry);
    pthread_mutex_unlock(&cache->lock);
    return entry != NULL;
}

/* What the nodes above ask of a plan that its cached rows cannot tell. */
typedef enum Need { NEEDS_PARTITIONS = 1, NEEDS_FILES = 2, NEED_COMBINATIONS = 4 } Need;

typedef struct Substitution {
    Query *query;
    Arena *arena;
    bool fills;
    Fingerprinter *fingerprinter;
    ColumnMap done[NEED_COMBINATIONS]; /* so that a node which is shared stays so */
    FsStatus status;                   /* of the subqueries */
    FsError *err;
} Substitution;

static FsStatus substitute(Substitution *job, const Plan *plan, Need needs, const Plan **out);

static bool is_file_metadata(const Expr *expr, const void *unused) {
    return expr->kind == EXPR_CALL && function_file_fact(expr->function) && expr->function->flags & FN_INTERNAL;
}

static Need needs_of_inputs(const Plan *plan, Need above) {
    if (!node_keeps_partitions(plan) && plan->kind != PLAN_REPARTITION) above &= ~(Need)NEEDS_PARTITIONS;
    return above | (node_observes_partitions(plan) ? NEEDS_PARTITIONS : 0) |
           (node_has(plan, is_file_metadata, NULL) ? NEEDS_FILES : 0);
}

static bool is_subquery(const Expr *expr, const void *unused) { return expr->kind == EXPR_SUBQUERY; }

static const Expr *substitute_in_subquery(void *context, const Expr *expr) {
    Substitution *job = context;
    if (expr->kind != EXPR_SUBQUERY) return NULL;
    Expr *copy = expr_copy(job->arena, expr);
    Subquery *subquery = arena_copy(job->arena, expr->subquery, sizeof(Subquery));
    if (job->status == FS_OK) job->status = substitute(job, subquery->plan, 0, &subquery->plan);
    copy->subquery = subquery;
    copy->args = exprs_rewrite(job->arena, expr->args, substitute_in_subquery, job);
    return copy;
}

static FsStatus substitute_below(Substitution *job, const Plan *plan, Need needs, const Plan **out) {
    Plan *copy = plan_copy(job->arena, plan);
    bool has_subquery = node_has(plan, is_subquery, NULL), has_changed = has_subquery;
    needs = needs_of_inputs(plan, needs);
    for (uint32_t i = 0; i < plan->inputs.count; i++) {
        FS_TRY(substitute(job, plan->inputs.items[i], needs, (const Plan **)&copy->inputs.items[i]));
        has_changed |= copy->inputs.items[i] != plan->inputs.items[i];
    }
    *out = has_changed ? copy : plan;
    if (!has_subquery) return FS_OK;
    ExprList *lists[MAX_EXPR_LISTS];
    for (uint32_t i = node_expr_lists(copy, lists); i-- > 0;)
        *lists[i] = exprs_rewrite(job->arena, *lists[i], substitute_in_subquery, job);
    copy->condition = expr_rewrite(job->arena, copy->condition, substitute_in_subquery, job);
    return job->status;
}

/* Sets the rows of `wanted`, with a reference for the caller, unless they do not fit half of the budget. */
static FsStatus fill(Substitution *job, const Plan *plan, CacheEntry *wanted) {
    Query *query = job->query;
    if (wanted->write_count > 0) FS_TRY(plan_reopen_sources(job->arena, &query->context, plan, &plan, job->err));
    FS_TRY(substitute_below(job, plan, 0, &plan));
    FS_TRY(frame_create(query_budget(query), &wanted->rows, job->err));
    RowStore store = row_store_make(&wanted->rows->arena, plan);
    store.limit_bytes = query_budget(query)->limit_bytes / 2;
    if (query_run_uncached(query, plan, row_store_add, &store, job->err) != FS_OK) {
        drop_rows(wanted);
        if (!error_is(job->err, "UNABLE_TO_ACQUIRE_MEMORY")) return FS_FAILED;
    }
    wanted->batches = store.batches;
    CacheEntry *entry = *lock_entry(query->session, wanted->fingerprint);
    if (entry && !entry->rows && entry->write_count == wanted->write_count) {
        entry->is_too_large = !wanted->rows;
        entry->batches = wanted->batches;
        if ((entry->rows = wanted->rows)) frame_retain(entry->rows);
    }
    unlock_cache(query->session);
    return FS_OK;
}

/* `*out` is NULL if the plan must be computed. */
static FsStatus read_if_cached(Substitution *job, const Plan *plan, const Plan **out) {
    CacheEntry seen = {0};
    *out = NULL;
    FS_TRY(plan_fingerprint(job->fingerprinter, plan, &seen.fingerprint, job->err));
    const CacheEntry *entry = *lock_entry(job->query->session, seen.fingerprint);
    if (entry) seen = *entry;
    if (seen.rows) frame_retain(seen.rows);
    unlock_cache(job->query->session);
    if (!seen.session || seen.is_too_large) return FS_OK;
    if (!seen.rows && job->fills) FS_TRY(fill(job, plan, &seen));
    if (!seen.rows && job->fills) return FS_OK;

    Plan *values = plan_new(job->arena, PLAN_VALUES, NULL);
    values->output = plan->output;
    values->values.is_stored = true;
    values->values.origin = plan;
    *out = values;
    if (!seen.rows) return FS_OK;
    values->values.batches = seen.batches;
    frame_hold(seen.rows, job->arena);
    frame_release(seen.rows);
    return FS_OK;
}

static FsStatus substitute(Substitution *job, const Plan *plan, Need needs, const Plan **out) {
    FS_TRY(nesting_check(0, job->err));
    const Plan *result = node_note(&job->done[needs], plan);
    /* A node that only passes rows on has its input's fingerprint, and the input is asked in its turn. */
    bool may_read = !node_is_transparent(plan) && !(needs & NEEDS_FILES) &&
                    !(needs & NEEDS_PARTITIONS && plan_chooses_partitions(plan));
    if (!result && may_read) FS_TRY(read_if_cached(job, plan, &result));
    if (!result) FS_TRY(substitute_below(job, plan, needs, &result));
    node_note_put(&job->done[needs], plan, *out = result);
    return FS_OK;
}

FsStatus cache_substitute(Query *query, Arena *arena, const Plan *plan, bool fills, const Plan **out, FsError *err) {
    const CacheEntry *entry = lock_cache(query->session)->entries;
    while (entry && entry->session != query->session) entry = entry->next;
    unlock_cache(query->session);
    *out = plan;
    if (!entry) return FS_OK;
    Substitution job = {query, arena, fills, fingerprinter_new(arena), .err = err};
    for (int i = 0; i < NEED_COMBINATIONS; i++) job.done[i] = column_map_make(arena);
    return substitute(&job, plan, 0, out);
}
