/* Reads one leaf column of a row group. Its entries, which are values, nulls and empty lists, are numbered from 0, and
 * in a column without repetition they are the rows.
 *
 * A page is decompressed only when one of its entries is read, so to skip entries is just not to ask for them. */
#pragma once

#include "formats/parquet/convert.h"
#include "formats/parquet/values.h"

typedef struct Leaf {
    const char *path;
    Conversion conversion;
    uint8_t definition_level, repetition_level;
} Leaf;

typedef struct ColumnReader {
    PageLoader *loader;
    const Leaf *leaf;
    const ColumnChunk *chunk;

    PageHeader page;
    uint64_t next_page_offset;
    uint64_t page_first, page_end; /* entries */

    bool is_loaded;
    uint64_t next_entry; /* where `definitions` and `values` stand */
    Hybrid repetitions, definitions;
    ValueDecoder values;

    bool has_dictionary;
    PageHeader dictionary_page;
    const Vector *dictionary, *dictionary_with_null; /* each made when it is first needed */

    Buffer page_buffer, dictionary_buffer;
    Arena *page_arena, *dictionary_arena;
} ColumnReader;

void column_init(ColumnReader *reader, PageLoader *loader);
/* Goes back to entry 0. The other calls only move forward. */
void column_start(ColumnReader *reader, const Leaf *leaf, const ColumnChunk *chunk);

/* Moves to the page that holds `entry`, and tells how many entries it has from there on. */
FS_MUST_CHECK FsStatus column_seek(ColumnReader *reader, uint64_t entry, uint32_t *available, FsError *err);

/* Reads up to BATCH_ROWS entries of the current page, as a row each. The result is valid until the next seek.
 * `definitions` may be NULL. */
FS_MUST_CHECK FsStatus column_read(ColumnReader *reader, Arena *scratch, uint64_t entry, uint32_t count,
                                   uint8_t *definitions, const Vector **out, FsError *err);

/* The next repetition levels of the current page. They are read apart from the entries, and none can be left out. */
FS_MUST_CHECK FsStatus column_read_repetitions(ColumnReader *reader, uint32_t *levels, uint32_t count, FsError *err);
