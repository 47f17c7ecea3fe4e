/* A stored sketch starts with eight bytes: the length of its preamble in words, a version, a family, two sizes, flags
 * and a hash of the seed. Version 3 lists the hashes; version 4 packs the gaps between them, high bit first. */
#include "functions/theta_sketch.h"

#include "base/text_buffer.h"
#include "functions/selection.h"

enum { SEED = 9001, SEED_HASH = 0x93CC, COMPACT_FAMILY = 3, WORD = 8 };
enum { FLAG_EMPTY = 4, FLAG_SINGLE = 32, COMPACT_FLAGS = 2 | 8 | 16 /* read-only, compact, ordered */ };

static uint64_t rotate(uint64_t word, int bits) { return word << bits | word >> (64 - bits); }

static uint64_t load(Bytes bytes, size_t offset, size_t size) {
    uint64_t word = 0;
    if (offset < bytes.size) memcpy(&word, bytes.data + offset, FS_MIN(size, bytes.size - offset));
    return word;
}

static uint64_t avalanche(uint64_t word) {
    word = (word ^ word >> 33) * UINT64_C(0xFF51AFD7ED558CCD);
    word = (word ^ word >> 33) * UINT64_C(0xC4CEB9FE1A85EC53);
    return word ^ word >> 33;
}

/* The first half of Appleby's 128-bit MurmurHash3, without its lowest bit. */
uint64_t theta_hash(Bytes bytes) {
    const uint64_t first = UINT64_C(0x87C37B91114253D5), second = UINT64_C(0x4CF5AD432745937F);
    uint64_t low = SEED, high = SEED;
    for (size_t at = 0; at < bytes.size; at += 2 * (size_t)WORD) {
        bool is_whole = bytes.size - at >= 2 * (size_t)WORD;
        low ^= rotate(load(bytes, at, WORD) * first, 31) * second;
        if (is_whole) low = (rotate(low, 27) + high) * 5 + 0x52DCE729;
        high ^= rotate(load(bytes, at + WORD, WORD) * second, 33) * first;
        if (is_whole) high = (rotate(high, 31) + low) * 5 + 0x38495AB5;
    }
    high ^= bytes.size;
    low = (low ^ bytes.size) + high;
    return (avalanche(low) + avalanche(high + low)) >> 1;
}

void theta_settle(ThetaSketch *sketch, size_t limit) {
    uint64_t *hashes = sketch->hashes;
    if (sketch->count > 1) words_sort(hashes, sketch->count);
    size_t kept = 0;
    for (size_t i = 0; i < sketch->count && hashes[i] < sketch->theta; i++)
        if (kept == 0 || hashes[kept - 1] != hashes[i]) hashes[kept++] = hashes[i];
    if (kept > limit) sketch->theta = hashes[limit];
    sketch->count = FS_MIN(kept, limit);
}

void theta_filter(ThetaSketch *sketch, ThetaSketch other, bool in_other) {
    bool is_empty = theta_is_empty(*sketch) || (in_other && theta_is_empty(other));
    sketch->theta = is_empty ? THETA_ALL : FS_MIN(sketch->theta, other.theta);
    size_t kept = 0;
    for (size_t i = 0, j = 0; i < sketch->count && sketch->hashes[i] < sketch->theta; i++) {
        while (j < other.count && other.hashes[j] < sketch->hashes[i]) j++;
        if ((j < other.count && other.hashes[j] == sketch->hashes[i]) == in_other)
            sketch->hashes[kept++] = sketch->hashes[i];
    }
    sketch->count = kept;
}

static FsStatus fail_buffer(FsError *err) {
    return fs_fail(err, "THETA_INVALID_INPUT_SKETCH_BUFFER", "The bytes are not a compact theta sketch.");
}

static uint64_t unpack(const uint8_t *packed, size_t bit, size_t width) {
    uint64_t value = 0;
    for (size_t end = bit + width; bit < end; bit++) value = value << 1 | (packed[bit / 8] >> (7 - bit % 8) & 1);
    return value;
}

