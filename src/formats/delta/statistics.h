/* The statistics of a new file, as the log has them. */
#pragma once

#include "formats/delta/metadata.h"
#include "formats/written.h"

/* Sums up the footer. `schema` is the file's. */
FS_MUST_CHECK FsStatus statistics_of_file(Arena *scratch, const TableMetadata *metadata, const Type *schema,
                                          const WrittenFile *file, const char **out, FsError *err);
