/* Values as CSV records, as Spark writes them. */
#pragma once

#include "data/vector.h"
#include "text/csv_options.h"

typedef struct CsvStyle {
    CsvOptions options;
    bool quotes_all, escapes_quotes;
} CsvStyle;

/* Borrows `settings`. */
FS_MUST_CHECK FsStatus csv_style_parse(Arena *arena, OptionList options, const SqlSettings *settings, CsvStyle *out,
                                       FsError *err);

/* Belongs to one thread. */
typedef struct CsvWriter {
    const CsvStyle *style;
    TextBuffer field;
    ZoneCursor cursor;
} CsvWriter;

CsvWriter csv_writer_make(Arena *arena, const CsvStyle *style);

FS_MUST_CHECK FsStatus csv_write_value(CsvWriter *writer, TextBuffer *out, const Vector *values, uint32_t row,
                                       bool is_first, FsError *err);

/* Appends one row of the columns, without a line end. They hold no variant. */
FS_MUST_CHECK FsStatus csv_write_record(CsvWriter *writer, TextBuffer *out, const Vector *const *columns,
                                        uint32_t column_count, uint32_t row, FsError *err);
