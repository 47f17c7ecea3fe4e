/* Reads a file from front to back, decompressing it if its name says so. */
#pragma once

#include "io/buffer.h"
#include "io/compression.h"
#include "io/file.h"

typedef struct InputStream {
    Decompressor decompressor;
    const File *file;
    Codec codec;
    uint64_t file_offset;
    Buffer stored;
    Bytes unread;   /* of `stored` */
    bool in_member; /* a gzip member or zstd frame has begun and not ended */
} InputStream;

static inline InputStream stream_make(Arena *arena) { return (InputStream){.decompressor.arena = arena}; }

/* By the extension, as Spark does. Refuses the codecs that we lack. */
FS_MUST_CHECK FsStatus stream_codec_of(const char *path, Codec *out, FsError *err);

/* A compressed file can be read only from offset 0. */
FS_MUST_CHECK FsStatus stream_start(InputStream *stream, const File *file, uint64_t offset, FsError *err);

/* Gives fewer bytes than `wanted` only at the end. */
FS_MUST_CHECK FsStatus stream_read(InputStream *stream, char *out, size_t wanted, size_t *size, FsError *err);
