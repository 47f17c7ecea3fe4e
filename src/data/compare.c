#include "data/compare.h"

#include <math.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/cpu.h"
#include "data/move.h"

#define NULL_WORD UINT64_C(0x5BD1E9955BD1E995)

static int compare_children(const Vector *a, uint32_t a_row, const Vector *b, uint32_t b_row) {
    int order = 0;
    for (uint32_t field = 0; order == 0 && field < a->type->field_count; field++)
        order = value_compare(a->children[field], a_row, b->children[field], b_row);
    return order;
}

int value_compare(const Vector *a, uint32_t a_row, const Vector *b, uint32_t b_row) {
    bool a_null = vector_is_null(a, a_row), b_null = vector_is_null(b, b_row);
    if (a_null || b_null) return b_null - a_null;
    a = vector_locate(a, &a_row);
    b = vector_locate(b, &b_row);
    switch (a->type->layout) {
    case LAYOUT_FLOAT:
    case LAYOUT_DOUBLE: return double_compare(vector_floating_at(a, a_row), vector_floating_at(b, b_row));
    case LAYOUT_STRING: return string_compare((StringView *)a->values + a_row, (StringView *)b->values + b_row);
    case LAYOUT_STRUCT: return compare_children(a, a_row, b, b_row);
    case LAYOUT_LIST: {
        Span x = ((const Span *)a->values)[a_row], y = ((const Span *)b->values)[b_row];
        int order = 0;
        for (uint32_t i = 0; order == 0 && i < FS_MIN(x.length, y.length); i++)
            order = compare_children(a, x.offset + i, b, y.offset + i);
        return order ? order : (x.length > y.length) - (x.length < y.length);
    }
    default: {
        Int128 x = vector_integer_at(a, a_row), y = vector_integer_at(b, b_row);
        return (x > y) - (x < y);
    }
    }
}

bool value_equal(const Vector *a, uint32_t a_row, const Vector *b, uint32_t b_row) {
    return value_compare(a, a_row, b, b_row) == 0;
}

/* Folds one word into a hash. For a fixed `hash` it is a bijection, so one integer key never collides. */
static FS_ALWAYS_INLINE uint64_t mix(uint64_t hash, uint64_t word) {
    hash = (hash * 0x9E3779B97F4A7C15 ^ word ^ word >> 32) * 0xD6E8FEB86659FD93;
    hash = (hash ^ hash >> 32) * 0xD6E8FEB86659FD93;
    return hash ^ hash >> 32;
}

static FS_ALWAYS_INLINE uint64_t double_word(double value) {
    value = value != value ? NAN : value + 0.0;
    uint64_t word;
    memcpy(&word, &value, sizeof(word));
    return word;
}

static uint64_t nested_word(const Vector *flat, uint32_t row) {
    Span span = flat->type->layout == LAYOUT_LIST ? ((const Span *)flat->values)[row] : (Span){row, 1};
    uint64_t hash = span.length;
    for (uint32_t i = 0; i < span.length; i++)
        for (uint32_t field = 0; field < flat->type->field_count; field++)
            hash = mix(hash, value_hash(flat->children[field], span.offset + i));
    return hash;
}

/* A word that is equal for equal values. */
static FS_ALWAYS_INLINE uint64_t value_word(Layout layout, const Vector *flat, const void *values, size_t row) {
    switch (layout) {
    case LAYOUT_INT128: return mix(((const uint64_t *)values)[2 * row + 1], ((const uint64_t *)values)[2 * row]);
    case LAYOUT_FLOAT: return double_word(((const float *)values)[row]);
    case LAYOUT_DOUBLE: return double_word(((const double *)values)[row]);
    case LAYOUT_STRING: {
        const StringView *view = (const StringView *)values + row;
        return view->size <= STRING_INLINE_BYTES ? mix(mix(0, view->words[0]), view->words[1])
                                                 : XXH3_64bits(view->pointer, view->size);
    }
    case LAYOUT_LIST:
    case LAYOUT_STRUCT: return nested_word(flat, (uint32_t)row);
    default: return (uint64_t)integer_load(layout, values, row);
    }
}

static uint64_t any_word(const Vector *vector, uint32_t row) {
    if (vector_is_null(vector, row)) return NULL_WORD;
    vector = vector_locate(vector, &row);
    return value_word(vector->type->layout, vector, vector->values, row);
}

uint64_t value_hash(const Vector *vector, uint32_t row) { return mix(0, any_word(vector, row)); }

static FS_ALWAYS_INLINE void words_loop(Layout layout, const Vector *flat, uint64_t *restrict words) {
    const void *values = flat->values;
    for (size_t row = 0, count = flat->length; row < count; row++) words[row] = value_word(layout, flat, values, row);
}

FS_KERNEL(void, flat_words, (const Vector *flat, uint64_t *restrict words), (flat, words)) {
    switch (flat->type->layout) {
    case LAYOUT_INT32: words_loop(LAYOUT_INT32, flat, words); break;
    case LAYOUT_INT64: words_loop(LAYOUT_INT64, flat, words); break;
    case LAYOUT_DOUBLE: words_loop(LAYOUT_DOUBLE, flat, words); break;
    case LAYOUT_STRING: words_loop(LAYOUT_STRING, flat, words); break;
    default: words_loop(flat->type->layout, flat, words); break;
    }
    for (size_t row = 0; flat->validity && row < flat->length; row++)
        words[row] = bitmap_get(flat->validity, row) ? words[row] : NULL_WORD;
}

