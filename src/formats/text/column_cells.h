/* Between the cells of single values, in column_cells.c, and their joining into objects and lines, in cells.c. */
#pragma once

#include "formats/text/cells.h"

/* A cell can be read in steps of this size, past its end. */
enum { CELL_STEP = 32 };

/* Hands out room for cells from large allocations. */
typedef struct CellSpace {
    Arena *arena;
    char *next, *end;
} CellSpace;

static FS_ALWAYS_INLINE char *cell_room(CellSpace *space, size_t size) {
    enum { MIN_BYTES = 16 << 10 };
    if (FS_UNLIKELY((size_t)(space->end - space->next) < size + CELL_STEP)) {
        size_t bytes = FS_MAX(size + CELL_STEP, (size_t)MIN_BYTES);
        space->next = arena_alloc(space->arena, bytes);
        space->end = space->next + bytes;
    }
    return space->next;
}

/* Ends the cell that was begun in the last room. */
static FS_ALWAYS_INLINE Bytes cell_take(CellSpace *space, char *end) {
    Bytes cell = {space->next, (size_t)(end - space->next)};
    space->next = end;
    return cell;
}

static FS_ALWAYS_INLINE char *cell_copy(char *out, Bytes cell) {
    size_t at = 0;
    do memcpy(out + at, cell.data + at, CELL_STEP);
    while (FS_UNLIKELY((at += CELL_STEP) < cell.size));
    return out + cell.size;
}

/* Prints the values that are not quick. */
typedef struct SlowPrinter {
    const LineStyle *style;
    void *state;
    TextBuffer text;
} SlowPrinter;

typedef struct CellColumn {
    const Type *type;
    Bytes prefix, null_cell;
    bool is_first;
    struct CellColumn *children; /* NULL unless its values are made of cells */

    /* The cells of the dictionary entries that have been met. */
    uint64_t dictionary_id;
    Bytes *entries;
    CellSpace entry_space;
} CellColumn;

/* The value in the slow way, behind the column's prefix. */
FS_MUST_CHECK FsStatus cell_print_slowly(SlowPrinter *printer, const CellColumn *column, CellSpace *space,
                                         const Vector *values, uint32_t row, Bytes *out, FsError *err);

/* A cell for each row, for a column without children. */
FS_MUST_CHECK FsStatus column_print(SlowPrinter *printer, CellColumn *column, CellSpace *space, const Vector *values,
                                    Bytes *cells, FsError *err);
