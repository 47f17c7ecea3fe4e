#include "data/arrow_writer.h"

#include "base/utf8.h"
#include "data/arrow_format.h"
#include "data/arrow_schema.h"

enum { APPEND_BYTES = 8 << 20 };
/* Leaves 32-bit offsets room for earlier rows, and for repairs that triple a string. */
#define ROW_LIMIT_BYTES ((size_t)512 << 20)

typedef struct Buffer {
    char *data;
    size_t size, capacity;
} Buffer;

typedef struct Column {
    const Type *type;
    uint32_t length, null_count;
    Buffer validity, values, characters; /* `values` holds the offsets of strings and lists */
    struct Column *children;
} Column;

struct ArrowWriter {
    bool repairs_text;
    Arena *arena, *scratch;
    Column root; /* a struct of the columns */
    Bytes schema_message;
    size_t size;
    Buffer stream;
};

static void column_init(Arena *arena, Column *column, const Type *type) {
    *column = (Column){.type = type, .children = arena_array(arena, Column, type->field_count)};
    for (uint32_t i = 0; i < type->field_count; i++) column_init(arena, &column->children[i], type->fields[i].type);
}

/* Returns the slot for the header. */
static size_t begin_message(TextBuffer *out, ArrowHeader kind, size_t body_size) {
    text_repeat(out, 0, 8);
    int64_t slots[] = {ARROW_VERSION_5, kind, FLAT_LATER, (int64_t)body_size};
    return flat_slot(flat_put_table(out, flat_put_root(out), slots, FS_COUNT_OF(slots)), ARROW_MESSAGE_HEADER);
}

static size_t padded(size_t size) { return (size + ARROW_ALIGNMENT - 1) / ARROW_ALIGNMENT * ARROW_ALIGNMENT; }

static Bytes end_message(TextBuffer *out) {
    text_repeat(out, 0, padded(out->size) - out->size);
    uint32_t prefix[] = {ARROW_CONTINUATION, (uint32_t)out->size - 8};
    memcpy(out->data, prefix, sizeof(prefix));
    return text_bytes(out);
}

ArrowWriter *arrow_writer_new(Arena *arena, const Type *schema, const char *zone_name, bool repairs_text) {
    ArrowWriter *writer = arena_new(arena, ArrowWriter);
    writer->repairs_text = repairs_text;
    writer->arena = arena;
    writer->scratch = arena_child(arena);
    column_init(arena, &writer->root, schema);
    TextBuffer message = text_make(arena);
    arrow_schema_write(&message, begin_message(&message, ARROW_SCHEMA, 0), schema, zone_name);
    writer->schema_message = end_message(&message);
    return writer;
}

uint32_t arrow_writer_row_count(const ArrowWriter *writer) { return writer->root.length; }
size_t arrow_writer_size(const ArrowWriter *writer) { return writer->size; }

static size_t value_width(const Type *type) {
    if (type->kind == TYPE_DECIMAL) return sizeof(Int128);
    return type->layout == LAYOUT_STRING || type->layout == LAYOUT_LIST ? sizeof(int32_t) : layout_width(type->layout);
}

static bool is_valid(const Vector *flat, uint32_t row) { return !flat->validity || bitmap_get(flat->validity, row); }

/* The bytes that the rows of a flat vector take in Arrow. Stops counting once past `limit`. */
static size_t measure(const Vector *vector, Span rows, size_t limit) {
    const Type *type = vector->type;
    size_t size = FS_MAX(value_width(type), (size_t)1) * rows.length;
    uint32_t end = rows.offset + rows.length;
    for (uint32_t row = rows.offset; type->layout == LAYOUT_STRING && row < end; row++)
        size += is_valid(vector, row) ? ((const StringView *)vector->values)[row].size : 0;
    for (uint32_t i = 0; i < type->field_count && size <= limit; i++) {
        if (type->layout == LAYOUT_STRUCT) size += measure(vector->children[i], rows, limit - size);
        for (uint32_t row = rows.offset; type->layout == LAYOUT_LIST && row < end && size <= limit; row++)
            if (is_valid(vector, row))
                size += measure(vector->children[i], ((const Span *)vector->values)[row], limit - size);
    }
    return size;
}

