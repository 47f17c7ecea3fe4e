#include "formats/parquet/delta.h"

#include "data/padded_string.h"
#include "formats/parquet/bit_packing.h"
#include "io/file.h"

typedef struct Integers {
    char *values;
    size_t width;
    uint32_t count, filled;
    uint64_t last; /* sums wrap, as the format says */
} Integers;

static FsStatus fail_corrupt(FsError *err) { return read_fail(err, "A delta-encoded page is corrupt."); }

static FS_ALWAYS_INLINE void add_deltas(Integers *integers, size_t width, const uint8_t *packed, uint32_t bits,
                                        uint64_t min_delta, uint32_t count) {
    char *out = integers->values + integers->filled * width;
    uint64_t value = integers->last;
    for (size_t i = 0; i < count; i++) {
        value += min_delta + unpack_wide(packed, i * bits, bits);
        memcpy(out + i * width, &value, width);
    }
    integers->last = value;
    integers->filled += count;
}

/* A block is its least delta, a bit width for each miniblock, then the miniblocks that are needed. */
static void read_block(Thrift *in, uint64_t miniblock_count, uint64_t miniblock_values, Integers *integers) {
    uint64_t min_delta = (uint64_t)thrift_zigzag(in);
    Bytes widths = thrift_take(in, miniblock_count);
    for (size_t i = 0; i < widths.size && integers->filled < integers->count; i++) {
        uint32_t bits = (uint8_t)widths.data[i];
        uint32_t count = (uint32_t)FS_MIN(miniblock_values, (uint64_t)(integers->count - integers->filled));
        uint64_t padded_size = miniblock_values * bits / 8, size = FS_MIN(padded_size, thrift_remaining(in));
        if (bits > 64 || (uint64_t)count * bits > size * 8) thrift_fail(in);
        if (in->failed) return;
        const uint8_t *packed = (const uint8_t *)thrift_take(in, size).data;
        if (integers->width == 4)
            add_deltas(integers, 4, packed, bits, min_delta, count);
        else
            add_deltas(integers, 8, packed, bits, min_delta, count);
    }
}

static FsStatus read_integers(Arena *arena, Thrift *in, size_t width, uint32_t max_count, Integers *out, FsError *err) {
    uint64_t block_values = thrift_varint(in), miniblock_count = thrift_varint(in), count = thrift_varint(in);
    uint64_t first = (uint64_t)thrift_zigzag(in);
    if (in->failed || count > max_count || block_values == 0 || block_values > INT32_MAX || miniblock_count == 0 ||
        miniblock_count > block_values || block_values % (8 * miniblock_count) != 0 ||
        count > 1 + block_values * thrift_remaining(in))
        return fail_corrupt(err);
    *out = (Integers){.width = width, .count = (uint32_t)count, .filled = 1, .last = first};
    FS_TRY(arena_try_alloc(arena, (count + 1) * width, &out->values, err));
    memcpy(out->values, &first, width);
    while (out->filled < count && !in->failed) read_block(in, miniblock_count, block_values / miniblock_count, out);
    return in->failed ? fail_corrupt(err) : FS_OK;
}

FsStatus delta_expand_integers(Arena *arena, Bytes data, size_t width, uint32_t max_count, Bytes *out, FsError *err) {
    Thrift in = thrift_make(data.data, data.size);
    Integers integers;
    FS_TRY(read_integers(arena, &in, width, max_count, &integers, err));
    *out = (Bytes){integers.values, integers.count * width};
    return FS_OK;
}

/* Puts before each suffix the first bytes of the value before it. */
static FsStatus prepend_prefixes(Arena *arena, const uint32_t *prefixes, StringView *views, uint32_t count,
                                 FsError *err) {
    uint64_t total = 0;
    for (uint64_t i = 0, previous_size = 0; i < count; i++) {
        if (prefixes[i] > previous_size) return fail_corrupt(err);
        previous_size = (uint64_t)prefixes[i] + views[i].size;
        total += previous_size;
    }
    char *text;
    FS_TRY(arena_try_alloc(arena, total, &text, err));
    const char *previous = text;
    for (uint32_t i = 0; i < count; i++) {
        memcpy(text, previous, prefixes[i]);
        memcpy(text + prefixes[i], string_data(&views[i]), views[i].size);
        views[i] = string_borrow_padded(text, prefixes[i] + views[i].size);
        previous = text;
        text += views[i].size;
    }
    return FS_OK;
}

FsStatus delta_expand_strings(Arena *arena, Bytes data, bool has_prefixes, uint32_t max_count, Bytes *out,
                              FsError *err) {
    Thrift in = thrift_make(data.data, data.size);
    Integers prefixes = {0}, sizes;
    if (has_prefixes) FS_TRY(read_integers(arena, &in, sizeof(uint32_t), max_count, &prefixes, err));
    FS_TRY(read_integers(arena, &in, sizeof(uint32_t), max_count, &sizes, err));
    if (has_prefixes && prefixes.count != sizes.count) return fail_corrupt(err);
    StringView *views;
    FS_TRY(arena_try_alloc(arena, sizes.count * sizeof(StringView), &views, err));
    for (uint32_t i = 0; i < sizes.count; i++) {
        Bytes text = thrift_take(&in, ((const uint32_t *)sizes.values)[i]);
        if (in.failed) return fail_corrupt(err);
        views[i] = string_borrow_padded(text.data, (uint32_t)text.size);
    }
    *out = (Bytes){(const char *)views, sizes.count * sizeof(StringView)};
    return has_prefixes ? prepend_prefixes(arena, (const uint32_t *)prefixes.values, views, sizes.count, err) : FS_OK;
}
