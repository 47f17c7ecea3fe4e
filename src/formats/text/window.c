#include "formats/text/window.h"

#include "base/cpu.h"
#include "base/utf8.h"
#include "text/characters.h"

#if FS_X86
#include <emmintrin.h>
#endif

enum { PIECE_BYTES = 4 << 20, WINDOW_BYTES = 256 << 10, OVERHANG_BYTES = 8 << 10, MAX_RECORD_BYTES = 1 << 30 };
enum { GUESSED_RECORD_BYTES = 64, GUESSED_COMPRESSION = 4, MAX_QUOTED_BYTES = 300 };

FsStatus text_layout_parse(Arena *arena, OptionList options, bool has_encoding, TextLayout *out, FsError *err) {
    const char *line_end = option_text(options, "lineSep", NULL);
    if (line_end && !*line_end)
        return fs_fail(err, "_LEGACY_REQUIREMENT_FAILED", "requirement failed: 'lineSep' cannot be an empty string.");
    *out = (TextLayout){.line_end = bytes_of(arena_string(arena, bytes_of(line_end ? line_end : "")))};
    return has_encoding ? option_encoding(arena, options, &out->encoding, err) : FS_OK;
}

static uint64_t guess_text_bytes(const FileInfo *file) {
    return file->size_bytes * (stream_codec_of(file->path) == STREAM_PLAIN ? 1 : GUESSED_COMPRESSION);
}

/* In a run of "|", it depends on what came before which two are a "||". */
static bool can_overlap(Bytes line_end) {
    for (size_t size = 1; size < line_end.size; size++)
        if (bytes_end_with(line_end, bytes_before(line_end, size))) return true;
    return false;
}

void text_split(Arena *arena, const TextLayout *layout, const FileInfo *file, FilePieceList *pieces) {
    bool is_one = layout->is_whole || layout->encoding || can_overlap(layout->line_end) ||
                  stream_codec_of(file->path) != STREAM_PLAIN;
    uint64_t count = is_one ? file->size_bytes > 0 : (file->size_bytes + PIECE_BYTES - 1) / PIECE_BYTES;
    for (uint64_t i = 0; i < count; i++) {
        uint64_t step = file->size_bytes / count;
        list_push(arena, pieces,
                  (FilePiece){.begin = i * step,
                              .end = i + 1 < count ? (i + 1) * step : UINT64_MAX,
                              .estimated_rows = guess_text_bytes(file) / count / GUESSED_RECORD_BYTES + 1});
    }
}

DataFileList text_split_all(Arena *arena, const TextLayout *layout, DataFileList files, FilePieceList *pieces) {
    DataFileList piece_files = {0};
    LIST_EACH (file, files) {
        text_split(arena, layout, &file->info, pieces);
        while (piece_files.count < pieces->count) list_push(arena, &piece_files, *file);
    }
    return piece_files;
}

uint64_t text_estimate_rows(const FileSource *source, size_t record_bytes) {
    uint64_t bytes = 0;
    LIST_EACH (file, source->files) bytes += guess_text_bytes(&file->info);
    return bytes / FS_MAX(record_bytes, 1) + 1;
}

TextWindow window_make(Arena *arena, const QueryContext *query, const TextLayout *layout) {
    return (TextWindow){arena, query, layout, stream_make(arena), .decoded = text_make(arena)};
}

/* The position of the first \n or \r, or the size. Reads a little past the end. */
static FS_ALWAYS_INLINE size_t find_any_line_end(Bytes text) {
    size_t at = 0;
#if FS_X86
    for (; at < text.size; at += sizeof(__m128i)) {
        __m128i bytes = _mm_loadu_si128((const __m128i_u *)(text.data + at));
        int found = _mm_movemask_epi8(
            _mm_or_si128(_mm_cmpeq_epi8(bytes, _mm_set1_epi8('\n')), _mm_cmpeq_epi8(bytes, _mm_set1_epi8('\r'))));
        if (found) return FS_MIN(at + (size_t)__builtin_ctz((unsigned)found), text.size);
    }
#endif
    while (at < text.size && text.data[at] != '\n' && text.data[at] != '\r') at++;
    return FS_MIN(at, text.size);
}

static void decode(TextWindow *window, Bytes raw) {
    bool by_line = window->layout->cuts_raw_lines && transcoder_is_wide(window->transcoder);
    window->decoded.size = 0;
    for (size_t end; by_line && (end = find_any_line_end(raw)) < raw.size; raw = bytes_from(raw, end + 1)) {
        transcoder_decode(window->transcoder, bytes_before(raw, end), true, &window->decoded);
        text_putc(&window->decoded, '\n');
    }
    transcoder_decode(window->transcoder, raw, window->is_last, &window->decoded);
}

/* Appends about `wanted` bytes to the first `*size` of the buffer. */
static FsStatus add_text(TextWindow *window, size_t wanted, size_t *size, FsError *err) {
    bool decodes = window->layout->encoding != NULL;
    Buffer *target = decodes ? &window->raw : &window->buffer;
    size_t at = decodes ? 0 : *size, added;
    FS_TRY(buffer_reserve(window->arena, target, at + wanted + 1, err));
    FsStatus status = stream_read(&window->stream, target->data + at, wanted, &added, err);
    if (status != FS_OK && !(window->stream.is_cut_short && added > 0)) return FS_FAILED; /* else the next read fails */
    window->is_last = status == FS_OK && added < wanted;
    if (decodes) {
        decode(window, (Bytes){target->data, added});
        added = window->decoded.size;
        FS_TRY(buffer_reserve(window->arena, &window->buffer, *size + added + 1, err));
        memcpy(window->buffer.data + *size, window->decoded.data, added);
    }
    *size += added;
    return FS_OK;
}

