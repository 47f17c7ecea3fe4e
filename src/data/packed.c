/* A column is a word that says whether it has nulls, then their bitmap if so, then its values. A string or a list is
 * stored as its length, and the contents of all follow the last. */
#include "data/packed.h"

#include "data/move.h"

static size_t whole_words(size_t size_bytes) { return (size_bytes + 7) & ~(size_t)7; }

/* `*out` is valid until the next call. A few more bytes may be written. */
static FsStatus extend(Packer *packer, size_t size_bytes, void **out, FsError *err) {
    size_t needed = packer->size + size_bytes + sizeof(StringView);
    if (needed > packer->capacity) {
        FS_TRY(arena_try_grow(packer->arena, &packer->data, packer->capacity, needed + needed / 4, err));
        packer->capacity = needed + needed / 4;
    }
    *out = packer->data + packer->size;
    packer->size += whole_words(size_bytes);
    return FS_OK;
}

static FsStatus pack_strings(Packer *packer, const Vector *taken, FsError *err) {
    const StringView *views = taken->values;
    void *space;
    size_t total = 0;
    FS_TRY(extend(packer, taken->length * sizeof(uint32_t), &space, err));
    for (uint32_t i = 0; i < taken->length; i++) total += ((uint32_t *)space)[i] = views[i].size;
    FS_TRY(extend(packer, total, &space, err));
    packer->vector_bytes += total;
    char *next = space;
    for (uint32_t i = 0; i < taken->length; next += views[i++].size) {
        if (views[i].size <= STRING_INLINE_BYTES)
            memcpy(next, views[i].inlined, STRING_INLINE_BYTES);
        else
            memcpy(next, views[i].pointer, views[i].size);
    }
    return FS_OK;
}

static FsStatus pack_lists(Packer *packer, Arena *scratch, const Vector *taken, FsError *err) {
    const Span *spans = taken->values;
    void *lengths;
    size_t total = 0;
    FS_TRY(extend(packer, taken->length * sizeof(uint32_t), &lengths, err));
    for (uint32_t i = 0; i < taken->length; i++) total += ((uint32_t *)lengths)[i] = spans[i].length;
    uint32_t *elements;
    FS_TRY(arena_try_alloc(scratch, total * sizeof(uint32_t), &elements, err));
    for (uint32_t i = 0, next = 0; i < taken->length; next += spans[i++].length)
        rows_fill_sequence(elements + next, spans[i].offset, spans[i].length);
    size_t before = packer->vector_bytes;
    for (uint32_t i = 0; i < taken->type->field_count; i++)
        FS_TRY(vector_pack(packer, scratch, taken->children[i], elements, (uint32_t)total, err));
    packer->vector_bytes += (packer->vector_bytes - before) / 2; /* elements are collected by doubling */
    return FS_OK;
}

FsStatus vector_pack(Packer *packer, Arena *scratch, const Vector *vector, const uint32_t *rows, uint32_t count,
                     FsError *err) {
    const Type *type = vector->type;
    const uint64_t *validity = vector_validity(
        scratch, &(Vector){.encoding = ENCODING_DICTIONARY, .length = count, .codes = rows, .dictionary = vector});
    size_t validity_bytes = validity ? bitmap_words(count) * sizeof(uint64_t) : 0, width = layout_width(type->layout);
    void *space;
    FS_TRY(extend(packer, sizeof(uint64_t) + validity_bytes, &space, err));
    *(uint64_t *)space = validity != NULL;
    packer->vector_bytes += count * width;
    if (validity) memcpy((uint64_t *)space + 1, validity, validity_bytes);
    if (type->layout == LAYOUT_STRING) return pack_strings(packer, vector_take(scratch, vector, rows, count), err);
    if (type->layout == LAYOUT_LIST) return pack_lists(packer, scratch, vector_take(scratch, vector, rows, count), err);
    FS_TRY(extend(packer, count * width, &space, err));
    values_gather(space, vector->values, width, rows, count);
    for (uint32_t i = 0; i < type->field_count; i++)
        FS_TRY(vector_pack(packer, scratch, vector->children[i], rows, count, err));
    return FS_OK;
}

static void *take(char **data, size_t size_bytes) {
    void *start = *data;
    *data += whole_words(size_bytes);
    return start;
}

const Vector *vector_unpack(Arena *arena, const Type *type, uint32_t count, char **data) {
    Vector *vector = arena_new(arena, Vector);
    *vector = (Vector){type, .length = count};
    size_t width = layout_width(type->layout), total = 0;
    if (*(uint64_t *)take(data, sizeof(uint64_t)))
        vector->validity = take(data, bitmap_words(count) * sizeof(uint64_t));
    if (type->layout == LAYOUT_STRING) {
        const uint32_t *lengths = take(data, count * sizeof(uint32_t));
        StringView *views = vector->values = arena_array(arena, StringView, count);
        for (uint32_t i = 0; i < count; total += lengths[i++]) views[i] = string_borrow(*data + total, lengths[i]);
        take(data, total);
    } else if (type->layout == LAYOUT_LIST) {
        const uint32_t *lengths = take(data, count * sizeof(uint32_t));
        Span *spans = vector->values = arena_array(arena, Span, count);
        for (uint32_t i = 0; i < count; total += lengths[i++]) spans[i] = (Span){(uint32_t)total, lengths[i]};
    } else {
        vector->values = take(data, count * width);
        total = count;
    }
    if (type_is_nested(type)) vector->children = arena_array(arena, const Vector *, type->field_count);
    for (uint32_t i = 0; i < type->field_count; i++)
        vector->children[i] = vector_unpack(arena, type->fields[i].type, (uint32_t)total, data);
    return vector;
}
