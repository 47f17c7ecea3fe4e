/* The documents of one piece of a JSON file: its lines, or the whole of it. */
#pragma once

#include "formats/text/window.h"
#include "text/json/quick_reader.h"

/* How the files of a source are read. */
typedef struct JsonReading {
    JsonOptions options;
    TextLayout layout;
    double sampling_ratio;
    bool names_encoding;
    bool refuses_trailing_text; /* after a document's value, which Spark ignores */
    const char *variant_column; /* takes each document whole, or is NULL */
} JsonReading;

typedef struct DocumentReader {
    const JsonReading *reading;
    TextLayout layout; /* of the file at hand */
    TextWindow window;
} DocumentReader;

DocumentReader *documents_new(Arena *arena, const QueryContext *query, const JsonReading *reading);

FS_MUST_CHECK FsStatus documents_start(DocumentReader *documents, const File *file, const FilePiece *piece,
                                       FsError *err);

static inline QuickMode documents_quick_mode(const JsonReading *reading) {
    return reading->layout.is_whole ? QUICK_DOCUMENTS : QUICK_LINES;
}

/* Takes the next document if the quick reader can, which is bound to `out`. */
bool documents_read_quickly(DocumentReader *documents, QuickReader *quick, VectorBuilder *out);

/* As `window_next_line`. */
FS_MUST_CHECK bool documents_next(DocumentReader *documents, Bytes *document, bool *is_utf8);

/* The line of a document where the scanner stopped making sense of it. */
Bytes document_fault(const JsonReading *reading, Bytes document);
