#include "data/arrow_reader.h"

#include "base/nesting.h"
#include "data/arrow_format.h"
#include "data/arrow_schema.h"
#include "data/decimal.h"

typedef struct Message {
    FlatReader metadata;
    int64_t kind; /* 0 at the end of the stream */
    size_t header;
    Bytes body;
} Message;

/* The parts of one record batch that have not been read yet. */
typedef struct BatchReader {
    Arena *arena, *scratch;
    Bytes nodes, buffers, body;
} BatchReader;

static bool take(Bytes *from, uint64_t size, Bytes *out) {
    if (size > from->size) return false;
    *out = (Bytes){from->data, size};
    *from = (Bytes){from->data + size, from->size - size};
    return true;
}

static bool take_value(Bytes *from, void *value, size_t size) {
    Bytes bytes;
    if (!take(from, size, &bytes)) return false;
    memcpy(value, bytes.data, size);
    return true;
}

static FsStatus take_message(Bytes *stream, Message *message, FsError *err) {
    *message = (Message){0};
    uint32_t prefix[2];
    if (!take_value(stream, prefix, sizeof(prefix))) return arrow_fail(err, "the stream is cut short");
    if (prefix[0] != ARROW_CONTINUATION) return arrow_fail(err, "a message has no continuation mark");
    if (prefix[1] == 0) return FS_OK;
    FlatReader *metadata = &message->metadata;
    if (!take(stream, prefix[1], &metadata->bytes)) return arrow_fail(err, "the stream is cut short");

    size_t root = flat_root(metadata);
    message->kind = flat_integer(metadata, root, ARROW_MESSAGE_HEADER_KIND, 1, 0);
    message->header = flat_object(metadata, root, ARROW_MESSAGE_HEADER);
    if (!take(stream, (uint64_t)flat_integer(metadata, root, ARROW_MESSAGE_BODY_SIZE, 8, 0), &message->body))
        return arrow_fail(err, "the stream is cut short");
    return metadata->broken || !message->kind || !message->header ? arrow_fail(err, "a message has no header") : FS_OK;
}

static FsStatus take_node(BatchReader *reader, ArrowNode *node, FsError *err) {
    if (!take_value(&reader->nodes, node, sizeof(*node))) return arrow_fail(err, "a batch lacks a column");
    if (node->length < 0 || node->length > INT32_MAX) return arrow_fail(err, "a column has an impossible length");
    return FS_OK;
}

static FsStatus take_buffer(BatchReader *reader, size_t least_size, Bytes *out, FsError *err) {
    ArrowBuffer buffer;
    Bytes body = reader->body, skipped;
    if (!take_value(&reader->buffers, &buffer, sizeof(buffer)) || !take(&body, (uint64_t)buffer.offset, &skipped) ||
        !take(&body, (uint64_t)buffer.size, out) || out->size < least_size)
        return arrow_fail(err, "a buffer is missing, too short or outside its batch");
    return FS_OK;
}

static FsStatus take_bitmap(BatchReader *reader, Arena *arena, size_t length, uint64_t **out, FsError *err) {
    Bytes bits;
    FS_TRY(take_buffer(reader, (length + 7) / 8, &bits, err));
    if (length == 0) return FS_OK;
    FS_TRY(arena_try_alloc(arena, bitmap_words(length) * sizeof(uint64_t), (void *)out, err));
    (*out)[bitmap_words(length) - 1] = 0;
    memcpy(*out, bits.data, (length + 7) / 8);
    return FS_OK;
}

static FsStatus allocate_values(BatchReader *reader, Vector *vector, FsError *err) {
    return arena_try_alloc(reader->arena, layout_width(vector->type->layout) * vector->length, (void *)&vector->values,
                           err);
}

static FsStatus read_nulls(BatchReader *reader, Vector *vector, FsError *err) {
    FS_TRY(allocate_values(reader, vector, err));
    memset(vector->values, 0, vector->length);
    if (vector->length > 0) vector->validity = bitmap_new(reader->arena, vector->length, false);
    return FS_OK;
}

static FsStatus read_booleans(BatchReader *reader, Vector *vector, FsError *err) {
    uint64_t *bits = NULL;
    FS_TRY(take_bitmap(reader, reader->scratch, vector->length, &bits, err));
    FS_TRY(allocate_values(reader, vector, err));
    if (bits) bitmap_to_bytes(vector->values, bits, vector->length);
    return FS_OK;
}

static FsStatus read_decimals(BatchReader *reader, Vector *vector, FsError *err) {
    Bytes data;
    FS_TRY(take_buffer(reader, sizeof(Int128) * vector->length, &data, err));
    FS_TRY(allocate_values(reader, vector, err));
    for (uint32_t row = 0; row < vector->length; row++) {
        Int128 value = 0;
        if (!vector_is_null(vector, row)) memcpy(&value, data.data + sizeof(value) * row, sizeof(value));
        if (!decimal_fits(value, vector->type->precision)) return arrow_fail(err, "a decimal exceeds its precision");
        vector_set_integer(vector, row, value);
    }
    return FS_OK;
}

