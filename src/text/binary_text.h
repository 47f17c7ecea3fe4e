/* Bytes as hexadecimal or Base64 text, and back. Everything appends to `out`. */
#pragma once

#include "base/text_buffer.h"

void hex_print(TextBuffer *out, Bytes bytes, bool in_capitals);
/* 16 bytes, as hexadecimal in groups. */
void uuid_print(TextBuffer *out, const char *bytes);
/* An odd number of digits has a zero put before it. */
FS_MUST_CHECK bool hex_parse(TextBuffer *out, Bytes text);

/* As MIME, in lines of 76 characters. */
void base64_mime_print(TextBuffer *out, Bytes bytes);
/* Skips white space and, unless `strict`, anything else outside the alphabet. Padding may be left out. */
FS_MUST_CHECK bool base64_mime_parse(TextBuffer *out, Bytes text, bool strict);
