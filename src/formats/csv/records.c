#include "formats/csv/records.h"

#include "data/string_view.h"

enum { PIECE_BYTES = 4 << 20, WINDOW_BYTES = 256 << 10, GUESSED_RECORD_BYTES = 64, GUESSED_COMPRESSION = 4 };

RecordReader records_make(Arena *arena, const QueryContext *query, const CsvOptions *options) {
    return (RecordReader){.arena = arena, .query = query, .options = options, .stream = stream_make(arena)};
}

FsStatus records_split(Arena *arena, const CsvOptions *options, const FileInfo *file, FilePieceList *pieces,
                       FsError *err) {
    Codec codec;
    FS_TRY(stream_codec_of(file->path, &codec, err));
    uint64_t step = codec != CODEC_NONE || options->multi_line ? file->size_bytes : PIECE_BYTES;
    for (uint64_t begin = 0; begin < file->size_bytes; begin += step) {
        uint64_t size = FS_MIN(step, file->size_bytes - begin) * (codec == CODEC_NONE ? 1 : GUESSED_COMPRESSION);
        list_push(arena, pieces,
                  (FilePiece){.begin = begin,
                              .end = begin + step < file->size_bytes ? begin + step : UINT64_MAX,
                              .estimated_rows = size / GUESSED_RECORD_BYTES + 1});
    }
    return FS_OK;
}

static size_t find_any_line_end(Bytes text) {
    size_t position = 0;
    while (position < text.size && text.data[position] != '\n' && text.data[position] != '\r') position++;
    return position;
}

/* A multi-line file has one kind of line end: its first. The answer is a guess while the text shows none. */
static bool detect_line_end(Bytes text, const char **out) {
    size_t position = find_any_line_end(text);
    bool is_return = position < text.size && text.data[position] == '\r';
    bool is_known = position + is_return < text.size;
    *out = !is_return ? "\n" : is_known && text.data[position + 1] == '\n' ? "\r\n" : "\r";
    return is_known;
}

/* Keeps the unread text and adds to it. How much is read depends on the text alone, so batches repeat. */
static FsStatus move_window(RecordReader *reader, FsError *err) {
    FS_TRY(query_check_cancelled(reader->query, err));
    CsvScanner *scanner = &reader->scanner;
    size_t kept = scanner->size - scanner->position, wanted = FS_MAX(kept, (size_t)WINDOW_BYTES), added;
    if (kept > STRING_MAX_BYTES / 4) return fs_unsupported(err, "A CSV record of more than 512 MiB");
    if (reader->stream.codec == CODEC_NONE)
        wanted = FS_MIN(wanted, reader->stream.file->info.size_bytes - reader->stream.file_offset + 1);
    FS_TRY(buffer_reserve(reader->arena, &reader->text, kept + wanted, err));
    FS_TRY(buffer_reserve(reader->arena, &reader->marks, csv_mark_bytes(kept + wanted), err));
    memmove(reader->text.data, reader->text.data + scanner->position, kept);
    reader->window_offset += scanner->position;
    FS_TRY(stream_read(&reader->stream, reader->text.data + kept, wanted, &added, err));
    Bytes text = {reader->text.data, kept + added};
    *scanner = csv_scanner_make(&reader->dialect, text, added < wanted, (uint64_t *)reader->marks.data);
    return FS_OK;
}

static bool is_past_end(const RecordReader *reader) {
    return reader->window_offset + reader->scanner.position >= reader->end;
}

/* The line that holds the byte before the piece belongs to an earlier one. */
static FsStatus skip_partial_line(RecordReader *reader, FsError *err) {
    CsvScanner *scanner = &reader->scanner;
    for (;;) {
        size_t line_end = find_any_line_end((Bytes){scanner->text, scanner->size});
        scanner->position = FS_MIN(line_end + 1, scanner->size);
        if (line_end < scanner->size || scanner->is_last || is_past_end(reader)) return FS_OK;
        FS_TRY(move_window(reader, err));
    }
}

FsStatus records_start(RecordReader *reader, const File *file, const FilePiece *piece, FsError *err) {
    CsvScanner *scanner = &reader->scanner;
    reader->dialect = reader->options->dialect;
    reader->window_offset = piece->begin > 0 ? piece->begin - 1 : 0;
    reader->end = piece->end;
    *scanner = (CsvScanner){0};
    FS_TRY(stream_start(&reader->stream, file, reader->window_offset, err));
    FS_TRY(move_window(reader, err));
    if (piece->begin > 0) return skip_partial_line(reader, err);
    while (reader->options->multi_line &&
           !detect_line_end((Bytes){scanner->text, scanner->size}, &reader->dialect.multi_line_end) &&
           !scanner->is_last)
        FS_TRY(move_window(reader, err));
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    size_t mark_bytes = strlen(byte_order_mark);
    if (scanner->size >= mark_bytes && memcmp(scanner->text, byte_order_mark, mark_bytes) == 0)
        scanner->position = mark_bytes;
    return FS_OK;
}

FsStatus records_read(RecordReader *reader, Arena *scratch, CsvProjection projection, size_t width, uint32_t max_count,
                      Bytes *fields, CsvRecord *records, uint32_t *count, FsError *err) {
    CsvScanner *scanner = &reader->scanner;
    for (*count = 0; *count < max_count && !is_past_end(reader);) {
        Bytes *record_fields = fields + *count * width;
        CsvRecord *record = &records[*count];
        memset(record_fields, 0, width * sizeof(Bytes));
        if (!csv_next_record(scanner, scratch, projection, record_fields, record)) {
            if (*count > 0 || scanner->is_last) break;
            FS_TRY(move_window(reader, err));
        } else if (reader->window_offset + (uint64_t)(record->line.data - scanner->text) < reader->end) {
            if (record->field_count > reader->options->max_columns)
                return read_fail(err, "A record has %zu fields, more than the option `maxColumns` allows.",
                                 record->field_count);
            ++*count;
        }
    }
    return FS_OK;
}
