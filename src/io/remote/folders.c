#include "io/remote/folders.h"

#include <stdlib.h>

#include "io/remote/folder_state.h"
#include "io/remote/objects.h"
#include "io/remote/urls.h"
#include "text/characters.h"

enum { MAX_LISTING_ATTEMPTS = 20, MAX_LISTING_DOUBLINGS = 3 };

typedef struct Snapshot {
    struct Snapshot *next;
    const QueryContext *query;
    const char *prefix;
    S3EntryList entries;
} Snapshot;

static bool starts_with(const char *text, const char *prefix) { return strncmp(text, prefix, strlen(prefix)) == 0; }

/* The position of the first entry that is not before `path`. */
static uint32_t find_position(S3EntryList entries, const char *path) {
    uint32_t low = 0, high = entries.count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (strcmp(entries.items[middle].info.path, path) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static S3Entry *find_entry(S3EntryList entries, const char *path) {
    uint32_t position = find_position(entries, path);
    return position < entries.count && strcmp(entries.items[position].info.path, path) == 0 ? &entries.items[position]
                                                                                            : NULL;
}

static S3EntryList entries_under(S3EntryList entries, const char *prefix) {
    uint32_t first = find_position(entries, prefix), end = first;
    while (end < entries.count && starts_with(entries.items[end].info.path, prefix)) end++;
    return end > first ? (S3EntryList){entries.items + first, end - first} : (S3EntryList){0};
}

/* A folder whose writes could touch a listing. */
typedef struct Watch {
    const char *folder;
    const char *etag_before;
    Arena *arena;
    FolderState state;
} Watch;

typedef struct Watches {
    const Snapshot *snapshot;
    LIST_OF(Watch) all;
} Watches;

static FsStatus read_watched(void *context, size_t index, FsError *err) {
    const Watches *watches = context;
    Watch *watch = &watches->all.items[index];
    bool is_above = !starts_with(watch->folder, watches->snapshot->prefix);
    FS_TRY(state_read(watch->arena, watches->snapshot->query, watch->folder, is_above, &watch->state, err));
    if (!watch->etag_before) watch->etag_before = watch->state.etag;
    return FS_OK;
}

static void add_watch(Arena *arena, Watches *watches, const char *path, const char *end, const char *etag) {
    list_push(arena, &watches->all,
              (Watch){arena_string(arena, (Bytes){path, (size_t)(end - path)}), etag, arena_child(arena)});
}

static void drop_uncounted(const Watches *watches, S3EntryList *entries) {
    LIST_EACH (watch, watches->all) {
        NameList uncounted = watch->state.phase == PHASE_REMOVING ? watch->state.replaced : watch->state.added;
        LIST_EACH (path, uncounted) {
            S3Entry *entry = find_entry(*entries, *path);
            if (entry) entry->etag = NULL;
        }
    }
    uint32_t kept = 0;
    LIST_EACH (entry, *entries)
        if (entry->etag && !path_is_state(entry->info.path)) entries->items[kept++] = *entry;
    entries->count = kept;
}

/* A listing is sound if no state changed while it was taken. For the folders further in, the listing itself gives the
 * state before, since that object's name comes before those of the files. */
static FsStatus try_snapshot(Arena *arena, Snapshot *snapshot, bool *is_sound, FsError *err) {
    const char *prefix = snapshot->prefix;
    Watches watches = {snapshot};
    for (const char *slash = path_key(prefix) - 1; slash; slash = strchr(slash + 1, '/'))
        add_watch(arena, &watches, prefix, slash + 1, NULL);
    FS_TRY(remote_parallel_for(snapshot->query, watches.all.count, read_watched, &watches, err));
    FS_TRY(s3_list(arena, snapshot->query, prefix, LIST_ALL, &snapshot->entries, err));
    LIST_EACH (entry, snapshot->entries) {
        const char *path = entry->info.path;
        if (path_is_state(path) && strchr(path + strlen(prefix), '/'))
            add_watch(arena, &watches, path, path_name(path), entry->etag);
    }
    FS_TRY(remote_parallel_for(snapshot->query, watches.all.count, read_watched, &watches, err));
    *is_sound = true;
    LIST_EACH (watch, watches.all) *is_sound &= strcmp(watch->etag_before, watch->state.etag) == 0;
    drop_uncounted(&watches, &snapshot->entries);
    return FS_OK;
}

static FsStatus take_snapshot(Arena *arena, Snapshot *snapshot, FsError *err) {
    ArenaMark mark = arena_mark(arena);
    for (uint32_t attempt = 0; attempt < MAX_LISTING_ATTEMPTS; attempt++) {
        bool is_sound;
        FS_TRY(try_snapshot(arena, snapshot, &is_sound, err));
        if (is_sound) return FS_OK;
        arena_rewind(arena, mark);
        FS_TRY(http_back_off(snapshot->query, FS_MIN(attempt, (uint32_t)MAX_LISTING_DOUBLINGS), err));
    }
    return storage_fail(err, "It was written to each time that it was listed.");
}

static FsStatus fail_to_list(const char *path, FsError *err) {
    if (error_is(err, "FAILED_READ_FILE")) error_wrap(err, err->condition, "Encountered error while listing %s.", path);
    return FS_FAILED;
}

static const Snapshot *find_snapshot(const QueryContext *query, const char *path) {
    pthread_mutex_lock(&query->remote->lock);
    const Snapshot *snapshot = query->remote->snapshots;
    while (snapshot && !starts_with(path, snapshot->prefix)) snapshot = snapshot->next;
    pthread_mutex_unlock(&query->remote->lock);
    return snapshot;
}

static void withdraw_snapshot(void *resource) {
    const Snapshot *snapshot = resource;
    Remote *remote = snapshot->query->remote;
    pthread_mutex_lock(&remote->lock);
    Snapshot **link = &remote->snapshots;
    while (*link != snapshot) link = &(*link)->next;
    *link = snapshot->next;
    pthread_mutex_unlock(&remote->lock);
}

FsStatus remote_hold(Arena *arena, const QueryContext *query, const char *prefix, FsError *err) {
    if (path_is_http(prefix) || find_snapshot(query, prefix)) return FS_OK;
    Snapshot *snapshot = arena_copy(arena, &(Snapshot){NULL, query, prefix}, sizeof(Snapshot));
    if (take_snapshot(arena, snapshot, err) != FS_OK) return fail_to_list(prefix, err);
    objects_remember(query, snapshot->entries);
    pthread_mutex_lock(&query->remote->lock);
    snapshot->next = query->remote->snapshots;
    query->remote->snapshots = snapshot;
    pthread_mutex_unlock(&query->remote->lock);
    arena_defer(arena, withdraw_snapshot, snapshot);
    return FS_OK;
}

/* A first write that failed leaves a state, and perhaps files that do not count. That is no folder yet. */
static FsStatus has_entries(Arena *arena, const QueryContext *query, const char *prefix, bool *out, FsError *err) {
    Snapshot first = {NULL, query, prefix};
    FS_TRY(s3_list(arena, query, prefix, LIST_FIRST_TWO, &first.entries, err));
    const S3Entry *state = find_entry(first.entries, arena_printf(arena, "%s" STATE_NAME, prefix));
    if (state && (first.entries.count == 1 || state->info.size_bytes > SETTLED_STATE_BYTES))
        FS_TRY(take_snapshot(arena, &first, err));
    *out = first.entries.count > 0;
    return FS_OK;
}

/* Leaves `*out` alone if nothing is there. */
static FsStatus look_up(Arena *arena, const QueryContext *query, const char *path, FileInfo *out, FsError *err) {
    const char *prefix = arena_printf(arena, "%s/", path);
    const Snapshot *snapshot = find_snapshot(query, prefix);
    bool is_folder = false;
    if (snapshot) {
        const S3Entry *entry = find_entry(snapshot->entries, path);
        if (entry) *out = entry->info;
        is_folder = !entry && entries_under(snapshot->entries, prefix).count > 0;
    } else {
        RemoteObject *object;
        FS_TRY(object_look_up(query, path, !path_is_http(path), &object, err));
        if (object) *out = object->info;
        /* Some stores answer for a folder as for an empty object. */
        if (!path_is_http(path) && out->size_bytes == 0) FS_TRY(has_entries(arena, query, prefix, &is_folder, err));
    }
    if (is_folder || (!path_is_http(path) && !*path_key(path))) *out = (FileInfo){path, .is_folder = true};
    return FS_OK;
}

FsStatus remote_stat(const QueryContext *query, const char *path, FileInfo *out, FsError *err) {
    Arena arena = arena_make(query->budget);
    *out = (FileInfo){0};
    FsStatus status = look_up(&arena, query, path, out, err);
    arena_free(&arena);
    if (status != FS_OK) return fail_to_list(path, err);
    if (!out->path) return fail_path_missing(path, err);
    out->path = path;
    return FS_OK;
}

FsStatus remote_list(Arena *arena, const QueryContext *query, const char *path, const char *start,
                     FileInfoList *entries, FsError *err) {
    if (path_is_http(path)) return fail_path_missing(path, err);
    const char *prefix = path_join(arena, path, start);
    const Snapshot *snapshot = find_snapshot(query, prefix);
    S3EntryList listed;
    if (snapshot) {
        listed = entries_under(snapshot->entries, prefix);
    } else {
        if (s3_list(arena, query, prefix, LIST_CHILDREN, &listed, err) != FS_OK) return fail_to_list(path, err);
        if (listed.count == 0 && !*start && *path_key(path)) return fail_path_missing(path, err);
        objects_remember(query, listed);
    }
    *entries = (FileInfoList){0};
    Bytes last_folder = {0};
    LIST_EACH (entry, listed) {
        const char *name = entry->info.path + strlen(path) + 1, *end = strchrnul(name, '/');
        Bytes child = {entry->info.path, (size_t)(end - entry->info.path)};
        if (!*name || (*end && bytes_equal(child, last_folder))) continue;
        if (*end) last_folder = child;
        FileInfo info = *end ? (FileInfo){.is_folder = true} : entry->info;
        info.path = arena_string(arena, child);
        list_push(arena, entries, info);
    }
    files_sort_by_path(*entries);
    return arena_check(arena, err);
}
