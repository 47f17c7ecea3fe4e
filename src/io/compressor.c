#include "io/compressor.h"

#include <brotli/encode.h>
#include <bzlib.h>
#include <isa-l/igzip_lib.h>
#include <lz4.h>
#include <snappy-c.h>
#include <strings.h>
#include <zstd.h>

#include "io/output.h"

/* Hadoop's readers take blocks of up to 256 KiB. */
enum {
    MEMBER_BYTES = 64 << 20,
    HADOOP_FRAME_BYTES = 128 << 10,
    FRAME_HEADER_BYTES = 8,
    BROTLI_LEVEL = 2,
    BZIP2_LEVEL = 9,
    ZSTD_LEVEL = 1
};

FsStatus stream_codec_named(const char *name, StreamCodec *out, FsError *err) {
    static const char *const names[STREAM_CODEC_COUNT][2] = {
        {"none", "uncompressed"}, {"gzip", "GzipCodec"},     {"deflate", "DeflateCodec"}, {"zstd", "ZStandardCodec"},
        {"bzip2", "BZip2Codec"},  {"snappy", "SnappyCodec"}, {"lz4", "Lz4Codec"}};
    static const char package[] = "org.apache.hadoop.io.compress.";
    const char *bare = strncmp(name, package, strlen(package)) == 0 ? name + strlen(package) : name;
    for (*out = STREAM_PLAIN; *out < STREAM_CODEC_COUNT; ++*out)
        if (strcasecmp(bare, names[*out][0]) == 0 || strcasecmp(bare, names[*out][1]) == 0) return FS_OK;
    error_set(err, "CODEC_NOT_AVAILABLE.WITH_AVAILABLE_CODECS_SUGGESTION",
              "The codec %s is not available. Available codecs are none, gzip, zstd, bzip2, deflate, snappy, lz4.",
              name);
    err->exception = EXCEPTION_ILLEGAL_ARGUMENT;
    return FS_FAILED;
}

/* These return the size of what they made, or 0 if they failed. */

static size_t deflate_member(Compressor *compressor, StreamCodec codec, Bytes input, char *out, size_t room) {
    if (!compressor->gzip) compressor->gzip = arena_new(compressor->arena, struct isal_zstream);
    struct isal_zstream *state = compressor->gzip;
    isal_deflate_stateless_init(state);
    state->gzip_flag = codec == STREAM_GZIP ? IGZIP_GZIP : IGZIP_ZLIB;
    state->level = 1;
    state->level_buf = (uint8_t *)compressor->gzip_memory.data;
    state->level_buf_size = ISAL_DEF_LVL1_DEFAULT;
    state->end_of_stream = 1;
    state->next_in = (uint8_t *)input.data;
    state->avail_in = (uint32_t)input.size;
    state->next_out = (uint8_t *)out;
    state->avail_out = (uint32_t)room;
    return isal_deflate_stateless(state) == COMP_OK ? state->total_out : 0;
}

static void free_zstd(void *context) { ZSTD_freeCCtx(context); }

static size_t zstd_member(Compressor *compressor, Bytes input, char *out, size_t room) {
    if (!compressor->zstd) {
        if (!(compressor->zstd = ZSTD_createCCtx())) return 0;
        arena_defer(compressor->arena, free_zstd, compressor->zstd);
    }
    size_t size = ZSTD_compressCCtx(compressor->zstd, out, room, input.data, input.size, ZSTD_LEVEL);
    return ZSTD_isError(size) ? 0 : size;
}

static size_t bzip2_member(Bytes input, char *out, size_t room) {
    unsigned size = (unsigned)room;
    int result = BZ2_bzBuffToBuffCompress(out, &size, (char *)input.data, (unsigned)input.size, BZIP2_LEVEL, 0, 0);
    return result == BZ_OK ? size : 0;
}

static size_t bare_block(Codec codec, Bytes input, char *out, size_t room) {
    if (codec == CODEC_LZ4) return (size_t)LZ4_compress_default(input.data, out, (int)input.size, (int)room);
    if (codec == CODEC_SNAPPY) return snappy_compress(input.data, input.size, out, &room) == SNAPPY_OK ? room : 0;
    return BrotliEncoderCompress(BROTLI_LEVEL, BROTLI_DEFAULT_WINDOW, BROTLI_MODE_GENERIC, input.size,
                                 (const uint8_t *)input.data, &room, (uint8_t *)out)
               ? room
               : 0;
}

static size_t hadoop_frame(StreamCodec codec, Bytes input, char *out, size_t room) {
    size_t size = bare_block(codec == STREAM_LZ4 ? CODEC_LZ4 : CODEC_SNAPPY, input, out + FRAME_HEADER_BYTES,
                             room - FRAME_HEADER_BYTES);
    uint32_t lengths[] = {__builtin_bswap32((uint32_t)input.size), __builtin_bswap32((uint32_t)size)};
    memcpy(out, lengths, sizeof(lengths));
    return size ? FRAME_HEADER_BYTES + size : 0;
}

/* More than any of the codecs can make. */
static size_t room_for(size_t input_bytes) { return input_bytes + input_bytes / 4 + 1024; }

static FsStatus fail_to_compress(FsError *err) { return write_fail(err, "There is no memory to compress a file."); }

FsStatus stream_compress(Compressor *compressor, StreamCodec codec, Bytes input, Bytes *out, FsError *err) {
    bool is_framed = codec == STREAM_SNAPPY || codec == STREAM_LZ4, deflates = codec <= STREAM_DEFLATE;
    *out = input;
    if (codec == STREAM_PLAIN || (is_framed && input.size == 0)) return FS_OK;
    if (deflates) FS_TRY(buffer_reserve(compressor->arena, &compressor->gzip_memory, ISAL_DEF_LVL1_DEFAULT, err));
    size_t done = 0, size = 0;
    do {
        Bytes part = {input.size ? input.data + done : "",
                      FS_MIN(input.size - done, (size_t)(is_framed ? HADOOP_FRAME_BYTES : MEMBER_BYTES))};
        size_t room = room_for(part.size);
        FS_TRY(buffer_reserve(compressor->arena, &compressor->output, size + room, err));
        char *next = compressor->output.data + size;
        size_t made = is_framed              ? hadoop_frame(codec, part, next, room)
                      : deflates             ? deflate_member(compressor, codec, part, next, room)
                      : codec == STREAM_ZSTD ? zstd_member(compressor, part, next, room)
                                             : bzip2_member(part, next, room);
        if (made == 0) return fail_to_compress(err);
        size += made;
        done += part.size;
    } while (done < input.size);
    *out = (Bytes){compressor->output.data, size};
    return FS_OK;
}

FsStatus compress_block(Compressor *compressor, Codec codec, Bytes input, Bytes *out, FsError *err) {
    switch (codec) {
    case CODEC_NONE: return stream_compress(compressor, STREAM_PLAIN, input, out, err);
    case CODEC_GZIP: return stream_compress(compressor, STREAM_GZIP, input, out, err);
    case CODEC_ZSTD: return stream_compress(compressor, STREAM_ZSTD, input, out, err);
    case CODEC_LZ4_HADOOP: return stream_compress(compressor, STREAM_LZ4, input, out, err);
    default: break;
    }
    size_t room = room_for(input.size);
    FS_TRY(buffer_reserve(compressor->arena, &compressor->output, room, err));
    *out = (Bytes){compressor->output.data, bare_block(codec, input, compressor->output.data, room)};
    return out->size > 0 ? FS_OK : fail_to_compress(err);
}
