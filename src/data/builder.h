/* Grows a flat vector that owns its contents: string bytes and nested values are copied into the builder's arena. */
#pragma once

#include "data/vector.h"

typedef struct VectorBuilder {
    Arena *arena;
    Vector vector; /* the rows so far; its buffers move as it grows */
    uint32_t capacity;
    uint32_t closed_elements; /* of the children's rows, those that belong to an array or map */
    struct VectorBuilder *children;
} VectorBuilder;

VectorBuilder *builder_new(Arena *arena, const Type *type);
FS_MUST_CHECK FsStatus builder_reserve(VectorBuilder *builder, size_t extra_rows, FsError *err);

/* `source` has any encoding. */
FS_MUST_CHECK FsStatus builder_append_range(VectorBuilder *builder, const Vector *source, uint32_t offset,
                                            uint32_t count, FsError *err);
FS_MUST_CHECK FsStatus builder_append_rows(VectorBuilder *builder, const Vector *source, const uint32_t *rows,
                                           uint32_t count, FsError *err);
FS_MUST_CHECK FsStatus builder_append_nulls(VectorBuilder *builder, uint32_t count, FsError *err);
/* One value of a fixed-width layout. */
FS_MUST_CHECK FsStatus builder_append_value(VectorBuilder *builder, const void *value, FsError *err);
FS_MUST_CHECK FsStatus builder_append_bytes(VectorBuilder *builder, Bytes value, FsError *err);

/* Ends one array, map or struct whose contents were appended to `builder->children` since the previous row. */
FS_MUST_CHECK FsStatus builder_close_row(VectorBuilder *builder, FsError *err);

/* Drops the rows from `length` on, and whatever the children hold for a row that is not closed. */
void builder_truncate(VectorBuilder *builder, uint32_t length);

/* A flat copy that shares nothing with `source`. */
FS_MUST_CHECK FsStatus vector_copy(Arena *arena, const Vector *source, const Vector **out, FsError *err);
