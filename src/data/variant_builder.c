#include "data/variant_builder.h"

#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/nesting.h"
#include "data/elements.h"

enum { MAX_VARIANT_BYTES = 128 << 20, MAX_SHORT_STRING_BYTES = 63, FIRST_SLOT_COUNT = 64 };

typedef struct VariantKey {
    Bytes text;
    uint32_t *slot;
} VariantKey;

typedef struct VariantEntry {
    Bytes key;
    uint32_t key_number;
    size_t position;
} VariantEntry;

VariantBuilder variant_builder_make(Arena *arena) { return (VariantBuilder){text_make(arena), text_make(arena)}; }

void variant_builder_reset(VariantBuilder *builder) {
    LIST_EACH (key, builder->keys) *key->slot = 0;
    builder->value.size = builder->metadata.size = 0;
    builder->keys.count = builder->entries.count = 0;
}

static uint32_t *slot_of(const VariantBuilder *builder, Bytes key) {
    for (size_t i = XXH3_64bits(key.data, key.size);; i++) {
        uint32_t *slot = &builder->slots[i & (builder->slot_count - 1)];
        if (!*slot || bytes_equal(builder->keys.items[*slot - 1].text, key)) return slot;
    }
}

static uint32_t key_number(VariantBuilder *builder, Bytes text) {
    Arena *arena = builder->value.arena;
    if (2 * (size_t)builder->keys.count >= builder->slot_count) {
        builder->slot_count = FS_MAX(2 * builder->slot_count, FIRST_SLOT_COUNT);
        builder->slots = arena_new_array(arena, uint32_t, builder->slot_count);
        for (uint32_t i = 0; i < builder->keys.count; i++) {
            VariantKey *key = &builder->keys.items[i];
            key->slot = slot_of(builder, key->text);
            *key->slot = i + 1;
        }
    }
    uint32_t *slot = slot_of(builder, text);
    if (*slot) return *slot - 1;
    list_push(arena, &builder->keys, (VariantKey){text, slot});
    *slot = builder->keys.count;
    return *slot - 1;
}

static size_t width_of(size_t value) {
    return value <= UINT8_MAX ? 1 : value <= UINT16_MAX ? 2 : value < 1 << 24 ? 3 : 4;
}

static char *store(char *out, size_t value, size_t width) {
    for (size_t i = 0; i < width; i++) *out++ = (char)(value >> 8 * i);
    return out;
}

static FsStatus check_size(const TextBuffer *bytes, FsError *err) {
    if (bytes->size <= MAX_VARIANT_BYTES) return arena_check(bytes->arena, err);
    return fs_fail(err, "VARIANT_SIZE_LIMIT", "Cannot build a variant bigger than 128 MiB.");
}

FsStatus variant_builder_finish(VariantBuilder *builder, VectorBuilder *out, FsError *err) {
    size_t text_bytes_needed = 0, count = builder->keys.count, offset = 0;
    LIST_EACH (key, builder->keys) text_bytes_needed += key->text.size;
    size_t width = width_of(FS_MAX(text_bytes_needed, count));
    char *next = text_extend(&builder->metadata, 1 + (count + 2) * width);
    next = store(next, VARIANT_VERSION | (width - 1) << 6, 1);
    next = store(store(next, count, width), 0, width);
    LIST_EACH (key, builder->keys) next = store(next, offset += key->text.size, width);
    LIST_EACH (key, builder->keys) text_append(&builder->metadata, key->text);
    FS_TRY(check_size(&builder->value, err));
    FS_TRY(check_size(&builder->metadata, err));
    FS_TRY(builder_append_bytes(&out->children[0], text_bytes(&builder->value), err));
    FS_TRY(builder_append_bytes(&out->children[1], text_bytes(&builder->metadata), err));
    variant_builder_reset(builder);
    return builder_close_row(out, err);
}

static void add_primitive(VariantBuilder *builder, VariantPrimitive code, const void *payload, size_t size) {
    text_putc(&builder->value, (char)(code << 2));
    text_append(&builder->value, (Bytes){payload, size});
}

void variant_add_null(VariantBuilder *builder) { add_primitive(builder, PRIMITIVE_NULL, "", 0); }

