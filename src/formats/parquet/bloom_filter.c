#include "formats/parquet/bloom_filter.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "formats/parquet/thrift.h"

/* A long IN list would cost more reads than it saves. */
enum { BLOCK_WORDS = 8, HEADER_BYTES = 32, MAX_LOOK_UPS = 32 };

typedef struct BloomFilter {
    ValueFilter filter;
    const File *file;
    PhysicalType physical;
    uint64_t offset; /* of the header, and once that is read, of the blocks */
    uint32_t block_count, look_up_count;
    FsError ignored; /* a file that cannot be read fails when its rows are */
} BloomFilter;

/* Its size, and then the algorithm, hash and compression: unions of which we know the first members. */
static void read_header(BloomFilter *bloom) {
    char bytes[HEADER_BYTES];
    if (file_read_at(bloom->file, bloom->offset, bytes, sizeof(bytes), &bloom->ignored) != FS_OK) return;
    Thrift in = thrift_make(bytes, sizeof(bytes));
    uint32_t size_bytes = 0;
    for (ThriftField field = {0}; thrift_next_field(&in, &field);) {
        if (field.id == 1)
            size_bytes = thrift_count(&in, field);
        else if (thrift_choice(&in) != 1)
            return;
    }
    bloom->offset += sizeof(bytes) - thrift_remaining(&in);
    if (!in.failed) bloom->block_count = size_bytes / (BLOCK_WORDS * sizeof(uint32_t));
}

static uint64_t hash_of(PhysicalType physical, const Vector *value) {
    if (physical != PHYSICAL_BYTE_ARRAY)
        return XXH64(&(int64_t){(int64_t)vector_integer_at(value, 0)}, physical == PHYSICAL_INT32 ? 4 : 8, 0);
    Bytes bytes = vector_bytes_at(value, 0);
    return XXH64(bytes.data, bytes.size, 0);
}

static bool may_contain(ValueFilter *filter, const Vector *value) {
    static const uint32_t salts[BLOCK_WORDS] = {0x47b6137b, 0x44974d91, 0x8824ad5b, 0xa2b7289d,
                                                0x705495c7, 0x2df1424b, 0x9efc4947, 0x5c6bfb31};
    BloomFilter *bloom = (BloomFilter *)filter;
    if (bloom->look_up_count++ == 0) read_header(bloom);
    if (bloom->block_count == 0 || bloom->look_up_count > MAX_LOOK_UPS) return true;
    uint32_t block[BLOCK_WORDS];
    uint64_t hash = hash_of(bloom->physical, value), position = (hash >> 32) * bloom->block_count >> 32;
    if (file_read_at(bloom->file, bloom->offset + position * sizeof(block), block, sizeof(block), &bloom->ignored) !=
        FS_OK)
        return true;
    for (int i = 0; i < BLOCK_WORDS; i++)
        if (!(block[i] >> ((uint32_t)hash * salts[i] >> 27) & 1)) return false;
    return true;
}

ValueFilter *bloom_filter_new(Arena *arena, const File *file, uint64_t offset, const Conversion *conversion) {
    PhysicalType physical = conversion->from.physical;
    bool is_hashed = physical == PHYSICAL_INT32 || physical == PHYSICAL_INT64 || physical == PHYSICAL_BYTE_ARRAY;
    bool keeps_value =
        conversion->kind == CONVERT_NONE || (conversion->kind == CONVERT_INTEGER && type_is_integral(conversion->to));
    if (offset == 0 || offset > file->info.size_bytes || !is_hashed || !keeps_value || !conversion->keeps_order)
        return NULL;
    BloomFilter *bloom = arena_new(arena, BloomFilter);
    *bloom = (BloomFilter){{may_contain}, file, physical, offset};
    return &bloom->filter;
}
