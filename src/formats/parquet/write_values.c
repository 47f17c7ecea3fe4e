/* Values and levels as pages hold them, and the statistics of values. */
#include <math.h>

#include "base/cpu.h"
#include "data/calendar.h"
#include "data/compare.h"
#include "formats/parquet/writer.h"

enum { GROUP = 8, MIN_REPEATS = 32, MAX_BOUND_BYTES = 1024, JULIAN_DAY_OF_EPOCH = 2440588 };

/* Stores whole words, so it writes up to 8 bytes past its result. */
static FS_ALWAYS_INLINE void pack_group(char *out, const uint32_t *values, uint32_t width) {
    uint64_t word = 0;
#pragma GCC unroll 8
    for (uint32_t i = 0, bits = 0; i < GROUP; i++) {
        word |= (uint64_t)values[i] << bits;
        if ((bits += width) < 64 && i + 1 < GROUP) continue;
        memcpy(out, &word, sizeof(word));
        if (bits < 64) break;
        out += sizeof(word);
        word = (uint64_t)values[i] >> (width - (bits -= 64));
        if (i + 1 == GROUP) memcpy(out, &word, sizeof(word));
    }
}

static FS_ALWAYS_INLINE void pack_loop(char *restrict out, const uint32_t *values, size_t count, uint32_t width) {
    for (size_t i = 0; i < count; i++) pack_group(out + i * width, values + i * GROUP, width);
}

/* The usual widths get a loop each, with constant shifts. */
static void pack_groups(char *restrict out, const uint32_t *values, size_t count, uint32_t width) {
    enum { USUAL_WIDTHS = 16 };
#pragma GCC unroll 16
    for (uint32_t usual = 1; usual <= USUAL_WIDTHS; usual++)
        if (width == usual) pack_loop(out, values, count, usual);
    if (width > USUAL_WIDTHS) pack_loop(out, values, count, width);
}

static void write_packed(TextBuffer *out, const uint32_t *values, uint32_t count, uint32_t width) {
    if (count == 0) return;
    uint32_t whole = count / GROUP, group_count = (count + GROUP - 1) / GROUP, rest[GROUP] = {0};
    put_varint(out, group_count << 1 | 1);
    char *packed = text_extend(out, (size_t)group_count * width + sizeof(uint64_t));
    out->size -= sizeof(uint64_t);
    pack_groups(packed, values, whole, width);
    memcpy(rest, values + whole * GROUP, count % GROUP * sizeof(uint32_t));
    pack_groups(packed + (size_t)whole * width, rest, group_count - whole, width);
}

static FS_ALWAYS_INLINE bool all_equal(const uint32_t *values, uint32_t value) {
    uint32_t differences = 0;
    for (int i = 0; i < MIN_REPEATS; i++) differences |= values[i] ^ value;
    return differences == 0;
}

/* Finds the next repeated run that begins on a whole group, or else the end. */
FS_KERNEL(Span, find_repeats, (const uint32_t *values, uint32_t from, uint32_t count), (values, from, count)) {
    while (from + MIN_REPEATS <= count && !all_equal(values + from, values[from])) from += MIN_REPEATS;
    if (from + MIN_REPEATS > count) return (Span){count, 0};
    uint32_t end = from + MIN_REPEATS;
    while (end + MIN_REPEATS <= count && all_equal(values + end, values[from])) end += MIN_REPEATS;
    while (end < count && values[end] == values[from]) end++;
    return (Span){from, end - from};
}

void hybrid_write_repeats(TextBuffer *out, uint32_t value, uint32_t count, uint32_t width) {
    put_varint(out, (uint64_t)count << 1);
    text_append(out, (Bytes){(const char *)&value, (width + 7) / 8});
}

void hybrid_write(TextBuffer *out, const uint32_t *values, uint32_t count, uint32_t width) {
    for (uint32_t done = 0; done < count;) {
        Span repeats = find_repeats(values, done, count);
        write_packed(out, values + done, repeats.offset - done, width);
        if (repeats.length > 0) hybrid_write_repeats(out, values[repeats.offset], repeats.length, width);
        done = repeats.offset + repeats.length;
    }
}

static FsStatus write_strings(TextBuffer *out, const StringView *views, uint32_t count, FsError *err) {
    size_t size = 0;
    for (uint32_t i = 0; i < count; i++) size += sizeof(uint32_t) + views[i].size;
    if (out->size + size > MAX_PAGE_BYTES)
        return fs_unsupported(err, "Writing %u strings of %zu bytes in all", count, size);
    char *next = text_extend(out, size + sizeof(StringView));
    out->size -= sizeof(StringView);
    for (const StringView *view = views; view < views + count; next += sizeof(uint32_t) + view++->size) {
        memcpy(next, view, sizeof(*view)); /* a view begins as its plain form does */
        if (view->size > STRING_INLINE_BYTES) memcpy(next + sizeof(uint32_t), view->pointer, view->size);
    }
    return FS_OK;
}

static void write_int96(char *out, int64_t micros) {
    int64_t day = floor_div(micros, MICROS_PER_DAY);
    uint64_t nanos = ((uint64_t)micros - (uint64_t)day * MICROS_PER_DAY) * 1000;
    memcpy(out, &nanos, sizeof(nanos));
    memcpy(out + sizeof(nanos), &(int32_t){(int32_t)(day + JULIAN_DAY_OF_EPOCH)}, sizeof(int32_t));
}

