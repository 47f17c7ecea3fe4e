#include "io/compression.h"

#include <brotli/decode.h>
#include <isa-l/igzip_lib.h>
#include <lz4.h>
#include <zstd.h>

#include "io/file.h"
#include "io/snappy.h"

static const struct {
    const char *name;
    uint32_t max_ratio;
} codecs[] = {
    [CODEC_NONE] = {"uncompressed", 1},   [CODEC_SNAPPY] = {"Snappy", 32}, [CODEC_GZIP] = {"gzip", 1032},
    [CODEC_ZSTD] = {"zstd", 32768},       [CODEC_LZ4] = {"LZ4", 256},      [CODEC_LZ4_HADOOP] = {"LZ4", 256},
    [CODEC_BROTLI] = {"Brotli", 1 << 23},
};

uint64_t codec_max_output(Codec codec, uint32_t input_bytes) { return (uint64_t)input_bytes * codecs[codec].max_ratio; }

static void free_zstd(void *context) { ZSTD_freeDCtx(context); }

FsStatus decompressor_zstd(Decompressor *decompressor, ZSTD_DCtx **out, FsError *err) {
    if (!decompressor->zstd) {
        decompressor->zstd = ZSTD_createDCtx();
        if (!decompressor->zstd) return read_fail(err, "There is no memory for a zstd decoder.");
        arena_defer(decompressor->arena, free_zstd, decompressor->zstd);
    }
    *out = decompressor->zstd;
    return FS_OK;
}

struct inflate_state *decompressor_gzip(Decompressor *decompressor) {
    if (!decompressor->gzip) decompressor->gzip = arena_array(decompressor->arena, struct inflate_state, 1);
    isal_inflate_init(decompressor->gzip);
    decompressor->gzip->crc_flag = ISAL_GZIP;
    return decompressor->gzip;
}

static bool inflate_members(Decompressor *decompressor, Bytes input, char *output, size_t output_bytes) {
    while (input.size > 0 && output_bytes > 0) {
        struct inflate_state *state = decompressor_gzip(decompressor);
        state->next_in = (uint8_t *)input.data;
        state->avail_in = (uint32_t)input.size;
        state->next_out = (uint8_t *)output;
        state->avail_out = (uint32_t)output_bytes;
        if (isal_inflate(state) != ISAL_DECOMP_OK || state->block_state != ISAL_BLOCK_FINISH) return false;
        input = (Bytes){(const char *)state->next_in, state->avail_in};
        output = (char *)state->next_out;
        output_bytes = state->avail_out;
    }
    return output_bytes == 0;
}

static bool expand_lz4(Bytes input, char *output, size_t output_bytes) {
    return LZ4_decompress_safe(input.data, output, (int)input.size, (int)output_bytes) == (int)output_bytes;
}

static bool take_hadoop_length(Bytes *input, uint32_t *length) {
    if (input->size < sizeof(*length)) return false;
    memcpy(length, input->data, sizeof(*length));
    *length = __builtin_bswap32(*length);
    *input = (Bytes){input->data + sizeof(*length), input->size - sizeof(*length)};
    return true;
}

/* A frame is its decompressed length, then blocks, each behind its compressed length. */
static bool expand_hadoop_lz4(Bytes input, char *output, size_t output_bytes) {
    while (output_bytes > 0) {
        uint32_t frame_bytes, block_bytes;
        if (!take_hadoop_length(&input, &frame_bytes) || frame_bytes > output_bytes) return false;
        output_bytes -= frame_bytes;
        while (frame_bytes > 0) {
            if (!take_hadoop_length(&input, &block_bytes) || block_bytes > input.size) return false;
            int made = LZ4_decompress_safe(input.data, output, (int)block_bytes, (int)frame_bytes);
            if (made < 0) return false;
            input = (Bytes){input.data + block_bytes, input.size - block_bytes};
            output += made;
            frame_bytes -= (uint32_t)made;
        }
    }
    return true;
}

FsStatus decompress_block(Decompressor *decompressor, Codec codec, Bytes input, char *output, size_t output_bytes,
                          FsError *err) {
    if (output_bytes == 0) return FS_OK;
    bool whole = false;
    switch (codec) {
    case CODEC_NONE:
        whole = input.size == output_bytes;
        if (whole) memcpy(output, input.data, output_bytes);
        break;
    case CODEC_SNAPPY: whole = snappy_expand(input, output, output_bytes); break;
    case CODEC_GZIP: whole = inflate_members(decompressor, input, output, output_bytes); break;
    case CODEC_ZSTD: {
        ZSTD_DCtx *context;
        FS_TRY(decompressor_zstd(decompressor, &context, err));
        whole = ZSTD_decompressDCtx(context, output, output_bytes, input.data, input.size) == output_bytes;
        break;
    }
    case CODEC_BROTLI: {
        size_t made = output_bytes;
        whole = BrotliDecoderDecompress(input.size, (const uint8_t *)input.data, &made, (uint8_t *)output) ==
                    BROTLI_DECODER_RESULT_SUCCESS &&
                made == output_bytes;
        break;
    }
    case CODEC_LZ4: whole = expand_lz4(input, output, output_bytes); break;
    case CODEC_LZ4_HADOOP:
        whole = expand_hadoop_lz4(input, output, output_bytes) || expand_lz4(input, output, output_bytes);
        break;
    }
    return whole ? FS_OK : read_fail(err, "A block of %s data is corrupt.", codecs[codec].name);
}