/* Without the bytes at either end that may belong to a character outside the window. */
static Bytes whole_characters(const TextWindow *window) {
    Bytes text = window->text;
    for (int i = 0; i < 3 && window->offset > 0 && text.size > 0 && (text.data[0] & 0xC0) == 0x80; i++)
        text = bytes_from(text, 1);
    return window->is_last || text.size == 0 ? text : utf8_cut(text, text.size - 1);
}

static FsStatus check_utf8(TextWindow *window, FsError *err) {
    Bytes text = whole_characters(window);
    window->is_valid = utf8_is_valid(text);
    if (window->is_valid || !window->layout->insists_on_utf8) return FS_OK;
    Bytes rest = bytes_from(text, utf8_valid_size(text));
    return window_fail(window, bytes_before(rest, find_any_line_end(rest)),
                       "is not UTF-8. Name the file's encoding with the option `encoding`, as in "
                       "WITH (encoding = 'windows-1252'). It fails at",
                       err);
}

/* How much is read depends on the text alone, so batches repeat. */
FsStatus window_move(TextWindow *window, FsError *err) {
    FS_TRY(query_check_cancelled(window->query, err));
    size_t size = window->text.size - window->position, wanted = WINDOW_BYTES;
    if (size >= MAX_RECORD_BYTES) return fs_unsupported(err, "A record of more than 1 GiB");
    if (size > 0) memmove(window->buffer.data, window->buffer.data + window->position, size);
    window->offset += window->position;
    window->position = 0;
    if (window_limit(window) < wanted) wanted = window_limit(window) + OVERHANG_BYTES;
    wanted = FS_MAX(wanted, FS_MIN(size, MAX_RECORD_BYTES - size));
    if (window->stream.codec == STREAM_PLAIN) wanted = FS_MIN(wanted, window->stream.file->info.size_bytes + 1);
    FS_TRY(add_text(window, wanted, &size, err));
    window->buffer.data[size] = '\0';
    window->text = (Bytes){window->buffer.data, size};
    return check_utf8(window, err);
}

FsStatus window_read_rest(TextWindow *window, FsError *err) {
    while (!window->is_last) FS_TRY(window_move(window, err));
    return FS_OK;
}

bool window_next_line(TextWindow *window, Bytes *line) {
    if (window_is_done(window)) return false;
    Bytes rest = bytes_from(window->text, window->position), line_end = window->layout->line_end;
    size_t end = line_end.size ? bytes_find(rest, 0, line_end) : find_any_line_end(rest);
    end = FS_MIN(end, rest.size);
    size_t next = end + line_end.size;
    if (!line_end.size) next += 1 + (end < rest.size && rest.data[end] == '\r' && rest.data[end + 1] == '\n');
    if (next >= rest.size && !window->is_last) return false;
    *line = bytes_before(rest, end);
    window->position += FS_MIN(next, rest.size);
    return true;
}

/* The line that ends where the piece begins, or later, belongs to an earlier piece. */
static FsStatus skip_partial_line(TextWindow *window, FsError *err) {
    size_t kept = window->layout->line_end.size + 1;
    for (Bytes line; !window_next_line(window, &line) && !window_is_done(window);) {
        window->position = window->text.size - FS_MIN(kept, window->text.size);
        FS_TRY(window_move(window, err));
    }
    return FS_OK;
}

FsStatus window_start(TextWindow *window, const File *file, const FilePiece *piece, FsError *err) {
    const TextLayout *layout = window->layout;
    if (layout->encoding && !window->transcoder)
        FS_TRY(transcoder_open(window->arena, layout->encoding, &window->transcoder, err));
    if (layout->encoding) transcoder_reset(window->transcoder);
    window->offset = piece->begin - FS_MIN(piece->begin, FS_MAX(layout->line_end.size, 1));
    window->end = piece->end;
    window->text.size = window->position = 0;
    stream_start(&window->stream, file, window->offset, FS_MAX(piece->end, piece->end + 2 * (uint64_t)OVERHANG_BYTES));
    FS_TRY(window_move(window, err));
    if (piece->begin > 0) return skip_partial_line(window, err);
    Bytes mark = bytes_of("\xEF\xBB\xBF");
    if (!layout->keeps_mark && bytes_start_with(window->text, mark)) window->position = mark.size;
    return FS_OK;
}

/* Lines are counted only when one is at fault, by reading the file again. */
static FsStatus count_lines(const TextWindow *window, Arena *arena, uint64_t offset, uint64_t *count, FsError *err) {
    TextLayout layout = *window->layout;
    layout.insists_on_utf8 = false;
    TextWindow again = window_make(arena, window->query, &layout);
    FS_TRY(window_start(&again, window->stream.file, &(FilePiece){.end = offset + 1}, err));
    for (*count = 0; !window_is_done(&again);) {
        Bytes line;
        if (window_next_line(&again, &line))
            ++*count;
        else
            FS_TRY(window_move(&again, err));
    }
    return FS_OK;
}

FsStatus window_fail(const TextWindow *window, Bytes record, const char *problem, FsError *err) {
    Arena arena = arena_make(window->query->budget);
    uint64_t line;
    if (count_lines(window, &arena, window->offset + (uint64_t)(record.data - window->text.data), &line, err) ==
        FS_OK) {
        Bytes quoted = utf8_repair(&arena, utf8_cut(record, MAX_QUOTED_BYTES));
        (void)read_fail(err, "Line %llu %s: %.*s", (unsigned long long)line, problem, (int)quoted.size, quoted.data);
    }
    arena_free(&arena);
    return FS_FAILED;
}