static FsStatus resize(ArrowWriter *writer, Buffer *buffer, size_t size, FsError *err) {
    if (size > buffer->capacity || !buffer->data) {
        size_t capacity = FS_MAX(size, 2 * buffer->capacity) + 64;
        FS_TRY(arena_try_grow(writer->arena, (void *)&buffer->data, buffer->capacity, capacity, err));
        buffer->capacity = capacity;
    }
    buffer->size = size;
    return FS_OK;
}

/* The new bits are set. */
static FsStatus grow_bits(ArrowWriter *writer, Buffer *bits, size_t bit_count, FsError *err) {
    size_t old_size = bits->size;
    FS_TRY(resize(writer, bits, bitmap_words(bit_count) * sizeof(uint64_t), err));
    memset(bits->data + old_size, 0xFF, bits->size - old_size);
    return FS_OK;
}

static FsStatus append_booleans(ArrowWriter *writer, Column *column, const Vector *vector, Span rows, FsError *err) {
    FS_TRY(grow_bits(writer, &column->values, column->length + rows.length, err));
    const uint8_t *values = (const uint8_t *)vector->values + rows.offset;
    uint64_t *bits = (void *)column->values.data;
    for (uint32_t i = 0, bit = column->length; i < rows.length; i++, bit++)
        bits[bit / 64] &= ~((uint64_t)!values[i] << bit % 64);
    return FS_OK;
}

static FsStatus append_fixed(ArrowWriter *writer, Column *column, const Vector *vector, Span rows, FsError *err) {
    size_t width = value_width(column->type), old_size = column->values.size;
    FS_TRY(resize(writer, &column->values, old_size + width * rows.length, err));
    char *out = column->values.data + old_size;
    if (width == layout_width(column->type->layout))
        memcpy(out, (const char *)vector->values + width * rows.offset, width * rows.length);
    else
        for (uint32_t i = 0; i < rows.length; i++)
            ((Int128 *)out)[i] = ((const int64_t *)vector->values)[rows.offset + i];

    for (uint32_t i = 0; vector->validity && i < rows.length; i++)
        if (!is_valid(vector, rows.offset + i)) memset(out + width * i, 0, width); /* so that results repeat */
    for (uint32_t i = 0; column->type->kind == TYPE_CALENDAR_INTERVAL && i < rows.length; i++) {
        int64_t *time = &((CalendarInterval *)out)[i].micros;
        if (__builtin_mul_overflow(*time, 1000, time))
            return fs_fail(err, "ARITHMETIC_OVERFLOW", "An interval is too long for Arrow, which counts nanoseconds.");
    }
    return FS_OK;
}

/* Yields the offset at which the new rows start, which has room after it for where each of them ends. */
static FsStatus grow_offsets(ArrowWriter *writer, Column *column, uint32_t count, uint32_t **out, FsError *err) {
    FS_TRY(resize(writer, &column->values, ((size_t)column->length + count + 1) * sizeof(uint32_t), err));
    uint32_t *offsets = (void *)column->values.data;
    offsets[0] = 0;
    *out = offsets + column->length;
    return FS_OK;
}

static FsStatus repair_strings(ArrowWriter *writer, Column *column, uint32_t *offsets, uint32_t count, FsError *err) {
    Buffer *characters = &column->characters;
    TextBuffer repaired = text_make(writer->scratch);
    for (uint32_t i = 0, start = offsets[0]; i < count; i++) {
        utf8_append_repaired(&repaired, (Bytes){characters->data + start, offsets[i + 1] - start});
        start = offsets[i + 1];
        offsets[i + 1] = offsets[0] + (uint32_t)repaired.size;
    }
    FS_TRY(resize(writer, characters, offsets[count], err));
    memcpy(characters->data + offsets[0], repaired.data, repaired.size);
    return FS_OK;
}

