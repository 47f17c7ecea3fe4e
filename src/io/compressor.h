/* Compresses blocks, and files in parts that stand alone, so that any core can make one and they can be laid end to
 * end. */
#pragma once

#include "io/compression.h"
#include "io/stream.h"

/* One thread's library contexts, made on first use and freed with `arena`. */
typedef struct Compressor {
    Arena *arena;
    struct isal_zstream *gzip;
    struct ZSTD_CCtx_s *zstd;
    Buffer gzip_memory, output;
} Compressor;

/* Takes Spark's names for the codecs, and those of Hadoop's classes. */
FS_MUST_CHECK FsStatus stream_codec_named(const char *name, StreamCodec *out, FsError *err);

/* A result is valid until the next call. A block is below 1 GiB. */
FS_MUST_CHECK FsStatus compress_block(Compressor *compressor, Codec codec, Bytes input, Bytes *out, FsError *err);
FS_MUST_CHECK FsStatus stream_compress(Compressor *compressor, StreamCodec codec, Bytes input, Bytes *out,
                                       FsError *err);
