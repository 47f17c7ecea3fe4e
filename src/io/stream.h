/* Reads a file from front to back, decompressing it if its name says so. */
#pragma once

#include "io/buffer.h"
#include "io/compression.h"
#include "io/file.h"

/* How a whole file is compressed. Snappy and LZ4 are in Hadoop's framing. */
typedef enum StreamCodec {
    STREAM_PLAIN,
    STREAM_GZIP,
    STREAM_DEFLATE,
    STREAM_ZSTD,
    STREAM_BZIP2,
    STREAM_SNAPPY,
    STREAM_LZ4,
    STREAM_CODEC_COUNT
} StreamCodec;

/* ".gz", or nothing for a plain file. */
const char *stream_codec_extension(StreamCodec codec);
/* By the extension, as Spark does. */
StreamCodec stream_codec_of(const char *path);

typedef struct InputStream {
    Decompressor decompressor;
    struct Bzip2Decoder *bzip2;
    Buffer stored, block, expanded;

    const File *file;
    StreamCodec codec;
    uint64_t file_offset, expected_end;
    Bytes unread;         /* of `stored` */
    Bytes unread_block;   /* of `expanded` */
    uint32_t frame_bytes; /* still to come in Hadoop's frame */
    bool in_member;       /* a gzip member or the like has begun and not ended */
    bool is_cut_short;    /* a read has failed for that reason, though it may have given some bytes */
} InputStream;

static inline InputStream stream_make(Arena *arena) { return (InputStream){.decompressor.arena = arena}; }

/* A compressed file can be read only from offset 0. Nothing past `expected_end` is fetched ahead of need. */
void stream_start(InputStream *stream, const File *file, uint64_t offset, uint64_t expected_end);

/* Gives fewer bytes than `wanted` only at the end. */
FS_MUST_CHECK FsStatus stream_read(InputStream *stream, char *out, size_t wanted, size_t *size, FsError *err);