FsStatus theta_read(Arena *arena, Bytes bytes, ThetaSketch *out, FsError *err) {
    const uint8_t *head = (const uint8_t *)bytes.data;
    if (bytes.size < WORD || head[2] != COMPACT_FAMILY || head[1] < 3 || head[1] > 4) return fail_buffer(err);
    *out = (ThetaSketch){THETA_ALL};
    bool is_packed = head[1] == 4;
    if (!is_packed && head[5] & FLAG_EMPTY) return FS_OK;
    size_t words = head[0] & 63, most_words = is_packed ? 2 : 3, width = is_packed ? head[3] : 64;
    size_t count_bytes = is_packed ? head[4] : 0, start = words * WORD + count_bytes;
    if (load(bytes, 6, 2) != SEED_HASH || words < 1 || words > most_words || width < 1 || width > 64 ||
        count_bytes > 4 || start > bytes.size)
        return fail_buffer(err);
    if (words == most_words) out->theta = load(bytes, (words - 1) * WORD, WORD);
    out->count = is_packed ? load(bytes, words * WORD, count_bytes) : words == 1 ? 1 : load(bytes, WORD, 4);
    if (out->theta == 0 || out->theta > THETA_ALL || (out->count * width + 7) / 8 > bytes.size - start)
        return fail_buffer(err);
    FS_TRY(arena_try_alloc(arena, out->count * WORD, &out->hashes, err));
    for (uint64_t i = 0, sum = 0; i < out->count; i++)
        out->hashes[i] =
            is_packed ? sum += unpack(head + start, i * width, width) : load(bytes, start + i * WORD, WORD);
    theta_settle(out, SIZE_MAX);
    return FS_OK;
}

static void store(TextBuffer *out, uint64_t word, size_t size) { text_append(out, (Bytes){(const char *)&word, size}); }

static void store_head(TextBuffer *out, size_t words, size_t version, size_t width, size_t count_bytes, size_t flags) {
    uint64_t seed_hash = flags & FLAG_EMPTY ? 0 : SEED_HASH;
    store(out,
          words | version << 8 | COMPACT_FAMILY << 16 | width << 24 | count_bytes << 32 |
              (flags | COMPACT_FLAGS) << 40 | seed_hash << 48,
          WORD);
}

static void store_packed(TextBuffer *out, ThetaSketch sketch) {
    uint64_t gap_bits = 1;
    for (size_t i = 0; i < sketch.count; i++) gap_bits |= sketch.hashes[i] - (i ? sketch.hashes[i - 1] : 0);
    size_t width = 64 - (size_t)__builtin_clzll(gap_bits),
           count_bytes = (71 - (size_t)__builtin_clzll(sketch.count)) / 8;
    store_head(out, sketch.theta == THETA_ALL ? 1 : 2, 4, width, count_bytes, 0);
    if (sketch.theta != THETA_ALL) store(out, sketch.theta, WORD);
    store(out, sketch.count, count_bytes);
    UInt128 pending = 0;
    size_t pending_bits = 0;
    for (size_t i = 0; i < sketch.count; i++) {
        pending = pending << width | (sketch.hashes[i] - (i ? sketch.hashes[i - 1] : 0));
        for (pending_bits += width; pending_bits >= 8; pending_bits -= 8)
            text_putc(out, (char)(pending >> (pending_bits - 8)));
    }
    if (pending_bits > 0) text_putc(out, (char)(pending << (8 - pending_bits)));
}

Bytes theta_write(Arena *arena, ThetaSketch sketch) {
    const uint64_t sampling_rate_of_one = UINT64_C(0x3F800000) << 32;
    TextBuffer out = text_make(arena);
    if (sketch.theta == THETA_ALL && sketch.count <= 1) {
        store_head(&out, 1, 3, 0, 0, sketch.count ? FLAG_SINGLE : FLAG_EMPTY);
        if (sketch.count) store(&out, sketch.hashes[0], WORD);
    } else if (sketch.count == 0) {
        store_head(&out, 3, 3, 0, 0, 0);
        store(&out, sampling_rate_of_one, WORD);
        store(&out, sketch.theta, WORD);
    } else {
        store_packed(&out, sketch);
    }
    return text_bytes(&out);
}
