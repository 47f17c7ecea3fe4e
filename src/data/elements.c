#include "data/elements.h"

#include "data/move.h"

FsStatus check_element_count(uint64_t count, FsError *err) {
    if (count <= MAX_ELEMENTS) return FS_OK;
    return fs_fail(err, "SIZE_LIMIT_EXCEEDED", "The arrays of one batch cannot hold more than %d elements.",
                   MAX_ELEMENTS);
}

FsStatus positions_reserve(Arena *arena, uint64_t count, uint32_t **out, FsError *err) {
    enum { SMALL_COUNT = 1 << 20, WIDEST_VALUE_BYTES = 16 };
    FS_TRY(check_element_count(count, err));
    FS_TRY(arena_try_alloc(arena, (count + 1) * sizeof(uint32_t), out, err));
    if (count < SMALL_COUNT) return FS_OK;
    void *values; /* taking them cannot fail, so this is the time to find out that they do not fit */
    FS_TRY(arena_try_alloc(arena, count * WIDEST_VALUE_BYTES, &values, err));
    arena_release(arena, values, count * WIDEST_VALUE_BYTES);
    return FS_OK;
}

const Vector *vector_pick(Arena *arena, const Vector *vector, const uint32_t *rows, uint32_t count) {
    uint32_t missing = 0;
    for (uint32_t i = 0; i < count; i++) missing += rows[i] == NO_ROW;
    if (missing == count) return vector_new_nulls(arena, vector->type, count);
    if (missing == 0) return vector_flatten(arena, vector_take(arena, vector, rows, count));

    uint32_t *safe_rows = arena_array(arena, uint32_t, count);
    uint8_t *present = arena_array(arena, uint8_t, count);
    for (uint32_t i = 0; i < count; i++) {
        present[i] = rows[i] != NO_ROW;
        safe_rows[i] = present[i] ? rows[i] : 0;
    }
    uint64_t *validity = arena_array(arena, uint64_t, bitmap_words(count));
    bitmap_from_bytes(validity, present, count);
    const Vector *taken = vector_flatten(arena, vector_take(arena, vector, safe_rows, count));
    Vector *picked = arena_copy(arena, taken, sizeof(Vector));
    picked->validity = bitmap_and(arena, picked->validity, validity, count);
    return picked;
}

FsStatus vector_compact(Arena *arena, const Vector *lists, const Vector **out, FsError *err) {
    lists = vector_flatten(arena, lists);
    Vector *compact = vector_new(arena, lists->type, lists->length);
    compact->validity = lists->validity;
    Span *spans = compact->values;
    uint64_t total = 0;
    uint32_t first = 0;
    bool adjacent = true;
    for (uint32_t row = 0; row < lists->length; row++) {
        Span span = vector_is_null(lists, row) ? (Span){0} : span_at(lists, row);
        if (total == 0) first = span.offset;
        adjacent &= span.length == 0 || span.offset == first + total;
        spans[row] = (Span){(uint32_t)total, span.length};
        total += span.length;
    }
    *out = compact;
    if (total == 0) return FS_OK;
    uint32_t *positions = NULL;
    if (!adjacent) FS_TRY(positions_reserve(arena, total, &positions, err));
    for (uint32_t row = 0; positions && row < lists->length; row++)
        rows_fill_sequence(positions + spans[row].offset, span_at(lists, row).offset, spans[row].length);
    for (uint32_t i = 0; i < lists->type->field_count; i++)
        compact->children[i] = positions ? vector_take(arena, lists->children[i], positions, (uint32_t)total)
                                         : vector_slice(arena, lists->children[i], first, (uint32_t)total);
    return FS_OK;
}

/* Writes whole vectors, so that short lists take no branch by their length. The next list overwrites the excess. */
static FS_ALWAYS_INLINE uint32_t *number_elements(Arena *arena, const Vector *compact, bool by_index) {
    enum { LANES = 8 };
    uint32_t *numbers = arena_array(arena, uint32_t, (size_t)element_count(compact) + LANES), *next = numbers;
    for (uint32_t row = 0, count = compact->length; row < count; row++) {
        uint32_t length = span_at(compact, row).length, done = 0;
        do {
            for (uint32_t i = 0; i < LANES; i++) (next + done)[i] = by_index ? done + i : row;
        } while ((done += LANES) < length);
        next += length;
    }
    return numbers;
}

const uint32_t *element_rows(Arena *arena, const Vector *compact) { return number_elements(arena, compact, false); }

const Vector *element_indexes(Arena *arena, const Vector *compact) {
    Vector indexes = {&type_int, .length = element_count(compact), .values = number_elements(arena, compact, true)};
    return arena_copy(arena, &indexes, sizeof(indexes));
}

/* Copies a part's own values and nulls to `start`. Its elements, if any, will begin at `first_element`. */
static void place_part(Arena *arena, Vector *whole, uint32_t start, const Vector *part, uint32_t first_element) {
    size_t width = layout_width(whole->type->layout);
    if (width > 0 && part->length > 0)
        memcpy((char *)whole->values + start * width, part->values, part->length * width);
    for (uint32_t row = 0; part->validity && row < part->length; row++)
        if (!bitmap_get(part->validity, row)) vector_set_null(arena, whole, start + row);
    for (uint32_t row = 0; first_element > 0 && row < part->length; row++)
        ((Span *)whole->values)[start + row].offset += first_element;
}

FsStatus vectors_concatenate(Arena *arena, const Type *type, const Vector *const *parts, uint32_t count,
                             const Vector **out, FsError *err) {
    if (count == 1) {
        *out = vector_flatten(arena, parts[0]);
        return FS_OK;
    }
    uint64_t length = 0;
    for (uint32_t i = 0; i < count; i++) length += parts[i]->length;
    FS_TRY(check_element_count(length, err));
    FS_TRY(arena_check(arena, err));
    Vector *whole = vector_new(arena, type, (uint32_t)length);
    const Vector **flat = arena_array(arena, const Vector *, count);
    for (uint32_t i = 0, start = 0, elements = 0; i < count; start += parts[i++]->length) {
        flat[i] = vector_flatten(arena, parts[i]);
        if (type->layout == LAYOUT_LIST) FS_TRY(vector_compact(arena, flat[i], &flat[i], err));
        place_part(arena, whole, start, flat[i], elements);
        if (type->layout == LAYOUT_LIST) elements += element_count(flat[i]);
    }
    const Vector **children = arena_array(arena, const Vector *, count);
    for (uint32_t field = 0; field < type->field_count; field++) {
        for (uint32_t i = 0; i < count; i++) children[i] = flat[i]->children[field];
        FS_TRY(vectors_concatenate(arena, type->fields[field].type, children, count, &whole->children[field], err));
    }
    *out = whole;
    return FS_OK;
}

Vector *vector_of_fields(Arena *arena, const Type *type, const Vector **children, uint32_t length) {
    Vector *vector = vector_new(arena, type, length);
    vector->children = children;
    return vector;
}
