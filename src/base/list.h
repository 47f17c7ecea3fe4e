/* Growable arrays in an arena. All zeros is the empty list. A copy of a list shares its items, so push to only one. */
#pragma once

#include "base/arena.h"

#define LIST_OF(T)                \
    struct {                      \
        T *items;                 \
        uint32_t count, capacity; \
    }

void *list_grow(Arena *arena, const void *items, uint32_t count, uint32_t *capacity, size_t item_bytes);

#define list_push(arena, list, ...)                                                                               \
    do {                                                                                                          \
        __typeof__(list) list_ = (list);                                                                          \
        __typeof__(*list_->items) item_ = (__VA_ARGS__);                                                          \
        if (list_->count >= list_->capacity)                                                                      \
            list_->items = list_grow(arena, list_->items, list_->count, &list_->capacity, sizeof(*list_->items)); \
        list_->items[list_->count++] = item_;                                                                     \
    } while (0)

/* Declares `item` as a pointer to each element in turn. */
#define LIST_EACH(item, list) \
    for (__typeof__(*(list).items) *item = (list).items; item && item < (list).items + (list).count; item++)

typedef LIST_OF(const char *) NameList;
typedef LIST_OF(uint32_t) IndexList;
