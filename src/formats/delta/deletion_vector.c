/* A Roaring bitmap cuts numbers into containers by their upper 16 bits. Each is a sorted array, a plain bitmap or a
 * list of runs; see github.com/RoaringBitmap/RoaringFormatSpec. A scan wants one plain bitmap. */
#include "formats/delta/deletion_vector.h"

#include <isa-l/crc.h>

enum {
    NATIVE_MAGIC = 1681511376,
    PORTABLE_MAGIC = 1681511377,
    COOKIE_WITHOUT_RUNS = 12346,
    COOKIE_WITH_RUNS = 12347,
    CONTAINER_BITS = 1 << 16,
    MAX_ARRAY_COUNT = 4096,
    FEWEST_WITH_OFFSETS = 4,
    UUID_CHARACTERS = 20,
};

#define vector_fail(err, cause) read_fail(err, "Its deletion vector " cause)

typedef struct Input {
    Bytes rest;
    bool failed;
} Input;

/* NULL past the end. */
static const char *take(Input *in, size_t size) {
    in->failed |= size > in->rest.size;
    if (in->failed) return NULL;
    in->rest = (Bytes){in->rest.data + size, in->rest.size - size};
    return in->rest.data - size;
}

static uint32_t take_number(Input *in, size_t size) {
    uint32_t value = 0;
    const char *bytes = take(in, size);
    if (bytes) memcpy(&value, bytes, size);
    return value;
}

static void decode_container(Input *in, bool has_runs, uint32_t count, uint64_t *bits) {
    if (!has_runs && count > MAX_ARRAY_COUNT) {
        const char *plain = take(in, CONTAINER_BITS / 8);
        if (plain) memcpy(bits, plain, CONTAINER_BITS / 8);
        return;
    }
    for (uint32_t left = has_runs ? take_number(in, 2) : count, least = 0; left > 0 && !in->failed; left--) {
        uint32_t first = take_number(in, 2), last = first + (has_runs ? take_number(in, 2) : 0);
        in->failed |= first < least || last >= CONTAINER_BITS;
        for (least = first; least <= last && !in->failed; least++) bitmap_set(bits, least);
    }
}

static FsStatus decode_bitmap(Arena *arena, Input *in, DeletedRows *out, FsError *err) {
    uint32_t cookie = take_number(in, 4);
    bool may_have_runs = (cookie & 0xFFFF) == COOKIE_WITH_RUNS;
    in->failed |= !may_have_runs && cookie != COOKIE_WITHOUT_RUNS;
    size_t count = may_have_runs ? (cookie >> 16) + 1 : take_number(in, 4);
    const char *run_flags = may_have_runs ? take(in, (count + 7) / 8) : NULL;
    Input headers = {{take(in, 4 * count), 4 * count}};
    if (!may_have_runs || count >= FEWEST_WITH_OFFSETS) take(in, 4 * count);
    if (in->failed || count == 0) return FS_OK;
    uint32_t last_key = take_number(&(Input){{headers.rest.data + 4 * (count - 1), 2}}, 2);
    uint64_t *bits, bit_count = (last_key + UINT64_C(1)) * CONTAINER_BITS;
    FS_TRY(arena_try_alloc(arena, bit_count / 8, &bits, err));
    memset(bits, 0, bit_count / 8);
    for (size_t i = 0, least_key = 0; i < count && !in->failed; i++) {
        size_t key = take_number(&headers, 2);
        uint32_t member_count = take_number(&headers, 2) + 1;
        in->failed |= key < least_key || key > last_key;
        least_key = key + 1;
        if (!in->failed)
            decode_container(in, run_flags && (uint8_t)run_flags[i / 8] >> (i % 8) & 1, member_count,
                             bits + key * (CONTAINER_BITS / 64));
    }
    *out = (DeletedRows){bits, bit_count};
    return FS_OK;
}

/* The array has a bitmap for each value of the upper 32 bits. */
FsStatus deleted_rows_decode(Arena *arena, Bytes bytes, DeletedRows *out, FsError *err) {
    Input in = {bytes};
    *out = (DeletedRows){0};
    uint32_t magic = take_number(&in, 4), count = take_number(&in, 4);
    bool is_portable = magic == PORTABLE_MAGIC;
    if (!is_portable && magic != NATIVE_MAGIC) return vector_fail(err, "has an unknown format.");
    if (is_portable) in.failed |= take_number(&in, 4) != 0;
    uint32_t key_or_size = count > 0 ? take_number(&in, 4) : 0;
    if (!in.failed && (count > 1 || (is_portable && key_or_size > 0)))
        return fs_unsupported(err, "A deletion vector for a file of over 2^32 rows");
    if (count > 0) FS_TRY(decode_bitmap(arena, &in, out, err));
    return in.failed ? vector_fail(err, "is corrupt.") : FS_OK;
}

