#include "io/stream.h"

#include <isa-l/igzip_lib.h>
#include <strings.h>
#include <zstd.h>

enum { STORED_BYTES = 128 << 10, MAX_STEP_BYTES = 1 << 30 };

FsStatus stream_codec_of(const char *path, Codec *out, FsError *err) {
    static const char *const missing[] = {".bz2", ".deflate", ".lz4", ".snappy"};
    const char *extension = strrchr(path_name(path), '.');
    *out = CODEC_NONE;
    if (!extension) return FS_OK;
    if (strcasecmp(extension, ".gz") == 0 || strcasecmp(extension, ".gzip") == 0) *out = CODEC_GZIP;
    if (strcasecmp(extension, ".zst") == 0 || strcasecmp(extension, ".zstd") == 0) *out = CODEC_ZSTD;
    for (size_t i = 0; i < FS_COUNT_OF(missing); i++)
        if (strcasecmp(extension, missing[i]) == 0) return fs_unsupported(err, "Text compressed as `%s`", missing[i]);
    return FS_OK;
}

FsStatus stream_start(InputStream *stream, const File *file, uint64_t offset, FsError *err) {
    *stream = (InputStream){stream->decompressor, file, .file_offset = offset, .stored = stream->stored};
    return stream_codec_of(file->info.path, &stream->codec, err);
}

static FsStatus read_stored(InputStream *stream, char *out, size_t wanted, size_t *size, FsError *err) {
    *size = FS_MIN(wanted, stream->file->info.size_bytes - stream->file_offset);
    stream->file_offset += *size;
    return file_read_at(stream->file, stream->file_offset - *size, out, *size, err);
}

static FsStatus inflate_step(InputStream *stream, char *out, size_t wanted, size_t *made, FsError *err) {
    struct inflate_state *state =
        stream->in_member ? stream->decompressor.gzip : decompressor_gzip(&stream->decompressor);
    state->next_in = (uint8_t *)stream->unread.data;
    state->avail_in = (uint32_t)stream->unread.size;
    state->next_out = (uint8_t *)out;
    state->avail_out = (uint32_t)wanted;
    if (isal_inflate(state) != ISAL_DECOMP_OK) return read_fail(err, "Its gzip data is corrupt.");
    stream->unread = (Bytes){(const char *)state->next_in, state->avail_in};
    stream->in_member = state->block_state != ISAL_BLOCK_FINISH;
    *made = wanted - state->avail_out;
    return FS_OK;
}

static FsStatus zstd_step(InputStream *stream, char *out, size_t wanted, size_t *made, FsError *err) {
    ZSTD_DCtx *context;
    FS_TRY(decompressor_zstd(&stream->decompressor, &context, err));
    if (!stream->in_member) ZSTD_DCtx_reset(context, ZSTD_reset_session_only);
    ZSTD_inBuffer input = {stream->unread.data, stream->unread.size, 0};
    ZSTD_outBuffer output = {out, wanted, 0};
    size_t result = ZSTD_decompressStream(context, &output, &input);
    if (ZSTD_isError(result)) return read_fail(err, "Its zstd data is corrupt: %s.", ZSTD_getErrorName(result));
    stream->unread = (Bytes){stream->unread.data + input.pos, input.size - input.pos};
    stream->in_member = result != 0;
    *made = output.pos;
    return FS_OK;
}

FsStatus stream_read(InputStream *stream, char *out, size_t wanted, size_t *size, FsError *err) {
    if (stream->codec == CODEC_NONE) return read_stored(stream, out, wanted, size, err);
    FS_TRY(buffer_reserve(stream->decompressor.arena, &stream->stored, STORED_BYTES, err));
    for (*size = 0; *size < wanted;) {
        if (stream->unread.size == 0) {
            stream->unread.data = stream->stored.data;
            FS_TRY(read_stored(stream, stream->stored.data, STORED_BYTES, &stream->unread.size, err));
        }
        bool is_drained = stream->unread.size == 0;
        if (is_drained && !stream->in_member) break;
        size_t made, step = FS_MIN(wanted - *size, (size_t)MAX_STEP_BYTES);
        FS_TRY((stream->codec == CODEC_GZIP ? inflate_step : zstd_step)(stream, out + *size, step, &made, err));
        if (is_drained && made == 0 && stream->in_member) return read_fail(err, "Its compressed data is cut short.");
        *size += made;
    }
    return FS_OK;
}
