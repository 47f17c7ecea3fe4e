/* The schema of CSV files: names from the first line and, if asked for, types from all the others. */
#pragma once

#include "formats/csv/records.h"

/* Notes in a guessed `reading` its header and how its dates are spelt. */
FS_MUST_CHECK FsStatus csv_infer_schema(Arena *arena, const QueryContext *query, CsvReading *reading,
                                        DataFileList files, const Type **out, FsError *err);