static FsStatus append_strings(ArrowWriter *writer, Column *column, const Vector *vector, Span rows, FsError *err) {
    const StringView *views = (const StringView *)vector->values + rows.offset;
    uint32_t *offsets;
    FS_TRY(grow_offsets(writer, column, rows.length, &offsets, err));
    for (uint32_t i = 0; i < rows.length; i++)
        offsets[i + 1] = offsets[i] + (is_valid(vector, rows.offset + i) ? views[i].size : 0);
    FS_TRY(resize(writer, &column->characters, (size_t)offsets[rows.length] + STRING_INLINE_BYTES, err));
    column->characters.size = offsets[rows.length];

    char *characters = column->characters.data;
    bool splits_character = false;
    for (uint32_t i = 0; i < rows.length; i++) {
        uint32_t size = offsets[i + 1] - offsets[i];
        if (size <= STRING_INLINE_BYTES)
            memcpy(characters + offsets[i], views[i].inlined, STRING_INLINE_BYTES);
        else
            memcpy(characters + offsets[i], views[i].pointer, size);
        splits_character |= size > 0 && (views[i].prefix[0] & 0xC0) == 0x80;
    }
    Bytes added = {characters + offsets[0], offsets[rows.length] - offsets[0]};
    if (column->type->kind == TYPE_BINARY || !writer->repairs_text || (!splits_character && utf8_is_valid(added)))
        return FS_OK;
    return repair_strings(writer, column, offsets, rows.length, err);
}

static FsStatus append_rows(ArrowWriter *writer, Column *column, const Vector *vector, Span rows, FsError *err);

static FsStatus append_children(ArrowWriter *writer, Column *column, const Vector *vector, Span rows, FsError *err) {
    for (uint32_t i = 0; i < column->type->field_count; i++)
        FS_TRY(append_rows(writer, &column->children[i], vector->children[i], rows, err));
    return FS_OK;
}

/* Spans that follow one another are appended as one run. */
static FsStatus append_lists(ArrowWriter *writer, Column *column, const Vector *vector, Span rows, FsError *err) {
    uint32_t *offsets;
    FS_TRY(grow_offsets(writer, column, rows.length, &offsets, err));
    Span run = {0};
    for (uint32_t i = 0; i < rows.length; i++) {
        Span span = is_valid(vector, rows.offset + i) ? ((const Span *)vector->values)[rows.offset + i] : (Span){0};
        offsets[i + 1] = offsets[i] + span.length;
        if (span.length > 0 && span.offset != run.offset + run.length) {
            FS_TRY(append_children(writer, column, vector, run, err));
            run = (Span){span.offset, 0};
        }
        run.length += span.length;
    }
    return append_children(writer, column, vector, run, err);
}

static FsStatus append_values(ArrowWriter *writer, Column *column, const Vector *vector, Span rows, FsError *err) {
    if (column->type->kind == TYPE_NULL) return FS_OK;
    if (column->type->kind == TYPE_BOOLEAN) return append_booleans(writer, column, vector, rows, err);
    switch (column->type->layout) {
    case LAYOUT_STRING: return append_strings(writer, column, vector, rows, err);
    case LAYOUT_LIST: return append_lists(writer, column, vector, rows, err);
    case LAYOUT_STRUCT: return append_children(writer, column, vector, rows, err);
    default: return append_fixed(writer, column, vector, rows, err);
    }
}

static FsStatus append_rows(ArrowWriter *writer, Column *column, const Vector *vector, Span rows, FsError *err) {
    if (rows.length == 0) return FS_OK;
    FS_TRY(append_values(writer, column, vector, rows, err));
    FS_TRY(grow_bits(writer, &column->validity, column->length + rows.length, err));
    uint64_t *validity = (void *)column->validity.data;
    for (uint32_t i = 0, bit = column->length; vector->validity && i < rows.length; i++, bit++) {
        bool is_null = !bitmap_get(vector->validity, rows.offset + i);
        validity[bit / 64] &= ~((uint64_t)is_null << bit % 64);
        column->null_count += is_null;
    }
    column->length += rows.length;
    return FS_OK;
}

FsStatus arrow_writer_append(ArrowWriter *writer, Batch *batch, uint32_t *row, FsError *err) {
    arena_reset(writer->scratch);
    Vector table = {.type = writer->root.type, .length = batch->row_count};
    table.children = arena_array(writer->scratch, const Vector *, table.type->field_count);
    for (uint32_t i = 0; i < table.type->field_count; i++)
        table.children[i] = vector_flatten(writer->scratch, batch_column(batch, i));

    Span rows = {*row, batch->row_count - *row};
    size_t size;
    while ((size = measure(&table, rows, rows.length > 1 ? APPEND_BYTES : ROW_LIMIT_BYTES)) > APPEND_BYTES &&
           rows.length > 1)
        rows.length /= 2;
    if (writer->size + size > ROW_LIMIT_BYTES)
        return fs_fail(err, "SIZE_LIMIT_EXCEEDED", "A row takes more than %zu MiB as Arrow data.",
                       ROW_LIMIT_BYTES >> 20);
    writer->size += size;
    *row += rows.length;
    return append_rows(writer, &writer->root, &table, rows, err);
}

