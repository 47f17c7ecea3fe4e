/* `cache()`. An entry is the fingerprint of a plan and, once a query has needed them, its rows or pages. */
#include <stdlib.h>

#include "io/file.h"
#include "plan/fingerprint.h"
#include "session/cache.h"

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
    entry->pages = NULL;
    entry->kept = NULL;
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

CacheEntry cache_look_up(const Session *session, Fingerprint fingerprint) {
    const CacheEntry *entry = *lock_entry(session, fingerprint);
    CacheEntry seen = entry ? *entry : (CacheEntry){0};
    if (seen.rows) frame_retain(seen.rows);
    unlock_cache(session);
    return seen;
}

void cache_store(const CacheEntry *filled) {
    CacheEntry *entry = *lock_entry(filled->session, filled->fingerprint);
    if (entry && !entry->rows && entry->write_count == filled->write_count) {
        entry->is_too_large = !filled->rows;
        entry->batches = filled->batches;
        entry->pages = filled->pages;
        entry->kept = filled->kept;
        entry->kept_row_count = filled->kept_row_count;
        if ((entry->rows = filled->rows)) frame_retain(entry->rows);
    }
    unlock_cache(filled->session);
}

bool cache_has_entries(const Session *session) {
    const CacheEntry *entry = lock_cache(session)->entries;
    while (entry && entry->session != session) entry = entry->next;
    unlock_cache(session);
    return entry != NULL;
}

void cache_describe(Engine *engine, Arena *arena, CacheSummaryList *out) {
    /* Nothing may be charged under the lock. */
    Arena unlimited = arena_make(NULL);
    CacheSummaryList found = {0};
    pthread_mutex_lock(&engine->cache.lock);
    for (const CacheEntry *entry = engine->cache.entries; entry; entry = entry->next) {
        CacheSummary summary = {arena_printf(&unlimited, "%s of %s", entry->rows && entry->pages ? "Pages" : "Rows",
                                             entry->paths_size ? entry->paths : "a frame without files"),
                                .rows = entry->kept ? entry->kept_row_count : 0, .is_filled = entry->rows};
        if (entry->rows) summary.bytes = entry->pages ? page_cache_bytes(entry->pages) : entry->rows->arena.held_bytes;
        for (uint32_t i = 0; entry->rows && i < entry->batches.count; i++)
            summary.rows += entry->batches.items[i]->row_count;
        list_push(&unlimited, &found, summary);
    }
    pthread_mutex_unlock(&engine->cache.lock);
    LIST_EACH (summary, found) {
        summary->description = arena_string(arena, bytes_of(summary->description));
        list_push(arena, out, *summary);
    }
    arena_free(&unlimited);
}