static FsStatus read_fixed(BatchReader *reader, Vector *vector, FsError *err) {
    Bytes data;
    size_t size = layout_width(vector->type->layout) * vector->length;
    FS_TRY(take_buffer(reader, size, &data, err));
    FS_TRY(allocate_values(reader, vector, err));
    memcpy(vector->values, data.data, size);
    for (uint32_t row = 0; vector->type->kind == TYPE_CALENDAR_INTERVAL && row < vector->length; row++)
        ((CalendarInterval *)vector->values)[row].micros /= 1000;
    return FS_OK;
}

typedef struct Offsets {
    const char *data;
    bool large;
} Offsets;

static uint64_t offset_at(Offsets offsets, uint32_t index) {
    uint64_t offset = 0;
    if (offsets.large)
        memcpy(&offset, offsets.data + sizeof(uint64_t) * index, sizeof(uint64_t));
    else
        memcpy(&offset, offsets.data + sizeof(uint32_t) * index, sizeof(uint32_t));
    return offset;
}

static FsStatus take_offsets(BatchReader *reader, uint32_t length, bool large, Offsets *out, FsError *err) {
    Bytes data;
    FS_TRY(take_buffer(reader, length ? ((size_t)length + 1) * (large ? 8 : 4) : 0, &data, err));
    *out = (Offsets){data.data, large};
    return FS_OK;
}

static FsStatus check_offsets(Offsets offsets, uint32_t length, uint64_t limit, FsError *err) {
    for (uint32_t row = 0; row < length; row++) {
        uint64_t start = offset_at(offsets, row), end = offset_at(offsets, row + 1);
        if (start > end || end > limit || end - start > STRING_MAX_BYTES)
            return arrow_fail(err, "an offset is out of range");
    }
    return FS_OK;
}

static FsStatus read_strings(BatchReader *reader, Vector *vector, bool large, FsError *err) {
    Offsets offsets;
    Bytes data;
    char *copy;
    FS_TRY(take_offsets(reader, vector->length, large, &offsets, err));
    FS_TRY(take_buffer(reader, 0, &data, err));
    FS_TRY(check_offsets(offsets, vector->length, data.size, err));
    FS_TRY(allocate_values(reader, vector, err));
    FS_TRY(arena_try_alloc(reader->arena, data.size, (void *)&copy, err));
    memcpy(copy, data.data, data.size);
    for (uint32_t row = 0; row < vector->length; row++) {
        uint64_t start = offset_at(offsets, row);
        ((StringView *)vector->values)[row] = string_borrow(copy + start, offset_at(offsets, row + 1) - start);
    }
    return FS_OK;
}

static FsStatus read_column(BatchReader *reader, const Field *field, const ArrowShape *shape, uint64_t *present,
                            int64_t length, const Vector **out, FsError *err);

/* `length` is -1 where the first child decides it. */
static FsStatus read_children(BatchReader *reader, Vector *vector, const ArrowShape *shape, uint64_t *present,
                              int64_t length, FsError *err) {
    const Type *type = vector->type;
    vector->children = arena_array(reader->arena, const Vector *, type->field_count);
    for (uint32_t i = 0; i < type->field_count; i++)
        FS_TRY(read_column(reader, &type->fields[i], &shape->children[i], present, length, &vector->children[i], err));
    return FS_OK;
}

static FsStatus read_lists(BatchReader *reader, Vector *vector, const ArrowShape *shape, FsError *err) {
    Offsets offsets;
    FS_TRY(take_offsets(reader, vector->length, shape->large, &offsets, err));
    ArrowNode entries = {-1};
    if (vector->type->kind == TYPE_MAP) {
        Bytes validity;
        FS_TRY(take_node(reader, &entries, err));
        FS_TRY(take_buffer(reader, 0, &validity, err));
        if (entries.null_count != 0) return arrow_fail(err, "a map has a null entry");
    }
    FS_TRY(read_children(reader, vector, shape, NULL, entries.length, err));
    FS_TRY(check_offsets(offsets, vector->length, vector->children[0]->length, err));
    FS_TRY(allocate_values(reader, vector, err));
    for (uint32_t row = 0; row < vector->length; row++) {
        uint64_t start = offset_at(offsets, row);
        ((Span *)vector->values)[row] = (Span){(uint32_t)start, (uint32_t)(offset_at(offsets, row + 1) - start)};
    }
    return FS_OK;
}

static FsStatus read_validity(BatchReader *reader, ArrowNode node, Vector *vector, FsError *err) {
    Bytes unused;
    if (node.null_count == 0) return take_buffer(reader, 0, &unused, err);
    return take_bitmap(reader, reader->arena, vector->length, &vector->validity, err);
}

