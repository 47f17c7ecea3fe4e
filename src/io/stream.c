#include "io/stream.h"

#include <bzlib.h>
#include <isa-l/igzip_lib.h>
#include <lz4.h>
#include <snappy-c.h>
#include <strings.h>
#include <zstd.h>

#include "io/remote.h"

enum { FETCH_BYTES = 128 << 10, MAX_STEP_BYTES = 1 << 30 };

const char *stream_codec_extension(StreamCodec codec) {
    return (const char *const[]){"", ".gz", ".deflate", ".zst", ".bz2", ".snappy", ".lz4"}[codec];
}

StreamCodec stream_codec_of(const char *path) {
    const char *extension = strrchr(path, '.');
    if (!extension) return STREAM_PLAIN;
    for (StreamCodec codec = STREAM_GZIP; codec < STREAM_CODEC_COUNT; codec++)
        if (strcasecmp(extension, stream_codec_extension(codec)) == 0) return codec;
    if (strcasecmp(extension, ".gzip") == 0) return STREAM_GZIP;
    return strcasecmp(extension, ".zstd") == 0 ? STREAM_ZSTD : STREAM_PLAIN;
}

void stream_start(InputStream *stream, const File *file, uint64_t offset, uint64_t expected_end) {
    *stream = (InputStream){stream->decompressor,
                            stream->bzip2,
                            stream->stored,
                            stream->block,
                            stream->expanded,
                            file,
                            stream_codec_of(file->info.path),
                            offset,
                            expected_end};
}

static FsStatus read_file(InputStream *stream, char *out, size_t wanted, size_t *size, FsError *err) {
    *size = FS_MIN(wanted, stream->file->info.size_bytes - stream->file_offset);
    stream->file_offset += *size;
    return *size ? file_read_at(stream->file, stream->file_offset - *size, out, *size, err) : FS_OK;
}

/* Leaves nothing unread only at the end of the file. */
static FsStatus fetch(InputStream *stream, FsError *err) {
    if (stream->unread.size > 0) return FS_OK;
    uint64_t end = FS_MIN(stream->expected_end, stream->file->info.size_bytes), wanted = FETCH_BYTES;
    if (stream->file->remote && end > stream->file_offset) {
        file_read_ahead(stream->file, stream->file_offset, end);
        wanted = FS_MIN(end - stream->file_offset, wanted);
    }
    FS_TRY(buffer_reserve(stream->decompressor.arena, &stream->stored, wanted, err));
    stream->unread.data = stream->stored.data;
    return read_file(stream, stream->stored.data, wanted, &stream->unread.size, err);
}

static size_t take_bytes(Bytes *source, char *out, size_t wanted) {
    size_t size = FS_MIN(wanted, source->size);
    memcpy(out, source->data, size);
    *source = (Bytes){source->data + size, source->size - size};
    return size;
}

static FsStatus read_stored(InputStream *stream, char *out, size_t wanted, size_t *size, FsError *err) {
    for (*size = 0; *size < wanted; *size += take_bytes(&stream->unread, out + *size, wanted - *size)) {
        FS_TRY(fetch(stream, err));
        if (stream->unread.size == 0) break;
    }
    return FS_OK;
}

static FsStatus fail_cut_short(FsError *err) { return read_fail(err, "Its compressed data is cut short."); }

/* The inflater reads ahead, into the next member. */
static void give_back(InputStream *stream, size_t size) {
    if (size <= (size_t)(stream->unread.data - stream->stored.data)) {
        stream->unread = (Bytes){stream->unread.data - size, stream->unread.size + size};
    } else {
        stream->file_offset -= stream->unread.size + size;
        stream->unread.size = 0;
    }
}

