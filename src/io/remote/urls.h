/* Remote paths: "s3a://bucket/key", with the key as it is stored, and "https://host/path", with its escapes.
 *
 * A URL's user info and query may be secret, and paths appear in plans and errors. So the process keeps such a URL to
 * itself, and the path stands for it: "https://redacted-5c1f09aa31d2e7b4@host/path". */
#pragma once

#include "base/text_buffer.h"
#include "io/file.h"

/* `scheme` is how the text starts. */
FS_MUST_CHECK FsStatus url_resolve(Arena *arena, Bytes scheme, const char *text, const char **out, FsError *err);
/* The URL to ask for. */
FS_MUST_CHECK FsStatus url_reveal(const char *path, const char **out, FsError *err);

Bytes path_bucket(const char *path);
/* Points into the path. It is empty for the bucket itself. */
const char *path_key(const char *path);

/* Escapes all but letters, digits, "-._~" and `kept`. */
void percent_encode(TextBuffer *out, Bytes text, const char *kept);
