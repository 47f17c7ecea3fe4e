/* Spark's strings may hold any bytes. These make them fit for consumers that insist on UTF-8. */
#pragma once

#include "base/text_buffer.h"

bool utf8_is_valid(Bytes text);
/* Up to the first ill-formed sequence. */
size_t utf8_valid_size(Bytes text);

/* Appends the text with U+FFFD in place of each ill-formed sequence. It grows at most threefold. */
void utf8_append_repaired(TextBuffer *out, Bytes text);

/* The text itself if it is valid, else a repaired copy. */
Bytes utf8_repair(Arena *arena, Bytes text);

/* At most `limit_bytes` from the start, ending between two characters. */
Bytes utf8_cut(Bytes text, size_t limit_bytes);
