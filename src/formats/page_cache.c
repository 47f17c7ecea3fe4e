#include "formats/page_cache.h"

#include <sys/resource.h>

#include "formats/format.h"
#include "plan/column_map.h"
#include "plan/fingerprint.h"

enum { DESCRIPTOR_SHARE = 4 };

struct PageCache {
    Arena *arena;
    pthread_mutex_t lock;
    ColumnMap entries; /* by the low word of the key */
    atomic_size_t page_bytes;
};

typedef struct Entry {
    uint64_t high_word;
    const void *page;
} Entry;

static atomic_size_t held_file_count;

PageCache *page_cache_new(Arena *arena) {
    return arena_copy(arena, &(PageCache){arena, PTHREAD_MUTEX_INITIALIZER, column_map_make(arena)}, sizeof(PageCache));
}

size_t page_cache_bytes(PageCache *cache) { return cache->page_bytes; }

bool source_has_pages(const Source *source) { return ((const FileSource *)source)->format == &parquet_format; }

Fingerprint page_key(const FileInfo *file, uint64_t offset) {
    Fingerprint facts = {file->size_bytes ^ file->version, (uint64_t)file->modified_nanos};
    return fingerprint_add(fingerprint_add(facts, bytes_of(file->path)), (Bytes){(char *)&offset, sizeof(offset)});
}

const void *page_cache_find(PageCache *cache, Fingerprint key) {
    pthread_mutex_lock(&cache->lock);
    const Entry *entry = (const Entry *)column_map_get(&cache->entries, key.low | 1);
    pthread_mutex_unlock(&cache->lock);
    return entry && entry->high_word == key.high ? entry->page : NULL;
}

/* Pages that a query is reading cannot be reclaimed, so they leave it most of the budget. */
void *page_cache_reserve(PageCache *cache, size_t size_bytes) {
    const MemoryBudget *budget = cache->arena->budget;
    void *room = NULL;
    FsError ignored;
    pthread_mutex_lock(&cache->lock);
    if (budget->used_bytes + size_bytes > budget->limit_bytes / 2 ||
        cache->arena->held_bytes + size_bytes > budget->limit_bytes / 3 ||
        arena_try_alloc(cache->arena, size_bytes, &room, &ignored) != FS_OK)
        room = NULL;
    if (room) cache->page_bytes += size_bytes;
    pthread_mutex_unlock(&cache->lock);
    return room;
}

void page_cache_add(PageCache *cache, Fingerprint key, const void *page) {
    pthread_mutex_lock(&cache->lock);
    column_map_put(&cache->entries, key.low | 1, arena_copy(cache->arena, &(Entry){key.high, page}, sizeof(Entry)));
    pthread_mutex_unlock(&cache->lock);
}

static void let_go(void *file) {
    file_close(file);
    held_file_count--;
}

static const File *hold_file(PageCache *cache, const QueryContext *query, const char *path) {
    struct rlimit descriptors;
    File file;
    FsError ignored; /* the scan reports it, if it needs the file */
    if (getrlimit(RLIMIT_NOFILE, &descriptors) != 0 || held_file_count >= descriptors.rlim_cur / DESCRIPTOR_SHARE ||
        file_open(query, path, &file, &ignored) != FS_OK)
        return NULL;
    held_file_count++;
    pthread_mutex_lock(&cache->lock);
    File *held = arena_copy(cache->arena, &file, sizeof(file));
    arena_defer(cache->arena, let_go, held);
    pthread_mutex_unlock(&cache->lock);
    return held;
}

void page_cache_hold_files(PageCache *cache, const QueryContext *query, DataFileList files) {
    LIST_EACH (file, files) {
        Fingerprint key = page_key(&file->info, UINT64_MAX);
        if (!path_is_local(file->info.path) || (file->held = page_cache_find(cache, key))) continue;
        if ((file->held = hold_file(cache, query, file->info.path))) page_cache_add(cache, key, file->held);
    }
}
