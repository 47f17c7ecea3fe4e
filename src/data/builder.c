#include "data/builder.h"

#include "data/move.h"

#define MAX_ROWS ((size_t)INT32_MAX)

/* Rows to append: a list, or a range if `list` is NULL. */
typedef struct Rows {
    const uint32_t *list;
    uint32_t offset, count;
} Rows;

static uint32_t row_at(Rows rows, uint32_t i) { return rows.list ? rows.list[i] : rows.offset + i; }

static void builder_init(VectorBuilder *builder, Arena *arena, const Type *type) {
    *builder = (VectorBuilder){.arena = arena, .vector = {.type = type, .values = arena_alloc(arena, 0)}};
    if (!type_is_nested(type)) return;
    builder->children = arena_array(arena, VectorBuilder, type->field_count);
    builder->vector.children = arena_array(arena, const Vector *, type->field_count);
    for (uint32_t i = 0; i < type->field_count; i++) {
        builder_init(&builder->children[i], arena, type->fields[i].type);
        builder->vector.children[i] = &builder->children[i].vector;
    }
}

VectorBuilder *builder_new(Arena *arena, const Type *type) {
    VectorBuilder *builder = arena_array(arena, VectorBuilder, 1);
    builder_init(builder, arena, type);
    return builder;
}

/* Bits past the last row are kept set, so appending a valid row leaves the bitmap alone. */
static FsStatus grow_validity(VectorBuilder *builder, size_t old_rows, size_t new_rows, FsError *err) {
    size_t old_bytes = bitmap_words(old_rows) * 8, new_bytes = bitmap_words(new_rows) * 8;
    FS_TRY(arena_try_grow(builder->arena, &builder->vector.validity, old_bytes, new_bytes, err));
    memset((char *)builder->vector.validity + old_bytes, 0xFF, new_bytes - old_bytes);
    return FS_OK;
}

FsStatus builder_reserve(VectorBuilder *builder, size_t extra_rows, FsError *err) {
    Vector *vector = &builder->vector;
    if (FS_LIKELY(extra_rows <= builder->capacity - vector->length)) return FS_OK;
    if (extra_rows > MAX_ROWS - vector->length)
        return fs_fail(err, "SIZE_LIMIT_EXCEEDED", "A column in memory cannot hold more than %zu values.", MAX_ROWS);
    size_t doubled = FS_MIN((size_t)builder->capacity * 2, MAX_ROWS), width = layout_width(vector->type->layout);
    size_t capacity = FS_MAX(doubled, vector->length + extra_rows);
    FS_TRY(arena_try_grow(builder->arena, &vector->values, builder->capacity * width, capacity * width, err));
    if (vector->validity) FS_TRY(grow_validity(builder, builder->capacity, capacity, err));
    builder->capacity = (uint32_t)capacity;
    return FS_OK;
}

static void *next_value(const VectorBuilder *builder) {
    return (char *)builder->vector.values + layout_width(builder->vector.type->layout) * builder->vector.length;
}

static FsStatus set_null(VectorBuilder *builder, uint32_t row, FsError *err) {
    if (!builder->vector.validity) FS_TRY(grow_validity(builder, 0, builder->capacity, err));
    bitmap_clear(builder->vector.validity, row);
    return FS_OK;
}

static FsStatus own_strings(VectorBuilder *builder, StringView *views, uint32_t count, FsError *err) {
    size_t total = 0;
    for (uint32_t i = 0; i < count; i++) total += views[i].size > STRING_INLINE_BYTES ? views[i].size : 0;
    if (total == 0) return FS_OK;
    char *next;
    FS_TRY(arena_try_alloc(builder->arena, total, &next, err));
    for (uint32_t i = 0; i < count; i++) {
        if (views[i].size <= STRING_INLINE_BYTES) continue;
        views[i].pointer = memcpy(next, views[i].pointer, views[i].size);
        next += views[i].size;
    }
    return FS_OK;
}

static FsStatus append(VectorBuilder *builder, const Vector *source, Rows rows, FsError *err);

/* Copies the elements, one run of adjacent spans at a time, and points the spans at the copies. */
static FsStatus own_elements(VectorBuilder *builder, const Vector *source, Span *spans, uint32_t count, FsError *err) {
    for (uint32_t i = 0; i < count;) {
        Rows run = {.offset = spans[i].offset};
        uint32_t base = builder->children[0].vector.length;
        for (; i < count && (spans[i].length == 0 || spans[i].offset == run.offset + run.count); i++) {
            spans[i].offset = base + run.count;
            run.count += spans[i].length;
        }
        for (uint32_t field = 0; field < source->type->field_count; field++)
            FS_TRY(append(&builder->children[field], source->children[field], run, err));
    }
    builder->closed_elements = builder->children[0].vector.length;
    return FS_OK;
}

