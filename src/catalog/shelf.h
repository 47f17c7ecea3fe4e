/* Things kept under names, such as views and pinned plans. Safe to use from several threads. */
#pragma once

#include "catalog/frame.h"

typedef struct Shelf {
    pthread_mutex_t lock;
    void *root;
} Shelf;

static inline Shelf shelf_make(void) { return (Shelf){PTHREAD_MUTEX_INITIALIZER}; }
void shelf_free(Shelf *shelf);

typedef enum ShelfResult { SHELF_STORED, SHELF_NAME_TAKEN, SHELF_NO_MEMORY } ShelfResult;

/* `item` lives in `frame`, which the shelf retains. */
FS_MUST_CHECK ShelfResult shelf_put(Shelf *shelf, const char *name, Frame *frame, const void *item, bool replace);
/* Does nothing if there is no such item. */
FS_MUST_CHECK ShelfResult shelf_rename(Shelf *shelf, const char *name, const char *new_name);
bool shelf_remove(Shelf *shelf, const char *name);

/* NULL if there is none. The item stays valid for as long as `arena`. */
const void *shelf_get(Shelf *shelf, const char *name, Arena *arena);
/* In the order of their bytes. */
NameList shelf_names(Shelf *shelf, Arena *arena);
