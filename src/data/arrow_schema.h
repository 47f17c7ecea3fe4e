/* Our types as Arrow's and back, as Spark maps them. */
#pragma once

#include "data/arrow_flatbuffer.h"
#include "data/type.h"

/* Writes a Schema table. Timestamps are labelled with `zone_name`. */
void arrow_schema_write(TextBuffer *out, size_t referrer, const Type *schema, const char *zone_name);

/* What the type alone does not say about a column's buffers. */
typedef struct ArrowShape {
    bool large; /* offsets take 64 bits */
    struct ArrowShape *children;
} ArrowShape;

/* Reads a Schema table into `arena`, and its shape into `scratch`. `wanted` is as for `arrow_read`. */
FS_MUST_CHECK FsStatus arrow_schema_read(Arena *arena, Arena *scratch, FlatReader *reader, size_t table,
                                         const Type *wanted, const Type **schema, ArrowShape *shape, FsError *err);

#define arrow_fail(err, format, ...) \
    fs_fail(err, "CONNECT_INVALID_PLAN.CANNOT_PARSE", "The Arrow data is malformed: " format ".", ##__VA_ARGS__)
