#include "base/list.h"

void *list_grow(Arena *arena, const void *items, uint32_t count, uint32_t *capacity, size_t item_bytes) {
    *capacity = FS_MAX(count * 2, 4);
    void *grown = arena_alloc(arena, *capacity * item_bytes);
    return count ? memcpy(grown, items, count * item_bytes) : grown;
}
