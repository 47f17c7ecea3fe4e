/* Finds a value among an array's elements or a map's keys. */
#include "data/key_table.h"
#include "functions/collections/collection.h"

enum { MAX_SCANNED_CONSTANTS = 8 };

/* A constant collection, hashed once. */
typedef struct Lookup {
    KeyTable *table;
    uint32_t *first_indexes; /* by key number */
} Lookup;

void search_bind(const Argument *args, BoundFunction *bound) {
    bound->flags |= FN_TAKES_CONSTANTS;
    bound->data = args[0].constant;
}

static FsStatus lookup_new(const Call *call, Span span, Lookup **out, FsError *err) {
    const Vector *keys = vector_slice(call->arena, arg_elements(call, 0), span.offset, span.length);
    uint32_t *numbers = arena_array(call->arena, uint32_t, span.length);
    Lookup lookup = {key_table_new(call->state_arena, &call->function->arg_types[1], 1),
                     arena_array(call->state_arena, uint32_t, span.length)};
    FS_TRY(key_table_insert(lookup.table, call->arena, &keys, NULL, span.length, numbers, err));
    for (uint32_t i = span.length; i-- > 0;) lookup.first_indexes[numbers[i]] = i;
    *out = arena_copy(call->state_arena, &lookup, sizeof(lookup));
    return FS_OK;
}

static FsStatus look_up(const Call *call, Span span, uint32_t *positions, FsError *err) {
    Lookup *lookup = *call->state;
    if (!lookup) FS_TRY(lookup_new(call, span, &lookup, err));
    *call->state = lookup;
    key_table_find(lookup->table, call->arena, &call->args[1], call->row_count, positions);
    for (uint32_t row = 0; row < call->row_count; row++)
        positions[row] = positions[row] == KEY_NOT_FOUND ? NO_ROW : span.offset + lookup->first_indexes[positions[row]];
    return FS_OK;
}

static FS_ALWAYS_INLINE bool matches(Layout layout, const Vector *a, uint32_t a_row, const Vector *b, uint32_t b_row) {
    if (layout <= LAYOUT_INT64) return integer_load(layout, a->values, a_row) == integer_load(layout, b->values, b_row);
    if (layout == LAYOUT_STRING) return string_equal((StringView *)a->values + a_row, (StringView *)b->values + b_row);
    return value_equal(a, a_row, b, b_row);
}

static FS_ALWAYS_INLINE void scan(Layout layout, const Call *call, uint32_t *positions) {
    const Vector *elements = arg_elements(call, 0), *wanted = call->args[1];
    uint32_t list_step = call->args[0]->encoding == ENCODING_FLAT, wanted_step = wanted->encoding == ENCODING_FLAT;
    for (uint32_t row = 0; row < call->row_count; row++) {
        Span span = arg_span(call, 0, row * list_step);
        uint32_t at = span.offset, end = span.offset + span.length;
        while (at < end && !(matches(layout, elements, at, wanted, row * wanted_step) && !vector_is_null(elements, at)))
            at++;
        positions[row] = at < end ? at : NO_ROW;
    }
}

FsStatus search_elements(const Call *call, const uint32_t **out, FsError *err) {
    uint32_t *positions = arena_array(call->arena, uint32_t, call->row_count);
    *out = positions;
    bool is_constant = call->function->data && call->args[0]->encoding == ENCODING_CONSTANT;
    if (is_constant && arg_span(call, 0, 0).length > MAX_SCANNED_CONSTANTS)
        return look_up(call, arg_span(call, 0, 0), positions, err);
    switch (arg_type(call, 1)->layout) {
    case LAYOUT_INT32: scan(LAYOUT_INT32, call, positions); break;
    case LAYOUT_INT64: scan(LAYOUT_INT64, call, positions); break;
    case LAYOUT_STRING: scan(LAYOUT_STRING, call, positions); break;
    default: scan(LAYOUT_STRUCT, call, positions); break;
    }
    return FS_OK;
}
