/* Rebuilds arrays, maps and structs from the levels of their leaves.
 *
 * An entry's repetition level says which enclosing list gains an element with it (0: a new row), and its definition
 * level says how many of the enclosing optional and repeated nodes are present. See Melnik et al., "Dremel", 2010. */
#pragma once

#include "formats/parquet/binding.h"

/* Counts the rows among a column's entries. In a repeated column, a row can span pages. */
typedef struct LeafReader {
    ColumnReader column;
    uint64_t next_row, next_entry;
    uint32_t *repetitions; /* read ahead, from `next_entry` on */
    uint32_t repetition_position, repetition_count;
} LeafReader;

void leaf_start(LeafReader *reader, const Leaf *leaf, const ColumnChunk *chunk);

/* The entries of some rows. */
typedef struct LeafEntries {
    const Vector *values; /* flat, with a row for each entry */
    const uint8_t *definitions, *repetitions;
} LeafEntries;

FS_MUST_CHECK FsStatus leaf_read_rows(LeafReader *reader, Arena *scratch, uint64_t first_row, uint32_t row_count,
                                      LeafEntries *out, FsError *err);

/* `leaves` is indexed as in the binding. */
FS_MUST_CHECK FsStatus nested_assemble(Arena *scratch, const Binding *binding, const LeafEntries *leaves,
                                       uint32_t row_count, const Vector **out, FsError *err);
