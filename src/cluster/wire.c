#include "cluster/wire.h"

#include "data/move.h"
#include "data/packed.h"
#include "data/time_zone.h"

Wire wire_writer(Arena *arena, FsError *err) {
    return (Wire){arena, .out = text_make(arena), .numbers = column_map_make(arena), .err = err};
}

Wire wire_reader(Arena *arena, const char *data, FsError *err) {
    return (Wire){arena, .is_reading = true, .next = data, .err = err};
}

void wire_raw(Wire *wire, void *data, size_t size_bytes) {
    if (size_bytes == 0) return;
    if (!wire->is_reading) {
        text_append(&wire->out, (Bytes){data, size_bytes});
        return;
    }
    memcpy(data, wire->next, size_bytes);
    wire->next += size_bytes;
}

static void *pointer_in(const void *slot) {
    void *pointer;
    memcpy((void *)&pointer, slot, sizeof(pointer));
    return pointer;
}

static void *read_into(Wire *wire, const void *slot, void *pointer) {
    if (wire->is_reading) memcpy((void *)slot, (void *)&pointer, sizeof(pointer));
    return pointer_in(slot);
}

static void *wire_contents(Wire *wire, const void *slot, size_t size_bytes) {
    void *contents = read_into(wire, slot, wire->is_reading ? arena_alloc(wire->arena, size_bytes) : NULL);
    wire_raw(wire, contents, size_bytes);
    return contents;
}

void wire_array(Wire *wire, const void *slot, size_t size_bytes) {
    bool is_present = !wire->is_reading && pointer_in(slot);
    WIRE(wire, is_present);
    if (is_present)
        wire_contents(wire, slot, size_bytes);
    else
        read_into(wire, slot, NULL);
}

/* Objects are numbered from 1. */
void *wire_object(Wire *wire, const void *slot, size_t size_bytes) {
    ColumnId address = wire->is_reading ? 0 : (ColumnId)(uintptr_t)pointer_in(slot);
    uint32_t known_count = wire->is_reading ? wire->objects.count : wire->numbers.count;
    uintptr_t number = address ? (uintptr_t)column_map_get(&wire->numbers, address) : 0;
    if (address && !number) column_map_put(&wire->numbers, address, (const void *)(number = known_count + 1));
    WIRE(wire, number);
    if (number <= known_count) {
        read_into(wire, slot, number && wire->is_reading ? wire->objects.items[number - 1] : NULL);
        return NULL;
    }
    void *object = wire_contents(wire, slot, size_bytes);
    if (wire->is_reading) list_push(wire->arena, &wire->objects, object);
    return object;
}

void wire_string(Wire *wire, const char **string) {
    size_t size = !wire->is_reading && *string ? strlen(*string) + 1 : 0;
    WIRE(wire, size);
    wire_array(wire, (const void *)string, size);
}

void wire_bytes(Wire *wire, Bytes *bytes) {
    WIRE(wire, bytes->size);
    wire_array(wire, (const void *)&bytes->data, bytes->size);
}

void wire_names(Wire *wire, NameList *names) {
    WIRE_ITEMS(wire, *names);
    LIST_EACH (name, *names) wire_string(wire, name);
}

void wire_options(Wire *wire, OptionList *options) {
    WIRE_ITEMS(wire, *options);
    LIST_EACH (option, *options) {
        wire_string(wire, &option->key);
        wire_string(wire, &option->value);
    }
}

void wire_zone(Wire *wire, const TimeZone **zone) {
    const char *name = !wire->is_reading && *zone ? time_zone_name(*zone) : NULL;
    wire_string(wire, &name);
    WIRE_OMIT(wire, *zone);
    if (wire->is_reading && name) WIRE_TRY(wire, time_zone_find(bytes_of(name), zone, wire->err));
}

void wire_settings(Wire *wire, const SqlSettings **settings) {
    wire_array(wire, (const void *)settings, sizeof(SqlSettings));
    if (*settings) wire_zone(wire, &((SqlSettings *)*settings)->zone);
}

void wire_type(Wire *wire, const Type **slot) {
    Type *type = wire_object(wire, (const void *)slot, sizeof(Type));
    if (!type) return;
    wire_array(wire, (const void *)&type->fields, type->field_count * sizeof(Field));
    for (uint32_t i = 0; i < type->field_count; i++) {
        Field *field = (Field *)&type->fields[i];
        wire_string(wire, &field->name);
        wire_string(wire, &field->metadata);
        wire_type(wire, &field->type);
    }
}

void wire_vector(Wire *wire, const Vector **slot) {
    Vector *vector = wire_object(wire, (const void *)slot, sizeof(Vector));
    if (!vector) return;
    wire_type(wire, &vector->type);
    Arena scratch = arena_make(wire->arena->budget);
    Packer packer = {&scratch};
    if (!wire->is_reading) {
        const uint32_t *rows = rows_in_order(&scratch, vector->length);
        WIRE_TRY(wire,
                 vector_pack(&packer, &scratch, vector_flatten(&scratch, vector), rows, vector->length, wire->err));
    }
    Bytes packed = {packer.data, packer.size};
    wire_bytes(wire, &packed);
    arena_free(&scratch);
    if (wire->is_reading) *vector = *vector_unpack(wire->arena, vector->type, vector->length, (char **)&packed.data);
}

void wire_batch(Wire *wire, Batch **slot) {
    wire_array(wire, (const void *)slot, sizeof(Batch));
    Batch *batch = *slot;
    if (!batch) return;
    if (wire->is_reading) *batch = *batch_new(wire->arena, batch->row_count, batch->column_count);
    for (uint32_t i = 0; i < batch->column_count; i++) wire_vector(wire, &batch->columns[i]);
}
