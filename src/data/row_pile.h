/* Collects copies of rows in order. Dictionaries stay dictionaries where that pays, and a few rows at a time are
 * packed into larger batches. */
#pragma once

#include "data/batch.h"
#include "data/builder.h"

typedef struct RowPile {
    Arena *arena;
    const Type *schema; /* the first columns of the batches that are added */
    LIST_OF(Batch *) batches;
    uint64_t row_count;
    VectorBuilder **builders;            /* of the last batch, while it can grow */
    struct KeptDictionary *dictionaries; /* the latest of each column */
} RowPile;

static inline RowPile row_pile_make(Arena *arena, const Type *schema) { return (RowPile){arena, schema}; }

/* NULL `rows` means the first `count`. */
FS_MUST_CHECK FsStatus row_pile_add(RowPile *pile, Batch *batch, const uint32_t *rows, uint32_t count, FsError *err);

/* Appends the rows of `later` without copying them, so its arena must last. */
void row_pile_borrow(RowPile *pile, const RowPile *later);
