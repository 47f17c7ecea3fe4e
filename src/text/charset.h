/* The character sets that Spark converts to and from. */
#pragma once

#include "base/text_buffer.h"

typedef struct Charset Charset;

/* In any letter case; NULL for an unknown name. */
const Charset *charset_find(Bytes name);

/* These append to `out`. The text is valid UTF-8. False if the set lacks a character, or the bytes are malformed. */
FS_MUST_CHECK bool charset_encode(const Charset *charset, Bytes text, TextBuffer *out);
FS_MUST_CHECK bool charset_decode(const Charset *charset, Bytes bytes, TextBuffer *out);