static FsStatus inflate_step(InputStream *stream, char *out, size_t wanted, size_t *made, FsError *err) {
    struct inflate_state *state =
        stream->in_member ? stream->decompressor.gzip : decompressor_gzip(&stream->decompressor);
    if (!stream->in_member && stream->codec == STREAM_DEFLATE) state->crc_flag = ISAL_ZLIB;
    state->next_in = (uint8_t *)stream->unread.data;
    state->avail_in = (uint32_t)stream->unread.size;
    state->next_out = (uint8_t *)out;
    state->avail_out = (uint32_t)wanted;
    if (isal_inflate(state) != ISAL_DECOMP_OK) return read_fail(err, "Its gzip data is corrupt.");
    stream->unread = (Bytes){(const char *)state->next_in, state->avail_in};
    stream->in_member = state->block_state != ISAL_BLOCK_FINISH;
    *made = wanted - state->avail_out;
    if (!stream->in_member) give_back(stream, (size_t)state->read_in_length / 8);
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

typedef struct Bzip2Decoder {
    bz_stream state;
} Bzip2Decoder;

/* Does nothing to a decoder that has not begun. */
static void end_bzip2(void *decoder) { BZ2_bzDecompressEnd(&((Bzip2Decoder *)decoder)->state); }

static FsStatus bzip2_step(InputStream *stream, char *out, size_t wanted, size_t *made, FsError *err) {
    if (!stream->bzip2) {
        stream->bzip2 = arena_new(stream->decompressor.arena, Bzip2Decoder);
        arena_defer(stream->decompressor.arena, end_bzip2, stream->bzip2);
    }
    bz_stream *state = &stream->bzip2->state;
    if (!stream->in_member) {
        end_bzip2(stream->bzip2);
        if (BZ2_bzDecompressInit(state, 0, 0) != BZ_OK)
            return read_fail(err, "There is no memory for a bzip2 decoder.");
    }
    state->next_in = (char *)stream->unread.data;
    state->avail_in = (unsigned)stream->unread.size;
    state->next_out = out;
    state->avail_out = (unsigned)wanted;
    int result = BZ2_bzDecompress(state);
    if (result != BZ_OK && result != BZ_STREAM_END) return read_fail(err, "Its bzip2 data is corrupt.");
    stream->unread = (Bytes){state->next_in, state->avail_in};
    stream->in_member = result == BZ_OK;
    *made = wanted - state->avail_out;
    return FS_OK;
}

static FsStatus read_length(InputStream *stream, uint32_t *length, FsError *err) {
    size_t size;
    FS_TRY(read_stored(stream, (char *)length, sizeof(*length), &size, err));
    if (size < sizeof(*length)) return fail_cut_short(err);
    *length = __builtin_bswap32(*length);
    return *length <= MAX_STEP_BYTES ? FS_OK : read_fail(err, "It is not compressed in Hadoop's framing.");
}

/* A frame is its decompressed length, then blocks, each behind its compressed length. */
static FsStatus expand_block(InputStream *stream, FsError *err) {
    Arena *arena = stream->decompressor.arena;
    uint32_t stored;
    size_t size;
    FS_TRY(read_length(stream, &stored, err));
    if (stored > stream->file->info.size_bytes) return fail_cut_short(err);
    size_t made = FS_MIN(stream->frame_bytes, codec_max_output(CODEC_LZ4, stored));
    FS_TRY(buffer_reserve(arena, &stream->block, stored, err));
    FS_TRY(buffer_reserve(arena, &stream->expanded, made, err));
    FS_TRY(read_stored(stream, stream->block.data, stored, &size, err));
    if (size < stored) return fail_cut_short(err);
    if (stream->codec == STREAM_LZ4)
        made = (size_t)LZ4_decompress_safe(stream->block.data, stream->expanded.data, (int)stored, (int)made);
    else if (snappy_uncompress(stream->block.data, stored, stream->expanded.data, &made) != SNAPPY_OK)
        made = SIZE_MAX;
    if (made > stream->frame_bytes) return read_fail(err, "Its compressed data is corrupt.");
    stream->frame_bytes -= (uint32_t)made;
    stream->unread_block = (Bytes){stream->expanded.data, made};
    return FS_OK;
}

static FsStatus hadoop_step(InputStream *stream, char *out, size_t wanted, size_t *made, FsError *err) {
    if (!stream->in_member) FS_TRY(read_length(stream, &stream->frame_bytes, err));
    if (stream->unread_block.size == 0 && stream->frame_bytes > 0) FS_TRY(expand_block(stream, err));
    *made = stream->unread_block.size ? take_bytes(&stream->unread_block, out, wanted) : 0;
    stream->in_member = stream->unread_block.size > 0 || stream->frame_bytes > 0;
    return FS_OK;
}

FsStatus stream_read(InputStream *stream, char *out, size_t wanted, size_t *size, FsError *err) {
    static FsStatus (*const steps[])(InputStream *, char *, size_t, size_t *, FsError *) = {
        NULL, inflate_step, inflate_step, zstd_step, bzip2_step, hadoop_step, hadoop_step};
    if (stream->codec == STREAM_PLAIN)
        return (!stream->file->remote ? read_file : read_stored)(stream, out, wanted, size, err);
    for (*size = 0; *size < wanted;) {
        FS_TRY(fetch(stream, err));
        bool is_drained = stream->unread.size == 0;
        if (is_drained && !stream->in_member) break;
        size_t made;
        FS_TRY(steps[stream->codec](stream, out + *size, FS_MIN(wanted - *size, (size_t)MAX_STEP_BYTES), &made, err));
        stream->is_cut_short = is_drained && made == 0 && stream->in_member;
        if (stream->is_cut_short) return fail_cut_short(err);
        *size += made;
    }
    return FS_OK;
}
