/* JSON documents to rows of a given type, by the rules of Spark's `from_json`. */
#pragma once

#include "data/variant_builder.h"
#include "text/json/options.h"

/* A type, with an index of its field names. Threads may share one. */
typedef struct JsonShape {
    const Type *type;
    struct JsonShape *children;
    Bytes *names;
    uint32_t *slots; /* a hash table of field numbers */
    size_t slot_mask;
    uint32_t corrupt_field;
} JsonShape;

#define NO_FIELD UINT32_MAX

uint32_t json_shape_field(const JsonShape *shape, Bytes name);

/* A struct's field called `options->corrupt_column` takes the text of malformed documents. */
FS_MUST_CHECK FsStatus json_shape_new(Arena *arena, const Type *type, const JsonOptions *options, const JsonShape **out,
                                      FsError *err);

typedef struct JsonReader {
    const JsonOptions *options;
    Arena *arena; /* for decoded strings; others are borrowed from the documents */
    JsonScanner scanner;
    bool is_malformed;           /* the last document */
    const Field *misfit_field;   /* the last whose value did not fit */
    const JsonShape *cut_struct; /* see `note_cut` */
    VariantBuilder variants;
    /* For files. */
    bool keeps_spelling;    /* another value that is read as a string is its text as it stands */
    uint32_t variant_field; /* takes each document whole, or is NO_FIELD */
} JsonReader;

JsonReader json_reader_make(Arena *arena, const JsonOptions *options);

/* Appends one row, as the permissive mode does: a field that does not fit its type is null, and most syntax
 * errors make all of them null. A blank document is a null. */
FS_MUST_CHECK FsStatus json_read_document(JsonReader *reader, const JsonShape *shape, Bytes document,
                                          VectorBuilder *out, FsError *err);

/* The same for a document of a file. An array gives a row for each of its objects, and a blank document gives none. */
FS_MUST_CHECK FsStatus json_read_records(JsonReader *reader, const JsonShape *shape, Bytes document, bool is_utf8,
                                         VectorBuilder *out, FsError *err);

/* Reads the scanner's next value. If that `is_malformed`, the builder may hold part of it. */
FS_MUST_CHECK FsStatus json_read_value(JsonReader *reader, const JsonShape *shape, VectorBuilder *out, FsError *err);
