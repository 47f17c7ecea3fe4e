/* URLs as Java's URI reads them, and the encoding of HTML forms. */
#pragma once

#include "base/text_buffer.h"

/* A part that is absent has NULL data. Escapes are left as they are. */
typedef struct Url {
    Bytes scheme, authority, user_info, host, path, query, fragment;
    Bytes file; /* the path and the query */
} Url;

/* The text is valid UTF-8, and its data is not NULL. */
FS_MUST_CHECK bool url_parse(Bytes text, Url *out);

void url_encode(TextBuffer *out, Bytes text);
/* The result may not be valid UTF-8. False for a malformed escape. */
FS_MUST_CHECK bool url_decode(TextBuffer *out, Bytes text);
