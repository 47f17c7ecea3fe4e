/* Finds the separator, the title lines and the header of a CSV file from its first records. A path that stands as a
 * table in SQL is read by this guess. Elsewhere it only explains a failure. */
#pragma once

#include "formats/csv/records.h"

/* Fills in what `given` leaves open. */
FS_MUST_CHECK FsStatus csv_guess_reading(Arena *arena, const QueryContext *query, DataFileList files, OptionList given,
                                         CsvReading *reading, FsError *err);

/* See `Format.advise`. */
FS_MUST_CHECK FsStatus csv_advise(Arena *arena, const QueryContext *query, const FileSource *source, const File *file,
                                  const char **advice, FsError *err);
