/* The schema of CSV files: names from the first line and, if asked for, types from all the others. */
#pragma once

#include "formats/format.h"
#include "text/csv_options.h"

FS_MUST_CHECK FsStatus csv_infer_schema(Arena *arena, const QueryContext *query, const CsvOptions *options,
                                        DataFileList files, const Type **out, FsError *err);
