/* Values as JSON text, as Spark's `to_json` writes them. */
#pragma once

#include "data/vector.h"
#include "text/json/options.h"

/* Belongs to one thread. */
typedef struct JsonWriter {
    const JsonOptions *options;
    TextBuffer *out;
    TextBuffer scratch;
    ZoneCursor cursor;
    uint32_t depth; /* of objects */
} JsonWriter;

JsonWriter json_writer_make(TextBuffer *out, const JsonOptions *options);

/* `type` supplies the names of fields. */
FS_MUST_CHECK FsStatus json_write(JsonWriter *writer, const Type *type, const Vector *vector, uint32_t row,
                                  FsError *err);
