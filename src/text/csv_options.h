/* Spark's options for CSV. */
#pragma once

#include "text/csv_scanner.h"
#include "text/time_formats.h"

typedef struct CsvOptions {
    CsvDialect dialect; /* a multi-line file shows its own line end, if none is given */
    bool has_header, infer_schema, prefer_date;
    bool dates_are_timestamps; /* whether what reads as a date also reads as a timestamp */
    bool column_pruning;       /* whether a record is judged only by the fields that a query reads */
    ParseMode mode;
    uint64_t max_columns;
    int64_t max_characters; /* in a field; negative: any number */
    Bytes null_value, empty_value, nan_value, positive_infinity, negative_infinity;
    const char *corrupt_column;
    TimeFormats times;
    const SqlSettings *settings;
} CsvOptions;

/* The result shares nothing with `options`, and borrows `settings`. */
FS_MUST_CHECK FsStatus csv_options_parse(Arena *arena, OptionList options, DatePatternUse use,
                                         const SqlSettings *settings, CsvOptions *out, FsError *err);
