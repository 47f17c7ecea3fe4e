/* What the functions on arrays and maps share. Most of them only choose positions in their arguments' elements, and the
 * values then move once, whatever their type. */
#pragma once

#include "data/compare.h"
#include "data/elements.h"
#include "functions/cast.h"
#include "functions/coercion.h"
#include "functions/kernel.h"

/* In a signature: where Spark takes NULL for an array or map. */
#define ARRAY "array|array<void>"
#define MAP "map|map<void,void>"

static inline const Field *element_of(const Type *array) { return &array->fields[0]; }
static inline Span arg_span(const Call *call, uint32_t index, uint32_t row) { return span_at(call->args[index], row); }
static inline const Vector *arg_elements(const Call *call, uint32_t index) { return call->args[index]->children[0]; }

static inline FsStatus put_span(const Call *call, uint32_t row, Span span) {
    ((Span *)call->result->values)[row] = span;
    return FS_OK;
}

static inline bool span_has_null(const Vector *elements, Span span) {
    for (uint32_t at = span.offset; elements->validity && at < span.offset + span.length; at++)
        if (!bitmap_get(elements->validity, at)) return true;
    return false;
}

/* Orders two elements that are not null. A constant `layout` makes that a few instructions; LAYOUT_STRUCT suits all. */
static FS_ALWAYS_INLINE int element_compare(Layout layout, const Vector *elements, uint32_t a, uint32_t b) {
    const void *values = elements->values;
    if (layout == LAYOUT_DOUBLE) return double_compare(((const double *)values)[a], ((const double *)values)[b]);
    if (layout > LAYOUT_INT64) return value_compare(elements, a, elements, b);
    int64_t x = integer_load(layout, values, a), y = integer_load(layout, values, b);
    return (x > y) - (x < y);
}

/* Replaces the whole result. */
FsStatus put_vector(const Call *call, const Vector *values);
/* Gives the result the rows and nulls of `lists`. Its children are left to the caller. */
void put_spans_of(const Call *call, const Vector *lists);

/* Builds the result's arrays or maps in row order, from positions in a pool of elements. NO_ROW picks a null. */
typedef struct Picker {
    const Call *call;
    uint32_t *picks;
    uint32_t count, row_start;
} Picker;

FS_MUST_CHECK FsStatus picker_start(const Call *call, uint64_t capacity, Picker *picker, FsError *err);
static inline void picker_add(Picker *picker, uint32_t position) { picker->picks[picker->count++] = position; }

static inline void picker_add_span(Picker *picker, Span span) {
    for (uint32_t i = 0; i < span.length; i++) picker->picks[picker->count + i] = span.offset + i;
    picker->count += span.length;
}

static inline void picker_end_row(Picker *picker, uint32_t row) {
    put_span(picker->call, row, (Span){picker->row_start, picker->count - picker->row_start});
    picker->row_start = picker->count;
}

/* `pool` has one vector for an array, and two for a map. */
FsStatus picker_finish(const Picker *picker, const Vector *const *pool);

/* Makes the result from the elements of `compact` whose flag is set. */
FS_MUST_CHECK FsStatus put_kept_elements(const Call *call, const Vector *compact, const uint8_t *flags, FsError *err);

/* The first `count` arguments as one compact vector: argument i's row is at i * row_count + row. */
FS_MUST_CHECK FsStatus args_pooled(const Call *call, uint32_t count, const Vector **out, FsError *err);

/* The number of elements that the rows of a flat vector use. */
uint64_t total_length(const Vector *lists);

/* `parameter` names the argument that asked for so many elements, or is NULL. */
FS_MUST_CHECK FsStatus check_array_length(const Call *call, Int128 length, const char *parameter, FsError *err);

FS_MUST_CHECK FsStatus fail_index_of_zero(FsError *err);
/* For a name that `matches` fields of the struct have, where it should be one. */
FS_MUST_CHECK FsStatus fail_field_lookup(Arena *arena, const Type *type, const char *name, uint32_t matches,
                                         FsError *err);

/* Casts the elements or keys of argument 0, which should be a `kind`, and the argument `index` to one type. With
 * `widens`, decimals grow to make that possible. */
FS_MUST_CHECK FsStatus coerce_with_element(Arena *arena, BoundFunction *bound, TypeKind kind, uint32_t index,
                                           bool widens, FsError *err);
/* For an index that may be a narrower integer, but nothing else. */
FS_MUST_CHECK FsStatus coerce_position(Arena *arena, BoundFunction *bound, uint32_t index, FsError *err);

/* array<struct<fields>>. Borrows `fields`. */
const Type *type_array_of_structs(Arena *arena, const Field *fields, uint32_t field_count);

/* search.c. For each row, the position in the children of the first element or key of argument 0 that equals argument
 * 1, or NO_ROW. Either argument may be constant. Uses `call->state`; call `search_bind` when binding. */
void search_bind(const Argument *args, BoundFunction *bound);
FS_MUST_CHECK FsStatus search_elements(const Call *call, const uint32_t **positions, FsError *err);

/* map_keys.c. Turns the pairs in `call->result` into maps: keys are not null, and a repeated key is an error or takes
 * its last value, by spark.sql.mapKeyDedupPolicy. */
FS_MUST_CHECK FsStatus map_settle_keys(const Call *call, FsError *err);
FS_MUST_CHECK FsStatus check_map_key_type(Arena *arena, const Type *key, FsError *err);

/* arrays.c. Both serve arrays and maps. */
BindFunction bind_concat_lists;
Kernel concat_lists_kernel;

Kernel array_reverse_kernel;
/* Gives each row of the result the length of the longest of the first `count` arguments, or null, and their elements
 * padded to that length in `columns`. */
FS_MUST_CHECK FsStatus zip_arrays(const Call *call, uint32_t count, const Vector **columns, FsError *err);
