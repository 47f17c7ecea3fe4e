/* New vectors from the rows of others. */
#include "data/elements.h"
#include "data/move.h"
#include "data/vector.h"

static Vector *derive(Arena *arena, const Vector *source, uint32_t length) {
    Vector *vector = arena_copy(arena, source, sizeof(*source));
    vector->length = length;
    vector->dictionary_id = 0;
    return vector;
}

/* NULL if all the chosen rows are valid. */
static uint64_t *take_validity(Arena *arena, const uint64_t *validity, const uint32_t *rows, uint32_t count) {
    if (!validity) return NULL;
    uint64_t *taken = arena_array(arena, uint64_t, bitmap_words(count)), all = ~UINT64_C(0);
    for (uint32_t start = 0; start < count; start += 64) {
        uint32_t size = FS_MIN(count - start, 64);
        uint64_t word = size < 64 ? ~UINT64_C(0) << size : 0;
        for (uint32_t i = 0; i < size; i++) word |= (uint64_t)bitmap_get(validity, rows[start + i]) << i;
        all &= taken[start / 64] = word;
    }
    return ~all ? taken : NULL;
}

static uint64_t *slice_validity(Arena *arena, uint64_t *validity, uint32_t offset, uint32_t length) {
    if (!validity) return NULL;
    validity += offset / 64;
    uint32_t shift = offset % 64;
    if (shift == 0) return validity;
    uint64_t *sliced = arena_array(arena, uint64_t, bitmap_words(length));
    for (size_t word = 0; word < bitmap_words(length); word++) {
        bool spills = word + 1 < bitmap_words((size_t)shift + length);
        sliced[word] = validity[word] >> shift | (spills ? validity[word + 1] << (64 - shift) : 0);
    }
    return sliced;
}

const Vector *vector_take(Arena *arena, const Vector *vector, const uint32_t *rows, uint32_t count) {
    Vector *taken = derive(arena, vector, count);
    if (vector->encoding == ENCODING_CONSTANT) return taken;
    if (vector->encoding == ENCODING_DICTIONARY) {
        uint32_t *codes = arena_array(arena, uint32_t, count);
        values_gather(codes, vector->codes, sizeof(*codes), rows, count);
        taken->codes = codes;
        return taken;
    }
    const Type *type = vector->type;
    taken->validity = take_validity(arena, vector->validity, rows, count);
    taken->values = arena_alloc(arena, layout_width(type->layout) * count);
    values_gather(taken->values, vector->values, layout_width(type->layout), rows, count);
    if (type->layout != LAYOUT_STRUCT) return taken;
    taken->children = arena_array(arena, const Vector *, type->field_count);
    for (uint32_t i = 0; i < type->field_count; i++)
        taken->children[i] = vector_take(arena, vector->children[i], rows, count);
    return taken;
}

const Vector *vector_slice(Arena *arena, const Vector *vector, uint32_t offset, uint32_t length) {
    if (offset == 0 && length == vector->length) return vector;
    Vector *slice = derive(arena, vector, length);
    if (vector->encoding == ENCODING_DICTIONARY) slice->codes += offset;
    if (vector->encoding != ENCODING_FLAT) return slice;
    const Type *type = vector->type;
    slice->validity = slice_validity(arena, vector->validity, offset, length);
    if (type->layout != LAYOUT_STRUCT) {
        if (offset > 0) slice->values = (char *)vector->values + layout_width(type->layout) * offset;
        return slice;
    }
    slice->children = arena_array(arena, const Vector *, type->field_count);
    for (uint32_t i = 0; i < type->field_count; i++)
        slice->children[i] = vector_slice(arena, vector->children[i], offset, length);
    return slice;
}

static const Vector *repeat_first_row(Arena *arena, const Vector *source, uint32_t length) {
    const Type *type = source->type;
    Vector *flat = derive(arena, source, length);
    flat->encoding = ENCODING_FLAT;
    flat->validity = vector_is_null(source, 0) ? bitmap_new(arena, length, false) : NULL;
    if (length == 1) return flat;
    flat->values = arena_alloc(arena, layout_width(type->layout) * length);
    values_fill(flat->values, source->values, layout_width(type->layout), length);
    if (type->layout != LAYOUT_STRUCT) return flat;
    flat->children = arena_array(arena, const Vector *, type->field_count);
    for (uint32_t i = 0; i < type->field_count; i++)
        flat->children[i] = repeat_first_row(arena, source->children[i], length);
    return flat;
}

