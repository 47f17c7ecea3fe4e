/* What the files of the cache share. */
#pragma once

#include "formats/page_cache.h"
#include "session/state.h"

typedef struct CacheEntry {
    struct CacheEntry *next;
    const Session *session;
    Fingerprint fingerprint;
    StorageLevel level;
    Frame *rows; /* NULL: not filled */
    BatchList batches;
    const struct Exchange *kept; /* in place of the batches, or NULL: rows that a cluster has */
    uint64_t kept_row_count;
    PageCache *pages; /* in place of the batches, or NULL. It lives in `rows` */
    bool is_too_large;
    uint32_t write_count; /* of writes to its files; after one they are listed anew */
    size_t paths_size;
    char paths[]; /* those that it reads, each terminated */
} CacheEntry;

/* A copy of the entry, with a reference to its rows for the caller. It has no session if there is none. */
CacheEntry cache_look_up(const Session *session, Fingerprint fingerprint);
/* Gives the entry the rows of its copy, unless it has changed meanwhile. No rows mean that they were too many. */
void cache_store(const CacheEntry *filled);
bool cache_has_entries(const Session *session);

/* cache_raw.c. Whether a plan is little more than a scan of large Parquet files, and so better kept as pages. */
FS_MUST_CHECK FsStatus plan_is_raw(const Typer *typer, const Plan *plan, bool *out);
/* A copy whose scans use the pages. */
Plan *plan_with_pages(Arena *arena, const Plan *plan, PageCache *pages);
