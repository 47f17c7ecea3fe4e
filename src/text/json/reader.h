/* JSON documents to rows of a given type, by the rules of Spark's `from_json`. */
#pragma once

#include "data/variant_builder.h"
#include "text/json/options.h"

/* A type, with an index of its field names. Threads may share one. */
typedef struct JsonShape JsonShape;

/* A struct's field called `options->corrupt_column` takes the text of malformed documents. */
FS_MUST_CHECK FsStatus json_shape_new(Arena *arena, const Type *type, const JsonOptions *options, const JsonShape **out,
                                      FsError *err);

typedef struct JsonReader {
    const JsonOptions *options;
    Arena *arena; /* for decoded strings; others are borrowed from the documents */
    JsonScanner scanner;
    bool is_malformed; /* the last document */
    VariantBuilder variants;
} JsonReader;

JsonReader json_reader_make(Arena *arena, const JsonOptions *options);

/* Appends one row, as the permissive mode does: a field that does not fit its type is null, and so are all after a
 * syntax error. A blank document is a null. */
FS_MUST_CHECK FsStatus json_read_document(JsonReader *reader, const JsonShape *shape, Bytes document,
                                          VectorBuilder *out, FsError *err);
