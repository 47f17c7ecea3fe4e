/* Making vectors and reading single values. */
#include "data/vector.h"

#include "base/cpu.h"

uint64_t vector_new_dictionary_id(void) {
    static _Atomic uint64_t last_id;
    return ++last_id;
}

Vector *vector_new(Arena *arena, const Type *type, uint32_t length) {
    Vector *vector = arena_array(arena, Vector, 1);
    *vector = (Vector){.type = type, .length = length};
    size_t size_bytes = layout_width(type->layout) * length;
    vector->values = type->layout >= LAYOUT_STRING ? arena_zalloc(arena, size_bytes) : arena_alloc(arena, size_bytes);
    if (type_is_nested(type)) vector->children = arena_new_array(arena, const Vector *, type->field_count);
    for (uint32_t i = 0; type->layout == LAYOUT_LIST && i < type->field_count; i++)
        vector->children[i] = vector_new_nulls(arena, type->fields[i].type, 0);
    return vector;
}

Vector *vector_new_nulls(Arena *arena, const Type *type, uint32_t length) {
    Vector *vector = vector_new(arena, type, length);
    memset(vector->values, 0, layout_width(type->layout) * length);
    if (length > 0) vector->validity = bitmap_new(arena, length, false);
    for (uint32_t i = 0; type->layout == LAYOUT_STRUCT && i < type->field_count; i++)
        vector->children[i] = vector_new_nulls(arena, type->fields[i].type, length);
    return vector;
}

const Vector *vector_constant(Arena *arena, const Vector *source, uint32_t row, uint32_t length) {
    source = vector_locate(source, &row);
    if (source->encoding == ENCODING_FLAT) source = vector_slice(arena, source, row, 1);
    Vector *constant = arena_copy(arena, source, sizeof(*source));
    constant->encoding = ENCODING_CONSTANT;
    constant->length = length;
    constant->dictionary_id = 0;
    if (!vector_is_null(constant, 0)) constant->validity = NULL;
    if (constant->type->layout <= LAYOUT_INT64) {
        int64_t value = (int64_t)vector_integer_at(constant, 0);
        constant->bounds = (Bounds){!constant->validity, value, value};
    }
    return constant;
}

const Vector *vector_dictionary(Arena *arena, const Vector *dictionary, const uint32_t *codes, uint32_t length) {
    assert(dictionary->encoding == ENCODING_FLAT);
    Vector *vector = arena_array(arena, Vector, 1);
    *vector = (Vector){dictionary->type,   ENCODING_DICTIONARY, length,
                       dictionary->bounds, .codes = codes,      .dictionary = dictionary};
    return vector;
}

const Vector *vector_of_integer(Arena *arena, const Type *type, Int128 value) {
    Vector *vector = vector_new(arena, type, 1);
    vector_set_integer(vector, 0, value);
    return vector;
}

const Vector *vector_of_floating(Arena *arena, const Type *type, double value) {
    Vector *vector = vector_new(arena, type, 1);
    if (type->layout == LAYOUT_FLOAT)
        *(float *)vector->values = (float)value;
    else
        *(double *)vector->values = value;
    return vector;
}

const Vector *vector_of_bytes(Arena *arena, const Type *type, Bytes value) {
    Vector *vector = vector_new(arena, type, 1);
    *(StringView *)vector->values = string_copy(arena, value.data, value.size);
    return vector;
}

Int128 vector_integer_at(const Vector *vector, uint32_t row) {
    vector = vector_locate(vector, &row);
    if (vector->type->layout == LAYOUT_INT128) return ((const Int128 *)vector->values)[row];
    return integer_load(vector->type->layout, vector->values, row);
}

double vector_floating_at(const Vector *vector, uint32_t row) {
    vector = vector_locate(vector, &row);
    return vector->type->layout == LAYOUT_FLOAT ? ((const float *)vector->values)[row]
                                                : ((const double *)vector->values)[row];
}

void vector_set_integer(Vector *vector, uint32_t row, Int128 value) {
    switch (vector->type->layout) {
    case LAYOUT_INT8: ((int8_t *)vector->values)[row] = (int8_t)value; break;
    case LAYOUT_INT16: ((int16_t *)vector->values)[row] = (int16_t)value; break;
    case LAYOUT_INT32: ((int32_t *)vector->values)[row] = (int32_t)value; break;
    case LAYOUT_INT64: ((int64_t *)vector->values)[row] = (int64_t)value; break;
    default: ((Int128 *)vector->values)[row] = value; break;
    }
}

static FS_ALWAYS_INLINE Bounds bounds_loop(Layout layout, const Vector *vector) {
    int64_t min = INT64_MAX, max = INT64_MIN;
    const void *values = vector->values;
    if (!vector->validity) {
        for (size_t row = 0, count = vector->length; row < count; row++) {
            int64_t value = integer_load(layout, values, row);
            min = FS_MIN(min, value);
            max = FS_MAX(max, value);
        }
    } else {
        for (size_t row = 0, count = vector->length; row < count; row++) {
            int64_t value = integer_load(layout, values, row);
            bool valid = bitmap_get(vector->validity, row);
            min = FS_MIN(min, valid ? value : INT64_MAX);
            max = FS_MAX(max, valid ? value : INT64_MIN);
        }
    }
    return (Bounds){min <= max, min, max};
}

FS_KERNEL(Bounds, measure_bounds, (const Vector *vector), (vector)) {
    switch (vector->type->layout) {
    case LAYOUT_INT8: return bounds_loop(LAYOUT_INT8, vector);
    case LAYOUT_INT16: return bounds_loop(LAYOUT_INT16, vector);
    case LAYOUT_INT32: return bounds_loop(LAYOUT_INT32, vector);
    default: return bounds_loop(LAYOUT_INT64, vector);
    }
}

Bounds vector_bounds(const Vector *vector) {
    if (vector->bounds.known || vector->type->layout > LAYOUT_INT64) return vector->bounds;
    if (vector->encoding == ENCODING_DICTIONARY) return vector_bounds(vector->dictionary);
    Vector stored = *vector;
    if (vector->encoding == ENCODING_CONSTANT) stored.length = 1;
    return measure_bounds(&stored);
}