static const uint64_t *vector_words(Arena *scratch, const Vector *vector, uint64_t *words) {
    if (vector->encoding == ENCODING_CONSTANT) {
        uint64_t word = any_word(vector, 0);
        values_fill(words, &word, sizeof(word), vector->length);
    } else if (vector->encoding == ENCODING_DICTIONARY && vector->dictionary->length < vector->length) {
        uint64_t *entry_words = arena_array(scratch, uint64_t, vector->dictionary->length);
        flat_words(vector->dictionary, entry_words);
        values_gather(words, entry_words, sizeof(*words), vector->codes, vector->length);
    } else {
        vector = vector_flatten(scratch, vector);
        if (vector->type->layout == LAYOUT_INT64 && !vector->validity) return vector->values;
        flat_words(vector, words);
    }
    return words;
}

FS_KERNEL(void, mix_words, (uint64_t *restrict hashes, const uint64_t *restrict words, size_t count, bool first),
          (hashes, words, count, first)) {
    if (first)
        for (size_t row = 0; row < count; row++) hashes[row] = mix(0, words[row]);
    else
        for (size_t row = 0; row < count; row++) hashes[row] = mix(hashes[row], words[row]);
}

void vectors_hash(Arena *scratch, const Vector *const *keys, uint32_t key_count, uint32_t row_count, uint64_t *hashes) {
    if (key_count == 0) memset(hashes, 0, row_count * sizeof(*hashes));
    for (uint32_t key = 0; key < key_count; key++) {
        ArenaMark mark = arena_mark(scratch);
        uint64_t *words = arena_array(scratch, uint64_t, keys[key]->length);
        mix_words(hashes, vector_words(scratch, keys[key], words), row_count, key == 0);
        arena_rewind(scratch, mark);
    }
}

enum { CACHED_STRINGS = 1 << 15 };

static FS_ALWAYS_INLINE bool stored_equal(Layout layout, const void *a, size_t a_row, const void *b, size_t b_row) {
    switch (layout) {
    case LAYOUT_INT128: return ((const Int128 *)a)[a_row] == ((const Int128 *)b)[b_row];
    case LAYOUT_DOUBLE: return double_word(((const double *)a)[a_row]) == double_word(((const double *)b)[b_row]);
    case LAYOUT_STRING: return string_equal((const StringView *)a + a_row, (const StringView *)b + b_row);
    default: return integer_load(layout, a, a_row) == integer_load(layout, b, b_row);
    }
}

static FS_ALWAYS_INLINE void match_loop(Layout layout, const Vector *a, const uint32_t *a_rows, const Vector *b,
                                        const uint32_t *b_rows, uint32_t count, uint8_t *restrict equal) {
    const void *a_values = a->values, *b_values = b->values;
    if (layout == LAYOUT_STRING && b->length > CACHED_STRINGS) { /* a comparison waits for two misses in a row */
        const StringView *views = b_values;
        for (uint32_t i = 0; i < count; i++) __builtin_prefetch(string_data(&views[b_rows[i]]));
    }
    if (!a->validity && !b->validity) {
        for (uint32_t i = 0; i < count; i++)
            equal[i] &= stored_equal(layout, a_values, a_rows ? a_rows[i] : i, b_values, b_rows[i]);
        return;
    }
    for (uint32_t i = 0; i < count; i++) {
        uint32_t a_row = a_rows ? a_rows[i] : i;
        bool a_valid = !a->validity || bitmap_get(a->validity, a_row);
        bool b_valid = !b->validity || bitmap_get(b->validity, b_rows[i]);
        equal[i] &=
            a_valid && b_valid ? stored_equal(layout, a_values, a_row, b_values, b_rows[i]) : a_valid == b_valid;
    }
}

/* Restates rows of any encoding as rows of the vector that stores the values. */
static const Vector *locate_rows(Arena *scratch, const Vector *vector, const uint32_t **rows, uint32_t count) {
    if (vector->encoding == ENCODING_FLAT) return vector;
    if (vector->encoding == ENCODING_CONSTANT) {
        *rows = arena_new_array(scratch, uint32_t, count);
        return vector;
    }
    *rows = *rows ? vector_take(scratch, vector, *rows, count)->codes : vector->codes;
    return vector->dictionary;
}

void vectors_match(Arena *scratch, const Vector *a, const uint32_t *a_rows, const Vector *b, const uint32_t *b_rows,
                   uint32_t count, uint8_t *equal) {
    a = locate_rows(scratch, a, &a_rows, count);
    b = locate_rows(scratch, b, &b_rows, count);
    switch (a->type->layout) {
    case LAYOUT_INT8: match_loop(LAYOUT_INT8, a, a_rows, b, b_rows, count, equal); break;
    case LAYOUT_INT32: match_loop(LAYOUT_INT32, a, a_rows, b, b_rows, count, equal); break;
    case LAYOUT_INT64: match_loop(LAYOUT_INT64, a, a_rows, b, b_rows, count, equal); break;
    case LAYOUT_INT128: match_loop(LAYOUT_INT128, a, a_rows, b, b_rows, count, equal); break;
    case LAYOUT_DOUBLE: match_loop(LAYOUT_DOUBLE, a, a_rows, b, b_rows, count, equal); break;
    case LAYOUT_STRING: match_loop(LAYOUT_STRING, a, a_rows, b, b_rows, count, equal); break;
    default:
        for (uint32_t i = 0; i < count; i++) equal[i] &= value_equal(a, a_rows ? a_rows[i] : i, b, b_rows[i]);
    }
}
