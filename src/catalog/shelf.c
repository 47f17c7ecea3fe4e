#include "catalog/shelf.h"

#include <search.h>
#include <strings.h>

typedef struct Entry {
    const char *name;
    Frame *frame;
    const void *item;
} Entry;

static int compare(const void *a, const void *b) {
    return strcasecmp(((const Entry *)a)->name, ((const Entry *)b)->name);
}

static void release(void *entry) { frame_release(((Entry *)entry)->frame); }

void shelf_free(Shelf *shelf) { tdestroy(shelf->root, release); }

bool shelf_put(Shelf *shelf, const char *name, Frame *frame, const void *item, bool replace) {
    Entry *entry = arena_copy(&frame->arena, &(Entry){name, frame, item}, sizeof(Entry));
    frame_retain(frame);
    pthread_mutex_lock(&shelf->lock);
    Entry **slot = tsearch(entry, &shelf->root, compare), *dropped = slot && *slot == entry ? NULL : entry;
    if (slot && dropped && replace) {
        dropped = *slot;
        *slot = entry;
    }
    pthread_mutex_unlock(&shelf->lock);
    if (dropped) release(dropped);
    return !dropped;
}

static Entry *find(Shelf *shelf, const char *name) {
    Entry **slot = tfind(&(Entry){name}, &shelf->root, compare);
    return slot ? *slot : NULL;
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
    if (entry) frame_hold(entry->frame, arena);
    pthread_mutex_unlock(&shelf->lock);
    return entry ? entry->item : NULL;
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
