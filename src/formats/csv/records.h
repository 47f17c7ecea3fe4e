/* The records of one piece of a CSV file: those whose lines start in its range of bytes. */
#pragma once

#include "formats/format.h"
#include "io/stream.h"
#include "text/csv_options.h"

/* Holds a window of the text, and moves it on when no whole record is left in it. */
typedef struct RecordReader {
    Arena *arena;
    const QueryContext *query;
    const CsvOptions *options;
    CsvDialect dialect;
    InputStream stream;
    Buffer text, marks;
    CsvScanner scanner;
    uint64_t window_offset, end; /* in the text of the whole file */
} RecordReader;

RecordReader records_make(Arena *arena, const QueryContext *query, const CsvOptions *options);

/* Cuts a file into pieces, if it is neither compressed nor multi-line. */
FS_MUST_CHECK FsStatus records_split(Arena *arena, const CsvOptions *options, const FileInfo *file,
                                     FilePieceList *pieces, FsError *err);

FS_MUST_CHECK FsStatus records_start(RecordReader *reader, const File *file, const FilePiece *piece, FsError *err);

/* Reads up to `max_count` records, and none at the end of the piece. Record i has `width` fields, from `fields[i *
 * width]` on, in which a missing one has NULL data. They are valid until the next call. */
FS_MUST_CHECK FsStatus records_read(RecordReader *reader, Arena *scratch, CsvProjection projection, size_t width,
                                    uint32_t max_count, Bytes *fields, CsvRecord *records, uint32_t *count,
                                    FsError *err);

/* How many records of this width to read at once, so that their fields stay in the cache. */
static inline uint32_t records_per_batch(size_t width) {
    enum { BATCH_FIELDS = 8 * BATCH_ROWS, MIN_RECORDS = 128 };
    return (uint32_t)FS_MAX(FS_MIN(BATCH_FIELDS / FS_MAX(width, 1), BATCH_ROWS), MIN_RECORDS);
}
