/* Decompression of blocks whose size is known, such as Parquet pages. */
#pragma once

#include "base/arena.h"

typedef enum Codec {
    CODEC_NONE,
    CODEC_SNAPPY,
    CODEC_GZIP,
    CODEC_ZSTD,
    CODEC_BROTLI,
    CODEC_LZ4,
    CODEC_LZ4_HADOOP, /* LZ4 blocks behind Hadoop's lengths; some writers leave the lengths out */
} Codec;

/* One thread's library contexts, made on first use and freed with `arena`. */
typedef struct Decompressor {
    Arena *arena;
    struct ZSTD_DCtx_s *zstd;
    struct inflate_state *gzip;
} Decompressor;

/* The most that the codec can make of so many bytes. Lets a reader reject a false size before it allocates. */
uint64_t codec_max_output(Codec codec, uint32_t input_bytes);

/* Fails unless the input gives exactly `output_bytes`. Both sizes are below 2 GiB. */
FS_MUST_CHECK FsStatus decompress_block(Decompressor *decompressor, Codec codec, Bytes input, char *output,
                                        size_t output_bytes, FsError *err);

/* The contexts themselves, for streams. */
FS_MUST_CHECK FsStatus decompressor_zstd(Decompressor *decompressor, struct ZSTD_DCtx_s **out, FsError *err);
/* Ready for the start of a gzip member. */
struct inflate_state *decompressor_gzip(Decompressor *decompressor);