const Vector *vector_flatten(Arena *arena, const Vector *vector) {
    if (vector->encoding == ENCODING_FLAT) return vector;
    if (vector->encoding == ENCODING_CONSTANT) return repeat_first_row(arena, vector, vector->length);
    return vector_take(arena, vector->dictionary, vector->codes, vector->length);
}

uint64_t *vector_validity(Arena *arena, const Vector *vector) {
    if (vector->encoding == ENCODING_FLAT) return vector->validity;
    if (vector->encoding == ENCODING_CONSTANT)
        return vector_is_null(vector, 0) ? bitmap_new(arena, vector->length, false) : NULL;
    return take_validity(arena, vector->dictionary->validity, vector->codes, vector->length);
}

const Vector *vector_retype(Arena *arena, const Vector *vector, const Type *type) {
    if (vector->type == type) return vector;
    Vector *retyped = derive(arena, vector, vector->length);
    retyped->type = type;
    if (vector->encoding == ENCODING_DICTIONARY) {
        retyped->dictionary = vector_retype(arena, vector->dictionary, type);
    } else if (type_is_nested(type)) {
        retyped->children = arena_array(arena, const Vector *, type->field_count);
        for (uint32_t i = 0; i < type->field_count; i++)
            retyped->children[i] = vector_retype(arena, vector->children[i], type->fields[i].type);
    }
    return retyped;
}

const Vector *vector_field(Arena *arena, const Vector *vector, uint32_t index) {
    if (vector->encoding == ENCODING_DICTIONARY)
        return vector_dictionary(arena, vector_field(arena, vector->dictionary, index), vector->codes, vector->length);
    const Vector *child = vector->children[index];
    Vector *field = derive(arena, child, vector->encoding == ENCODING_CONSTANT ? 1 : vector->length);
    field->validity = bitmap_and(arena, vector->validity, child->validity, field->length);
    return vector->encoding == ENCODING_CONSTANT ? vector_constant(arena, field, 0, vector->length) : field;
}

/* Pieces of nested values have children of their own, so they are laid end to end and then put in order. */
static FsStatus assemble_nested(Arena *arena, const Type *type, uint32_t length, const VectorPiece *pieces,
                                uint32_t piece_count, const Vector **out, FsError *err) {
    const Vector **parts = arena_array(arena, const Vector *, piece_count), *all;
    uint32_t *positions = arena_array(arena, uint32_t, length), next = 0;
    memset(positions, 0xFF, length * sizeof(*positions));
    for (uint32_t piece = 0; piece < piece_count; piece++) {
        parts[piece] = pieces[piece].values;
        for (uint32_t i = 0; i < parts[piece]->length; i++) positions[pieces[piece].rows[i]] = next++;
    }
    FS_TRY(vectors_concatenate(arena, type, parts, piece_count, &all, err));
    *out = vector_pick(arena, all, positions, length);
    return FS_OK;
}

FsStatus vector_assemble(Arena *arena, const Type *type, uint32_t length, const VectorPiece *pieces,
                         uint32_t piece_count, const Vector **out, FsError *err) {
    if (type_is_nested(type)) return assemble_nested(arena, type, length, pieces, piece_count, out, err);
    size_t valid_count = 0;
    for (uint32_t i = 0; i < piece_count; i++)
        if (!vector_may_have_nulls(pieces[i].values)) valid_count += pieces[i].values->length;
    Vector *result = valid_count == length ? vector_new(arena, type, length) : vector_new_nulls(arena, type, length);
    for (const VectorPiece *piece = pieces; piece_count > 0; piece++, piece_count--) {
        const Vector *flat = vector_flatten(arena, piece->values);
        values_scatter(result->values, flat->values, layout_width(type->layout), piece->rows, flat->length);
        for (uint32_t i = 0; result->validity && i < flat->length; i++) {
            uint64_t valid = !flat->validity || bitmap_get(flat->validity, i);
            result->validity[piece->rows[i] / 64] |= valid << (piece->rows[i] % 64);
        }
    }
    *out = result;
    return FS_OK;
}
