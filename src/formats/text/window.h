/* The text of one piece of a file, as UTF-8, a window at a time. A piece has the lines that start in its range of
 * bytes. CSV, JSON and plain text are all read through this. */
#pragma once

#include "formats/format.h"
#include "io/stream.h"
#include "text/transcoder.h"

typedef struct TextLayout {
    const char *encoding; /* NULL: UTF-8 */
    Bytes line_end;       /* empty: any of \n, \r and \r\n */
    bool is_whole;        /* a record may span lines, so a file cannot be cut */
    bool keeps_mark;      /* a byte-order mark is part of the text */
    bool cuts_raw_lines;  /* UTF-16 and UTF-32 are cut at the bytes \n and \r before they are decoded, as Spark does */
    bool insists_on_utf8;
} TextLayout;

/* Reads `lineSep`, and `encoding` if the format `has_encoding`. */
FS_MUST_CHECK FsStatus text_layout_parse(Arena *arena, OptionList options, bool has_encoding, TextLayout *out,
                                         FsError *err);

/* Cuts a file into pieces, unless it is compressed, encoded or whole. */
void text_split(Arena *arena, const TextLayout *layout, const FileInfo *file, FilePieceList *pieces);

/* The pieces of all the files, and the file of each. */
DataFileList text_split_all(Arena *arena, const TextLayout *layout, DataFileList files, FilePieceList *pieces);

/* A guess, from the sizes of the files. */
uint64_t text_estimate_rows(const FileSource *source, size_t record_bytes);

typedef struct TextWindow {
    Arena *arena;
    const QueryContext *query;
    const TextLayout *layout;
    InputStream stream;
    Transcoder *transcoder;
    Buffer buffer, raw;
    TextBuffer decoded;

    Bytes text;           /* a zero byte follows it */
    size_t position;      /* what lies before it has been used */
    uint64_t offset, end; /* of the window and of the piece, in the text of the whole file */
    bool is_last;         /* no more text follows */
    bool is_valid;        /* as UTF-8, but for a character that the window's end cuts */
} TextWindow;

TextWindow window_make(Arena *arena, const QueryContext *query, const TextLayout *layout);

/* Moves to the piece's first line. */
FS_MUST_CHECK FsStatus window_start(TextWindow *window, const File *file, const FilePiece *piece, FsError *err);

/* Drops the text before `position`, and adds more. */
FS_MUST_CHECK FsStatus window_move(TextWindow *window, FsError *err);
/* Moves until the rest of the file is in the window. */
FS_MUST_CHECK FsStatus window_read_rest(TextWindow *window, FsError *err);

/* A line that starts at or after this position belongs to a later piece. */
static inline size_t window_limit(const TextWindow *window) {
    return window->end > window->offset ? window->end - window->offset : 0;
}

static inline bool window_is_done(const TextWindow *window) {
    return window->position >= window_limit(window) || (window->is_last && window->position == window->text.size);
}

/* Takes a line, without its end. False if the piece is done, or if the window must move first. */
FS_MUST_CHECK bool window_next_line(TextWindow *window, Bytes *line);

/* Fails with "Line 7 <problem>: <the start of `record`>". The record lies in the window. */
FS_MUST_CHECK FsStatus window_fail(const TextWindow *window, Bytes record, const char *problem, FsError *err);
