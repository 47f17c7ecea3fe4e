/* The rows that are deleted from a file without rewriting it. */
#pragma once

#include "formats/delta/actions.h"
#include "formats/format.h"

/* The file that holds it, or NULL if the log does. */
FS_MUST_CHECK FsStatus deletion_vector_path(Arena *arena, const char *table, const DeletionVector *vector,
                                            const char **out, FsError *err);

FS_MUST_CHECK FsStatus deletion_vector_load(Arena *arena, Arena *scratch, const QueryContext *query, const char *table,
                                            const DeletionVector *vector, DeletedRows *out, FsError *err);

/* Decodes an array of Roaring bitmaps. */
FS_MUST_CHECK FsStatus deleted_rows_decode(Arena *arena, Bytes bytes, DeletedRows *out, FsError *err);