/* Z85: five characters for each four bytes. */
static bool z85_decode(Arena *arena, Bytes text, Bytes *out) {
    static const char digits[] =
        "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#";
    char *bytes = arena_alloc(arena, text.size);
    *out = (Bytes){bytes, text.size / 5 * 4};
    for (size_t group = 0; group < text.size / 5; group++) {
        uint32_t value = 0;
        for (size_t i = 0; i < 5; i++) {
            const char *digit = memchr(digits, text.data[5 * group + i], sizeof(digits) - 1);
            if (!digit) return false;
            value = value * 85 + (uint32_t)(digit - digits);
        }
        memcpy(bytes + 4 * group, &(uint32_t){__builtin_bswap32(value)}, 4);
    }
    return text.size % 5 == 0;
}

FsStatus deletion_vector_path(Arena *arena, const char *table, const DeletionVector *vector, const char **out,
                              FsError *err) {
    *out = NULL;
    if (!vector->storage || strcmp(vector->storage, "i") == 0) return FS_OK;
    if (strcmp(vector->storage, "p") == 0) return logged_path_resolve(arena, table, vector->location, out, err);
    size_t size = strlen(vector->location);
    Bytes uuid;
    if (strcmp(vector->storage, "u") != 0 || size < UUID_CHARACTERS ||
        !z85_decode(arena, (Bytes){vector->location + size - UUID_CHARACTERS, UUID_CHARACTERS}, &uuid))
        return vector_fail(err, "has a location that cannot be understood.");
    TextBuffer path = text_make(arena);
    text_printf(&path, "%s/%.*s%sdeletion_vector_", table, (int)(size - UUID_CHARACTERS), vector->location,
                size > UUID_CHARACTERS ? "/" : "");
    for (size_t i = 0; i < uuid.size; i++)
        text_printf(&path, "%s%02x", i == 4 || i == 6 || i == 8 || i == 10 ? "-" : "", (uint8_t)uuid.data[i]);
    text_puts(&path, ".bin");
    return path_resolve(arena, text_string(&path), out, err);
}

/* In a file, it lies between its size and its checksum, both big-endian. */
static FsStatus read_stored(Arena *scratch, const File *file, const DeletionVector *vector, Bytes *out, FsError *err) {
    size_t size = (size_t)vector->size_bytes, offset = (size_t)FS_MAX(vector->offset, 0);
    char *stored;
    if (offset + size + 8 > file->info.size_bytes) return read_fail(err, "It is cut short.");
    FS_TRY(arena_try_alloc(scratch, size + 8, &stored, err));
    FS_TRY(file_read_at(file, offset, stored, size + 8, err));
    Input in = {{stored, size + 8}};
    uint32_t stated_size = __builtin_bswap32(take_number(&in, 4));
    *out = (Bytes){take(&in, size), size};
    uint32_t checksum = __builtin_bswap32(take_number(&in, 4));
    if (stated_size == size && checksum == crc32_gzip_refl(0, (const unsigned char *)out->data, size)) return FS_OK;
    return read_fail(err, "Its size or checksum is wrong.");
}

static FsStatus fetch(Arena *scratch, const QueryContext *query, const char *table, const DeletionVector *vector,
                      Bytes *out, FsError *err) {
    const char *path;
    FS_TRY(deletion_vector_path(scratch, table, vector, &path, err));
    if (!path) return z85_decode(scratch, bytes_of(vector->location), out) ? FS_OK : vector_fail(err, "is corrupt.");
    File file = {0};
    FsStatus status = file_open(query, path, &file, err);
    if (status == FS_OK) status = read_stored(scratch, &file, vector, out, err);
    file_close(&file);
    if (status != FS_OK && !error_is_fatal(err))
        error_wrap(err, err->condition, "Cannot read its deletion vector in %s.", path_uri(scratch, path));
    return status;
}

FsStatus deletion_vector_load(Arena *arena, Arena *scratch, const QueryContext *query, const char *table,
                              const DeletionVector *vector, DeletedRows *out, FsError *err) {
    Bytes bytes;
    FS_TRY(fetch(scratch, query, table, vector, &bytes, err));
    FS_TRY(deleted_rows_decode(arena, bytes, out, err));
    if (bitmap_count(out->bits, out->bit_count) == (uint64_t)vector->cardinality) return FS_OK;
    return vector_fail(err, "does not have as many rows as the log says.");
}