typedef struct BatchLayout {
    Arena *arena;
    LIST_OF(ArrowNode) nodes;
    LIST_OF(ArrowBuffer) buffers;
    LIST_OF(const char *) contents;
    size_t body_size;
} BatchLayout;

static void add_buffer(BatchLayout *layout, const char *data, size_t size) {
    list_push(layout->arena, &layout->buffers, (ArrowBuffer){(int64_t)layout->body_size, (int64_t)size});
    list_push(layout->arena, &layout->contents, data);
    layout->body_size += padded(size);
}

static void add_column(BatchLayout *layout, const Column *column) {
    static const char no_offsets[sizeof(uint32_t)];
    const Type *type = column->type;
    list_push(layout->arena, &layout->nodes,
              (ArrowNode){column->length, type->kind == TYPE_NULL ? column->length : column->null_count});
    if (type->kind == TYPE_NULL) return;
    add_buffer(layout, column->validity.data, column->null_count ? column->validity.size : 0);
    if (column->length == 0 && (type->layout == LAYOUT_STRING || type->layout == LAYOUT_LIST))
        add_buffer(layout, no_offsets, sizeof(no_offsets));
    else if (type->layout != LAYOUT_STRUCT)
        add_buffer(layout, column->values.data, column->values.size);
    if (type->layout == LAYOUT_STRING) add_buffer(layout, column->characters.data, column->characters.size);
    if (type->kind == TYPE_MAP) { /* the struct of entries */
        list_push(layout->arena, &layout->nodes, (ArrowNode){column->children[0].length, 0});
        add_buffer(layout, NULL, 0);
    }
    for (uint32_t i = 0; i < type->field_count; i++) add_column(layout, &column->children[i]);
}

static Bytes batch_message(const BatchLayout *layout, uint32_t row_count) {
    TextBuffer out = text_make(layout->arena);
    size_t header = begin_message(&out, ARROW_RECORD_BATCH, layout->body_size);
    size_t table = flat_put_table(&out, header, (int64_t[]){row_count, FLAT_LATER, FLAT_LATER}, 3);
    flat_put_structs(&out, flat_slot(table, ARROW_BATCH_NODES), layout->nodes.items, layout->nodes.count,
                     sizeof(ArrowNode));
    flat_put_structs(&out, flat_slot(table, ARROW_BATCH_BUFFERS), layout->buffers.items, layout->buffers.count,
                     sizeof(ArrowBuffer));
    return end_message(&out);
}

static void column_clear(Column *column) {
    column->length = column->null_count = 0;
    column->validity.size = column->values.size = column->characters.size = 0;
    for (uint32_t i = 0; i < column->type->field_count; i++) column_clear(&column->children[i]);
}

static char *put_padded(char *out, const void *data, size_t size) {
    if (size == 0) return out;
    memset(mempcpy(out, data, size), 0, padded(size) - size);
    return out + padded(size);
}

FsStatus arrow_writer_flush(ArrowWriter *writer, Bytes *stream, FsError *err) {
    static const uint32_t end_mark[] = {ARROW_CONTINUATION, 0};
    arena_reset(writer->scratch);
    BatchLayout layout = {writer->scratch};
    for (uint32_t i = 0; i < writer->root.type->field_count; i++) add_column(&layout, &writer->root.children[i]);
    Bytes schema = writer->schema_message, header = batch_message(&layout, writer->root.length);
    FS_TRY(resize(writer, &writer->stream, schema.size + header.size + layout.body_size + sizeof(end_mark), err));

    char *out = put_padded(writer->stream.data, schema.data, schema.size);
    out = put_padded(out, header.data, header.size);
    for (uint32_t i = 0; i < layout.buffers.count; i++)
        out = put_padded(out, layout.contents.items[i], (size_t)layout.buffers.items[i].size);
    put_padded(out, end_mark, sizeof(end_mark));

    *stream = (Bytes){writer->stream.data, writer->stream.size};
    column_clear(&writer->root);
    writer->size = 0;
    return FS_OK;
}
