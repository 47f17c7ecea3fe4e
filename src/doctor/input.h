/* The bytes of a file, a pipe or a text, decompressed if they start as a compressed log does. */
#pragma once

#include "io/stream.h"

typedef struct Input {
    Arena *arena;
    Bytes unread;   /* all of a text, or what has been looked at of a pipe */
    int descriptor; /* of a pipe; otherwise -1 */
    File file;
    InputStream stream;
    bool is_lz4;
    Buffer stored, expanded;
    Bytes unread_block;
    const char *damage; /* why the input ended early, or NULL */
} Input;

Input input_of_text(Arena *arena, Bytes text);
/* "-" is standard input. What is opened closes with the arena. */
FS_MUST_CHECK FsStatus input_open(Arena *arena, const char *path, Input **out, FsError *err);

/* Gives fewer bytes than `wanted` only at the end, which is early if the input is damaged. */
size_t input_read(Input *input, char *out, size_t wanted);
