/* Converts the text of files between UTF-8 and any encoding that ICU knows. */
#pragma once

#include "base/text_buffer.h"
#include "text/options.h"

/* Belongs to one thread. */
typedef struct Transcoder Transcoder;

/* The `encoding` option, copied into the arena. NULL if it is absent or means UTF-8. */
FS_MUST_CHECK FsStatus option_encoding(Arena *arena, OptionList options, const char **out, FsError *err);

FS_MUST_CHECK FsStatus transcoder_open(Arena *arena, const char *encoding, Transcoder **out, FsError *err);

/* Whether an ASCII character takes more than one byte. */
bool transcoder_is_wide(const Transcoder *transcoder);

/* These append to `out`. */

/* A character may be cut between calls, until one `is_last`. Bytes that mean nothing become U+FFFD. */
void transcoder_decode(Transcoder *transcoder, Bytes bytes, bool is_last, TextBuffer *out);
/* A character that the encoding lacks becomes '?'. */
void transcoder_encode(Transcoder *transcoder, Bytes text, TextBuffer *out);

/* Forgets a character that was cut, and the byte order. */
void transcoder_reset(Transcoder *transcoder);
