#include "formats/parquet/values.h"

#include "base/cpu.h"
#include "data/padded_string.h"
#include "formats/parquet/delta.h"

enum { LENGTH_BYTES = 4 };

size_t stored_width(const ValueFormat *format) {
    static const uint8_t widths[PHYSICAL_GROUP + 1] = {
        [PHYSICAL_INT32] = 4, [PHYSICAL_INT64] = 8, [PHYSICAL_INT96] = 12, [PHYSICAL_FLOAT] = 4, [PHYSICAL_DOUBLE] = 8};
    return format->physical == PHYSICAL_FIXED_BYTES ? format->fixed_bytes : widths[format->physical];
}

static FsStatus fail_short(FsError *err) { return read_fail(err, "A page holds fewer values than it should."); }

static ValueDecoder plain_decoder(const ValueFormat *format, Bytes data) {
    PhysicalType physical = format->physical;
    ValueLayout layout = physical == PHYSICAL_BOOLEAN                                     ? VALUES_BITS
                         : physical == PHYSICAL_BYTE_ARRAY                                ? VALUES_SIZED_BYTES
                         : physical == PHYSICAL_INT96 || physical == PHYSICAL_FIXED_BYTES ? VALUES_FIXED_BYTES
                                                                                          : VALUES_ARRAY;
    return (ValueDecoder){layout, data, stored_width(format)};
}

static FS_ALWAYS_INLINE void interleave_loop(char *restrict out, const char *streams, size_t width, size_t count) {
    for (size_t i = 0; i < count; i++)
        for (size_t byte = 0; byte < width; byte++) out[i * width + byte] = streams[byte * count + i];
}

FS_KERNEL(void, interleave, (char *restrict out, const char *streams, size_t width, size_t count),
          (out, streams, width, count)) {
    if (width == 4)
        interleave_loop(out, streams, 4, count);
    else if (width == 8)
        interleave_loop(out, streams, 8, count);
    else
        interleave_loop(out, streams, width, count);
}

static FsStatus open_streams(Arena *arena, const ValueFormat *format, Bytes data, ValueDecoder *out, FsError *err) {
    size_t width = stored_width(format);
    if (data.size % width != 0) return fail_short(err);
    char *plain;
    FS_TRY(arena_try_alloc(arena, data.size, &plain, err));
    interleave(plain, data.data, width, data.size / width);
    *out = plain_decoder(format, (Bytes){plain, data.size});
    return FS_OK;
}

static FsStatus open_codes(Bytes data, ValueDecoder *out, FsError *err) {
    Thrift in = thrift_make(data.data, data.size); /* empty if every entry is null */
    uint32_t width = thrift_byte(&in);
    if (width > 32) return read_fail(err, "Dictionary codes of %u bits are too wide.", width);
    *out = (ValueDecoder){VALUES_CODES, .runs = {in, width}};
    return FS_OK;
}

FsStatus values_open(Arena *arena, const ValueFormat *format, PageEncoding encoding, Bytes data, uint32_t max_count,
                     ValueDecoder *out, FsError *err) {
    PhysicalType physical = format->physical;
    *out = plain_decoder(format, data);
    if (encoding == PAGE_PLAIN_DICTIONARY || encoding == PAGE_RLE_DICTIONARY) return open_codes(data, out, err);
    if (encoding == PAGE_PLAIN || data.size == 0) return FS_OK;
    if (encoding == PAGE_RLE && physical == PHYSICAL_BOOLEAN && data.size >= LENGTH_BYTES) {
        Bytes runs = {data.data + LENGTH_BYTES, data.size - LENGTH_BYTES};
        *out = (ValueDecoder){VALUES_BOOLEAN_RUNS, .runs = hybrid_make(runs, 1)};
        return FS_OK;
    }
    if (encoding == PAGE_BYTE_STREAM_SPLIT && out->width > 0) return open_streams(arena, format, data, out, err);
    if (encoding == PAGE_DELTA_BINARY_PACKED && (physical == PHYSICAL_INT32 || physical == PHYSICAL_INT64))
        return delta_expand_integers(arena, data, out->width, max_count, &out->data, err);
    if ((encoding == PAGE_DELTA_LENGTH_BYTE_ARRAY || encoding == PAGE_DELTA_BYTE_ARRAY) &&
        physical >= PHYSICAL_BYTE_ARRAY) {
        *out = (ValueDecoder){VALUES_ARRAY, .width = sizeof(StringView)};
        return delta_expand_strings(arena, data, encoding == PAGE_DELTA_BYTE_ARRAY, max_count, &out->data, err);
    }
    return read_fail(err, "The encoding %u is unknown, or wrong for the column's type.", encoding);
}

