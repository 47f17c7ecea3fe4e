#include "formats/json/documents.h"

#include "base/utf8.h"
#include "text/characters.h"

DocumentReader *documents_new(Arena *arena, const QueryContext *query, const JsonReading *reading) {
    DocumentReader *documents = arena_new(arena, DocumentReader);
    *documents = (DocumentReader){reading, reading->layout, window_make(arena, query, &documents->layout)};
    return documents;
}

/* As JSON starts with ASCII, its first bytes show UTF-16 and UTF-32. Spark goes by them. */
static const char *wide_encoding_of(Bytes text) {
    const uint8_t *bytes = (const uint8_t *)text.data;
    if (text.size < 4) return NULL;
    if (!bytes[0] && !bytes[1]) return "UTF-32BE";
    if (!bytes[2] && !bytes[3]) return "UTF-32LE";
    if (!bytes[0] || (bytes[0] == 0xFE && bytes[1] == 0xFF)) return "UTF-16BE";
    return !bytes[1] || (bytes[0] == 0xFF && bytes[1] == 0xFE) ? "UTF-16LE" : NULL;
}

FsStatus documents_start(DocumentReader *documents, const File *file, const FilePiece *piece, FsError *err) {
    TextWindow *window = &documents->window;
    documents->layout = documents->reading->layout;
    FS_TRY(window_start(window, file, piece, err));
    if (!documents->layout.is_whole) return FS_OK;
    if (!documents->reading->names_encoding && (documents->layout.encoding = wide_encoding_of(window->text))) {
        window->transcoder = NULL;
        FS_TRY(window_start(window, file, piece, err));
    }
    return window_read_rest(window, err);
}

bool documents_read_quickly(DocumentReader *documents, QuickReader *quick, VectorBuilder *out) {
    TextWindow *window = &documents->window;
    Bytes line_end = documents->layout.line_end;
    if (!window->is_valid || line_end.size > 1 || (line_end.size && line_end.data[0] != '\n')) return false;
    uint32_t row_count = out->vector.length;
    const char *end = quick_read_records(quick, bytes_from(window->text, window->position));
    if (end && documents->layout.is_whole) {
        window->position = window->text.size;
        return true;
    }
    if (end && end[*end == '\r'] == '\n') {
        window->position = (size_t)(end - window->text.data) + 1 + (*end == '\r');
        return true;
    }
    builder_truncate(out, row_count);
    return false;
}

bool documents_next(DocumentReader *documents, Bytes *document, bool *is_utf8) {
    TextWindow *window = &documents->window;
    if (documents->layout.is_whole) {
        *document = bytes_from(window->text, window->position);
        window->position = window->text.size;
    } else if (!window_next_line(window, document)) {
        return false;
    }
    *is_utf8 = window->is_valid || utf8_is_valid(*document);
    return true;
}

Bytes document_fault(const JsonReading *reading, Bytes document) {
    JsonScanner scanner = json_scanner_of_file(document, reading->options.leniency);
    json_skip(&scanner, json_next_value(&scanner));
    if (!reading->layout.is_whole || (!scanner.failed && json_at_end(&scanner))) return document;
    size_t start =
        FS_MIN((size_t)((scanner.failed ? scanner.failed_at : scanner.at) - document.data), document.size - 1);
    while (start > 0 && document.data[start - 1] != '\n') start--;
    Bytes rest = bytes_from(document, start);
    return bytes_before(rest, FS_MIN(bytes_find(rest, 0, bytes_of("\n")), rest.size));
}
