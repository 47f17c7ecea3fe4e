#include "catalog/shelf.h"

#include <search.h>
#include <stdlib.h>

typedef struct Entry {
    const char *name; /* follows the entry */
    Frame *frame;
    const void *item;
} Entry;

static int compare(const void *a, const void *b) { return strcmp(((const Entry *)a)->name, ((const Entry *)b)->name); }

static void release(void *entry) {
    frame_release(((Entry *)entry)->frame);
    free(entry);
}

void shelf_free(Shelf *shelf) { tdestroy(shelf->root, release); }

/* The caller holds the lock, for this function and the next. */
static Entry *find(Shelf *shelf, const char *name) {
    Entry **slot = tfind(&(Entry){name}, &shelf->root, compare);
    return slot ? *slot : NULL;
}

static ShelfResult add(Shelf *shelf, const char *name, Frame *frame, const void *item) {
    if (find(shelf, name)) return SHELF_NAME_TAKEN;
    Entry *entry = malloc(sizeof(Entry) + strlen(name) + 1);
    if (!entry) return SHELF_NO_MEMORY;
    *entry = (Entry){memcpy(entry + 1, name, strlen(name) + 1), frame, item};
    if (!tsearch(entry, &shelf->root, compare)) {
        free(entry);
        return SHELF_NO_MEMORY;
    }
    frame_retain(frame);
    return SHELF_STORED;
}

ShelfResult shelf_put(Shelf *shelf, const char *name, Frame *frame, const void *item, bool replace) {
    pthread_mutex_lock(&shelf->lock);
    Entry *entry = replace ? find(shelf, name) : NULL;
    Frame *replaced = entry ? entry->frame : NULL;
    if (entry) {
        frame_retain(frame);
        *entry = (Entry){entry->name, frame, item};
    }
    ShelfResult result = entry ? SHELF_STORED : add(shelf, name, frame, item);
    pthread_mutex_unlock(&shelf->lock);
    if (replaced) frame_release(replaced);
    return result;
}

ShelfResult shelf_rename(Shelf *shelf, const char *name, const char *new_name) {
    pthread_mutex_lock(&shelf->lock);
    Entry *entry = find(shelf, name);
    ShelfResult result = entry ? add(shelf, new_name, entry->frame, entry->item) : SHELF_STORED;
    if (entry && result == SHELF_STORED) {
        tdelete(entry, &shelf->root, compare);
        release(entry);
    }
    pthread_mutex_unlock(&shelf->lock);
    return result;
}

bool shelf_remove(Shelf *shelf, const char *name) {
    pthread_mutex_lock(&shelf->lock);
    Entry *entry = find(shelf, name);
    if (entry) tdelete(entry, &shelf->root, compare);
    pthread_mutex_unlock(&shelf->lock);
    if (entry) release(entry);
    return entry != NULL;
}

const void *shelf_get(Shelf *shelf, const char *name, Arena *arena) {
    pthread_mutex_lock(&shelf->lock);
    Entry *entry = find(shelf, name);
    const void *item = entry ? entry->item : NULL;
    if (entry) frame_hold(entry->frame, arena);
    pthread_mutex_unlock(&shelf->lock);
    return item;
}

typedef struct Listing {
    Arena *arena;
    NameList names;
} Listing;

static void list_entry(const void *node, VISIT visit, void *context) {
    Listing *listing = context;
    if (visit == postorder || visit == leaf)
        list_push(listing->arena, &listing->names,
                  arena_string(listing->arena, bytes_of((*(Entry *const *)node)->name)));
}

NameList shelf_names(Shelf *shelf, Arena *arena) {
    Listing listing = {arena};
    pthread_mutex_lock(&shelf->lock);
    twalk_r(shelf->root, list_entry, &listing);
    pthread_mutex_unlock(&shelf->lock);
    return listing.names;
}