static FsStatus append_flat(VectorBuilder *builder, const Vector *source, Rows rows, FsError *err) {
    const Type *type = builder->vector.type;
    size_t width = layout_width(type->layout);
    char *values = next_value(builder);
    if (rows.list)
        values_gather(values, source->values, width, rows.list, rows.count);
    else if (width > 0)
        memcpy(values, (const char *)source->values + rows.offset * width, rows.count * width);
    for (uint32_t i = 0; source->validity && i < rows.count; i++) {
        if (bitmap_get(source->validity, row_at(rows, i))) continue;
        FS_TRY(set_null(builder, builder->vector.length + i, err));
        if (type->layout >= LAYOUT_STRING) memset(values + i * width, 0, width);
    }
    builder->vector.length += rows.count;
    if (type->layout == LAYOUT_STRING) return own_strings(builder, (StringView *)values, rows.count, err);
    if (type->layout == LAYOUT_LIST) return own_elements(builder, source, (Span *)values, rows.count, err);
    for (uint32_t field = 0; field < type->field_count; field++)
        FS_TRY(append(&builder->children[field], source->children[field], rows, err));
    return FS_OK;
}

static FsStatus append(VectorBuilder *builder, const Vector *source, Rows rows, FsError *err) {
    if (rows.count == 0) return FS_OK;
    FS_TRY(builder_reserve(builder, rows.count, err));
    if (source->encoding == ENCODING_FLAT) return append_flat(builder, source, rows, err);
    bool constant = source->encoding == ENCODING_CONSTANT;
    uint32_t entries[256];
    for (uint32_t done = 0; done < rows.count; done += FS_COUNT_OF(entries)) {
        Rows part = {entries, 0, (uint32_t)FS_MIN(rows.count - done, FS_COUNT_OF(entries))};
        for (uint32_t i = 0; i < part.count; i++) entries[i] = constant ? 0 : source->codes[row_at(rows, done + i)];
        FS_TRY(append_flat(builder, constant ? source : source->dictionary, part, err));
    }
    return FS_OK;
}

FsStatus builder_append_range(VectorBuilder *builder, const Vector *source, uint32_t offset, uint32_t count,
                              FsError *err) {
    return append(builder, source, (Rows){NULL, offset, count}, err);
}

FsStatus builder_append_rows(VectorBuilder *builder, const Vector *source, const uint32_t *rows, uint32_t count,
                             FsError *err) {
    return append(builder, source, (Rows){rows, 0, count}, err);
}

FsStatus builder_append_nulls(VectorBuilder *builder, uint32_t count, FsError *err) {
    const Type *type = builder->vector.type;
    FS_TRY(builder_reserve(builder, count, err));
    memset(next_value(builder), 0, layout_width(type->layout) * count);
    for (uint32_t i = 0; i < count; i++) FS_TRY(set_null(builder, builder->vector.length + i, err));
    builder->vector.length += count;
    for (uint32_t field = 0; type->layout == LAYOUT_STRUCT && field < type->field_count; field++)
        FS_TRY(builder_append_nulls(&builder->children[field], count, err));
    return FS_OK;
}

FsStatus builder_append_value(VectorBuilder *builder, const void *value, FsError *err) {
    FS_TRY(builder_reserve(builder, 1, err));
    memcpy(next_value(builder), value, layout_width(builder->vector.type->layout));
    builder->vector.length++;
    return FS_OK;
}

FsStatus builder_append_bytes(VectorBuilder *builder, Bytes value, FsError *err) {
    if (value.size > STRING_MAX_BYTES)
        return fs_fail(err, "SIZE_LIMIT_EXCEEDED", "A string cannot be longer than %zu bytes.", STRING_MAX_BYTES);
    StringView view = string_borrow(value.data, value.size);
    FS_TRY(own_strings(builder, &view, 1, err));
    return builder_append_value(builder, &view, err);
}

FsStatus builder_close_row(VectorBuilder *builder, FsError *err) {
    Span span = {0};
    if (builder->vector.type->layout == LAYOUT_LIST) {
        span = (Span){builder->closed_elements, builder->children[0].vector.length - builder->closed_elements};
        builder->closed_elements += span.length;
    }
    return builder_append_value(builder, &span, err);
}

void builder_truncate(VectorBuilder *builder, uint32_t length) {
    Vector *vector = &builder->vector;
    bool is_list = vector->type->layout == LAYOUT_LIST;
    for (uint32_t row = length; row < vector->length; row++) {
        if (vector->validity) bitmap_set(vector->validity, row);
        if (is_list) builder->closed_elements -= ((const Span *)vector->values)[row].length;
    }
    vector->length = length;
    for (uint32_t field = 0; field < vector->type->field_count; field++)
        builder_truncate(&builder->children[field], is_list ? builder->closed_elements : length);
}

FsStatus vector_copy(Arena *arena, const Vector *source, const Vector **out, FsError *err) {
    VectorBuilder *builder = builder_new(arena, source->type);
    FS_TRY(builder_append_range(builder, source, 0, source->length, err));
    builder->vector.bounds = source->bounds;
    *out = &builder->vector;
    return FS_OK;
}
