/* Splits CSV text into records and fields as Spark does, its treatment of stray quotes included.
 *
 * A vectorised pass marks the bytes that can matter: separators, quotes, escapes and line ends. The scanner then hops
 * from mark to mark, and looks at single bytes only in a field that has an escape or a stray quote. */
#pragma once

#include "base/arena.h"

typedef struct CsvDialect {
    Bytes separator;
    char quote, escape, comment; /* zero: none */
    bool trim_leading, trim_trailing;
    /* If set, quotes can hold line ends, and only this one of \n, \r and \r\n counts. It is read as \n. */
    const char *multi_line_end;
} CsvDialect;

typedef struct CsvScanner {
    const CsvDialect *dialect;
    const char *text;
    size_t size;
    bool is_last; /* no more text follows, so the end of it ends a record */
    bool is_ascii;
    const uint64_t *marks;
    size_t position; /* where the next record, or a line to skip, starts */
} CsvScanner;

static inline size_t csv_mark_bytes(size_t text_bytes) { return (text_bytes / 64 + 1) * sizeof(uint64_t); }

/* The text lies in an arena, since a little past its end is read. `marks` has room for `csv_mark_bytes`. */
CsvScanner csv_scanner_make(const CsvDialect *dialect, Bytes text, bool is_last, uint64_t *marks);

/* Which fields of a record to keep: field i goes to `fields[slots[i]]`, unless i is past the slots or its slot is
 * CSV_SKIP. Without `slots`, field i goes to `fields[i]`. */
typedef struct CsvProjection {
    const uint32_t *slots;
    uint32_t slot_count;
} CsvProjection;

#define CSV_SKIP UINT32_MAX

typedef struct CsvRecord {
    Bytes line; /* without its line end */
    size_t field_count;
} CsvRecord;

/* Reads the next record, past blank lines and comments. False if the text holds no further whole one.
 * An empty field without quotes has NULL data. Fields that the record lacks are left alone. A field lies in the text
 * or, if it had to be rewritten, in `arena`. */
FS_MUST_CHECK bool csv_next_record(CsvScanner *scanner, Arena *arena, CsvProjection projection, Bytes *fields,
                                   CsvRecord *record);