FsStatus plain_write(TextBuffer *out, const ValueFormat *format, const Vector *values, FsError *err) {
    static const uint8_t widths[] = {1, 4, 8, 12, 4, 8};
    size_t count = values->length;
    Layout layout = values->type->layout;
    if (count == 0) return FS_OK;
    if (format->physical == PHYSICAL_BYTE_ARRAY) return write_strings(out, values->values, values->length, err);
    size_t width = format->physical == PHYSICAL_FIXED_BYTES ? format->fixed_bytes : widths[format->physical];
    char *next = text_extend(out, count * width);
    if (format->physical == PHYSICAL_FIXED_BYTES) {
        for (const char *value = values->values; count-- > 0; value += sizeof(Int128))
            for (size_t i = width; i-- > 0;) *next++ = value[i];
    } else if (format->physical == PHYSICAL_INT96) {
        for (size_t i = 0; i < count; i++) write_int96(next + i * width, ((const int64_t *)values->values)[i]);
    } else if (format->unit == TIME_MILLIS) {
        for (size_t i = 0; i < count; i++)
            memcpy(next + i * width, &(int64_t){floor_div(((const int64_t *)values->values)[i], 1000)},
                   sizeof(int64_t));
    } else if (width == layout_width(layout)) {
        memcpy(next, values->values, count * width);
    } else {
        for (size_t i = 0; i < count; i++)
            memcpy(next + i * width, &(int32_t){(int32_t)integer_load(layout, values->values, i)}, sizeof(int32_t));
    }
    return FS_OK;
}

static void include_row(Arena *arena, Extremes *extremes, const Vector *values, uint32_t row) {
    if (!extremes->min || value_compare(values, row, extremes->min, 0) < 0)
        extremes->min = vector_slice(arena, values, row, 1);
    if (!extremes->max || value_compare(values, row, extremes->max, 0) > 0)
        extremes->max = vector_slice(arena, values, row, 1);
}

/* Integers in the order of the floating values, which a vector loop can compare. */
static FS_ALWAYS_INLINE int64_t in_value_order(int64_t bits) { return bits ^ (int64_t)((uint64_t)(bits >> 63) >> 1); }

FS_KERNEL(Bounds, floating_bounds, (const void *values, size_t count, bool is_float), (values, count, is_float)) {
    int64_t min = INT64_MAX, max = INT64_MIN, bits;
    for (size_t i = 0; i < count; i++) {
        double value = is_float ? ((const float *)values)[i] : ((const double *)values)[i];
        memcpy(&bits, &value, sizeof(bits));
        min = FS_MIN(min, in_value_order(bits));
        max = FS_MAX(max, in_value_order(bits));
    }
    return (Bounds){true, in_value_order(min), in_value_order(max)};
}

static void include_floating(Arena *arena, Extremes *extremes, const Type *type, int64_t bits) {
    double value;
    memcpy(&value, &bits, sizeof(value));
    extremes->has_nan |= isnan(value);
    include_row(arena, extremes, vector_of_floating(arena, type, value), 0);
}

void extremes_include(Arena *arena, Extremes *extremes, const Vector *values) {
    const Type *type = values->type;
    if (values->length == 0) return;
    if (type->layout <= LAYOUT_INT64) {
        Bounds bounds = vector_bounds(&(Vector){type, .length = values->length, .values = values->values});
        include_row(arena, extremes, vector_of_integer(arena, type, bounds.min), 0);
        include_row(arena, extremes, vector_of_integer(arena, type, bounds.max), 0);
    } else if (type_is_floating(type)) {
        Bounds bounds = floating_bounds(values->values, values->length, type->kind == TYPE_FLOAT);
        include_floating(arena, extremes, type, bounds.min);
        include_floating(arena, extremes, type, bounds.max);
    } else if (type->layout == LAYOUT_STRING) {
        const StringView *views = values->values;
        uint32_t least = 0, greatest = 0;
        for (uint32_t row = 1; row < values->length; row++) {
            if (string_compare(&views[row], &views[least]) < 0) least = row;
            if (string_compare(&views[row], &views[greatest]) > 0) greatest = row;
        }
        include_row(arena, extremes, values, least);
        include_row(arena, extremes, values, greatest);
    } else {
        for (uint32_t row = 0; row < values->length; row++) include_row(arena, extremes, values, row);
    }
}

/* The format asks that a bound of zero cover both zeros. */
static FsStatus write_bound(Arena *arena, const Vector *value, double zero, const ValueFormat *format, Bytes *out,
                            FsError *err) {
    if (type_is_floating(value->type) && vector_floating_at(value, 0) == 0)
        value = vector_of_floating(arena, value->type, zero);
    TextBuffer text = text_make(arena);
    FS_TRY(plain_write(&text, format, value, err));
    size_t skipped = format->physical == PHYSICAL_BYTE_ARRAY ? sizeof(uint32_t) : 0;
    *out = (Bytes){text.data + skipped, text.size - skipped};
    return FS_OK;
}

FsStatus extremes_write(Arena *arena, const Extremes *extremes, const ValueFormat *format, Statistics *out,
                        FsError *err) {
    if (!extremes->min || extremes->has_nan || format->physical == PHYSICAL_INT96) return FS_OK;
    if (format->physical == PHYSICAL_BYTE_ARRAY &&
        FS_MAX(vector_bytes_at(extremes->min, 0).size, vector_bytes_at(extremes->max, 0).size) > MAX_BOUND_BYTES)
        return FS_OK;
    FS_TRY(write_bound(arena, extremes->min, -0.0, format, &out->min, err));
    return write_bound(arena, extremes->max, 0.0, format, &out->max, err);
}
