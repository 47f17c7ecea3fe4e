/* Memory that a reader fills again and again. It only grows, so the steady state allocates nothing. */
#pragma once

#include "base/arena.h"

typedef struct Buffer {
    char *data;
    size_t capacity;
} Buffer;

/* Keeps the contents. */
FS_MUST_CHECK static inline FsStatus buffer_reserve(Arena *arena, Buffer *buffer, size_t size_bytes, FsError *err) {
    if (buffer->data && size_bytes <= buffer->capacity) return FS_OK;
    size_t capacity = FS_MAX(size_bytes, buffer->capacity + buffer->capacity / 2 + 16);
    FS_TRY(arena_try_grow(arena, &buffer->data, buffer->capacity, capacity, err));
    buffer->capacity = capacity;
    return FS_OK;
}