void variant_add_integer(VariantBuilder *builder, TypeKind kind, int64_t value) {
    int doublings = (value != (int8_t)value) + (value != (int16_t)value) + (value != (int32_t)value);
    switch (kind) {
    case TYPE_BOOLEAN: add_primitive(builder, value ? PRIMITIVE_TRUE : PRIMITIVE_FALSE, "", 0); break;
    case TYPE_DATE: add_primitive(builder, PRIMITIVE_DATE, &value, sizeof(int32_t)); break;
    case TYPE_TIMESTAMP: add_primitive(builder, PRIMITIVE_TIMESTAMP, &value, sizeof(value)); break;
    case TYPE_TIMESTAMP_NTZ: add_primitive(builder, PRIMITIVE_TIMESTAMP_NTZ, &value, sizeof(value)); break;
    default: add_primitive(builder, PRIMITIVE_INT1 + doublings, &value, (size_t)1 << doublings); break;
    }
}

void variant_add_floating(VariantBuilder *builder, TypeKind kind, double value) {
    if (kind == TYPE_FLOAT)
        add_primitive(builder, PRIMITIVE_FLOAT, &(float){(float)value}, sizeof(float));
    else
        add_primitive(builder, PRIMITIVE_DOUBLE, &value, sizeof(value));
}

void variant_add_decimal(VariantBuilder *builder, Decimal value) {
    int digits = FS_MAX(decimal_digit_count(value.unscaled), value.scale);
    int doublings = (digits > 9) + (digits > DECIMAL_MAX_INT64_PRECISION);
    add_primitive(builder, PRIMITIVE_DECIMAL4 + doublings, &(char){(char)value.scale}, 1);
    text_append(&builder->value, (Bytes){(const char *)&value.unscaled, (size_t)4 << doublings});
}

void variant_add_bytes(VariantBuilder *builder, TypeKind kind, Bytes value) {
    uint32_t size = (uint32_t)value.size;
    if (kind == TYPE_STRING && size <= MAX_SHORT_STRING_BYTES)
        text_putc(&builder->value, (char)(size << 2 | FORM_SHORT_STRING));
    else
        add_primitive(builder, kind == TYPE_STRING ? PRIMITIVE_STRING : PRIMITIVE_BINARY, &size, sizeof(size));
    text_append(&builder->value, value);
}

VariantContainer variant_open(const VariantBuilder *builder) {
    return (VariantContainer){builder->value.size, builder->entries.count};
}

void variant_next_element(VariantBuilder *builder) {
    list_push(builder->value.arena, &builder->entries, (VariantEntry){.position = builder->value.size});
}

void variant_next_field(VariantBuilder *builder, Bytes key) {
    list_push(builder->value.arena, &builder->entries,
              (VariantEntry){key, key_number(builder, key), builder->value.size});
}

static int compare_entries(const void *a, const void *b) {
    return variant_key_compare(((const VariantEntry *)a)->key, ((const VariantEntry *)b)->key);
}

static FsStatus sort_fields(VariantEntry *fields, size_t count, size_t *key_number_bytes, FsError *err) {
    if (count > 1) qsort(fields, count, sizeof(*fields), compare_entries);
    *key_number_bytes = 1;
    for (size_t i = 0; i < count; i++) {
        if (i > 0 && fields[i].key_number == fields[i - 1].key_number)
            return fs_fail(err, "VARIANT_DUPLICATE_KEY", "An object of a variant has the key `%.*s` twice.",
                           (int)fields[i].key.size, fields[i].key.data);
        *key_number_bytes = FS_MAX(*key_number_bytes, width_of(fields[i].key_number));
    }
    return FS_OK;
}

/* The header's size is known only now, so the values move up to make room for it. */
FsStatus variant_close(VariantBuilder *builder, VariantContainer container, VariantForm form, FsError *err) {
    FS_TRY(check_size(&builder->value, err));
    size_t count = builder->entries.count - container.first_entry, size = builder->value.size - container.start;
    VariantEntry *entries = count > 0 ? builder->entries.items + container.first_entry : NULL;
    builder->entries.count = container.first_entry;
    size_t key_bytes = 0, offset_bytes = width_of(size), is_large = count > UINT8_MAX, count_bytes = is_large ? 4 : 1;
    if (form == FORM_OBJECT) FS_TRY(sort_fields(entries, count, &key_bytes, err));
    size_t header_bytes = 1 + count_bytes + count * key_bytes + (count + 1) * offset_bytes;
    text_extend(&builder->value, header_bytes);
    char *next = builder->value.data + container.start;
    memmove(next + header_bytes, next, size);
    size_t widths = form == FORM_OBJECT ? is_large << 4 | (key_bytes - 1) << 2 : is_large << 2;
    next = store(store(next, (widths | (offset_bytes - 1)) << 2 | form, 1), count, count_bytes);
    for (size_t i = 0; i < count; i++) next = store(next, entries[i].key_number, key_bytes);
    for (size_t i = 0; i < count; i++) next = store(next, entries[i].position - container.start, offset_bytes);
    store(next, size, offset_bytes);
    return FS_OK;
}

