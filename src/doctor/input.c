#include "doctor/input.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "doctor/syntax.h"

#define LZ4_MAGIC "LZ4Block"

enum { MAGIC_BYTES = sizeof(LZ4_MAGIC) - 1, MAX_LZ4_BLOCK_BYTES = 32 << 20, LZ4_METHOD_RAW = 0x10 };

/* lz4-java writes this before each block. */
typedef struct __attribute__((packed)) Lz4Header {
    char magic[MAGIC_BYTES];
    uint8_t method_and_level;
    uint32_t stored_bytes, original_bytes, checksum;
} Lz4Header;

Input input_of_text(Arena *arena, Bytes text) { return (Input){arena, text, -1}; }

static size_t take(Bytes *source, char *out, size_t wanted) {
    Bytes taken = bytes_before(*source, FS_MIN(wanted, source->size));
    *source = bytes_from(*source, taken.size);
    return (size_t)(bytes_write(out, taken) - out);
}

static void stop(Input *input, const char *reason) {
    if (!input->damage) input->damage = arena_string(input->arena, bytes_of(reason));
}

static size_t read_stored(Input *input, char *out, size_t wanted) {
    size_t size = take(&input->unread, out, wanted), more = 0;
    if (input->damage) return size;
    if (input->file.is_open) {
        FsError error;
        if (stream_read(&input->stream, out + size, wanted - size, &more, &error) == FS_OK) return size + more;
        stop(input, error.message);
        return input->stream.codec == STREAM_PLAIN ? size : size + more;
    }
    while (input->descriptor >= 0 && size < wanted) {
        ssize_t count = read(input->descriptor, out + size, wanted - size);
        if (count < 0 && errno == EINTR) continue;
        if (count < 0) stop(input, arena_printf(input->arena, "%s.", strerror(errno)));
        if (count <= 0) input->descriptor = -1;
        size += (size_t)FS_MAX(count, 0);
    }
    return size;
}

static FsStatus read_exactly(Input *input, Buffer *buffer, size_t size, FsError *err) {
    FS_TRY(buffer_reserve(input->arena, buffer, size, err));
    return read_stored(input, buffer->data, size) == size ? FS_OK : read_fail(err, "Its compressed data is cut short.");
}

static FsStatus expand_lz4_block(Input *input, Lz4Header header, FsError *err) {
    if (memcmp(header.magic, LZ4_MAGIC, MAGIC_BYTES) != 0 || header.stored_bytes > MAX_LZ4_BLOCK_BYTES ||
        header.original_bytes > MAX_LZ4_BLOCK_BYTES)
        return read_fail(err, "Its LZ4 data is corrupt.");
    FS_TRY(read_exactly(input, &input->stored, header.stored_bytes, err));
    FS_TRY(buffer_reserve(input->arena, &input->expanded, header.original_bytes, err));
    Codec codec = (header.method_and_level & 0xF0) == LZ4_METHOD_RAW ? CODEC_NONE : CODEC_LZ4;
    FS_TRY(decompress_block(&input->stream.decompressor, codec, (Bytes){input->stored.data, header.stored_bytes},
                            input->expanded.data, header.original_bytes, err));
    input->unread_block = (Bytes){input->expanded.data, header.original_bytes};
    return FS_OK;
}

static bool next_lz4_block(Input *input) {
    Lz4Header header;
    FsError error;
    size_t size = read_stored(input, (char *)&header, sizeof(header));
    if (size == sizeof(header) && expand_lz4_block(input, header, &error) == FS_OK) return true;
    if (size > 0) stop(input, size == sizeof(header) ? error.message : "Its compressed data is cut short.");
    return false;
}

size_t input_read(Input *input, char *out, size_t wanted) {
    if (!input->is_lz4) return read_stored(input, out, wanted);
    size_t size = 0;
    while (size < wanted && (input->unread_block.size > 0 || next_lz4_block(input)))
        size += take(&input->unread_block, out + size, wanted - size);
    return size;
}

/* Goes by the first bytes, since a log's name may end in ".inprogress". */
static FsStatus choose_codec(Input *input, FsError *err) {
    char *start = arena_alloc(input->arena, MAGIC_BYTES);
    Bytes magic = {start, read_stored(input, start, MAGIC_BYTES)};
    input->unread = magic;
    input->is_lz4 = text_is(magic, LZ4_MAGIC);
    if (text_starts(magic, "\x82SNAPPY") || text_starts(magic, "ZV\x01"))
        return read_fail(err, "Snappy and LZF are not supported. Set spark.eventLog.compression.codec to zstd or lz4.");
    bool is_zstd = text_starts(magic, "\x28\xB5\x2F\xFD");
    if (!is_zstd && !text_starts(magic, "\x1F\x8B")) return FS_OK;
    if (!input->file.is_open) return read_fail(err, "It is compressed. Give the file's path, or decompress it first.");
    input->unread.size = 0;
    stream_start(&input->stream, &input->file, 0, input->file.info.size_bytes);
    input->stream.codec = is_zstd ? STREAM_ZSTD : STREAM_GZIP;
    return FS_OK;
}

static void close_file(void *file) { file_close(file); }

FsStatus input_open(Arena *arena, const char *path, Input **out, FsError *err) {
    Input *input = *out = arena_new(arena, Input);
    *input = (Input){arena, .stream = stream_make(arena)};
    struct stat status;
    input->descriptor =
        strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);
    if (input->descriptor < 0) return read_fail(err, "%s.", strerror(errno));
    File *owner = arena_new(arena, File);
    *owner = (File){{path}, input->descriptor, true};
    arena_defer(arena, close_file, owner);
    if (fstat(input->descriptor, &status) == 0 && S_ISREG(status.st_mode) &&
        lseek(input->descriptor, 0, SEEK_CUR) == 0) {
        input->file = *owner;
        input->file.info.size_bytes = (uint64_t)status.st_size;
        stream_start(&input->stream, &input->file, 0, input->file.info.size_bytes);
        input->stream.codec = STREAM_PLAIN;
    }
    return choose_codec(input, err);
}
