/* A block is its length as a varint, then elements. The low two bits of an element's first byte say whether it is a
 * literal, or a copy of earlier output whose offset takes one, two or four bytes. */
#include "io/snappy.h"

enum { LITERAL, COPY_1, COPY_2, COPY_4, STEP_BYTES = 16, MAX_COPY_BYTES = 64, MAX_SHORT_LITERAL = 60 };

typedef struct Cursor {
    const uint8_t *in, *in_end;
    uint8_t *out, *out_start, *out_end;
} Cursor;

static uint32_t load_bytes(const uint8_t *data, size_t count) {
    uint32_t value = 0;
    for (size_t i = 0; i < count; i++) value |= (uint32_t)data[i] << 8 * i;
    return value;
}

static FS_ALWAYS_INLINE void move_step(uint8_t *to, const uint8_t *from) {
    uint8_t bytes[STEP_BYTES];
    memcpy(bytes, from, STEP_BYTES);
    memcpy(to, bytes, STEP_BYTES);
}

/* A copy may overlap its own output, which repeats a pattern. Each step doubles what there is of it. */
static FS_ALWAYS_INLINE void copy_with_room(uint8_t *out, size_t offset, size_t length) {
    const uint8_t *from = out - offset, *end = out + length;
    for (; out - from < STEP_BYTES && out < end; out += out - from) move_step(out, from);
    for (; out < end; out += STEP_BYTES, from += STEP_BYTES) move_step(out, from);
}

static FS_ALWAYS_INLINE bool expand_element(Cursor *at) {
    size_t tag = *at->in++, kind = tag & 3, length = (tag >> 2) + 1, room = (size_t)(at->out_end - at->out);
    size_t extra_bytes = kind == LITERAL  ? length - FS_MIN(length, (size_t)MAX_SHORT_LITERAL)
                         : kind == COPY_4 ? 4
                                          : kind;
    if (extra_bytes > (size_t)(at->in_end - at->in)) return false;
    size_t extra = load_bytes(at->in, extra_bytes);
    at->in += extra_bytes;
    if (kind == LITERAL) {
        if (extra_bytes > 0) length = extra + 1;
        if (length > room || length > (size_t)(at->in_end - at->in)) return false;
        memcpy(at->out, at->in, length);
        at->in += length;
    } else {
        size_t offset = kind == COPY_1 ? tag >> 5 << 8 | extra : extra;
        if (kind == COPY_1) length = (tag >> 2 & 7) + 4;
        if (length > room || offset - 1 >= (size_t)(at->out - at->out_start)) return false;
        if (room >= MAX_COPY_BYTES + STEP_BYTES)
            copy_with_room(at->out, offset, length);
        else
            for (size_t i = 0; i < length; i++) at->out[i] = *(at->out + i - offset);
    }
    at->out += length;
    return true;
}

/* For the first byte of a common copy: its length, its part of the offset, and a mask for the rest. Otherwise 0. */
static uint64_t copy_shapes[256];

__attribute__((constructor)) static void list_shapes(void) {
    for (uint64_t tag = 0; tag < 256; tag++) {
        if ((tag & 3) == COPY_1) copy_shapes[tag] = ((tag >> 2 & 7) + 4) | tag >> 5 << 16 | (uint64_t)UINT8_MAX << 32;
        if ((tag & 3) == COPY_2) copy_shapes[tag] = ((tag >> 2) + 1) | (uint64_t)UINT16_MAX << 32;
    }
}

/* A short literal if there is one, then a copy: that is how they mostly come. Stops near either end, and at an element
 * that is rare or bad. */
static FS_ALWAYS_INLINE void expand_common(Cursor *at) {
    enum { MARGIN = 2 * MAX_COPY_BYTES + 2 * STEP_BYTES };
    if (at->in_end - at->in <= MARGIN || at->out_end - at->out <= MARGIN) return;
    const uint8_t *in = at->in, *in_limit = at->in_end - MARGIN, *start = at->out_start,
                  *out_limit = at->out_end - MARGIN;
    uint8_t *out = at->out;
    while (in < in_limit && out < out_limit) {
        size_t tag = *in;
        if ((tag & 3) == LITERAL) {
            size_t length = (tag >> 2) + 1;
            move_step(out, in + 1);
            if (FS_UNLIKELY(length > STEP_BYTES)) {
                if (length > MAX_SHORT_LITERAL) break;
                memcpy(out + STEP_BYTES, in + 1 + STEP_BYTES, MAX_COPY_BYTES - STEP_BYTES);
            }
            out += length;
            tag = in[(tag >> 2) + 2];
            in += length + 1;
        }
        size_t kind = tag & 3, shape = copy_shapes[tag], length = shape & UINT8_MAX;
        uint16_t next;
        memcpy(&next, in + 1, sizeof(next));
        size_t offset = (shape >> 8 & UINT16_MAX) | (next & shape >> 32);
        if (FS_UNLIKELY(offset - 1 >= (size_t)(out - start))) break;
        if (FS_LIKELY(length <= STEP_BYTES) && FS_LIKELY(length <= offset))
            move_step(out, out - offset);
        else
            copy_with_room(out, offset, length);
        out += length;
        in += 1 + kind;
    }
    at->in = in;
    at->out = out;
}

bool snappy_expand(Bytes input, char *output, size_t output_bytes) {
    const uint8_t *in = (const uint8_t *)input.data;
    Cursor at = {in, in + input.size, (uint8_t *)output, (uint8_t *)output, (uint8_t *)output + output_bytes};
    uint64_t stated = 0;
    for (int shift = 0; at.in == in || at.in[-1] & 0x80; shift += 7) {
        if (at.in == at.in_end || shift > 28) return false;
        stated |= (uint64_t)(*at.in++ & 0x7F) << shift;
    }
    if (stated != output_bytes) return false;
    while (at.in < at.in_end) {
        expand_common(&at);
        if (!expand_element(&at)) return false;
    }
    return at.out == at.out_end;
}
