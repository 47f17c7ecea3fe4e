/* Splits CSV text into records and fields as Spark does, its treatment of stray quotes included.
 *
 * The scanner hops among the bytes that `csv_mark` has marked, and looks at single bytes only in a field that has an
 * escape or a stray quote. */
#pragma once

#include "base/arena.h"

/* What a quote means that is followed by more of its field. */
typedef enum StrayQuote { STRAY_ENDS_QUOTING, STRAY_IS_TEXT, STRAY_MAKES_NULL, STRAY_FAILS } StrayQuote;

typedef struct CsvDialect {
    Bytes separator;
    char quote, escape, comment; /* zero: none */
    bool trim_leading, trim_trailing;
    bool is_multi_line; /* quotes can hold line ends. */
    Bytes line_end;     /* empty: \n or \r */
    char escape_escape; /* what escapes the escape, if not the escape itself */
    StrayQuote stray_quote;
} CsvDialect;

typedef struct CsvScanner {
    const CsvDialect *dialect;
    const char *text;
    size_t size;
    bool is_last; /* no more text follows, so the end of it ends a record */
    const uint64_t *marks;
    size_t position; /* where the next record, or a line to skip, starts */
} CsvScanner;

/* Marks the whole text. It lies in an arena, since a little past its end is read. */
CsvScanner csv_scanner_make(Arena *arena, const CsvDialect *dialect, Bytes text, bool is_last);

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
    bool has_stray_quote;
} CsvRecord;

/* Reads the next record, past blank lines and comments. False if the text holds no further whole one.
 * An empty field without quotes has NULL data. Fields that the record lacks are left alone. A field lies in the text
 * or, if it had to be rewritten, in `arena`. */
FS_MUST_CHECK bool csv_next_record(CsvScanner *scanner, Arena *arena, CsvProjection projection, Bytes *fields,
                                   CsvRecord *record);