static FsStatus read_values(BatchReader *reader, Vector *vector, const ArrowShape *shape, uint64_t *present,
                            FsError *err) {
    const Type *type = vector->type;
    if (type->kind == TYPE_BOOLEAN) return read_booleans(reader, vector, err);
    if (type->kind == TYPE_DECIMAL) return read_decimals(reader, vector, err);
    if (type->layout == LAYOUT_STRING) return read_strings(reader, vector, shape->large, err);
    if (type->layout == LAYOUT_LIST) return read_lists(reader, vector, shape, err);
    if (type->layout != LAYOUT_STRUCT) return read_fixed(reader, vector, err);
    FS_TRY(allocate_values(reader, vector, err));
    present = bitmap_and(reader->scratch, present, vector->validity, vector->length);
    return read_children(reader, vector, shape, present, vector->length, err);
}

/* The engine relies on a field that is declared not null. Under a null struct, a value does not count. */
static FsStatus check_not_null(BatchReader *reader, const Field *field, const Vector *vector, uint64_t *present,
                               FsError *err) {
    if (field->nullable || !vector->validity) return FS_OK;
    size_t needed = present ? bitmap_count(present, vector->length) : vector->length;
    if (bitmap_count(bitmap_and(reader->scratch, present, vector->validity, vector->length), vector->length) == needed)
        return FS_OK;
    return fs_fail(err, "NOT_NULL_ASSERT_VIOLATION", "NULL value appeared in non-nullable field: %s.", field->name);
}

static FsStatus read_column(BatchReader *reader, const Field *field, const ArrowShape *shape, uint64_t *present,
                            int64_t length, const Vector **out, FsError *err) {
    ArrowNode node;
    FS_TRY(nesting_check(0, err));
    FS_TRY(take_node(reader, &node, err));
    if (length >= 0 && node.length != length) return arrow_fail(err, "columns differ in length");
    Vector *vector = arena_array(reader->arena, Vector, 1);
    *vector = (Vector){.type = field->type, .length = (uint32_t)node.length};
    *out = vector;
    if (field->type->kind == TYPE_NULL) {
        FS_TRY(read_nulls(reader, vector, err));
    } else {
        FS_TRY(read_validity(reader, node, vector, err));
        FS_TRY(read_values(reader, vector, shape, present, err));
    }
    return check_not_null(reader, field, vector, present, err);
}

static FsStatus read_batch(Arena *arena, Arena *scratch, Message *message, const ArrowShape *shape, ArrowTable *table,
                           FsError *err) {
    FlatReader *metadata = &message->metadata;
    if (message->kind != ARROW_RECORD_BATCH) return arrow_fail(err, "a message is not a record batch");
    if (flat_object(metadata, message->header, ARROW_BATCH_COMPRESSION))
        return fs_unsupported(err, "Compressed Arrow data");
    int64_t length = flat_integer(metadata, message->header, ARROW_BATCH_LENGTH, 8, 0);
    BatchReader reader = {
        arena, scratch,
        flat_items(metadata, flat_object(metadata, message->header, ARROW_BATCH_NODES), sizeof(ArrowNode)),
        flat_items(metadata, flat_object(metadata, message->header, ARROW_BATCH_BUFFERS), sizeof(ArrowBuffer)),
        message->body};
    if (metadata->broken || length < 0 || length > INT32_MAX) return arrow_fail(err, "a batch has a bad header");

    Batch *batch = batch_new(arena, (uint32_t)length, table->schema->field_count);
    for (uint32_t i = 0; i < batch->column_count; i++)
        FS_TRY(read_column(&reader, &table->schema->fields[i], &shape->children[i], NULL, length, &batch->columns[i],
                           err));
    if (length > 0) list_push(arena, &table->batches, batch);
    return arena_check(arena, err);
}

static FsStatus read_stream(Arena *arena, Arena *scratch, Bytes stream, const Type *wanted, ArrowTable *table,
                            FsError *err) {
    Message message;
    const Type *schema;
    ArrowShape shape;
    FS_TRY(take_message(&stream, &message, err));
    if (message.kind != ARROW_SCHEMA) return arrow_fail(err, "the stream does not begin with a schema");
    FS_TRY(arrow_schema_read(arena, scratch, &message.metadata, message.header, wanted, &schema, &shape, err));
    if (table->schema && !type_equal(table->schema, schema)) return arrow_fail(err, "its parts differ in schema");
    if (!table->schema) table->schema = schema;

    while (stream.size > 0) { /* the end mark is optional */
        FS_TRY(take_message(&stream, &message, err));
        if (!message.kind) break;
        ArenaMark mark = arena_mark(scratch);
        FS_TRY(read_batch(arena, scratch, &message, &shape, table, err));
        arena_rewind(scratch, mark);
    }
    return FS_OK;
}

FsStatus arrow_read(Arena *arena, Bytes stream, const Type *wanted, ArrowTable *table, FsError *err) {
    Arena scratch = arena_make(arena->budget);
    FsStatus status = read_stream(arena, &scratch, stream, wanted, table, err);
    arena_free(&scratch);
    return status;
}
