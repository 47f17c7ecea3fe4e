#include "data/arrow_flatbuffer.h"

static void put(TextBuffer *out, uint64_t value, size_t width) { memcpy(text_extend(out, width), &value, width); }

/* Tables and vectors start with 4 bytes, and what follows them must be aligned to 8. */
static size_t begin_object(TextBuffer *out, size_t referrer) {
    text_repeat(out, 0, (12 - out->size % 8) % 8);
    uint32_t distance = (uint32_t)(out->size - referrer);
    memcpy(out->data + referrer, &distance, sizeof(distance));
    return out->size;
}

size_t flat_put_root(TextBuffer *out) {
    put(out, 0, 4);
    return out->size - 4;
}

/* Every slot takes 8 bytes, of which a narrower little-endian value is the first. */
size_t flat_put_table(TextBuffer *out, size_t referrer, const int64_t *slots, size_t slot_count) {
    text_repeat(out, 0, out->size % 2);
    size_t layout = out->size;
    put(out, 4 + 2 * slot_count, 2);
    put(out, flat_slot(0, slot_count), 2);
    for (size_t i = 0; i < slot_count; i++) put(out, slots[i] == FLAT_ABSENT ? 0 : flat_slot(0, i), 2);

    size_t table = begin_object(out, referrer);
    put(out, table - layout, 4);
    for (size_t i = 0; i < slot_count; i++) put(out, (uint64_t)slots[i], 8);
    return table;
}

void flat_put_structs(TextBuffer *out, size_t referrer, const void *items, size_t count, size_t item_bytes) {
    begin_object(out, referrer);
    put(out, count, 4);
    text_append(out, (Bytes){items, count * item_bytes});
}

void flat_put_string(TextBuffer *out, size_t referrer, const char *text) {
    flat_put_structs(out, referrer, text, strlen(text), 1);
    text_putc(out, '\0');
}

size_t flat_put_tables(TextBuffer *out, size_t referrer, size_t count) {
    size_t vector = begin_object(out, referrer);
    put(out, count, 4);
    text_repeat(out, 0, 4 * count);
    return vector;
}

static bool in_bounds(FlatReader *reader, size_t position, size_t size) {
    if (position <= reader->bytes.size && size <= reader->bytes.size - position) return true;
    reader->broken = true;
    return false;
}

static uint64_t get(FlatReader *reader, size_t position, size_t width) {
    uint64_t value = 0;
    if (in_bounds(reader, position, width)) memcpy(&value, reader->bytes.data + position, width);
    return value;
}

static size_t follow(FlatReader *reader, size_t referrer) {
    uint64_t distance = get(reader, referrer, 4);
    reader->broken |= distance == 0;
    return distance && in_bounds(reader, referrer + distance, 4) ? referrer + distance : 0;
}

static size_t find_slot(FlatReader *reader, size_t table, size_t slot) {
    if (!table) return 0;
    size_t layout = table - (size_t)(int64_t)(int32_t)get(reader, table, 4), entry = 4 + 2 * slot;
    size_t offset = entry + 2 <= get(reader, layout, 2) ? get(reader, layout + entry, 2) : 0;
    return offset ? table + offset : 0;
}

size_t flat_root(FlatReader *reader) { return follow(reader, 0); }

int64_t flat_integer(FlatReader *reader, size_t table, size_t slot, size_t width, int64_t fallback) {
    size_t position = find_slot(reader, table, slot), unused_bits = 64 - 8 * width;
    return position ? (int64_t)(get(reader, position, width) << unused_bits) >> unused_bits : fallback;
}

size_t flat_object(FlatReader *reader, size_t table, size_t slot) {
    size_t position = find_slot(reader, table, slot);
    return position ? follow(reader, position) : 0;
}

Bytes flat_items(FlatReader *reader, size_t vector, size_t item_bytes) {
    size_t size = vector ? get(reader, vector, 4) * item_bytes : 0;
    return size && in_bounds(reader, vector + 4, size) ? (Bytes){reader->bytes.data + vector + 4, size} : bytes_of("");
}

Bytes flat_string(FlatReader *reader, size_t table, size_t slot) {
    return flat_items(reader, flat_object(reader, table, slot), 1);
}

uint32_t flat_table_count(FlatReader *reader, size_t vector) {
    return (uint32_t)(flat_items(reader, vector, 4).size / 4);
}

size_t flat_table_at(FlatReader *reader, size_t vector, uint32_t index) {
    return follow(reader, flat_item(vector, index));
}