static const char *take_fixed(ValueDecoder *decoder, uint32_t count) {
    size_t size = decoder->width * count;
    if (size > decoder->data.size - decoder->position) return NULL;
    decoder->position += size;
    return decoder->data.data + decoder->position - size;
}

static const void *read_array(ValueDecoder *decoder, Arena *scratch, uint32_t count) {
    const char *values = take_fixed(decoder, count);
    bool is_aligned = (uintptr_t)values % decoder->width == 0;
    return is_aligned ? values : arena_copy(scratch, values, decoder->width * count);
}

static const void *read_fixed_bytes(ValueDecoder *decoder, Arena *scratch, uint32_t count) {
    const char *values = take_fixed(decoder, count);
    if (!values) return NULL;
    StringView *views = arena_array(scratch, StringView, count);
    size_t width = decoder->width;
    for (size_t i = 0; i < count; i++) views[i] = string_borrow_padded(values + i * width, (uint32_t)width);
    return views;
}

static const void *read_sized_bytes(ValueDecoder *decoder, Arena *scratch, uint32_t count) {
    const char *data = decoder->data.data;
    size_t position = decoder->position, end = decoder->data.size;
    if (count > (end - position) / LENGTH_BYTES) return NULL;
    StringView *views = arena_array(scratch, StringView, count);
    for (size_t i = 0; i < count; i++) {
        uint32_t size;
        memcpy(&size, data + position, LENGTH_BYTES);
        if (position + LENGTH_BYTES + size > end) return NULL;
        views[i] = string_borrow_padded(data + position + LENGTH_BYTES, size);
        position += LENGTH_BYTES + (size_t)size;
    }
    decoder->position = position;
    return views;
}

static const void *read_codes(ValueDecoder *decoder, Arena *scratch, uint32_t count) {
    uint32_t *codes = arena_array(scratch, uint32_t, count);
    return hybrid_read(&decoder->runs, codes, count) ? codes : NULL;
}

static const void *read_bits(ValueDecoder *decoder, Arena *scratch, uint32_t count) {
    if (count > decoder->data.size * 8 - decoder->position) return NULL;
    uint32_t *bits = arena_array(scratch, uint32_t, count);
    unpack_bits(bits, (const uint8_t *)decoder->data.data, decoder->position, 1, count);
    decoder->position += count;
    return bits;
}

static const void *as_booleans(Arena *scratch, const uint32_t *bits, uint32_t count) {
    if (!bits) return NULL;
    uint8_t *restrict booleans = arena_array(scratch, uint8_t, count);
    for (size_t i = 0; i < count; i++) booleans[i] = (uint8_t)bits[i];
    return booleans;
}

FsStatus values_read(ValueDecoder *decoder, Arena *scratch, uint32_t count, const void **out, FsError *err) {
    switch (decoder->layout) {
    case VALUES_ARRAY: *out = read_array(decoder, scratch, count); break;
    case VALUES_FIXED_BYTES: *out = read_fixed_bytes(decoder, scratch, count); break;
    case VALUES_SIZED_BYTES: *out = read_sized_bytes(decoder, scratch, count); break;
    case VALUES_BITS: *out = as_booleans(scratch, read_bits(decoder, scratch, count), count); break;
    case VALUES_BOOLEAN_RUNS: *out = as_booleans(scratch, read_codes(decoder, scratch, count), count); break;
    case VALUES_CODES: *out = read_codes(decoder, scratch, count); break;
    }
    return *out ? FS_OK : fail_short(err);
}
