/* The records of one piece of a CSV file, a batch at a time. Regular ones stay in the index until a column is wanted.
 */
#pragma once

#include "formats/csv/dates.h"
#include "formats/text/window.h"
#include "text/csv_index.h"
#include "text/csv_options.h"

/* How the files of a source are read. */
typedef struct CsvReading {
    CsvOptions options;
    TextLayout layout;
    double sampling_ratio;
    bool checks_header;

    /* For a path that stands as a table in SQL, where what the options leave open is found out. */
    bool is_guessed;
    uint32_t title_records; /* above the header */
    Bytes header_line;
    const DateSpelling *dates; /* for each field, or NULL */
} CsvReading;

typedef struct RecordReader {
    const CsvReading *reading;
    TextWindow window;
    CsvDialect dialect;
    CsvScanner scanner;
    Buffer marks, positions;
    CsvIndex index;
    bool has_index;
    CsvProjection projection;
    uint32_t width; /* the number of slots that the projection fills */

    /* The batch. A record is the first of its entries in the index, or IRREGULAR and its number among the others. */
    uint32_t count, irregular_count, max_irregular;
    uint32_t *records;
    CsvRecord *irregular;
    Bytes *irregular_fields;
} RecordReader;

#define IRREGULAR (UINT32_C(1) << 31)

FS_MUST_CHECK FsStatus records_open(Arena *arena, const QueryContext *query, const CsvReading *reading,
                                    CsvProjection projection, uint32_t width, RecordReader **out, FsError *err);

/* Moves to the piece's first record, which may be the header, but is no title. */
FS_MUST_CHECK FsStatus records_start(RecordReader *reader, Arena *scratch, const File *file, const FilePiece *piece,
                                     FsError *err);

/* Reads up to `max_count` records, and none at the end of the piece. They are valid until the next call. */
FS_MUST_CHECK FsStatus records_read(RecordReader *reader, Arena *scratch, uint32_t max_count, FsError *err);

/* One field of each record of the batch. `slot` is where the projection puts it. A missing one has NULL data. */
void records_column(const RecordReader *reader, uint32_t field, uint32_t slot, Bytes *out);

CsvRecord records_at(const RecordReader *reader, uint32_t row);

/* All the fields of a record of the batch. */
Bytes *records_split(const RecordReader *reader, Arena *arena, CsvRecord record);

/* A spreadsheet's empty row is all separators. */
bool csv_is_empty_row(const CsvDialect *dialect, Bytes line);
