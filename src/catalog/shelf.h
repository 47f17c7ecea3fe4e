/* Things kept under names, such as views and pinned plans. Safe to use from several threads. */
#pragma once

#include "catalog/frame.h"

typedef struct Shelf {
    pthread_mutex_t lock;
    void *root;
} Shelf;

static inline Shelf shelf_make(void) { return (Shelf){PTHREAD_MUTEX_INITIALIZER}; }
void shelf_free(Shelf *shelf);

/* `name` and `item` live in `frame`, which the shelf retains. Names match in any letter case. Returns whether the name
 * was free; if it was not, the item is stored only with `replace`. */
bool shelf_put(Shelf *shelf, const char *name, Frame *frame, const void *item, bool replace);
bool shelf_remove(Shelf *shelf, const char *name);

/* NULL if there is none. The item stays valid for as long as `arena`. */
const void *shelf_get(Shelf *shelf, const char *name, Arena *arena);
/* In alphabetical order. */
NameList shelf_names(Shelf *shelf, Arena *arena);
