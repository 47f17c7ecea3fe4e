/* Columns as plain bytes, for this version of the engine to read back. The reader knows their types and lengths, and
 * trusts them. */
#pragma once

#include "data/vector.h"

typedef struct Packer {
    Arena *arena;
    char *data;
    size_t size, capacity; /* the size stays a multiple of 8 */
    size_t vector_bytes;   /* what the packed values take in vectors */
} Packer;

/* Appends these rows of a flat vector. */
FS_MUST_CHECK FsStatus vector_pack(Packer *packer, Arena *scratch, const Vector *vector, const uint32_t *rows,
                                   uint32_t count, FsError *err);

/* Advances `*data`, from which the result borrows. */
const Vector *vector_unpack(Arena *arena, const Type *type, uint32_t count, char **data);