/* Keys get new numbers, so only scalars can be copied as they are. */
static FsStatus add_variant(VariantBuilder *builder, Variant variant, FsError *err) {
    VariantNode node;
    FS_TRY(variant_read(variant, &node, err));
    if (node.kind != TYPE_ARRAY && node.kind != TYPE_STRUCT) {
        text_append(&builder->value, node.whole.value);
        return FS_OK;
    }
    VariantContainer container = variant_open(builder);
    FS_TRY(variant_add_members(builder, &node, err));
    return variant_close(builder, container, node.kind == TYPE_ARRAY ? FORM_ARRAY : FORM_OBJECT, err);
}

FsStatus variant_add_members(VariantBuilder *builder, const VariantNode *node, FsError *err) {
    for (uint32_t i = 0; i < node->count; i++) {
        Bytes key;
        Variant member;
        if (node->kind == TYPE_STRUCT) {
            FS_TRY(variant_key(node, i, &key, err));
            variant_next_field(builder, key);
        } else {
            variant_next_element(builder);
        }
        FS_TRY(variant_child(node, i, &member, err));
        FS_TRY(add_variant(builder, member, err));
    }
    return FS_OK;
}

FsStatus variant_add_variant(VariantBuilder *builder, Variant variant, FsError *err) {
    FS_TRY(variant_check(variant, err));
    return add_variant(builder, variant, err);
}

static FsStatus add_nested(VariantBuilder *builder, const Type *type, const Vector *vector, uint32_t row,
                           FsError *err) {
    FS_TRY(nesting_check(0, err));
    VariantContainer container = variant_open(builder);
    for (uint32_t i = 0; type->kind == TYPE_STRUCT && i < type->field_count; i++) {
        variant_next_field(builder, bytes_of(type->fields[i].name));
        FS_TRY(variant_add_value(builder, type->fields[i].type, vector->children[i], row, err));
    }
    Span span = type->kind == TYPE_STRUCT ? (Span){0} : span_at(vector, row);
    for (uint32_t at = span.offset, last = type->field_count - 1; at < span.offset + span.length; at++) {
        if (type->kind == TYPE_MAP)
            variant_next_field(builder, vector_bytes_at(vector->children[0], at));
        else
            variant_next_element(builder);
        FS_TRY(variant_add_value(builder, type->fields[last].type, vector->children[last], at, err));
    }
    return variant_close(builder, container, type->kind == TYPE_ARRAY ? FORM_ARRAY : FORM_OBJECT, err);
}

FsStatus variant_add_value(VariantBuilder *builder, const Type *type, const Vector *vector, uint32_t row,
                           FsError *err) {
    vector = vector_locate(vector, &row);
    if (vector_is_null(vector, row)) {
        variant_add_null(builder);
    } else if (type->kind == TYPE_VARIANT) {
        FS_TRY(variant_add_variant(builder, variant_at(vector, row), err));
    } else if (type_is_nested(type)) {
        FS_TRY(add_nested(builder, type, vector, row, err));
    } else if (type->layout == LAYOUT_STRING) {
        variant_add_bytes(builder, type->kind, vector_bytes_at(vector, row));
    } else if (type_is_floating(type)) {
        variant_add_floating(builder, type->kind, vector_floating_at(vector, row));
    } else if (type->kind == TYPE_DECIMAL) {
        variant_add_decimal(builder, (Decimal){vector_integer_at(vector, row), type->scale});
    } else {
        variant_add_integer(builder, type->kind, (int64_t)vector_integer_at(vector, row));
    }
    return FS_OK;
}

bool variant_can_hold(const Type *type) {
    if (type->kind == TYPE_MAP && type->fields[0].type->kind != TYPE_STRING) return false;
    for (uint32_t i = 0; i < type->field_count; i++)
        if (!variant_can_hold(type->fields[i].type)) return false;
    return type_is_nested(type) || (type->kind >= TYPE_BOOLEAN && type->kind <= TYPE_TIMESTAMP_NTZ);
}
