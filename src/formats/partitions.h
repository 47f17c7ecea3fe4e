/* Hive partitions: folders named `column=value`, whose values are columns of the files beneath them. */
#pragma once

#include "data/settings.h"
#include "formats/listing.h"

typedef struct Partitions {
    const Type *schema;     /* has no fields if the files are not partitioned */
    const Vector **columns; /* a row for each partition */
    uint32_t count;
} Partitions;

/* Keeps in `listing` only the files that Spark reads, and sets their partitions. A column takes its type from
 * `given_schema`, which may be NULL, or else from its values. */
FS_MUST_CHECK FsStatus partitions_discover(Arena *arena, const QueryContext *query, Listing *listing,
                                           const Type *given_schema, const SqlSettings *settings, Partitions *out,
                                           FsError *err);
