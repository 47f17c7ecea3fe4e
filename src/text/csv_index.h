/* One vectorised pass over CSV text, after which the fields of most records can be found without reading them.
 *
 * The pass lists the separators and line ends that lie outside quotes, the line ends alone, and the odd places: a quote
 * that does not wrap a whole field on one line, or an escape inside quotes. A record is regular if it has no odd place
 * and its line end is the expected number of entries on. Any other is left to the scanner. */
#pragma once

#include "text/csv_scanner.h"

enum { CSV_BLOCK_BYTES = 64 };

/* Positions in the text, in order, and then UINT32_MAX. */
typedef struct CsvPositions {
    uint32_t *items;
    uint32_t count, next;
} CsvPositions;

typedef struct CsvIndex {
    CsvPositions field_ends; /* the first stands for a line end just before the text */
    CsvPositions line_ends, odd_places;
    bool has_quotes;
} CsvIndex;

/* The room for the marks, and for each list of positions. */
static inline size_t csv_mark_bytes(size_t text_bytes) { return (text_bytes / CSV_BLOCK_BYTES + 1) * sizeof(uint64_t); }
static inline size_t csv_position_bytes(size_t text_bytes) {
    return (text_bytes + 3 * (size_t)CSV_BLOCK_BYTES) * sizeof(uint32_t);
}

bool csv_can_index(const CsvDialect *dialect);

/* Sets a bit of `marks` for each byte that can matter to the scanner, and for the end of the text. Fills the lists of
 * `index`, unless it is NULL. */
void csv_mark(const CsvDialect *dialect, Bytes text, uint64_t *marks, CsvIndex *index);

/* Which records count as regular. */
typedef struct CsvRegular {
    uint32_t field_count;
    size_t min_bytes;
    size_t limit; /* they start before it */
} CsvRegular;

/* Moves the scanner past up to `max_count` regular records, and returns how many. Field i of a record lies between
 * `field_ends.items[first + i]` and the next entry. */
uint32_t csv_take_regular(CsvIndex *index, CsvScanner *scanner, CsvRegular regular, uint32_t *firsts,
                          uint32_t max_count);

/* As the scanner gives it. */
static FS_ALWAYS_INLINE Bytes csv_indexed_field(const uint32_t *ends, const char *text, bool has_quotes, char quote) {
    uint32_t start = ends[0] + 1, size = ends[1] - start, is_quoted = has_quotes && text[start] == quote;
    return (Bytes){size ? text + start + is_quoted : NULL, size - 2 * is_quoted};
}
